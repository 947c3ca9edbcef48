#include "steps/delta/columns.h"

#include "engine/target.h"

/* A table's rounding and padding count, so that a file equals what was loaded from it. Its limits
 * do not: a longer value is a difference, not a fault. */
static DkType common_type(const DkField *old, const DkField *new)
{
    DkKind before = old ? old->type.kind : DK_NULL;
    DkKind after = new->type.kind;
    const DkType *typed = before ? &old->type : &new->type;
    DkType type = {typed->kind ? typed->kind : DK_TEXT, .has_scale = typed->has_scale,
                   .scale = typed->scale, .padded = typed->padded || new->type.padded,
                   .single = typed->single};
    if (before && after && before != after) {
        type = (DkType){.kind = before == DK_TEXT ? after : before};
        if (dk_kind_is_number(before) && dk_kind_is_number(after))
            type.kind = before == DK_FLOAT || after == DK_FLOAT ? DK_FLOAT : DK_DECIMAL;
        if (dk_kind_is_time(before) && dk_kind_is_time(after))
            type.kind = DK_TIMESTAMP;
    }
    if (type.kind == DK_INSTANT)
        type.kind = DK_TIMESTAMP;
    return type;
}

/* A table may well have columns of its own. Between two files, a lost column is a fault. */
static bool check_lost_columns(const DkFeed *old, const DkFeed *new, GError **error)
{
    if (old->source->from_database || dk_option_is(new->options, "missing-columns", "keep"))
        return true;
    for (const DkField *field = old->fields; field < old->fields + old->field_count; field++) {
        if (dk_field_is_kept(field) && field->slot < 0) {
            return dk_fail(
                error,
                "%s lacks the column \"%s\" of %s; compare without it by --missing-columns keep",
                new->source->name, field->name, old->source->name);
        }
    }
    return true;
}

bool dk_delta_columns_bind(DkFeed *old, DkFeed *new, DkDeltaColumns *columns, GError **error)
{
    DkNewColumns policy = (DkNewColumns)dk_option_choice(new->options, "new-columns");
    const char *const *key = dk_option_list(new->options, "key");
    if (!dk_feed_check_names(new, old, error) || !dk_feed_mark_key(old, key, NULL, error) ||
        !dk_feed_mark_key(new, key, NULL, error))
        return false;
    for (DkField *field = new->fields; field < new->fields + new->field_count; field++) {
        DkField *before = dk_field_is_kept(field) ? dk_feed_find(old, field->name) : NULL;
        if (!dk_field_is_kept(field) || (!before && policy == DK_NEW_COLUMNS_IGNORE))
            continue;
        if (!before && policy == DK_NEW_COLUMNS_STOP) {
            return dk_fail(error,
                           "%s has the column \"%s\", which %s lacks; use --new-columns add, "
                           "--new-columns ignore or --rename",
                           new->source->name, field->name, old->source->name);
        }
        int slot = (int)columns->schema.count;
        DkType type = common_type(before, field);
        dk_schema_add(&columns->schema, field->name, (DkType){.kind = type.kind});
        dk_indexes_add(field->is_key ? &columns->key : &columns->compared, slot);
        dk_feed_bind(new, field, slot, &type);
        if (before)
            dk_feed_bind(old, before, slot, &type);
    }
    old->row_width = new->row_width;
    return check_lost_columns(old, new, error);
}

bool dk_delta_columns_lay_out(const DkDeltaColumns *columns, const DkOptions *options,
                              DkSchema *output, GError **error)
{
    dk_schema_add(output, "change_type", (DkType){.kind = DK_TEXT});
    for (size_t i = 0; i < columns->schema.count; i++)
        dk_schema_add_copy(output, &columns->schema.columns[i]);
    if (dk_option_given(options, "old-values")) {
        dk_schema_add(output, "changed_columns", (DkType){.kind = DK_TEXT});
        for (size_t i = 0; i < columns->compared.count; i++) {
            const DkColumn *column = &columns->schema.columns[columns->compared.items[i]];
            g_autofree char *name = g_strconcat("old_", column->name, NULL);
            dk_schema_add(output, name, column->type);
        }
    }
    for (size_t i = 0; i < output->count; i++) {
        if ((i == 0 || i > columns->schema.count) &&
            dk_schema_find(&columns->schema, output->columns[i].name) >= 0)
            return dk_fail(error, "the output needs the name \"%s\"; use --rename or --ignore",
                           output->columns[i].name);
    }
    return true;
}

void dk_delta_columns_clear(DkDeltaColumns *columns)
{
    dk_schema_clear(&columns->schema);
    dk_indexes_clear(&columns->key);
    dk_indexes_clear(&columns->compared);
}
