#include "format/xlsx/stream.h"

enum {
    PARCEL_SIZE = 256 * 1024,
    MOST_BYTES_AHEAD = 16 * 1024 * 1024,
};

struct DkCellStream {
    DkXml xml;
    const DkWorkbook *book;
    const DkCellRange *range;
    DkBuffer *filling;
    /* Of the cell: */
    DkCellPlace place;
    DkStoredAs stored_as;
    int64_t style;
    DkRichText content;
    bool has_formula;
    bool has_value;
    /* Between the threads: */
    GThread *thread;
    GMutex lock;
    GCond changed;
    GQueue parcels; /* DkBuffer */
    size_t ahead;   /* their size */
    bool has_ended;
    bool is_unwanted;
    GError *failure;
    DkBuffer *taken;
};

static void free_parcel(void *parcel)
{
    dk_buffer_clear(parcel);
    g_free(parcel);
}

static void hand_over(DkCellStream *stream, bool is_last)
{
    g_mutex_lock(&stream->lock);
    while (stream->ahead > MOST_BYTES_AHEAD && !stream->is_unwanted)
        g_cond_wait(&stream->changed, &stream->lock);
    stream->ahead += stream->filling->length;
    g_queue_push_tail(&stream->parcels, stream->filling);
    stream->has_ended = is_last;
    bool stops = stream->is_unwanted && !is_last;
    g_cond_broadcast(&stream->changed);
    g_mutex_unlock(&stream->lock);
    stream->filling = is_last ? NULL : g_new0(DkBuffer, 1);
    if (stops && !stream->xml.failure)
        dk_fail(&stream->xml.failure, "stopped");
}

static void emit(DkCellStream *stream, DkStoredAs stored_as, size_t length)
{
    DkStoredCell cell = {(uint32_t)stream->place.row, (uint16_t)stream->place.column,
                         (uint16_t)stored_as, (uint32_t)stream->style, (uint32_t)length};
    dk_buffer_append(stream->filling, &cell, sizeof cell);
    dk_buffer_append(stream->filling, stream->content.text.data, length);
    if (stream->filling->length >= PARCEL_SIZE)
        hand_over(stream, false);
}

static void refuse(DkCellStream *stream, const char *fault)
{
    dk_fail(&stream->xml.failure, "it is damaged: after %s, %s", dk_cell_name(stream->place).text,
            fault);
}

static void start_row(DkCellStream *stream)
{
    int64_t number = dk_xml_number(&stream->xml, "r");
    number = number < 0 ? stream->place.row + 1 : number;
    if (number < MAX(stream->place.row, 1) || number > INT32_MAX)
        refuse(stream, "the rows are out of order");
    else
        stream->place = (DkCellPlace){0, number};
    stream->xml.has_enough = stream->place.row > stream->range->last.row;
}

static DkStoredAs type_named(DkValue name)
{
    if (name.length == 0 || (name.length == 1 && name.text[0] == 'n'))
        return DK_STORED_NUMBER;
    if (name.length == 1 && (name.text[0] == 's' || name.text[0] == 'b'))
        return name.text[0] == 's' ? DK_STORED_STRING_NUMBER : DK_STORED_BOOLEAN;
    return DK_STORED_TEXT;
}

static void start_cell(DkCellStream *stream)
{
    DkValue reference = dk_xml_attribute(&stream->xml, "r");
    DkCellPlace place = {stream->place.column + 1, 0};
    if ((reference.length && !dk_cell_place_read(reference.text, reference.length, &place)) ||
        place.column == 0 || place.column > DK_XLSX_COLUMNS || stream->place.row == 0) {
        refuse(stream, "a cell has no valid place");
        return;
    }
    stream->place.column = place.column;
    stream->stored_as = type_named(dk_xml_attribute(&stream->xml, "t"));
    stream->style = MAX(dk_xml_number(&stream->xml, "s"), 0);
    stream->content.text.length = 0;
    stream->has_formula = stream->has_value = false;
}

static void on_start(DkXml *xml, const char *name)
{
    DkCellStream *stream = (DkCellStream *)xml;
    char letter = (char)(name[1] ? '\0' : name[0]);
    if (letter == 'c') {
        start_cell(stream);
    } else if (letter == 'v' || g_str_equal(name, "is")) {
        stream->has_value = true;
        stream->content.text.length = 0;
        xml->text = letter ? &stream->content.text : NULL;
    } else if (letter == 'f') {
        stream->has_formula = true;
    } else if (g_str_equal(name, "row")) {
        start_row(stream);
    } else {
        dk_rich_text_start(&stream->content, xml, name);
    }
}

static void end_cell(DkCellStream *stream)
{
    const DkCellRange *range = stream->range;
    DkCellPlace place = stream->place;
    if (place.row < range->first.row || place.column < MAX(range->first.column, 1) ||
        place.column > range->last.column)
        return;
    if (stream->content.text.length > 0)
        emit(stream, stream->stored_as, stream->content.text.length);
    else if (stream->has_formula && !(stream->has_value && stream->stored_as == DK_STORED_TEXT))
        emit(stream, DK_STORED_NO_RESULT, 0);
}

static void on_end(DkXml *xml, const char *name)
{
    DkCellStream *stream = (DkCellStream *)xml;
    dk_rich_text_end(&stream->content, xml, name);
    if (name[1] == '\0') {
        if (name[0] == 'c')
            end_cell(stream);
    } else if (g_str_equal(name, "row")) {
        emit(stream, DK_STORED_ROW_END, 0);
    } else {
        xml->has_enough = g_str_equal(name, "sheetData");
    }
}

static void *parse(void *context)
{
    DkCellStream *stream = context;
    const DkWorkbook *book = stream->book;
    dk_xml_parse(&stream->xml, book->file, book->sheet_part, book->reading, &stream->failure);
    hand_over(stream, true);
    return NULL;
}

DkCellStream *dk_cell_stream_start(const DkWorkbook *book, const DkCellRange *range)
{
    DkCellStream *stream = g_new(DkCellStream, 1);
    *stream = (DkCellStream){
        {.start = on_start, .end = on_end}, book, range, .filling = g_new0(DkBuffer, 1)};
    g_mutex_init(&stream->lock);
    g_cond_init(&stream->changed);
    stream->thread = g_thread_new("dimkit-sheet", parse, stream);
    return stream;
}

const DkBuffer *dk_cell_stream_next(DkCellStream *stream)
{
    g_clear_pointer(&stream->taken, free_parcel);
    g_mutex_lock(&stream->lock);
    while (g_queue_is_empty(&stream->parcels) && !stream->has_ended)
        g_cond_wait(&stream->changed, &stream->lock);
    stream->taken = g_queue_pop_head(&stream->parcels);
    stream->ahead -= stream->taken ? stream->taken->length : 0;
    g_cond_broadcast(&stream->changed);
    g_mutex_unlock(&stream->lock);
    return stream->taken;
}

bool dk_cell_stream_finish(DkCellStream *stream, GError **error)
{
    g_mutex_lock(&stream->lock);
    stream->is_unwanted = true;
    g_cond_broadcast(&stream->changed);
    g_mutex_unlock(&stream->lock);
    g_thread_join(stream->thread);
    bool is_sound = !stream->failure || dk_fail_with(error, &stream->failure);
    g_queue_clear_full(&stream->parcels, free_parcel);
    g_clear_pointer(&stream->taken, free_parcel);
    dk_buffer_clear(&stream->content.text);
    g_mutex_clear(&stream->lock);
    g_cond_clear(&stream->changed);
    g_free(stream);
    return is_sound;
}
