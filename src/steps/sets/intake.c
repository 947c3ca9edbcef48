#include "steps/sets/intake.h"

#include "engine/intake.h"
#include "row/store.h"
#include "steps/sets/lookups.h"

static bool open_columns(DkSetIntake *intake, DkTarget *target, GError **error)
{
    g_auto(DkColumnsOnly) only = {0};
    dk_columns_only_start(&only, target->step);
    return dk_intake_open(target, &intake->watermark, error);
}

static bool narrow(DkSetIntake *intake, DkSets *sets, const DkFeed *feed, const char **select,
                   GError **error)
{
    const DkWatermark *watermark = &intake->watermark;
    if (!watermark->source)
        return true;
    DkKind kind = feed->source->schema.columns[watermark->cell].type.kind;
    if ((!dk_kind_is_number(kind) && !dk_kind_is_time(kind)) ||
        (watermark->threshold.kind != DK_NULL && !watermark->where))
        return dk_fail(error, "inside the database, the --watermark column must hold times or "
                              "numbers, and the same as when the mark was set");
    if (watermark->where)
        *select =
            dk_sets_section(sets, "narrow", "select", *select, "where", watermark->where, NULL);
    return true;
}

bool dk_set_intake_open(DkSetIntake *intake, DkSets *sets, DkTarget *target, GError **error)
{
    const DkOptions *options = sets->step->options;
    const char *select = dk_sets_select(sets, options, &dk_source_origin, error);
    if (!select || !open_columns(intake, target, error) ||
        !narrow(intake, sets, target->feed, &select, error))
        return false;
    dk_set_rows_start(&intake->rows, sets, target->feed, select);
    if (intake->watermark.source)
        intake->rows.kept_cell = (int)intake->watermark.cell;
    return dk_set_lookups_add(&intake->rows, &intake->enrichment, error) &&
           dk_target_set_key(target, dk_option_list(options, "key"), error);
}

typedef struct {
    DkSource *store;
    size_t cell;
} Highest;

static bool keep_highest(void *context, DkValue *row, size_t width G_GNUC_UNUSED, GError **error)
{
    const Highest *highest = context;
    const DkSchema *schema = &highest->store->schema;
    g_autofree DkValue *cells = g_new0(DkValue, schema->count);
    g_auto(DkArena) arena = {0};
    cells[highest->cell] = *row;
    dk_convert_stored(&schema->columns[highest->cell].type, &cells[highest->cell], &arena);
    return dk_store_add(highest->store, cells, &(DkRowOrigin){.line = INT64_MAX}, error);
}

/* The row engine's own rule does the rest, on a source of just the highest value. */
static bool advance_watermark(DkSetIntake *intake, const DkSetWork *work, const DkTarget *target,
                              GError **error)
{
    DkSets *sets = intake->rows.sets;
    DkWatermark *watermark = &intake->watermark;
    const char *cell = dk_sets_format(sets, "dk_c%zu", watermark->cell);
    const char *is_past =
        watermark->converter.type.kind == DK_DECIMAL
            ? "TRUE"
            : dk_sets_format(sets, "%s <= %s", cell,
                             dk_sets_literal(sets, dk_watermark_now(watermark, sets->step)));
    const char *sql = dk_sets_section(sets, "highest", "value", cell, "work", work->table, "where",
                                      is_past, NULL);
    Highest highest = {dk_feed_new_store(target->feed), watermark->cell};
    dk_feed_replace_source(target->feed, highest.store);
    return dk_sets_query(sets, "find the next watermark",
                         &(DkQuery){sql, .on_row = keep_highest, .context = &highest}, error) &&
           dk_watermark_advance(watermark, target, error);
}

bool dk_set_intake_conclude(DkSetIntake *intake, const DkSetWork *work, const DkTarget *target,
                            GError **error)
{
    return dk_set_lookups_conclude(&intake->rows, &intake->enrichment, error) &&
           (!intake->watermark.source || advance_watermark(intake, work, target, error));
}

void dk_set_intake_clear(DkSetIntake *intake)
{
    dk_set_rows_clear(&intake->rows);
    dk_watermark_clear(&intake->watermark);
    dk_enrichment_clear(&intake->enrichment);
}
