#include "steps/lookup/refusal.h"

#include "steps/lookup/new_members.h"

void dk_lookup_refuse(const DkLookup *lookup, DkBatch *rows, size_t row, const char *code,
                      const char *verdict)
{
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "%s %s", lookup->name, verdict);
    for (size_t i = 0; i < lookup->views.count; i++) {
        const DkField *field = &lookup->feed->fields[lookup->views.items[i]];
        if (i > 0 && field->cell == lookup->feed->fields[lookup->views.items[i - 1]].cell)
            continue;
        g_autofree char *value = dk_value_quote(dk_batch_row(rows, row) + field->cell);
        g_string_append_printf(message, "%s %s %s", i ? "," : "", field->name, value);
    }
    if (g_str_equal(code, "ambiguous_match"))
        g_string_append(message, "; --order-by says which to take");
    else if (lookup->new_members)
        g_string_append_printf(message, ": %s", dk_new_members_refusal(lookup));
    g_autofree char *column =
        lookup->views.count ? dk_name_normalize(lookup->feed->fields[lookup->views.items[0]].name)
                            : NULL;
    /* A default in a key would tie the row to the wrong member, and make its own look deleted. */
    memset(dk_batch_row(rows, row) + lookup->first_cell, 0,
           lookup->returned_count * sizeof(DkValue));
    dk_stage_refuse(lookup->feed, rows, row, &(DkReason){code, column, message->str});
}
