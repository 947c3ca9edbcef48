#include "steps/calendar/pairs.h"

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

DkSource *dk_pairs_source(const char *name, DkValue *const *rows, size_t count, size_t period,
                          int64_t *pair_count)
{
    static const DkSourceMethods methods = {fill, rewind_pairs, free_pairs};
    size_t *starts = g_new0(size_t, count + 1);
    *pair_count = 0;
    for (size_t day = 0; day < count; day++) {
        bool continues = day > 0 && dk_value_equal(&rows[day][period], &rows[day - 1][period]);
        starts[day] = continues ? starts[day - 1] : day;
        if (rows[day][period].kind == DK_NULL)
            starts[day] = day + 1;
        *pair_count += (int64_t)(day + 1 - starts[day]);
    }
    Pairs *pairs = g_new(Pairs, 1);
    *pairs = (Pairs){{&methods, g_strdup(name), .unique_keys = true, .from_database = true,
                      .size = *pair_count * (int64_t)sizeof(DkValue)},
                     rows,
                     count,
                     starts,
                     0,
                     starts[0]};
    return &pairs->source;
}
