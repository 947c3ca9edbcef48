#include "format/xlsx/book.h"

#include "row/number.h"

enum {
    MOST_ENTRIES = 500000, /* of sheets, links, formats or styles; Excel stops far below */
    LARGEST_STRINGS = 512 * 1024 * 1024,
    SHEETS_LISTED = 20,
};

static bool has_room(DkXml *xml, size_t count)
{
    return count < MOST_ENTRIES ||
           dk_fail(&xml->failure, "it has more than the limit of %d sheets, links or styles",
                   MOST_ENTRIES);
}

/* What one part points to. */
typedef struct {
    DkXml xml;
    const char *owner;
    GHashTable *by_id;   /* the parts that are worksheets */
    GHashTable *by_type; /* one part for each last word of a type */
    size_t tables;
    size_t count;
} Links;

static void clear_links(Links *links)
{
    g_clear_pointer(&links->by_id, g_hash_table_unref);
    g_clear_pointer(&links->by_type, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Links, clear_links)

static void start_link(DkXml *xml, const char *name)
{
    Links *links = (Links *)xml;
    if (!g_str_equal(name, "Relationship") || !has_room(xml, links->count++))
        return;
    g_autofree char *type = dk_xml_string(xml, "Type");
    g_autofree char *target = g_strdelimit(dk_xml_string(xml, "Target"), "\\", '/');
    g_autofree char *base = g_strconcat("part:/", links->owner, NULL);
    g_autofree char *resolved =
        g_uri_resolve_relative(base, target, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    const char *kind = strrchr(type, '/');
    if (!kind || !resolved || !g_str_has_prefix(resolved, "part:/"))
        return;
    char *part = g_uri_unescape_string(resolved + strlen("part:/"), NULL);
    links->tables += g_str_equal(kind, "/table");
    if (g_str_equal(kind, "/worksheet"))
        g_hash_table_insert(links->by_id, dk_xml_string(xml, "Id"), part);
    else
        g_hash_table_insert(links->by_type, g_strdup(kind + 1), part);
}

/* A part may have none. */
static bool read_links(const DkWorkbook *book, const char *owner, Links *links, GError **error)
{
    *links = (Links){{.start = start_link},
                     owner,
                     .by_id = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                     .by_type = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    const char *slash = strrchr(owner, '/');
    const char *base = slash ? slash + 1 : owner;
    g_autofree char *part = g_strdup_printf("%.*s_rels/%s.rels", (int)(base - owner), owner, base);
    g_autoptr(GError) cause = NULL;
    return dk_xml_parse(&links->xml, book->file, part, book->reading, &cause) ||
           cause->code == DK_ERROR_MISSING || dk_fail_with(error, &cause);
}

typedef struct {
    char *name;
    const char *part;
    bool hidden;
} Sheet;

typedef struct {
    DkXml xml;
    DkWorkbook *book;
    const Links *links;
    GArray *sheets;
} Contents;

static void clear_sheet(void *sheet)
{
    g_free(((Sheet *)sheet)->name);
}

static void start_contents(DkXml *xml, const char *name)
{
    Contents *contents = (Contents *)xml;
    if (g_str_equal(name, "workbookPr")) {
        DkValue flag = dk_xml_attribute(xml, "date1904");
        contents->book->from_1904 |= dk_value_is(&flag, "1") || dk_value_is(&flag, "true");
    } else if (g_str_equal(name, "sheet") && has_room(xml, contents->sheets->len)) {
        g_autofree char *id = dk_xml_string(xml, "id");
        DkValue state = dk_xml_attribute(xml, "state");
        Sheet sheet = {NULL, g_hash_table_lookup(contents->links->by_id, id),
                       state.length > 0 && !dk_value_is(&state, "visible")};
        if (!sheet.part)
            return; /* a chart */
        sheet.name = dk_xml_string(xml, "name");
        sheet.name[dk_xlsx_unescape(sheet.name, strlen(sheet.name))] = '\0';
        g_array_append_val(contents->sheets, sheet);
    }
}

/* By name, or else by its place among the visible tabs. */
static const Sheet *find_sheet(const GArray *sheets, const char *wanted)
{
    g_autofree char *folded = wanted ? dk_name_fold(wanted) : NULL;
    const Sheet *alike = NULL;
    const Sheet *numbered = NULL;
    int64_t number = 1;
    if (wanted && !dk_integer_read_plain(wanted, strlen(wanted), &number))
        number = 0;
    for (guint i = 0; i < sheets->len; i++) {
        const Sheet *sheet = &g_array_index(sheets, Sheet, i);
        g_autofree char *own = dk_name_fold(sheet->name);
        if (g_strcmp0(sheet->name, wanted) == 0)
            return sheet;
        if (!alike && g_strcmp0(own, folded) == 0)
            alike = sheet;
        if (!sheet->hidden && --number == 0)
            numbered = sheet;
    }
    return alike ? alike : numbered;
}

static bool choose_sheet(DkWorkbook *book, const char *part, const Links *links, GError **error)
{
    g_autoptr(GArray) sheets = g_array_new(FALSE, FALSE, sizeof(Sheet));
    g_array_set_clear_func(sheets, clear_sheet);
    Contents contents = {{.start = start_contents}, book, links, sheets};
    if (!dk_xml_parse(&contents.xml, book->file, part, book->reading, error))
        return false;
    const char *wanted = book->reading->sheet;
    const Sheet *chosen = find_sheet(sheets, wanted);
    g_autoptr(GString) others = g_string_new(NULL);
    for (guint i = 0; i < MIN(sheets->len, SHEETS_LISTED); i++) {
        const Sheet *sheet = &g_array_index(sheets, Sheet, i);
        if (sheet != chosen && (!chosen || !sheet->hidden))
            g_string_append_printf(others, "%s\"%s\"", others->len ? ", " : "", sheet->name);
    }
    if (sheets->len == 0)
        return dk_fail(error, "it is no Excel workbook with sheets; save it as .xlsx or CSV");
    if (!chosen)
        return dk_fail(error, "it has no sheet \"%s\"; --sheet can name %s", wanted ? wanted : "1",
                       others->str);
    book->sheet_name = g_strdup(chosen->name);
    book->sheet_part = g_strdup(chosen->part);
    book->other_sheets = others->len ? g_strdup(others->str) : NULL;
    return true;
}

typedef struct {
    DkXml xml;
    DkWorkbook *book;
    GHashTable *custom; /* DkCellFormat, by its number */
    bool in_cell_styles;
} Styles;

static void start_style(DkXml *xml, const char *name)
{
    Styles *styles = (Styles *)xml;
    DkBuffer *formats = &styles->book->formats;
    int64_t id = dk_xml_number(xml, "numFmtId");
    styles->in_cell_styles |= g_str_equal(name, "cellXfs");
    if (g_str_equal(name, "numFmt") && has_room(xml, g_hash_table_size(styles->custom))) {
        g_autofree char *code = dk_xml_string(xml, "formatCode");
        DkCellFormat format = dk_cell_format_read(code);
        g_hash_table_insert(styles->custom, GINT_TO_POINTER(id), g_memdup2(&format, sizeof format));
    } else if (styles->in_cell_styles && g_str_equal(name, "xf") &&
               has_room(xml, dk_buffer_count(formats, DkCellFormat))) {
        const DkCellFormat *custom = g_hash_table_lookup(styles->custom, GINT_TO_POINTER(id));
        *dk_buffer_push(formats, DkCellFormat) = custom ? *custom : dk_cell_format_built_in(id);
    }
}

/* The formats that follow are those of conditional styles. */
static void end_style(DkXml *xml, const char *name)
{
    xml->has_enough = g_str_equal(name, "cellXfs");
}

void dk_rich_text_start(DkRichText *rich, DkXml *xml, const char *name)
{
    if (g_str_equal(name, "t") && !rich->in_guide)
        xml->text = &rich->text;
    else
        rich->in_guide |= g_str_equal(name, "rPh");
}

void dk_rich_text_end(DkRichText *rich, DkXml *xml, const char *name)
{
    xml->text = NULL;
    if (rich->in_guide && g_str_equal(name, "rPh"))
        rich->in_guide = false;
}

typedef struct {
    DkXml xml;
    DkWorkbook *book;
    DkRichText rich;
} Strings;

static void start_string(DkXml *xml, const char *name)
{
    dk_rich_text_start(&((Strings *)xml)->rich, xml, name);
}

static void end_string(DkXml *xml, const char *name)
{
    DkWorkbook *book = ((Strings *)xml)->book;
    DkRichText *rich = &((Strings *)xml)->rich;
    dk_rich_text_end(rich, xml, name);
    if (!g_str_equal(name, "si"))
        return;
    dk_buffer_append(&book->strings, rich->text.data,
                     dk_xlsx_unescape(rich->text.data, rich->text.length));
    rich->text.length = 0;
    *dk_buffer_push(&book->string_ends, uint32_t) = (uint32_t)book->strings.length;
    if (book->strings.length + book->string_ends.length > LARGEST_STRINGS)
        dk_fail(&xml->failure, "its text is larger than the limit of %d MB", LARGEST_STRINGS >> 20);
}

typedef struct {
    DkXml xml;
    DkWorkbook *book;
} Table;

static void start_table(DkXml *xml, const char *name G_GNUC_UNUSED)
{
    DkWorkbook *book = ((Table *)xml)->book;
    g_autofree char *range = dk_xml_string(xml, "ref");
    book->has_table = dk_cell_range_read(range, &book->table) && book->table.first.row > 0 &&
                      book->table.last.row < INT64_MAX && dk_xml_number(xml, "headerRowCount") != 0;
    book->table_has_totals = dk_xml_number(xml, "totalsRowCount") > 0;
    xml->has_enough = true;
}

static bool parse_linked(const DkWorkbook *book, const char *part, DkXml *xml, GError **error)
{
    g_autoptr(GError) cause = NULL;
    /* Some programs link to parts that they had no need to write. */
    return !part || dk_xml_parse(xml, book->file, part, book->reading, &cause) ||
           cause->code == DK_ERROR_MISSING || dk_fail_with(error, &cause);
}

bool dk_workbook_read(DkWorkbook *book, GError **error)
{
    g_auto(Links) package = {0};
    g_auto(Links) links = {0};
    g_auto(Links) sheet = {0};
    if (!read_links(book, "", &package, error))
        return false;
    const char *part = g_hash_table_lookup(package.by_type, "officeDocument");
    if (!part || g_str_has_suffix(part, ".bin"))
        return dk_fail(error, "it is no .xlsx workbook; save it as .xlsx or CSV");
    g_autoptr(GHashTable) custom = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Styles styles = {{.start = start_style, .end = end_style}, book, custom, false};
    Table table = {{.start = start_table}, book};
    if (!read_links(book, part, &links, error) || !choose_sheet(book, part, &links, error))
        return false;
    book->strings_part = g_strdup(g_hash_table_lookup(links.by_type, "sharedStrings"));
    return parse_linked(book, g_hash_table_lookup(links.by_type, "styles"), &styles.xml, error) &&
           read_links(book, book->sheet_part, &sheet, error) &&
           (sheet.tables != 1 ||
            parse_linked(book, g_hash_table_lookup(sheet.by_type, "table"), &table.xml, error));
}

bool dk_workbook_read_strings(DkWorkbook *book, GError **error)
{
    Strings strings = {{.start = start_string, .end = end_string}, .book = book};
    bool done = parse_linked(book, book->strings_part, &strings.xml, error);
    dk_buffer_clear(&strings.rich.text);
    return done;
}

void dk_workbook_clear(DkWorkbook *book)
{
    g_free(book->sheet_name);
    g_free(book->sheet_part);
    g_free(book->strings_part);
    g_free(book->other_sheets);
    dk_buffer_clear(&book->formats);
    dk_buffer_clear(&book->strings);
    dk_buffer_clear(&book->string_ends);
}
