#include "engine/conflict.h"

bool dk_reject_conflict(const DkFeed *feed, const DkBatch *batch, size_t row, GError **error)
{
    g_autoptr(GString) message = g_string_new("the key ");
    g_autoptr(GString) columns = g_string_new(NULL);
    for (const DkField *field = feed->fields; field < feed->fields + feed->field_count; field++) {
        if (!field->is_key)
            continue;
        g_autofree char *value = dk_value_quote(dk_batch_row(batch, row) + field->cell);
        g_autofree char *name = dk_name_normalize(field->name);
        g_string_append_printf(message, "%s%s", columns->len ? ", " : "", value);
        g_string_append_printf(columns, "%s%s", columns->len ? "," : "", name);
    }
    g_string_append(message,
                    " is also on a row with other values; --duplicates first or last picks one");
    return dk_reject(feed, batch, row, &(DkReason){"duplicate_key", columns->str, message->str},
                     error);
}
