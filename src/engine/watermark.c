#include "engine/watermark.h"

#include "base/log.h"
#include "config/values.h"
#include "engine/origin.h"
#include "engine/rejects.h"
#include "engine/survey.h"
#include "row/exact.h"
#include "row/store.h"

const DkOptionGroup dk_watermark_options = {
    "Incremental loads",
    (const DkOption[]){
        {"watermark", DK_OPTION_TEXT, "COLUMN",
         .help = "read only rows at or after the highest value loaded so far"},
        {"overlap", DK_OPTION_TEXT, "DURATION",
         "and this much before it, for rows that commit late; for a number, an amount",
         .check = dk_check_overlap},
        {0},
    }};

bool dk_watermark_check(const DkOptions *options, const char *deletes, GError **error)
{
    if (!dk_option_given(options, "watermark"))
        return !dk_option_given(options, "overlap") ||
               dk_options_refuse(options, "overlap", error, "--overlap needs a --watermark");
    if (!dk_option_given(options, "key"))
        return dk_options_refuse(options, "watermark", error,
                                 "--watermark needs a --key, as it reads some rows twice");
    return !deletes ||
           dk_options_refuse(
               options, "watermark", error,
               "--watermark leaves out old rows, and --%s %s would take them for deleted", deletes,
               dk_option_text(options, deletes));
}

/* A mark is stored as its text. That tells a number from a time, and Z marks an instant. */
static DkValue parse_mark(const char *text, DkArena *arena)
{
    if (!text)
        return dk_null();
    DkValue mark = dk_string(dk_arena_copy(arena, text, strlen(text) + 1));
    DkKind kind = g_str_has_suffix(text, "Z") ? DK_INSTANT : DK_TIMESTAMP;
    dk_convert_stored(&(DkType){.kind = dk_decimal_point(text, mark.length) ? DK_DECIMAL : kind},
                      &mark, arena);
    return mark.kind == DK_TEXT ? dk_null() : mark;
}

static bool read_mark(DkWatermark *watermark, const DkTarget *target, const char *source,
                      GError **error)
{
    const DkOptions *options = target->step->options;
    const char *overlap = dk_option_text(options, "overlap");
    g_autofree char *column = dk_name_normalize(dk_option_text(options, "watermark"));
    watermark->source = g_strdup_printf("%s of %s", column, source);
    DkValue mark = watermark->mark =
        parse_mark(dk_state_get(target->state, "watermark", watermark->source), &watermark->arena);
    watermark->threshold = mark;
    if (!overlap || mark.kind == DK_NULL || g_str_equal(overlap, "0"))
        return true;
    if ((dk_read_duration(overlap) < 0) != (mark.kind == DK_DECIMAL)) {
        return dk_fail(
            error,
            "--overlap is a duration such as 15m for a time, and a plain amount for a number");
    }
    if (mark.kind != DK_DECIMAL) {
        watermark->threshold.integer =
            MAX(mark.integer - dk_read_duration(overlap), (DK_FIRST_DAY + 2) * DK_DAY);
        return true;
    }
    char *text = dk_arena_alloc(&watermark->arena, DK_EXACT_SIZE);
    size_t length = dk_exact_compute('-', mark.text, mark.length, overlap, strlen(overlap), text);
    watermark->threshold = length ? dk_bytes(DK_DECIMAL, text, length) : dk_null();
    return true;
}

/* The watermark's column by its name in the source, before --rename. */
static const DkColumn *source_column(const DkOptions *options, const DkSchema *schema)
{
    const char *name = dk_option_text(options, "watermark");
    for (const char *const *pair = dk_option_list(options, "rename"); pair && *pair; pair++) {
        const char *new_name;
        g_autofree char *old_name = dk_pair_split(*pair, &new_name);
        int index = dk_schema_find(schema, old_name);
        if (index >= 0 && dk_names_contain((const char *const[]){new_name, NULL}, name))
            return &schema->columns[index];
    }
    int index = dk_schema_find(schema, name);
    return index < 0 ? NULL : &schema->columns[index];
}

/* NULL where the database's own comparison could not be trusted. */
static char *condition_for(const DkWatermark *watermark, const DkDialect *dialect,
                           const DkColumn *column)
{
    DkValue threshold = watermark->threshold;
    bool is_number = threshold.kind == DK_DECIMAL;
    if (!column ||
        !(is_number ? dk_kind_is_number(column->type.kind) : dk_kind_is_time(column->type.kind)))
        return NULL;
    g_autofree char *name = dk_sql_quoted(dialect, column->name);
    g_autoptr(GString) value = g_string_new(NULL);
    g_autoptr(GString) day = g_string_new(NULL);
    dk_sql_literal(dialect, value, &threshold);
    if (!is_number) {
        DkValue earlier = dk_whole(DK_DATE, dk_floor_divide(threshold.integer, DK_DAY) - 2);
        dk_sql_literal(dialect, day, &earlier);
    }
    g_autofree char *since = is_number ? g_strdup_printf("%s >= %s", name, value->str)
                                       : dk_sql_section(dialect, "since", "column", name, "value",
                                                        value->str, "day", day->str, NULL);
    return g_strdup_printf("(%s OR %s IS NULL)", since, name);
}

static DkSource *open_query(DkWatermark *watermark, const DkTarget *target, GError **error)
{
    DkStep *step = target->step;
    g_auto(DkOriginQuery) query = {0};
    if (!dk_origin_query(step, step->options, &dk_source_origin, &query, error))
        return NULL;
    /* By the real database, since one name may stand for another in each region's configuration. */
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, query.select, -1);
    const char *table = dk_option_text(step->options, dk_source_origin.table);
    g_autofree char *source = table ? g_strdup_printf("%s %s", query.db->identity,
                                                      query.select + strlen("SELECT * FROM "))
                                    : g_strdup_printf("%s query %.12s", query.db->identity, digest);
    if (!read_mark(watermark, target, source, error))
        return NULL;
    if (watermark->threshold.kind == DK_NULL)
        return dk_origin_drain(step, &query, NULL, error);
    g_autoptr(DkSource) empty = dk_origin_drain(step, &query, "1 = 0", error);
    watermark->where = empty ? condition_for(watermark, query.db->dialect,
                                             source_column(step->options, &empty->schema))
                             : NULL;
    return empty ? dk_origin_drain(step, &query, watermark->where, error) : NULL;
}

DkSource *dk_watermark_open(DkWatermark *watermark, const DkTarget *target, GError **error)
{
    DkStep *step = target->step;
    if (dk_option_given(step->options, "watermark")) {
        if (dk_origin_is_database(step->options, &dk_source_origin))
            return open_query(watermark, target, error);
        g_autofree char *source = dk_origin_identity(step, step->options, &dk_source_origin);
        if (!read_mark(watermark, target, source, error))
            return NULL;
    }
    return dk_origin_open(step, step->options, &dk_source_origin, error);
}

/* False for a row that has no usable value. */
static bool value_of(const DkWatermark *watermark, DkParcel *parcel, size_t row, DkValue *value)
{
    *value = dk_batch_row(&parcel->batch, row)[watermark->cell];
    return !dk_batch_origin(&parcel->batch, row)->flaw &&
           dk_convert(&watermark->converter, value, &parcel->arena) == DK_FITS &&
           value->kind != DK_NULL;
}

typedef struct {
    DkWatermark *watermark;
    DkSource *store;
    const DkStep *step;
    DkValue now;
    DkBuffer highest_text;
    int64_t in_future;
} Sweep;

static bool keep_new_rows(void *context, DkParcel *parcel, GError **error)
{
    const Sweep *sweep = context;
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        DkValue value;
        if (value_of(sweep->watermark, parcel, row, &value) &&
            dk_value_compare(&value, &sweep->watermark->threshold) < 0)
            continue;
        if (!dk_store_add(sweep->store, dk_batch_row(&parcel->batch, row),
                          dk_batch_origin(&parcel->batch, row), error))
            return false;
    }
    return true;
}

/* The type by which the column's values are ordered, or DK_NULL where only they can tell. */
static DkKind ordering_kind(const DkWatermark *watermark, const DkField *field)
{
    DkKind candidates[] = {field->type.kind,
                           field->destination.kind == DK_INSTANT ? DK_TIMESTAMP
                                                                 : field->destination.kind,
                           watermark->mark.kind};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        if (dk_kind_is_number(candidates[i]) || dk_kind_is_time(candidates[i]))
            return candidates[i];
    }
    return DK_NULL;
}

bool dk_watermark_filter(DkWatermark *watermark, const DkTarget *target, GError **error)
{
    DkFeed *feed = target->feed;
    if (!watermark->source)
        return true;
    const char *name = dk_option_text(feed->options, "watermark");
    int cell = dk_feed_find(feed, name) ? -1 : dk_schema_find(&feed->source->schema, name);
    DkField ignored = {(char *)name, .cell = (size_t)cell};
    if (cell >= 0 && !feed->source->untyped)
        ignored.type = feed->source->schema.columns[cell].type;
    const DkField *field = cell >= 0 ? &ignored : dk_feed_require(feed, name, "watermark", error);
    if (!field)
        return false;
    /* The old rows still have their say in how the other columns are written. */
    DkField *view =
        dk_feed_add_view(feed, field, &(DkType){.kind = ordering_kind(watermark, field)});
    if (!dk_survey(feed, target->step->run->threads, error))
        return false;
    DkKind kind = view->destination.kind;
    if (!dk_kind_is_number(kind) && !dk_kind_is_time(kind) && feed->row_count > 0) {
        return dk_fail(error,
                       "the --watermark column \"%s\" holds neither times nor numbers; declare it "
                       "with --types",
                       view->name);
    }
    watermark->cell = view->cell;
    watermark->converter = (DkConverter){
        .type.kind = kind == DK_INSTANT ? DK_INSTANT : DK_TIMESTAMP, .spelling = view->spelling};
    if (dk_kind_is_number(kind))
        watermark->converter.type.kind = DK_DECIMAL;
    if (watermark->threshold.kind == DK_NULL || target->step->run->mode == DK_RUN_CHECK)
        return true;
    if (watermark->threshold.kind != watermark->converter.type.kind)
        return dk_fail(error, "the --watermark column has changed its type; start afresh with "
                              "dimkit state --reset watermark");
    g_autoptr(DkSource) store = dk_feed_new_store(feed);
    DkPass pass = {feed->source, target->step->run->threads, .activity = "reading",
                   .take = keep_new_rows, .context = &(Sweep){watermark, .store = store}};
    if (!dk_pass_run(&pass, error))
        return false;
    dk_feed_replace_source(feed, g_steal_pointer(&store));
    return true;
}

static bool find_highest(void *context, DkParcel *parcel, GError **error G_GNUC_UNUSED)
{
    Sweep *sweep = context;
    DkValue *mark = &sweep->watermark->mark;
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        DkValue value;
        if (!value_of(sweep->watermark, parcel, row, &value) ||
            dk_value_compare(&value, mark) <= 0 ||
            dk_rejects_include(sweep->step->rejects, dk_batch_origin(&parcel->batch, row)->line))
            continue;
        if (value.kind != DK_DECIMAL && value.integer > sweep->now.integer) {
            sweep->in_future++;
            continue;
        }
        *mark = value;
        sweep->highest_text.length = 0;
        dk_value_format(&value, &sweep->highest_text);
        if (value.kind == DK_DECIMAL)
            mark->text = sweep->highest_text.data;
    }
    return true;
}

DkValue dk_watermark_now(const DkWatermark *watermark, const DkStep *step)
{
    if (watermark->converter.type.kind == DK_INSTANT)
        return dk_whole(DK_INSTANT, g_get_real_time());
    DkZone *zone = step->source_zone ? step->source_zone : step->target_zone;
    return dk_whole(DK_TIMESTAMP, dk_zone_from_utc(zone, g_get_real_time()));
}

bool dk_watermark_advance(DkWatermark *watermark, const DkTarget *target, GError **error)
{
    const DkStep *step = target->step;
    if (!watermark->source || !dk_step_writes(step))
        return true;
    bool is_instant = watermark->converter.type.kind == DK_INSTANT;
    Sweep sweep = {watermark, .step = step, .now = dk_watermark_now(watermark, step)};
    DkPass pass = {target->feed->source, step->run->threads, .activity = "reading",
                   .take = find_highest, .context = &sweep};
    bool done = dk_pass_run(&pass, error);
    g_autofree char *mark = g_strdup_printf(
        "%.*s%s", (int)sweep.highest_text.length,
        sweep.highest_text.length ? sweep.highest_text.data : "", is_instant ? "Z" : "");
    bool has_moved = sweep.highest_text.length > 0;
    dk_buffer_clear(&sweep.highest_text);
    if (sweep.in_future > 0)
        dk_log(DK_LOG_NOTE, "%s: times in the future do not move the watermark", step->name);
    if (has_moved)
        dk_log(DK_LOG_TRACE, "%s: watermark=%s", step->name, mark);
    return done &&
           (!has_moved || dk_state_set(target->state, "watermark", watermark->source, mark, error));
}

void dk_watermark_clear(DkWatermark *watermark)
{
    g_clear_pointer(&watermark->source, g_free);
    g_clear_pointer(&watermark->where, g_free);
    dk_arena_clear(&watermark->arena);
}
