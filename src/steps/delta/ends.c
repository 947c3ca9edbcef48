#include "steps/delta/ends.h"

#include "engine/expressions.h"
#include "engine/file_step.h"
#include "steps/loader.h"

const DkOriginOptions dk_delta_sides[2] = {{"old", "old-table", "old-query"},
                                           {"new", "new-table", "new-query"}};

bool dk_delta_open_target(DkDelta *delta, GError **error)
{
    DkStep *step = delta->step;
    if (!step->table_name)
        return true;
    const DkTarget *target = delta->target = dk_target_open(step, step->table_name, error);
    return target &&
           (!target->table->exists || dk_schema_find(&target->table->columns, "change_type") >= 0 ||
            dk_fail(error,
                    "%s has no column change_type, so it is not a table of changes that may be "
                    "emptied; choose another --table",
                    step->table_name));
}

static bool open_side(DkDelta *delta, size_t side, GError **error)
{
    DkStep *step = delta->step;
    delta->options[side] = dk_options_of_part(step->options, dk_delta_sides[side].place, true);
    DkSource *source = dk_origin_open(step, delta->options[side], &dk_delta_sides[side], error);
    DkFeed *feed = delta->feeds[side] =
        source ? dk_feed_new(step, delta->options[side], source, error) : NULL;
    if (feed)
        feed->is_auxiliary = side == 0;
    return feed && dk_expressions_apply(feed, error);
}

bool dk_delta_open_sides(DkDelta *delta, GError **error)
{
    if (!open_side(delta, 0, error) || !open_side(delta, 1, error))
        return false;
    delta->step->source_name = g_strdup(delta->feeds[1]->source->name);
    return true;
}

bool dk_delta_open_output(DkDelta *delta, GError **error)
{
    return (delta->target && !dk_option_given(delta->step->options, "output")) ||
           dk_step_open_output(delta->step, &delta->csv, error);
}

bool dk_delta_fill_table(const DkDelta *delta, DkSource *rows, DkDeltaLoad load, void *context,
                         GError **error)
{
    DkTarget *target = delta->target;
    DkStep *step = target->step;
    int64_t counts[DK_COUNTS];
    memcpy(counts, step->counts, sizeof counts);
    g_autoptr(DkOptions) plain = dk_options_of_part(step->options, "table", false);
    target->new_columns =
        dk_state_get(target->state, "created", NULL) ? DK_NEW_COLUMNS_ADD : DK_NEW_COLUMNS_STOP;
    bool done = dk_target_set_source(target, plain, rows, error) && dk_loader_bind(target, error) &&
                load(target, context, error);
    counts[DK_COUNT_REJECTED] = step->counts[DK_COUNT_REJECTED];
    memcpy(step->counts, counts, sizeof counts);
    return done;
}

void dk_delta_clear(DkDelta *delta)
{
    dk_target_free(delta->target);
    for (size_t side = 0; side < 2; side++) {
        dk_feed_free(delta->feeds[side]);
        dk_options_free(delta->options[side]);
    }
    dk_csv_writer_clear(&delta->csv);
}
