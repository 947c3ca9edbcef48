#include "row/schema.h"

#include "base/text.h"

DkColumn *dk_schema_add(DkSchema *schema, const char *name, DkType type)
{
    return dk_schema_add_copy(schema, &(DkColumn){.name = (char *)name, .type = type});
}

DkColumn *dk_schema_add_copy(DkSchema *schema, const DkColumn *column)
{
    DkColumn copy = *column;
    copy.name = g_strdup(column->name);
    copy.sql = g_strdup(column->sql);
    copy.sequence = g_strdup(column->sequence);
    schema->columns = g_renew(DkColumn, schema->columns, schema->count + 1);
    schema->columns[schema->count] = copy;
    return &schema->columns[schema->count++];
}

void dk_schema_add_names(DkSchema *schema, const char *const *names)
{
    for (; *names; names++)
        dk_schema_add(schema, *names, (DkType){0});
}

void dk_schema_clear(DkSchema *schema)
{
    for (size_t i = 0; i < schema->count; i++) {
        g_free(schema->columns[i].name);
        g_free(schema->columns[i].sql);
        g_free(schema->columns[i].sequence);
    }
    g_free(schema->columns);
    *schema = (DkSchema){0};
}

char *dk_name_normalize(const char *name)
{
    g_autofree char *valid = g_utf8_make_valid(name, -1);
    g_autofree char *lower = g_utf8_strdown(valid, -1);
    g_autofree char *composed = g_utf8_normalize(lower, -1, G_NORMALIZE_NFC);
    GString *out = g_string_new(NULL);
    bool after_space = false;
    for (const char *at = composed; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        if (g_unichar_isspace(character)) {
            after_space = out->len > 0;
        } else if (character != 0xFEFF && character != 0x200B) {
            if (after_space)
                g_string_append_c(out, '_');
            after_space = false;
            g_string_append_unichar(out, character);
        }
    }
    return g_string_free(out, FALSE);
}

static bool is_plain(const char *name)
{
    while (g_ascii_isgraph(*name))
        name++;
    return !*name;
}

char *dk_name_fold(const char *name)
{
    if (is_plain(name))
        return g_ascii_strdown(name, -1);
    g_autofree char *normal = dk_name_normalize(name);
    return g_utf8_casefold(normal, -1);
}

static bool matches_folded(const char *name, const char *folded)
{
    if (is_plain(name))
        return g_ascii_strcasecmp(name, folded) == 0;
    g_autofree char *own = dk_name_fold(name);
    return g_str_equal(own, folded);
}

bool dk_names_contain(const char *const *names, const char *name)
{
    g_autofree char *folded = dk_name_fold(name);
    for (; names && *names; names++) {
        if (matches_folded(*names, folded))
            return true;
    }
    return false;
}

int dk_schema_find(const DkSchema *schema, const char *name)
{
    for (size_t i = 0; i < schema->count; i++) {
        if (g_str_equal(schema->columns[i].name, name))
            return (int)i;
    }
    g_autofree char *folded = dk_name_fold(name);
    for (size_t i = 0; i < schema->count; i++) {
        if (matches_folded(schema->columns[i].name, folded))
            return (int)i;
    }
    return -1;
}

int dk_schema_require(const DkSchema *schema, const char *name, const char *option,
                      const char *owner, GError **error)
{
    const size_t most_listed = 20;
    int index = dk_schema_find(schema, name);
    if (index >= 0)
        return index;
    g_autofree const char **names = g_new0(const char *, schema->count + 1);
    for (size_t i = 0; i < schema->count; i++)
        names[i] = schema->columns[i].name;
    const char *nearest = dk_text_nearest(name, names, schema->count);
    if (schema->count > most_listed)
        names[most_listed] = NULL;
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    dk_fail(error, "--%s names the column \"%s\", which %s lacks; ", option, name, owner);
    if (nearest)
        dk_error_append(error, "did you mean \"%s\"?", nearest);
    else
        dk_error_append(error, "it has %s%s", list, schema->count > most_listed ? ", ..." : "");
    return -1;
}

const char *dk_kind_name(DkKind kind)
{
    static const char *const names[] = {
        [DK_INTEGER] = "integer",     [DK_BOOLEAN] = "boolean", [DK_DATE] = "date",
        [DK_TIMESTAMP] = "timestamp", [DK_FLOAT] = "float",     [DK_TEXT] = "text",
        [DK_DECIMAL] = "decimal",     [DK_BINARY] = "binary",   [DK_UUID] = "uuid"};
    return kind < G_N_ELEMENTS(names) && names[kind] ? names[kind] : "other";
}

DkKind dk_kind_from_name(const char *name)
{
    static const DkKind kinds[] = {DK_TEXT,    DK_INTEGER, DK_DECIMAL,  DK_FLOAT,
                                   DK_BOOLEAN, DK_DATE,    DK_TIMESTAMP};
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_ascii_strcasecmp(dk_kind_name(kinds[i]), name) == 0)
            return kinds[i];
    }
    return DK_NULL;
}

void dk_indexes_add(DkIndexes *indexes, int index)
{
    indexes->items = g_renew(int, indexes->items, indexes->count + 1);
    indexes->items[indexes->count++] = index;
}

bool dk_indexes_contain(const DkIndexes *indexes, int index)
{
    for (size_t i = 0; i < indexes->count; i++) {
        if (indexes->items[i] == index)
            return true;
    }
    return false;
}

void dk_indexes_clear(DkIndexes *indexes)
{
    g_free(indexes->items);
    *indexes = (DkIndexes){0};
}
