#include "steps/scd/audit.h"

static void clear_finding(void *item)
{
    g_free(((DkFinding *)item)->detail);
    g_free(((DkFinding *)item)->remedy);
}

GArray *dk_findings_new(void)
{
    GArray *findings = g_array_new(FALSE, FALSE, sizeof(DkFinding));
    g_array_set_clear_func(findings, clear_finding);
    return findings;
}

void dk_findings_add(GArray *findings, const char *fault, char *detail, char *remedy)
{
    g_array_append_vals(findings, &(DkFinding){fault, detail, remedy}, 1);
}

static char *text_of(const DkValue *value)
{
    return value->kind == DK_NULL ? g_strdup("NULL") : dk_value_to_string(value);
}

static char *describe(const DkHistoryRules *rules, const DkVersion *version, const char *trouble)
{
    g_autofree char *from = text_of(&version->row[rules->valid_from]);
    g_autofree char *to = text_of(&version->row[rules->valid_to]);
    return g_strdup_printf("the version from %s to %s %s", from, to, trouble);
}

static char *change(DkVersion *version, int column, DkValue value, DkTouched group,
                    const char *what)
{
    g_autofree char *text = text_of(&value);
    version->row[column] = value;
    version->touched |= group;
    return g_strdup_printf("set its %s to %s", what, text);
}

static bool has_times(const DkHistoryRules *rules, const DkValue *row)
{
    return dk_kind_is_time(row[rules->valid_from].kind) &&
           (dk_kind_is_time(row[rules->valid_to].kind) || row[rules->valid_to].kind == DK_NULL);
}

/* Says whether the versions have one certain order, which every remedy rests on. */
static bool check_order(const DkHistoryRules *rules, const DkVersion *versions, size_t count,
                        GArray *findings)
{
    size_t before = findings->len;
    for (size_t i = 0; i < count; i++) {
        int64_t start = dk_version_start(rules, versions[i].row);
        if (!has_times(rules, versions[i].row)) {
            dk_findings_add(findings, "bad time",
                            describe(rules, &versions[i], "has no readable times"), NULL);
        } else if (i + 1 < count && start == dk_version_start(rules, versions[i + 1].row) &&
                   dk_version_end(rules, versions[i].row) != start) {
            bool both_open = dk_version_is_open(rules, versions[i].row);
            dk_findings_add(
                findings, both_open ? "several current" : "overlap",
                describe(rules, &versions[i], "starts with the next, which it overlaps"), NULL);
        }
    }
    return findings->len == before;
}

static void check_end(const DkHistoryRules *rules, DkVersion *version, const DkVersion *next,
                      GArray *findings)
{
    int64_t end = dk_version_end(rules, version->row);
    bool is_inverted = end < dk_version_start(rules, version->row);
    if (!is_inverted && (!next || end <= dk_version_start(rules, next->row)))
        return;
    const char *fault =
        next && dk_version_is_open(rules, version->row) && dk_version_is_open(rules, next->row)
            ? "several current"
            : "overlap";
    char *detail =
        describe(rules, version, is_inverted ? "ends before it starts" : "overlaps the next");
    DkValue until = next ? next->row[rules->valid_from] : dk_null();
    until.integer -= rules->end_gap;
    dk_findings_add(findings, is_inverted ? "inverted interval" : fault, detail,
                    next ? change(version, rules->valid_to, until, DK_TOUCHED_END, "end") : NULL);
}

/* A last version that has ended but is flagged may have been deleted, or closed by mistake. */
static void check_flag(const DkHistoryRules *rules, DkVersion *version, bool is_last,
                       GArray *findings)
{
    bool is_open = dk_version_is_open(rules, version->row);
    if (rules->current < 0 ||
        dk_value_equal(&version->row[rules->current], &rules->current_values[true]) == is_open)
        return;
    char *detail = describe(rules, version,
                            is_open ? "is open, but not flagged as current"
                                    : "has ended, but is flagged as current");
    const char *fault = is_last ? "wrong current flag" : "several current";
    dk_findings_add(findings, is_open ? "no current" : fault, detail,
                    is_open || !is_last
                        ? change(version, rules->current, rules->current_values[is_open],
                                 DK_TOUCHED_END, "flag")
                        : NULL);
}

static void check_numbers(const DkHistoryRules *rules, DkVersion *versions, size_t count,
                          GArray *findings)
{
    bool rises = true;
    for (size_t i = 0; rules->version >= 0 && i < count; i++)
        rises &= dk_whole_number(&versions[i].row[rules->version]) >
                 (i ? dk_whole_number(&versions[i - 1].row[rules->version]) : INT64_MIN);
    if (rises)
        return;
    dk_findings_add(findings, "version order",
                    g_strdup("the version numbers do not rise with time"),
                    g_strdup_printf("number them from 1 to %zu", count));
    for (size_t i = 0; i < count; i++) {
        if (dk_whole_number(&versions[i].row[rules->version]) != (int64_t)i + 1)
            g_free(change(&versions[i], rules->version, dk_integer((int64_t)i + 1),
                          DK_TOUCHED_PLACE, "number"));
    }
}

void dk_audit_member(const DkHistoryRules *rules, DkVersion *versions, size_t count,
                     GArray *findings)
{
    if (!check_order(rules, versions, count, findings))
        return;
    for (size_t i = 0; i < count; i++) {
        check_end(rules, &versions[i], i + 1 < count ? &versions[i + 1] : NULL, findings);
        check_flag(rules, &versions[i], i + 1 == count, findings);
    }
    check_numbers(rules, versions, count, findings);
}
