#include "steps/tool.h"

#include "base/interrupt.h"
#include "config/values.h"
#include "engine/file_step.h"
#include "steps/generate/samples.h"

#include <xxhash.h>

enum {
    LAST_DAY = 1000,
    CHANGES_IN_100 = 5, /* of the rows, on each day */
    NEW_IN_100 = 1,
    ROWS_AT_ONCE = 1024,
};

static bool check_column(const char *text, GError **error)
{
    g_auto(DkSampleColumn) column = {0};
    return dk_sample_column_read(text, &column, error);
}

static bool check_day(const char *text, GError **error)
{
    return dk_check_positive(text, error) &&
           (dk_read_integer(text) <= LAST_DAY || dk_usage(error, "the last day is %d", LAST_DAY));
}

static const DkOptionGroup own_options = {
    "Generating",
    (const DkOption[]){
        {"columns", DK_OPTION_LIST, "NAME[=KIND]",
         "kinds are sequence, code, name, email, city, country, text, boolean, choices as in "
         "a|b|c, and integer, decimal, date or timestamp with any range, as in integer:18..90; "
         "without one, the name suggests it",
         "id,name,email,city,segment=retail|business,credit_limit,signup_date",
         .check = check_column},
        {"rows", DK_OPTION_TEXT, "N", "on the first day", "100", .check = dk_check_positive},
        {"seed", DK_OPTION_TEXT, "TEXT", "the same seed gives the same rows", .fallback = "1"},
        {"day", DK_OPTION_TEXT, "N",
         "the same rows on a later day; each day changes about 5% and adds 1%", "1",
         .check = check_day},
        {"output", DK_OPTION_PATH, "FILE", .help = "CSV or .xlsx (default: standard output)"},
        {0},
    }};

typedef struct {
    DkStep *step;
    GArray *columns;    /* DkSampleColumn */
    DkIndexes changing; /* of those */
    uint64_t seed;
    int64_t day;
    DkCsvWriter csv;
} Generator;

/* The same on any machine. */
static uint64_t draw(uint64_t seed, int64_t row, int64_t day)
{
    int64_t words[] = {GINT64_TO_LE(row), GINT64_TO_LE(day)};
    return XXH3_64bits_withSeed(words, sizeof words, seed);
}

static uint64_t seed_of(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

static void make_row(const Generator *generator, int64_t number, const uint64_t *seeds,
                     DkValue *row, size_t width, DkArena *arena)
{
    const DkSampleColumn *columns = (void *)generator->columns->data;
    for (size_t i = 0; i < width; i++)
        row[i] = dk_sample_value(&columns[i], number, draw(seeds[i], number, 1), arena);
    for (int64_t day = 2; generator->changing.count > 0 && day <= generator->day; day++) {
        uint64_t fate = draw(generator->seed, number, day);
        int i = generator->changing.items[fate / 100 % generator->changing.count];
        if (fate % 100 < CHANGES_IN_100)
            row[i] = dk_sample_value(&columns[i], number, draw(seeds[i], number, day), arena);
    }
}

static bool write_rows(void *context, GError **error)
{
    Generator *generator = context;
    DkStep *step = generator->step;
    size_t width = generator->columns->len;
    g_autofree DkValue *row = g_new(DkValue, width);
    g_autofree uint64_t *seeds = g_new0(uint64_t, width);
    g_auto(DkArena) arena = {0};
    for (size_t i = 0; i < width; i++) {
        const char *name = g_array_index(generator->columns, DkSampleColumn, i).name;
        row[i] = dk_string(name);
        seeds[i] = seed_of(name, generator->seed);
    }
    int64_t first_count = dk_read_integer(dk_option_text(step->options, "rows"));
    int64_t count = first_count + (generator->day - 1) * MAX(first_count / 100 * NEW_IN_100, 1);
    if (!dk_step_open_output(step, &generator->csv, error))
        return false;
    for (int64_t number = 0; generator->csv.output && number <= count; number++) {
        if (number % ROWS_AT_ONCE == 0)
            dk_arena_reset(&arena);
        if (number > 0)
            make_row(generator, number, seeds, row, width, &arena);
        if (!dk_keep_going(error) || !dk_csv_writer_row(&generator->csv, row, width, error))
            return false;
    }
    step->counts[DK_COUNT_READ] = count;
    return dk_step_commit_output(step, &generator->csv, error);
}

static bool run(DkStep *step, GError **error)
{
    const DkOptions *options = step->options;
    g_auto(GStrv) usual = g_strsplit(dk_option_text(options, "columns"), ",", -1);
    g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(DkSampleColumn));
    g_array_set_clear_func(columns, (GDestroyNotify)dk_sample_column_clear);
    Generator generator = {step, columns, .seed = seed_of(dk_option_text(options, "seed"), 0),
                           .day = dk_read_integer(dk_option_text(options, "day"))};
    const char *const *given = dk_option_list(options, "columns");
    for (const char *const *text = given ? given : (const char *const *)usual; *text; text++) {
        DkSampleColumn column;
        dk_sample_column_read(*text, &column, NULL);
        if (!dk_sample_column_is_key(&column))
            dk_indexes_add(&generator.changing, (int)columns->len);
        g_array_append_val(columns, column);
    }
    bool done = dk_step_run_without_target(step, write_rows, &generator, error);
    dk_indexes_clear(&generator.changing);
    dk_csv_writer_clear(&generator.csv);
    return done;
}

const DkTool dk_generate_tool = {
    .name = "generate",
    .summary = "write seeded sample rows, to try a job without real data",
    .example =
        "--columns 'id,name,city,tier=gold|silver' --rows 1000 --day 2 --output customers.csv",
    .groups =
        (const DkOptionGroup *const[]){&own_options, &dk_output_options, &dk_target_options, NULL},
    .needs_target = dk_needs_no_target,
    .run = run,
};
