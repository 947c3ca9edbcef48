#include "engine/intake.h"

#include "engine/expressions.h"
#include "engine/replay.h"
#include "engine/sources/arrivals.h"

bool dk_intake_open(DkTarget *target, DkWatermark *watermark, GError **error)
{
    DkReplay *replay = target->step->replay;
    DkSource *source =
        replay ? replay->open(replay, target, error) : dk_watermark_open(watermark, target, error);
    if (!source || !dk_target_set_source(target, target->step->options, source, error))
        return false;
    dk_arrival_set_types(target->step, target->feed);
    return dk_watermark_filter(watermark, target, error) &&
           dk_expressions_apply(target->feed, error);
}

const char *const *dk_change_flags(const DkOptions *options)
{
    static const char *const usual[] = {"I", "U", "D", NULL};
    const char *const *given = dk_option_list(options, "flags");
    return given ? given : usual;
}

bool dk_change_flags_check(const DkOptions *options, GError **error)
{
    const char *const *words = dk_change_flags(options);
    if (g_strv_length((char **)words) == 3 && g_ascii_strcasecmp(words[0], words[2]) != 0 &&
        g_ascii_strcasecmp(words[1], words[2]) != 0)
        return true;
    return dk_options_refuse(options, "flags", error,
                             "--flags takes three words, for new, changed and deleted rows");
}

bool dk_intake_set_aside(DkTarget *target, const char *option, DkField **field, GError **error)
{
    const char *name = dk_option_text(target->step->options, option);
    *field = name ? dk_feed_require(target->feed, name, option, error) : NULL;
    if (!*field)
        return !name;
    if ((*field)->is_key)
        return dk_fail(error, "\"%s\" cannot be both part of --key and the --%s", name, option);
    (*field)->transient = (*field)->required = true;
    return true;
}

void dk_intake_bind_aside(DkTarget *target, DkField *field, const DkType *type)
{
    DkFeed *feed = target->feed;
    dk_feed_bind(feed, field, (int)MAX(feed->row_width, dk_table_row_width(target->table)), type);
}

void dk_intake_bind_flag(DkTarget *target, DkField *field)
{
    field->settled = true;
    dk_intake_bind_aside(target, field, &(DkType){.kind = DK_INTEGER});
    target->feed->flag_slot = field->slot;
    field->steps[field->step_count - 1].words = dk_change_flags(target->step->options);
}
