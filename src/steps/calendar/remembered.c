#include "steps/calendar/remembered.h"

static const char entry[] = "rules";

bool dk_remembered_options_check(const DkTarget *target, const char *const *names, GError **error)
{
    const char *remembered = dk_state_get(target->state, entry, NULL);
    g_auto(GStrv) before = g_strsplit(remembered ? remembered : "", " ", -1);
    g_autoptr(GString) lacking = g_string_new(NULL);
    for (; *names; names++) {
        if (g_strv_contains((const char *const *)before, *names) &&
            !dk_option_given(target->step->options, *names))
            g_string_append_printf(lacking, "%s--%s", lacking->len ? " and " : "", *names);
    }
    return lacking->len == 0 ||
           dk_fail(error,
                   "%s was built with %s, and this run would remake its rows without; give the "
                   "same options, or drop them on purpose with dimkit state --table %s --reset %s",
                   target->table->label, lacking->str, target->table->label, entry);
}

bool dk_remembered_options_store(const DkTarget *target, const char *const *names, GError **error)
{
    const DkOptions *options = target->step->options;
    g_autoptr(GString) given = g_string_new(NULL);
    for (; *names; names++) {
        const char *usual = dk_options_find(options, *names)->fallback;
        if (dk_option_given(options, *names) && !(usual && dk_option_is(options, *names, usual)))
            g_string_append_printf(given, "%s%s", given->len ? " " : "", *names);
    }
    return !dk_step_writes(target->step) ||
           (given->len ? dk_state_set(target->state, entry, NULL, given->str, error)
                       : dk_state_forget(target->state, entry, NULL, error));
}
