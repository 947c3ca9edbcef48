/* The report's tables, each to the right of those that it takes rows or keys from. */
#include "job/report/page.h"

enum {
    BOX_WIDTH = 236,
    BOX_HEIGHT = 62,
    COLUMN_WIDTH = 316,
    ROW_HEIGHT = 76,
    LONGEST_NAME = 26,
    LONGEST_NOTE = 34,
};

typedef struct {
    char *name;
    const DkPastStep *load; /* NULL for a table that dimkit only reads */
    GPtrArray *inputs;      /* Box */
    int distance;           /* to the last column */
    int x;
    int y;
    bool is_linked;
    bool is_visited;
    bool is_placed;
} Box;

static void free_box(void *item)
{
    Box *box = item;
    g_free(box->name);
    g_ptr_array_unref(box->inputs);
    g_free(box);
}

static Box *box_for(GPtrArray *boxes, const char *name)
{
    for (size_t i = 0; i < boxes->len; i++) {
        if (g_ascii_strcasecmp(((Box *)boxes->pdata[i])->name, name) == 0)
            return boxes->pdata[i];
    }
    Box *box = g_new(Box, 1);
    *box = (Box){g_strdup(name), .inputs = g_ptr_array_new()};
    g_ptr_array_add(boxes, box);
    return box;
}

static bool depends_on(Box *box, const Box *other)
{
    bool depends = box == other;
    if (box->is_visited)
        return depends;
    box->is_visited = true;
    for (size_t i = 0; !depends && i < box->inputs->len; i++)
        depends = depends_on(box->inputs->pdata[i], other);
    return depends;
}

/* A link that would close a circle is left out. */
static void link_from(GPtrArray *boxes, Box *box, const char *name)
{
    Box *input = name ? box_for(boxes, name) : NULL;
    for (size_t i = 0; i < boxes->len; i++)
        ((Box *)boxes->pdata[i])->is_visited = false;
    if (!input || g_ptr_array_find(box->inputs, input, NULL) || depends_on(input, box))
        return;
    g_ptr_array_add(box->inputs, input);
    box->is_linked = input->is_linked = true;
}

static const char *calendar_of(const DkReport *report)
{
    for (size_t i = 0; i < report->latest->len; i++) {
        const DkPastStep *load = report->latest->pdata[i];
        if (g_str_equal(load->tool, "date"))
            return load->table;
    }
    return NULL;
}

static bool link_inputs(const DkReport *report, GPtrArray *boxes, Box *box, GError **error)
{
    const DkPastStep *load = box->load;
    const DkJson *lookups = dk_json_member(load->definition, "lookups");
    const char *calendar = dk_json_text(load->definition, "calendar", 0);
    const char *source = dk_json_text(load->definition, "source-table", 0);
    g_autofree char *own_source = g_strconcat(report->step->db->label, " ", source, NULL);
    if (dk_past_has(load, "date-key") || g_str_equal(load->tool, "periods") || calendar)
        link_from(boxes, box, calendar ? calendar : calendar_of(report));
    if (g_str_equal(load->source, own_source) || g_str_has_prefix(load->source, "warehouse "))
        link_from(boxes, box, source);
    link_from(boxes, box, dk_json_text(load->definition, "in-table", 0));
    for (size_t i = 0; YAJL_IS_ARRAY(lookups) && i < lookups->u.array.len; i++)
        link_from(boxes, box, dk_json_text(lookups->u.array.values[i], "in-table", 0));
    /* A table may have a dimension's key without a lookup that is on record. */
    g_autoptr(DkTable) table = dk_table_describe(report->step->db, box->name, error);
    for (size_t i = 0; table && i < table->columns.count; i++) {
        g_autofree char *name = dk_name_fold(table->columns.columns[i].name);
        if (!table->columns.columns[i].key_ordinal || !g_str_equal(load->tool, "scd"))
            link_from(boxes, box, g_hash_table_lookup(report->keys, name));
    }
    return table != NULL;
}

static void push_left(Box *box, int distance)
{
    if (distance <= box->distance && distance > 0)
        return;
    box->distance = MAX(box->distance, distance);
    for (size_t i = 0; i < box->inputs->len; i++)
        push_left(box->inputs->pdata[i], box->distance + 1);
}

/* Level with its inputs, where its column has room. `floors` has each column's first free y. */
static void place(Box *box, int columns, int *floors, int least_y)
{
    if (box->is_placed)
        return;
    box->is_placed = true;
    int column = columns - 1 - box->distance;
    int sum = 0;
    least_y = MAX(least_y, floors[column]);
    for (size_t i = 0; i < box->inputs->len; i++) {
        place(box->inputs->pdata[i], columns, floors,
              least_y - (int)(box->inputs->len - 1) / 2 * ROW_HEIGHT);
        sum += ((Box *)box->inputs->pdata[i])->y;
    }
    for (int i = 0; !box->is_linked && i < columns; i++)
        column = i == 0 || floors[i] < floors[column] ? i : column;
    box->x = 2 + column * COLUMN_WIDTH;
    box->y = MAX(floors[column], box->inputs->len ? sum / (int)box->inputs->len : 0);
    box->y = MAX(box->y, box->is_linked ? least_y : 0);
    floors[column] = box->y + ROW_HEIGHT;
}

/* The end of a path says more than its start. */
static char *shortened(const char *text, glong longest)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    glong length = g_utf8_strlen(valid, -1);
    if (length <= longest)
        return g_steal_pointer(&valid);
    return g_strconcat("…", g_utf8_offset_to_pointer(valid, length - longest + 1), NULL);
}

static void draw_box(const DkReport *report, const Box *box)
{
    const DkPastStep *load = box->load;
    const char *mode = load ? dk_json_text(load->definition, "mode", 0) : NULL;
    g_autofree char *name = shortened(box->name, LONGEST_NAME);
    g_autofree char *source = shortened(load ? load->source : "", LONGEST_NOTE);
    dk_html(report->html,
            "<g class=\"%s\" transform=\"translate(%d %d)\"><title>%s</title>"
            "<rect width=\"%d\" height=\"%d\" rx=\"6\"/>"
            "<text class=\"name\" x=\"12\" y=\"20\">%s</text>",
            load ? dk_status_class(load->status) : "", box->x, box->y, box->name, BOX_WIDTH,
            BOX_HEIGHT, name);
    if (load)
        dk_html(report->html,
                "<text x=\"12\" y=\"37\">%s, %s</text><text x=\"12\" y=\"52\">%s</text>",
                mode ? mode : load->tool,
                dk_time_label(report->step->target_zone, load->ended).text, source);
    dk_html(report->html, "</g>\n");
}

static void draw(const DkReport *report, const GPtrArray *boxes, int width, int height)
{
    GString *html = report->html;
    dk_html(html,
            "<h2 id=\"tables\">Tables</h2><div class=\"card\"><svg class=\"diagram\" width=\"%d\" "
            "height=\"%d\" role=\"img\" aria-label=\"Tables\"><marker id=\"arrow\" refX=\"8\" "
            "refY=\"4\" markerWidth=\"9\" markerHeight=\"8\" orient=\"auto\">"
            "<path d=\"M0 0L8 4L0 8z\"/></marker>\n",
            width, height);
    for (size_t i = 0; i < boxes->len; i++) {
        const Box *box = boxes->pdata[i];
        for (size_t j = 0; j < box->inputs->len; j++) {
            const Box *input = box->inputs->pdata[j];
            int from = input->y + BOX_HEIGHT / 2;
            int to = box->y + BOX_HEIGHT / 2;
            int start = box->x - COLUMN_WIDTH + BOX_WIDTH;
            int middle = (start + box->x - 12) / 2;
            dk_html(html,
                    "<path marker-end=\"url(#arrow)\" d=\"M%d %dH%dC%d %d %d %d %d %dh11\"/>\n",
                    input->x + BOX_WIDTH, from, start, middle, from, middle, to, box->x - 12, to);
        }
    }
    for (size_t i = 0; i < boxes->len; i++)
        draw_box(report, boxes->pdata[i]);
    dk_html(html,
            "</svg><p class=\"faint\">Each table with its last committed load. An arrow leads "
            "to a table that takes rows or keys from another.</p></div>\n");
}

static int compare_boxes(const void *first, const void *second)
{
    const Box *one = *(Box *const *)first;
    const Box *other = *(Box *const *)second;
    if (one->is_linked != other->is_linked)
        return other->is_linked - one->is_linked;
    if (one->distance != other->distance)
        return one->distance - other->distance;
    return (int)one->inputs->len - (int)other->inputs->len;
}

bool dk_report_diagram(const DkReport *report, GError **error)
{
    g_autoptr(GPtrArray) boxes = g_ptr_array_new_with_free_func(free_box);
    for (size_t i = 0; i < report->latest->len; i++) {
        const DkPastStep *load = report->latest->pdata[i];
        g_auto(GStrv) names = g_strsplit(load->table, ",", -1);
        for (char **name = names; *name; name++)
            box_for(boxes, *name)->load = load;
    }
    for (size_t i = 0, loaded = boxes->len; i < loaded; i++) {
        if (!link_inputs(report, boxes, boxes->pdata[i], error))
            return false;
    }
    int columns = (int)MIN(boxes->len, 3);
    int deepest = 0;
    for (size_t i = 0; i < boxes->len; i++)
        push_left(boxes->pdata[i], 0);
    for (size_t i = 0; i < boxes->len; i++)
        deepest = MAX(deepest, ((Box *)boxes->pdata[i])->distance);
    columns = deepest > 0 ? deepest + 1 : columns;
    g_autofree int *floors = g_new0(int, columns + 1);
    for (int i = 0; i < columns; i++)
        floors[i] = 2;
    g_ptr_array_sort(boxes, compare_boxes);
    int height = 0;
    for (size_t i = 0; i < boxes->len; i++)
        place(boxes->pdata[i], columns, floors, 0);
    for (int i = 0; i < columns; i++)
        height = MAX(height, floors[i]);
    if (boxes->len > 0)
        draw(report, boxes, (columns - 1) * COLUMN_WIDTH + BOX_WIDTH + 4, height);
    return true;
}
