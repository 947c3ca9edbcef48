#include "format/grid.h"

#include "base/output.h"
#include "base/text.h"

enum {
    ROWS_AT_ONCE = 1000,
    WIDEST_PADDING = 120, /* one huge value must not pad every other row */
};

struct DkGrid {
    DkOutput *output;
    size_t width;
    GPtrArray *cells; /* not yet written; the header comes first */
    size_t *widths;
    bool *right_aligned;
    bool started;
};

static void add_cell(DkGrid *grid, size_t column, const DkValue *value)
{
    g_auto(DkBuffer) raw = {0};
    dk_value_format(value, &raw);
    GString *text = g_string_new(NULL);
    if (raw.length > 0)
        dk_text_append_printable(text, raw.data, raw.length);
    size_t width = dk_text_width(text->str);
    if (!grid->started) {
        grid->widths[column] = MAX(grid->widths[column], MIN(width, WIDEST_PADDING));
        grid->right_aligned[column] |= dk_kind_is_number(value->kind);
    }
    g_ptr_array_add(grid->cells, g_string_free(text, FALSE));
}

DkGrid *dk_grid_new(const DkSchema *schema, GError **error)
{
    DkOutput *output = dk_output_open("-", error);
    if (!output)
        return NULL;
    DkGrid *grid = g_new(DkGrid, 1);
    *grid = (DkGrid){output,
                     schema->count,
                     g_ptr_array_new_with_free_func(g_free),
                     g_new0(size_t, schema->count),
                     g_new0(bool, schema->count),
                     false};
    for (size_t i = 0; i < schema->count; i++) {
        DkValue name = dk_string(schema->columns[i].name);
        add_cell(grid, i, &name);
    }
    return grid;
}

static void append_line(const DkGrid *grid, char *const *cells, GString *out)
{
    size_t line_start = out->len;
    for (size_t i = 0; i < grid->width; i++) {
        size_t used = dk_text_width(cells[i]);
        int padding = used < grid->widths[i] ? (int)(grid->widths[i] - used) : 0;
        int before = grid->right_aligned[i] ? padding : 0;
        g_string_append_printf(out, "%*s%s%*s", before, "", cells[i], padding - before + 2, "");
    }
    while (out->len > line_start && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

static void append_rule(const DkGrid *grid, GString *out)
{
    g_auto(GStrv) rules = g_new0(char *, grid->width + 1);
    for (size_t i = 0; i < grid->width; i++)
        rules[i] = g_strnfill(grid->widths[i], '-');
    append_line(grid, rules, out);
}

static bool flush(DkGrid *grid, GError **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (size_t i = 0; i < grid->cells->len; i += grid->width) {
        append_line(grid, (char **)grid->cells->pdata + i, out);
        if (!grid->started)
            append_rule(grid, out);
        grid->started = true;
    }
    g_ptr_array_set_size(grid->cells, 0);
    return dk_output_write(grid->output, out->str, out->len, error);
}

bool dk_grid_row(DkGrid *grid, const DkValue *row, GError **error)
{
    for (size_t i = 0; i < grid->width; i++)
        add_cell(grid, i, &row[i]);
    return grid->cells->len < ROWS_AT_ONCE * grid->width || flush(grid, error);
}

bool dk_grid_finish(DkGrid *grid, GError **error)
{
    return flush(grid, error) && dk_output_commit(grid->output, error);
}

void dk_grid_free(DkGrid *grid)
{
    if (!grid)
        return;
    dk_output_free(grid->output);
    g_ptr_array_unref(grid->cells);
    g_free(grid->widths);
    g_free(grid->right_aligned);
    g_free(grid);
}
