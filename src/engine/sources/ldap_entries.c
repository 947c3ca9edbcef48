#include "engine/sources/ldap_entries.h"

#include "base/log.h"

#include <stdlib.h>

static size_t add_column(DkEntries *entries, const char *attribute)
{
    size_t cell = entries->records->picks.count;
    dk_records_add_column(entries->records, attribute, cell);
    g_hash_table_insert(entries->cells_by_name, g_ascii_strdown(attribute, -1),
                        GSIZE_TO_POINTER(cell + 1));
    return cell;
}

void dk_entries_start(DkEntries *entries, const char *name, const char *const *attributes,
                      const DkReading *reading)
{
    *entries =
        (DkEntries){.records = dk_records_new(sizeof(DkRecords), name, reading->memory),
                    .reading = reading,
                    .cells_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    entries->records->source.form = g_strdup("LDAP entries");
    entries->records->source.from_database = true;
    add_column(entries, "dn");
    for (; attributes && *attributes; attributes++) {
        if (g_ascii_isalpha(**attributes) &&
            dk_schema_find(&entries->records->source.schema, *attributes) < 0)
            add_column(entries, *attributes);
    }
    entries->asked_for = entries->records->picks.count;
}

void dk_entries_clear(DkEntries *entries)
{
    dk_source_free((DkSource *)entries->records);
    g_clear_pointer(&entries->cells_by_name, g_hash_table_unref);
    dk_buffer_clear(&entries->cells);
    dk_arena_clear(&entries->arena);
    *entries = (DkEntries){0};
}

static bool holds_a_secret(const char *lower)
{
    static const char *const endings[] = {"password",     "pwd",    "pwdhistory", "passwordhistory",
                                          "principalkey", "nthash", "pkcs12",     "credentials"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(lower, endings[i]))
            return true;
    }
    return false;
}

/* Some of these may pass for text by chance. */
static bool is_binary(const char *lower, const DkValue *value)
{
    return g_str_equal(lower, "objectguid") || g_str_equal(lower, "objectsid") ||
           g_str_has_suffix(lower, ";binary") || !dk_value_is_valid(value);
}

/* 20260331140500Z, or with the .0 that Active Directory adds. */
static bool is_time(const DkValue *value)
{
    size_t digits = 0;
    while (digits < value->length && g_ascii_isdigit(value->text[digits]))
        digits++;
    DkValue rest = dk_bytes(DK_TEXT, value->text + digits, value->length - digits);
    return digits == 14 && (dk_value_is(&rest, "Z") || dk_value_is(&rest, ".0Z"));
}

static void append_value(DkBuffer *out, const char *lower, DkValue value)
{
    if (is_time(&value)) {
        const char *digit = value.text;
        for (const char *form = "####-##-##T##:##:##Z"; *form; form++)
            dk_buffer_append_byte(out, (char)(*form == '#' ? *digit++ : *form));
        return;
    }
    value.kind = is_binary(lower, &value) ? DK_BINARY : DK_TEXT;
    dk_value_format(&value, out);
}

static int compare_values(const void *one, const void *other)
{
    return dk_value_compare(one, other);
}

bool dk_entries_set(DkEntries *entries, const char *attribute, DkValue *values, size_t count,
                    GError **error)
{
    g_autofree char *lower = g_ascii_strdown(attribute, -1);
    if (strstr(lower, ";range="))
        return dk_fail(error,
                       "the server sends only part of an entry's values, as %s; leave it out "
                       "of --attributes",
                       attribute);
    size_t cell = GPOINTER_TO_SIZE(g_hash_table_lookup(entries->cells_by_name, lower));
    if (cell == 0 && (holds_a_secret(lower) || !g_str_is_ascii(lower)))
        return true;
    cell = cell ? cell - 1 : add_column(entries, attribute);
    if (cell >= DK_MAX_COLUMNS)
        return dk_fail(error,
                       "there are more than the limit of %d attributes; name some with "
                       "--attributes",
                       DK_MAX_COLUMNS);
    /* A server keeps values in no order, and another order must not look like a change. */
    qsort(values, count, sizeof *values, compare_values);
    g_auto(DkBuffer) text = {0};
    for (size_t i = 0; i < count; i++) {
        dk_buffer_append(&text, "; ", i ? 2 : 0);
        append_value(&text, lower, values[i]);
    }
    if (text.length > DK_MAX_RECORD_SIZE)
        return dk_fail(error, "a value of %s is longer than the limit of %d MB", attribute,
                       DK_MAX_RECORD_SIZE >> 20);
    while (dk_buffer_count(&entries->cells, DkValue) <= cell)
        *dk_buffer_push(&entries->cells, DkValue) = dk_null();
    dk_buffer_items(&entries->cells, DkValue)[cell] = dk_reading_text(
        entries->reading,
        dk_bytes(DK_TEXT, dk_arena_copy(&entries->arena, text.data, text.length), text.length));
    return true;
}

bool dk_entries_end_row(DkEntries *entries, GError **error)
{
    bool done = dk_records_add(entries->records, dk_buffer_items(&entries->cells, DkValue),
                               dk_buffer_count(&entries->cells, DkValue),
                               &(DkRowOrigin){.line = ++entries->count}, error);
    entries->cells.length = 0;
    dk_arena_reset(&entries->arena);
    return done;
}

DkSource *dk_entries_finish(DkEntries *entries)
{
    DkSource *source = &entries->records->source;
    for (size_t cell = 1; entries->count > 0 && cell < entries->asked_for; cell++) {
        if (!dk_records_last_filled(entries->records, cell))
            dk_log(DK_LOG_WARNING,
                   "%s: no entry has the attribute %s, or this user may not read it", source->name,
                   source->schema.columns[cell].name);
    }
    entries->records = NULL;
    return source;
}
