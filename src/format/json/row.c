#include "format/json/row.h"

#include "base/text.h"
#include "row/reason.h"

enum {
    LONGEST_NAME = 1000,
    MOST_FIELDS = 10 * DK_MAX_COLUMNS, /* objects among them */
};

/* A key, at its place in the nesting. */
typedef struct Field Field;
struct Field {
    char *key;
    size_t key_length;
    char *name; /* of its column */
    int cell;   /* -1 until it holds something other than an object */
    bool keeps_json;
    GHashTable *children;
    /* Rows mostly repeat their keys in order, so these save the search. */
    Field *first_child;
    Field *next;
};

typedef struct {
    Field *parent;
    Field *field;
    int items; /* of a row that is a list; -1 for an object */
} Level;

struct DkJsonRows {
    DkRecords *records;
    const DkReading *reading;
    GPtrArray *fields;         /* the first stands for the row */
    GHashTable *cells_by_name; /* plus one */
    GPtrArray *names;          /* of each cell */
    GHashTable *object_names;
    /* Of the row: */
    DkRowOrigin origin;
    DkBuffer cells;
    DkArena arena;
    Level levels[DK_JSON_DEEPEST + 1];
    int depth;
    GString *json;  /* of a value that is kept whole */
    int json_depth; /* within it */
};

static void free_field(void *item)
{
    Field *field = item;
    g_free(field->key);
    g_free(field->name);
    g_clear_pointer(&field->children, g_hash_table_unref);
    g_free(field);
}

DkJsonRows *dk_json_rows_new(DkRecords *records, const DkReading *reading)
{
    DkJsonRows *rows = g_new0(DkJsonRows, 1);
    rows->records = records;
    rows->reading = reading;
    rows->fields = g_ptr_array_new_with_free_func(free_field);
    g_ptr_array_add(rows->fields, g_new0(Field, 1));
    rows->cells_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    rows->object_names = g_hash_table_new(g_str_hash, g_str_equal);
    rows->names = g_ptr_array_new();
    rows->json = g_string_new(NULL);
    return rows;
}

void dk_json_rows_free(DkJsonRows *rows)
{
    g_hash_table_unref(rows->cells_by_name);
    g_hash_table_unref(rows->object_names);
    g_ptr_array_unref(rows->names);
    g_ptr_array_unref(rows->fields);
    dk_buffer_clear(&rows->cells);
    dk_arena_clear(&rows->arena);
    g_string_free(rows->json, TRUE);
    g_free(rows);
}

void dk_json_rows_begin(DkJsonRows *rows, int64_t line)
{
    rows->origin = (DkRowOrigin){.line = line};
    rows->cells.length = 0;
    rows->depth = rows->json_depth = 0;
    dk_arena_reset(&rows->arena);
}

static bool too_many(const Field *field, GError **error)
{
    return dk_fail(error,
                   "\"%s\" is past the limit of %d columns; --keep-json keeps an object as one "
                   "column",
                   field->name, DK_MAX_COLUMNS);
}

static Field *add_field(DkJsonRows *rows, Field *parent, const char *key, GError **error)
{
    Field *field = g_new(Field, 1);
    *field = (Field){g_strdup(key), strlen(key), .cell = -1};
    field->name =
        parent->name ? g_strconcat(parent->name, "_", key, NULL) : g_strdup(*key ? key : "unnamed");
    field->keeps_json = dk_names_contain(rows->reading->keep_json, field->name);
    g_ptr_array_add(rows->fields, field);
    g_hash_table_insert(parent->children, field->key, field);
    if (parent->name)
        g_hash_table_add(rows->object_names, parent->name);
    if (strlen(field->name) > LONGEST_NAME)
        dk_fail(error, "a column's name is longer than the limit of %d bytes", LONGEST_NAME);
    else if (rows->fields->len <= MOST_FIELDS || too_many(field, error))
        return field;
    return NULL;
}

static bool take_key(DkJsonRows *rows, DkValue key, GError **error)
{
    Level *level = &rows->levels[rows->depth];
    Field *parent = level->parent;
    Field **guess = level->field ? &level->field->next : &parent->first_child;
    if (!*guess || (*guess)->key_length != key.length ||
        memcmp((*guess)->key, key.text, key.length) != 0) {
        if (!dk_value_is_valid(&key))
            return dk_fail(error,
                           "a key is not valid text; name the character set with --encoding");
        g_autofree char *text = g_strndup(key.text, key.length);
        if (!parent->children)
            parent->children = g_hash_table_new(g_str_hash, g_str_equal);
        *guess = g_hash_table_lookup(parent->children, text);
        if (!*guess)
            *guess = add_field(rows, parent, text, error);
    }
    level->field = *guess;
    return level->field != NULL;
}

/* user_id and {"user": {"id": ...}} share a column. */
static bool find_cell(DkJsonRows *rows, Field *field, GError **error)
{
    field->cell = GPOINTER_TO_INT(g_hash_table_lookup(rows->cells_by_name, field->name)) - 1;
    if (field->cell >= 0)
        return true;
    field->cell = (int)rows->names->len;
    g_ptr_array_add(rows->names, field->name);
    g_hash_table_insert(rows->cells_by_name, field->name, GINT_TO_POINTER(field->cell + 1));
    return rows->names->len <= DK_MAX_COLUMNS || too_many(field, error);
}

static bool set_cell(DkJsonRows *rows, DkValue value, GError **error)
{
    Field *field = rows->levels[rows->depth].field;
    if (field->cell < 0 && !find_cell(rows, field, error))
        return false;
    if (value.kind != DK_NULL)
        value = dk_reading_text(rows->reading, value);
    if (value.kind == DK_NULL)
        return true;
    while (dk_buffer_count(&rows->cells, DkValue) <= (size_t)field->cell)
        *dk_buffer_push(&rows->cells, DkValue) = dk_null();
    DkValue *cell = dk_buffer_items(&rows->cells, DkValue) + field->cell;
    if (cell->kind != DK_NULL && !dk_value_equal(cell, &value) && !rows->origin.flaw) {
        rows->origin.flaw = DK_FLAW_REFUSED;
        rows->origin.surplus = dk_reason_pack(
            &(DkReason){"malformed", field->name,
                        "the row has two values for it; if one is nested, keep its object whole "
                        "with --keep-json"},
            &rows->arena);
    }
    *cell =
        dk_bytes(value.kind, dk_arena_copy(&rows->arena, value.text, value.length), value.length);
    return true;
}

static void append_json(DkJsonRows *rows, DkJsonToken token, DkValue text)
{
    static const char brackets[] = "{[}]";
    GString *json = rows->json;
    if (token < DK_JSON_OBJECT_END && json->len && !strchr("{[:", json->str[json->len - 1]))
        g_string_append_c(json, ',');
    if (token >= DK_JSON_OBJECT) {
        g_string_append_c(json, brackets[token - DK_JSON_OBJECT]);
        rows->json_depth += token < DK_JSON_OBJECT_END ? 1 : -1;
    } else if (token >= DK_JSON_STRING) {
        dk_text_append_json(json, text.text, text.length);
    } else {
        g_string_append_len(json, text.text, text.length);
    }
    if (token == DK_JSON_KEY)
        g_string_append_c(json, ':');
}

static void enter(DkJsonRows *rows, Field *parent, int items)
{
    rows->levels[++rows->depth] = (Level){parent, NULL, items};
}

static bool take_value(DkJsonRows *rows, DkJsonToken token, DkValue text, GError **error)
{
    Level *level = &rows->levels[rows->depth];
    if (level->items >= 0) {
        char name[32];
        g_snprintf(name, sizeof name, "column_%d", ++level->items);
        const char *const *names = rows->reading->csv.columns;
        bool is_named = names && (guint)level->items <= g_strv_length((char **)names);
        if (!take_key(rows, dk_string(is_named ? names[level->items - 1] : name), error))
            return false;
    }
    if (token == DK_JSON_OBJECT && !level->field->keeps_json) {
        enter(rows, level->field, -1);
    } else if (token >= DK_JSON_OBJECT) {
        g_string_truncate(rows->json, 0);
        append_json(rows, token, text);
    } else if (token == DK_JSON_NUMBER) {
        return set_cell(rows, dk_reading_number(text.text, text.length, &rows->arena), error);
    } else {
        return set_cell(rows, token == DK_JSON_NULL ? dk_null() : text, error);
    }
    return true;
}

static bool add_row(DkJsonRows *rows, GError **error)
{
    size_t count = dk_buffer_count(&rows->cells, DkValue);
    /* As a line of nothing but delimiters in CSV. */
    return count == 0 || dk_records_add(rows->records, dk_buffer_items(&rows->cells, DkValue),
                                        count, &rows->origin, error);
}

bool dk_json_rows_take(DkJsonRows *rows, DkJsonToken token, DkValue text, GError **error)
{
    if ((token == DK_JSON_STRING || (token == DK_JSON_KEY && rows->json_depth > 0)) &&
        dk_text_valid_length(text.text, text.length) < text.length) {
        rows->origin.flaw = DK_FLAW_ENCODING;
        rows->origin.surplus = dk_null();
    }
    if (rows->json_depth > 0) {
        append_json(rows, token, text);
        return rows->json_depth > 0 ||
               set_cell(rows, dk_bytes(DK_TEXT, rows->json->str, rows->json->len), error);
    }
    if (token == DK_JSON_KEY)
        return take_key(rows, text, error);
    if (token >= DK_JSON_OBJECT_END)
        return --rows->depth > 0 || add_row(rows, error);
    if (rows->depth > 0)
        return take_value(rows, token, text, error);
    enter(rows, rows->fields->pdata[0], token == DK_JSON_LIST ? 0 : -1);
    return token >= DK_JSON_OBJECT || token == DK_JSON_NULL ||
           (take_key(rows, dk_string("value"), error) && take_value(rows, token, text, error) &&
            add_row(rows, error));
}

void dk_json_rows_finish(DkJsonRows *rows)
{
    for (guint cell = 0; cell < rows->names->len; cell++) {
        const char *name = rows->names->pdata[cell];
        /* "address": null says only that address_city is NULL. */
        if (dk_records_last_filled(rows->records, cell) ||
            !g_hash_table_contains(rows->object_names, name))
            dk_records_add_column(rows->records, name, cell);
    }
}
