#include "job/errors/respell.h"

enum {
    BY_POINT = 1,
    BY_COMMA = 2,
    BY_DAY_FIRST = 4,
    BY_MONTH_FIRST = 8,
};

/* The column's own values of the option, or else those for all columns. */
static GPtrArray *values_for(const DkOptions *options, const char *option, const char *name)
{
    g_autoptr(GPtrArray) own = g_ptr_array_new();
    g_autoptr(GPtrArray) common = g_ptr_array_new();
    for (const char *const *item = dk_option_list(options, option); item && *item; item++) {
        const char *value = NULL;
        g_autofree char *column = dk_pair_split(*item, &value);
        if (!value || strchr(column, '%'))
            g_ptr_array_add(common, (char *)*item);
        else if (dk_names_contain((const char *const[]){column, NULL}, name))
            g_ptr_array_add(own, (char *)value);
    }
    return own->len ? g_steal_pointer(&own) : g_steal_pointer(&common);
}

DkHabit dk_habit_read(const DkOptions *options, const char *name)
{
    g_autoptr(GPtrArray) marks = values_for(options, "decimal-mark", name);
    g_autoptr(GPtrArray) formats = values_for(options, "date-format", name);
    g_autoptr(GStrvBuilder) patterns = g_strv_builder_new();
    for (size_t i = 0; i < formats->len; i++) {
        g_auto(GStrv) parts = g_strsplit(formats->pdata[i], ",", -1);
        g_strv_builder_add(patterns, formats->pdata[i]);
        for (char **part = parts; parts[1] && *part; part++) {
            if (dk_pattern_check(g_strstrip(*part), NULL))
                g_strv_builder_add(patterns, *part);
        }
    }
    DkHabit habit = {.patterns = g_strv_builder_end(patterns)};
    if (marks->len > 0)
        habit.mark = strchr(",c", *(char *)marks->pdata[0]) ? ',' : '.';
    return habit;
}

void dk_habit_recall(DkHabit *habit, const char *word)
{
    if (g_strcmp0(word, "point") == 0 || g_strcmp0(word, "comma") == 0)
        habit->mark = *word == 'p' ? '.' : ',';
    if (g_strcmp0(word, "day-first") == 0 || g_strcmp0(word, "month-first") == 0)
        habit->order = *word == 'd' ? DK_ORDER_DAY_FIRST : DK_ORDER_MONTH_FIRST;
}

void dk_respeller_clear(DkRespeller *respeller)
{
    g_strfreev(respeller->source.patterns);
    g_strfreev(respeller->corrected.patterns);
    g_strfreev(respeller->step.patterns);
}

/* These say in which ways a value reads; in none, where the way makes no difference. */
static unsigned read_numbers(const DkValue *value, DkNumber numbers[2])
{
    bool by_point = dk_number_read(value->text, value->length, '.', &numbers[0]);
    bool by_comma = dk_number_read(value->text, value->length, ',', &numbers[1]);
    if (by_point && by_comma && numbers[0].has_fraction == numbers[1].has_fraction)
        return 0;
    return (by_point ? BY_POINT : 0) | (by_comma ? BY_COMMA : 0);
}

static unsigned read_moments(const DkValue *value, DkMoment moments[2])
{
    if (dk_moment_read(value->text, value->length, DK_ORDER_NONE, &moments[0]) &&
        !moments[0].short_year)
        return 0;
    bool by_day = dk_moment_read(value->text, value->length, DK_ORDER_DAY_FIRST, &moments[0]);
    bool by_month = dk_moment_read(value->text, value->length, DK_ORDER_MONTH_FIRST, &moments[1]);
    return (by_day ? BY_DAY_FIRST : 0) | (by_month ? BY_MONTH_FIRST : 0);
}

void dk_respeller_observe(DkRespeller *respeller, const DkValue *value)
{
    DkNumber numbers[2];
    DkMoment moments[2];
    if (value->kind != DK_TEXT)
        return;
    unsigned ways = respeller->holds_numbers ? read_numbers(value, numbers) : 0;
    if (!ways && respeller->holds_times)
        ways = read_moments(value, moments);
    if ((ways & (ways - 1)) == 0)
        respeller->shown |= ways;
}

static char source_mark(const DkRespeller *respeller)
{
    unsigned shown = respeller->shown & (BY_POINT | BY_COMMA);
    if (respeller->source.mark || (shown != BY_POINT && shown != BY_COMMA))
        return respeller->source.mark;
    return shown == BY_POINT ? '.' : ',';
}

/* The mark for a value that reads with either, or 0. */
static char choose_mark(const DkRespeller *respeller, char written, DkCellHistory history)
{
    char own = source_mark(respeller);
    char given = respeller->corrected.mark;
    if (history != DK_CELL_RETYPED && respeller->source.mark)
        return own;
    if (given || (history != DK_CELL_RETYPED && own))
        return (char)(given ? given : own);
    if (history == DK_CELL_KEPT || respeller->holds_integers)
        return 0;
    return (char)(written == (own ? own : '.') ? written : 0);
}

static char *refuse(const DkValue *value, const char *why)
{
    g_autofree char *quoted = dk_value_quote(value);
    return g_strconcat(quoted, " ", why, NULL);
}

static char *respell_number(const DkRespeller *respeller, DkValue *value, DkCellHistory history,
                            DkArena *arena)
{
    DkNumber numbers[2];
    unsigned ways = read_numbers(value, numbers);
    char mark = ways == BY_COMMA ? ',' : '.';
    if (ways == (BY_POINT | BY_COMMA))
        mark = choose_mark(respeller, numbers[0].has_fraction ? '.' : ',', history);
    if (!mark)
        return refuse(value, "may have a decimal mark or a thousands mark; say which with "
                             "--decimal-mark . or --decimal-mark ,");
    const DkNumber *number = &numbers[mark == ','];
    if (!ways || (history == DK_CELL_KEPT && respeller->source.mark && !respeller->corrected.mark &&
                  respeller->step.mark && mark != respeller->step.mark))
        return NULL; /* the step is to reject it, as it did before */
    char *text = dk_arena_alloc(arena, number->length + 1);
    size_t length = number->length;
    memcpy(text, number->text, length);
    char *point = memchr(text, '.', length);
    if (point && text + length - point == 4 && !respeller->step.mark)
        text[length++] = '0'; /* so that it is not like a thousand */
    if (point && respeller->step.mark)
        *point = respeller->step.mark;
    *value = dk_bytes(DK_TEXT, text, length);
    return NULL;
}

static bool matches(const DkHabit *habit, const DkValue *value, DkMoment *moment)
{
    return dk_spelling_match_patterns(
        &(DkSpelling){.patterns = (const char *const *)habit->patterns}, value, moment);
}

static void write_moment(const DkRespeller *respeller, DkMoment moment, DkValue *value,
                         DkArena *arena)
{
    char *text = dk_arena_alloc(arena, DK_TIMESTAMP_SIZE + 1);
    size_t length = moment.has_time ? dk_timestamp_format(moment.time, text)
                                    : dk_date_format(dk_floor_divide(moment.time, DK_DAY), text);
    if (moment.has_offset)
        text[length++] = 'Z';
    *value = dk_bytes(DK_TEXT, text, length);
    DkMoment misread;
    if (matches(&respeller->step, value, &misread) && misread.time != moment.time)
        *value = dk_whole(moment.has_offset ? DK_INSTANT : DK_TIMESTAMP, moment.time);
}

static DkDayOrder source_order(const DkRespeller *respeller, DkCellHistory history)
{
    unsigned shown = respeller->shown & (BY_DAY_FIRST | BY_MONTH_FIRST);
    if (history == DK_CELL_RETYPED)
        return DK_ORDER_NONE;
    if (respeller->source.order || (shown != BY_DAY_FIRST && shown != BY_MONTH_FIRST))
        return respeller->source.order;
    return shown == BY_DAY_FIRST ? DK_ORDER_DAY_FIRST : DK_ORDER_MONTH_FIRST;
}

static char *respell_moment(const DkRespeller *respeller, DkValue *value, DkCellHistory history,
                            DkArena *arena)
{
    DkMoment moments[2];
    DkMoment moment;
    unsigned ways = read_moments(value, moments);
    DkDayOrder order = source_order(respeller, history);
    bool is_open = ways == (BY_DAY_FIRST | BY_MONTH_FIRST) && moments[0].time != moments[1].time;
    bool is_settled = history != DK_CELL_RETYPED && respeller->source.order && is_open;
    if ((history != DK_CELL_RETYPED && matches(&respeller->source, value, &moment)) ||
        (!is_settled && matches(&respeller->corrected, value, &moment))) {
        write_moment(respeller, moment, value, arena);
        return NULL;
    }
    if (!ways)
        return NULL;
    moment = moments[is_open ? order == DK_ORDER_MONTH_FIRST : ways == BY_MONTH_FIRST];
    if (moment.short_year)
        return refuse(value, "has a two-digit year; write it as 'YYYY-MM-DD, or give the form with "
                             "--date-format");
    if (is_open && !order)
        return refuse(value, "may have the day or the month first; write it as 'YYYY-MM-DD, or "
                             "give the form with --date-format, such as %d/%m/%Y");
    /* A rejected value that goes against its source's order is as wrong as it was. */
    bool goes_against = ways == (order == DK_ORDER_DAY_FIRST ? BY_MONTH_FIRST : BY_DAY_FIRST);
    if (history == DK_CELL_KEPT &&
        (respeller->source.order ? goes_against : *respeller->source.patterns != NULL))
        return refuse(value, "is not written like its column's other dates");
    write_moment(respeller, moment, value, arena);
    return NULL;
}

static bool is_shortened(const DkValue *value)
{
    const char *exponent = g_strstr_len(value->text, value->length, "E+");
    return exponent && g_ascii_isdigit(value->text[0]) && strchr(".,E", value->text[1]) &&
           value->text + value->length - exponent == 4 && strncmp(exponent, "E+11", 4) >= 0;
}

char *dk_respell(const DkRespeller *respeller, DkValue *value, DkCellHistory history,
                 DkArena *arena)
{
    if (value->kind != DK_TEXT)
        return NULL;
    if (history == DK_CELL_RETYPED && is_shortened(value))
        return refuse(value, "is how a spreadsheet shortens a long number; type it again after an "
                             "apostrophe");
    DkNumber numbers[2];
    if (respeller->holds_numbers && (!respeller->holds_times || read_numbers(value, numbers)))
        return respell_number(respeller, value, history, arena);
    return respeller->holds_times ? respell_moment(respeller, value, history, arena) : NULL;
}
