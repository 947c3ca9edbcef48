#include "engine/row_data.h"

#include "base/text.h"

static void append_name(GString *json, const char *name)
{
    g_string_append(json, json->len > 1 ? ", " : "");
    dk_text_append_json(json, name, strlen(name));
    g_string_append(json, ": ");
}

static void append_member(GString *json, const char *name, const DkValue *value, bool escape_bytes)
{
    append_name(json, name);
    if (value->kind == DK_NULL) {
        g_string_append(json, "null");
        return;
    }
    g_auto(DkBuffer) text = {0};
    dk_buffer_reserve(&text, 1);
    dk_value_format(value, &text);
    if (value->kind == DK_INSTANT && g_ascii_isdigit(text.data[0]))
        dk_buffer_append_byte(&text, 'Z');
    g_autoptr(GString) escaped = g_string_new(NULL);
    if (escape_bytes)
        dk_text_append_escaped(escaped, text.data, text.length);
    dk_text_append_json(json, escape_bytes ? escaped->str : text.data,
                        escape_bytes ? escaped->len : text.length);
}

/* In a row with too many or too few fields, an ignored value may have moved under another name.
 * Returns how many cells it cannot have reached. */
static size_t safe_width(const DkFeed *feed, const DkRowOrigin *origin, bool *has_ignored)
{
    size_t width = feed->original_width;
    size_t first = 0;
    while (first < width && !feed->ignored[first])
        first++;
    *has_ignored = first < width;
    if (!*has_ignored || !origin->flaw || origin->field_count == width)
        return MIN(width, origin->flaw ? origin->field_count : width);
    size_t lacking = width - MIN(origin->field_count, width);
    return first > lacking ? first - lacking : 0;
}

/* A cell may be read by several fields, of which any may have been surveyed. */
static const char *spelling_of(const DkFeed *feed, size_t cell)
{
    const DkSource *source = feed->source;
    if (!source->untyped && dk_kind_is_number(source->schema.columns[cell].type.kind))
        return "point";
    for (const DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        const DkSpelling *spelling = &field->spelling;
        if (field->cell != cell || !field->settled)
            continue;
        if (spelling->shows_order)
            return spelling->day_order == DK_ORDER_DAY_FIRST ? "day-first" : "month-first";
        if (dk_kind_is_number(field->destination.kind))
            return spelling->decimal_comma ? "comma" : "point";
    }
    return "";
}

static const char *inferred_type_of(const DkFeed *feed, size_t cell)
{
    for (const DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        if (field->cell == cell && field->is_view && !field->declared && field->type.kind)
            return dk_kind_name(field->type.kind);
    }
    return NULL;
}

char *dk_row_data_spellings(const DkFeed *feed)
{
    GString *json = g_string_new("{");
    for (size_t i = 0; i < feed->original_width; i++) {
        const char *type = inferred_type_of(feed, i);
        if (feed->ignored[i])
            continue;
        append_name(json, feed->source->schema.columns[i].name);
        if (type)
            g_string_append_printf(json, "[\"%s\", \"%s\"]", spelling_of(feed, i), type);
        else
            g_string_append_printf(json, "\"%s\"", spelling_of(feed, i));
    }
    g_string_append_c(json, '}');
    return g_string_free(json, FALSE);
}

char *dk_row_data(const DkFeed *feed, const DkValue *cells, const DkRowOrigin *origin)
{
    bool escape_bytes = origin->flaw == DK_FLAW_ENCODING;
    bool has_ignored;
    size_t width = safe_width(feed, origin, &has_ignored);
    GString *json = g_string_new("{");
    for (size_t i = 0; i < width; i++) {
        DkValue cell = cells[i];
        /* A workbook's number 1.234, beside text with decimal commas, must not read as 1234. */
        g_autofree char *padded =
            cell.kind == DK_DECIMAL && g_str_equal(spelling_of(feed, i), "comma") &&
                    dk_decimal_could_be_grouped(cell.text, cell.length,
                                                dk_decimal_point(cell.text, cell.length))
                ? g_strdup_printf("%.*s0", (int)cell.length, cell.text)
                : NULL;
        if (padded)
            cell = dk_string(padded);
        if (!feed->ignored[i])
            append_member(json, feed->source->schema.columns[i].name, &cell, escape_bytes);
    }
    if (origin->surplus.kind == DK_TEXT && !has_ignored)
        append_member(json, "_surplus", &origin->surplus, escape_bytes);
    g_string_append_c(json, '}');
    return g_string_free(json, FALSE);
}
