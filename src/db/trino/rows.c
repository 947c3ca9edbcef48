#include "db/trino/trino.h"

#include "base/text.h"
#include "db/table.h"

static void append_cell(GString *json, const DkValue *cell)
{
    if (cell->kind == DK_NULL) {
        g_string_append(json, "null");
        return;
    }
    if (cell->kind == DK_BINARY) {
        dk_sql_hex(json, "\"", cell, "\"");
        return;
    }
    g_auto(DkBuffer) text = {0};
    dk_buffer_reserve(&text, 1);
    dk_value_format(cell, &text);
    if (cell->kind == DK_INSTANT)
        dk_buffer_append(&text, " UTC", strlen(" UTC"));
    dk_text_append_json(json, text.data, text.length);
}

void dk_trino_add_row(GString *rows, const DkValue *cells, size_t count)
{
    g_autoptr(GString) json = g_string_new(rows->len ? ",[" : "[");
    for (size_t i = 0; i < count; i++) {
        g_string_append(json, i ? "," : "");
        append_cell(json, &cells[i]);
    }
    g_string_replace(json, "'", "''", 0);
    g_string_append_c(g_string_append_len(rows, json->str, (gssize)json->len), ']');
}

char *dk_trino_rows_sql(const GString *rows)
{
    return dk_sql_section(&dk_trino_dialect, "sent_rows", "rows", rows->str, NULL);
}

char *dk_trino_cell_sql(size_t place, const DkType *type)
{
    g_autofree char *cell = g_strdup_printf("element_at(s.dk_cells, %zu)", place);
    const char *section = type->kind == DK_BINARY ? "sent_binary" : "sent_value";
    if (type->kind == DK_OTHER && g_regex_match_simple("^(array|map|row|json)", type->native, 0, 0))
        section = "sent_json";
    return dk_sql_section(&dk_trino_dialect, section, "cell", cell, "type", type->native, NULL);
}

char *dk_trino_match_sql(const DkTable *table, const DkSchema *columns, size_t first)
{
    GString *sql = g_string_new(NULL);
    for (size_t i = 0; i < columns->count; i++) {
        const DkColumn *column = dk_table_own_column(table, &columns->columns[i]);
        g_autofree char *cell = dk_trino_cell_sql(first + i, &column->type);
        g_autofree char *stored = g_strconcat("t.", column->sql, NULL);
        g_autofree char *equals =
            column->not_null
                ? g_strconcat(stored, " = ", cell, NULL)
                : dk_sql_equals_or_null(&dk_trino_dialect, column->type.kind, stored, cell);
        g_string_append_printf(sql, "%s%s", i ? " AND " : "", equals);
    }
    return g_string_free(sql, FALSE);
}
