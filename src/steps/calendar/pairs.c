#include "steps/calendar/pairs.h"

#include "row/convert.h"

typedef struct {
    DkSource source;
    DkValue *const *rows;
    size_t count;
    size_t *starts; /* for each day, the first of its period; past the day itself for none */
    size_t day;     /* the next pair */
    size_t other;
} Pairs;

static bool fill(DkSource *source, DkBatch *batch, GError **error G_GNUC_UNUSED)
{
    Pairs *pairs = (Pairs *)source;
    while (pairs->day < pairs->count && !dk_batch_is_full(batch)) {
        if (pairs->other > pairs->day) {
            pairs->other = pairs->starts[++pairs->day];
            continue;
        }
        DkValue *row =
            dk_batch_add(batch, (DkRowOrigin){.line = source->position + (int64_t)batch->rows + 1});
        row[0] = *pairs->rows[pairs->day];
        row[1] = *pairs->rows[pairs->other++];
    }
    return true;
}

static void rewind_pairs(DkSource *source)
{
    Pairs *pairs = (Pairs *)source;
    pairs->day = 0;
    pairs->other = pairs->starts[0];
}

static void free_pairs(DkSource *source)
{
    g_free(((Pairs *)source)->starts);
}

size_t *dk_starts_of_periods(const DkCalendarRows *calendar, size_t period)
{
    DkValue *const *rows = calendar->rows;
    size_t *starts = g_new0(size_t, calendar->count + 1);
    for (size_t day = 0; day < calendar->count; day++) {
        bool continues = day > 0 && dk_value_equal(&rows[day][period], &rows[day - 1][period]);
        starts[day] = continues ? starts[day - 1] : day;
        if (rows[day][period].kind == DK_NULL)
            starts[day] = day + 1;
    }
    return starts;
}

/* The day from 1970 that a key such as 20260331 stands for, or NULL. */
static DkValue date_of(DkValue key)
{
    static const DkConverter to_date = {.type.kind = DK_DATE};
    if (key.kind == DK_DECIMAL)
        key = dk_integer(dk_whole_number(&key));
    bool is_date = dk_convert(&to_date, &key, NULL) == DK_FITS && key.integer >= DK_FIRST_DAY &&
                   key.integer <= DK_LAST_DAY;
    return is_date ? key : dk_null();
}

size_t *dk_starts_of_windows(const DkCalendarRows *calendar, int64_t length, bool by_date)
{
    size_t *starts = g_new0(size_t, calendar->count + 1);
    g_autofree DkValue *days = g_new(DkValue, calendar->count + 1);
    size_t dated = 0;
    for (size_t i = 0; i < calendar->count; i++) {
        days[i] = by_date ? date_of(*calendar->rows[i]) : dk_null();
        dated += days[i].kind != DK_NULL;
    }
    /* Among dates, any other key is a stand-in for no day. Among numbers, those up to 0 are. */
    for (size_t i = 0; dated * 2 < calendar->count && i < calendar->count; i++) {
        const DkValue *key = calendar->rows[i];
        days[i] = key->kind == DK_INTEGER && key->integer <= 0 ? dk_null() : dk_integer((int64_t)i);
    }
    for (size_t i = 0, start = 0; i < calendar->count; i++) {
        if (days[i].kind == DK_NULL)
            start = i + 1;
        while (start < i && days[i].integer - days[start].integer >= length)
            start++;
        starts[i] = start;
    }
    return starts;
}

DkSource *dk_pairs_source(const char *name, const DkCalendarRows *calendar, size_t *starts,
                          int64_t *pair_count)
{
    static const DkSourceMethods methods = {
        .fill = fill, .rewind = rewind_pairs, .free = free_pairs};
    *pair_count = 0;
    for (size_t day = 0; day < calendar->count; day++)
        *pair_count += (int64_t)(day + 1 - starts[day]);
    Pairs *pairs = g_new(Pairs, 1);
    *pairs = (Pairs){{&methods, g_strdup(name), .unique_keys = true, .from_database = true,
                      .size = *pair_count * (int64_t)sizeof(DkValue)},
                     calendar->rows,
                     calendar->count,
                     starts,
                     0,
                     starts[0]};
    return &pairs->source;
}
