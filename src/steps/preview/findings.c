#include "steps/preview/findings.h"

#include "base/log.h"
#include "engine/rejects.h"
#include "engine/survey.h"

enum {
    BAD_ROWS_SHOWN = 5,
    ROWS_TRIED_FOR_A_KEY = 10000,
    COLUMNS_TRIED_FOR_A_KEY = 20,
};

/* The survey stops at the first column whose spelling is open. That is then shown as text. */
static bool survey(DkFindings *findings, GError **error)
{
    DkFeed *feed = findings->feed;
    const size_t count = feed->field_count;
    g_autofree DkKind *before = g_new0(DkKind, count);
    for (size_t i = 0; i < count; i++) {
        feed->fields[i].in_use |= dk_field_is_kept(&feed->fields[i]);
        before[i] = feed->fields[i].type.kind;
    }
    for (;;) {
        g_autoptr(GError) cause = NULL;
        if (dk_survey(feed, feed->step->run->threads, &cause))
            return true;
        size_t open = count;
        for (size_t i = 0; i < count; i++)
            open = feed->fields[i].type.kind != before[i] ? i : open;
        if (open == count || !strstr(cause->message, feed->fields[open].name))
            return dk_fail_with(error, &cause);
        dk_log(DK_LOG_WARNING, "%s", cause->message);
        findings->by_field[open].open_kind = feed->fields[open].type.kind;
        before[open] = DK_TEXT;
        for (size_t i = 0; i <= open; i++)
            feed->fields[i].type.kind = before[i];
    }
}

static char *pattern_of(const DkValue *text, DkDayOrder order)
{
    static const char *const times[] = {"", " %H:%M:%S", " %H:%M", " %I:%M:%S %p", " %I:%M %p"};
    static const char *const years[] = {"%y", "%Y"};
    const char *first = order == DK_ORDER_MONTH_FIRST ? "%m" : "%d";
    const char *second = order == DK_ORDER_MONTH_FIRST ? "%d" : "%m";
    for (const char *mark = "/.-"; *mark; mark++) {
        for (size_t i = 0; i < G_N_ELEMENTS(times) * G_N_ELEMENTS(years); i++) {
            g_autofree char *pattern = g_strdup_printf("%s%c%s%c%s%s", first, *mark, second, *mark,
                                                       years[i % 2], times[i / 2]);
            DkMoment moment;
            if (dk_moment_read_pattern(text->text, text->length, pattern, &moment))
                return g_steal_pointer(&pattern);
        }
    }
    return NULL;
}

static void note_values(DkFindings *findings, const DkValue *cells, const DkValue *typed)
{
    const DkFeed *feed = findings->feed;
    bool is_early = findings->count < ROWS_TRIED_FOR_A_KEY;
    for (size_t i = 0; i < feed->field_count; i++) {
        const DkField *field = &feed->fields[i];
        DkColumnFindings *column = &findings->by_field[i];
        if (field->slot < 0)
            continue;
        const DkValue *value = &typed[field->slot];
        column->nulls += value->kind == DK_NULL;
        if (column->keys &&
            (value->kind == DK_NULL ||
             (is_early && !g_hash_table_add(column->keys, dk_value_to_string(value)))))
            g_clear_pointer(&column->keys, g_hash_table_unref);
        if (is_early && !column->pattern && cells[field->cell].kind == DK_TEXT &&
            (field->spelling.shows_order || dk_kind_is_time(column->open_kind)))
            column->pattern = pattern_of(&cells[field->cell], field->spelling.day_order);
    }
}

static bool take(void *context, DkParcel *parcel, GError **error G_GNUC_UNUSED)
{
    DkFindings *findings = context;
    const DkFeed *feed = findings->feed;
    size_t width = findings->columns.count;
    DkValue *typed = dk_arena_alloc(&parcel->arena, width * sizeof *typed);
    for (size_t row = 0; row < parcel->batch.rows; row++, findings->count++) {
        DkFault fault;
        g_autoptr(GError) reason = NULL;
        if (dk_feed_convert(feed, &parcel->batch, row, false, typed, &parcel->arena, &fault)) {
            note_values(findings, dk_batch_row(&parcel->batch, row), typed);
            if (dk_buffer_count(&findings->rows, DkValue) / width < findings->wanted)
                dk_buffer_append(&findings->rows, dk_row_copy(typed, width, &findings->arena),
                                 width * sizeof *typed);
        } else if (findings->bad_count++ < BAD_ROWS_SHOWN) {
            dk_fault_fail(feed, &parcel->batch, &fault, &reason);
            dk_log(DK_LOG_WARNING, "%s", reason->message);
        }
    }
    return true;
}

bool dk_findings_gather(DkFindings *findings, GError **error)
{
    DkFeed *feed = findings->feed;
    findings->by_field = g_new0(DkColumnFindings, feed->field_count);
    if (!survey(findings, error))
        return false;
    for (size_t i = 0; i < feed->field_count; i++) {
        DkField *field = &feed->fields[i];
        if (!dk_field_is_kept(field))
            continue;
        DkType type = dk_type_for_output(&field->type);
        dk_feed_bind(feed, field, (int)findings->columns.count, &type);
        dk_schema_add(&findings->columns, field->name, type);
        if (i < COLUMNS_TRIED_FOR_A_KEY &&
            (type.kind == DK_INTEGER || type.kind == DK_UUID ||
             (type.kind == DK_TEXT && !findings->by_field[i].open_kind)))
            findings->by_field[i].keys =
                g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    }
    return dk_pass_run(&(DkPass){feed->source, feed->step->run->threads, .activity = "reading",
                                 .take = take, .context = findings},
                       error);
}

void dk_findings_clear(DkFindings *findings)
{
    for (size_t i = 0; findings->by_field && i < findings->feed->field_count; i++) {
        g_free(findings->by_field[i].pattern);
        g_clear_pointer(&findings->by_field[i].keys, g_hash_table_unref);
    }
    g_free(findings->by_field);
    dk_schema_clear(&findings->columns);
    dk_buffer_clear(&findings->rows);
    dk_arena_clear(&findings->arena);
}
