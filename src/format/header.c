#include "format/header.h"

#include "row/spaces.h"

static char *given_name(const DkValue *cell)
{
    DkValue name = dk_value_has_text(cell) ? dk_value_trimmed(*cell) : dk_null();
    return name.length ? g_strstrip(dk_value_to_string(&name)) : g_strdup("");
}

void dk_header_add_columns(DkSchema *schema, const DkValue *names, size_t count)
{
    /* The last number given to each name. Names in the file come first: of a, a, a_2, the second
     * becomes a_3. */
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *given = given_name(&names[i]);
        g_hash_table_insert(uses, dk_name_fold(given), NULL);
    }
    for (size_t i = 0; i < count; i++) {
        g_autofree char *given = given_name(&names[i]);
        g_autofree char *name = *given ? g_strdup(given) : g_strdup_printf("column_%zu", i + 1);
        g_autofree char *unique = g_strdup(name);
        char *folded = dk_name_fold(name);
        size_t use = GPOINTER_TO_SIZE(g_hash_table_lookup(uses, folded)) + 1;
        for (; use > 1; use++) {
            g_free(unique);
            unique = g_strdup_printf("%s_%zu", name, use);
            g_autofree char *taken = dk_name_fold(unique);
            if (!g_hash_table_contains(uses, taken))
                break;
        }
        g_hash_table_insert(uses, folded, GSIZE_TO_POINTER(use));
        dk_schema_add(schema, unique, (DkType){.kind = DK_TEXT});
    }
}
