/* Refuses the values that a database would alter without a word. */
#include "db/odbc/odbc.h"

#include "db/types.h"
#include "row/number.h"

enum {
    TEXT_PER_QUESTION = 500, /* characters */
};

static bool refuse(DkDb *db, const DkColumn *column, GError **error, const char *reason)
{
    g_free(db->refused_column);
    db->refused_column = g_strdup(column->name);
    return dk_fail_as(error, DK_ERROR_ROW_VALUE, "the column \"%s\" %s", column->name, reason);
}

static bool check_digits(DkDb *db, const DkColumn *column, const DkValue *value, GError **error)
{
    size_t length = dk_decimal_trimmed_length(value->text, value->length);
    return length <= dk_decimal_point(value->text, length) + 1 + (size_t)column->type.scale ||
           refuse(db, column, error, "has too few decimal places to hold the value exactly");
}

static void gather_characters(GHashTable *characters, const DkValue *value)
{
    for (const char *at = value->text; at < value->text + value->length;
         at = g_utf8_next_char(at)) {
        if ((unsigned char)*at >= 0x80)
            g_hash_table_add(characters, GUINT_TO_POINTER(g_utf8_get_char(at)));
    }
}

static bool check_characters(DkDb *db, const DkColumn *column, GHashTable *characters,
                             GError **error)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, characters);
    for (guint left = g_hash_table_size(characters); left > 0;) {
        g_autoptr(GString) text = g_string_new(NULL);
        void *character;
        for (int i = 0;
             i < TEXT_PER_QUESTION && g_hash_table_iter_next(&iterator, &character, NULL);
             i++, left--)
            g_string_append_unichar(text, GPOINTER_TO_UINT(character));
        g_autofree char *sql = dk_sql_section(db->dialect, "loses_text", "text", text->str,
                                              "collation", dk_type_collation(&column->type), NULL);
        int64_t loses;
        if (!dk_db_integer(db, sql, &loses, error))
            return false;
        if (loses)
            return refuse(db, column, error, "has a character set that cannot hold the text");
    }
    return true;
}

bool dk_odbc_check_values(DkDb *db, const DkShape *shape, DkValue *const *rows, size_t count,
                          GError **error)
{
    for (size_t i = 0; i < shape->columns.count; i++) {
        int index = shape->columns.items[i];
        const DkColumn *column = &shape->table->columns.columns[index];
        bool is_open = dk_type_is_open_decimal(&column->type);
        bool is_lossy = db->dialect->replaces_characters && dk_type_collation(&column->type);
        g_autoptr(GHashTable) characters = g_hash_table_new(NULL, NULL);
        for (size_t row = 0; (is_open || is_lossy) && row < count; row++) {
            const DkValue *value = &rows[row][index];
            if (is_open && value->kind == DK_DECIMAL && !check_digits(db, column, value, error))
                return false;
            if (is_lossy && value->kind == DK_TEXT && dk_value_is_valid(value))
                gather_characters(characters, value);
        }
        if (!check_characters(db, column, characters, error))
            return false;
    }
    return true;
}
