#include "engine/native_values.h"

#include "engine/pass.h"
#include "row/store.h"

typedef struct {
    DkFeed *feed;
    DkIndexes fields;
    DkSource *store;
} Settler;

/* Some of one field's values, on their way through the database. */
typedef struct {
    DkDb *db;
    const DkType *type;
    DkValue *values;
    size_t count;
    size_t received;
    DkArena *arena;
} Trip;

static bool receive(void *context, DkValue *row, size_t width, GError **error G_GNUC_UNUSED)
{
    Trip *trip = context;
    trip->values[trip->received++] = *dk_row_copy(row, width, trip->arena);
    return true;
}

const char *dk_native_values_cast(const DkType *type)
{
    bool is_limited = type->native && (g_str_has_prefix(type->declared, "char") ||
                                       g_str_has_prefix(type->declared, "bit"));
    return is_limited ? type->native : type->declared;
}

static bool send(void *context, GError **error)
{
    Trip *trip = context;
    g_autoptr(GString) list = g_string_new(NULL);
    g_autoptr(GString) rows = g_string_new(NULL);
    for (size_t i = 0; i < trip->count; i++) {
        size_t start = g_string_append(list, i ? ", " : "")->len;
        dk_sql_literal(trip->db->dialect, list, &trip->values[i]);
        g_string_append_printf(rows, "%s(%zu, %s)", i ? ", " : "", i, list->str + start);
    }
    if (!dk_db_run(trip->db, error, "before_canonical", "type", dk_native_values_cast(trip->type),
                   "rows", rows->str, NULL))
        return false;
    g_autofree char *sql =
        dk_sql_section(trip->db->dialect, "canonical", "type", dk_native_values_cast(trip->type),
                       "values", list->str, "rows", rows->str, NULL);
    return dk_db_query(trip->db, &(DkQuery){sql, .on_row = receive, .context = trip}, error);
}

/* A value that the database cannot read stays as it is, to be refused with its row. */
static bool settle_values(Trip trip, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (dk_db_attempt(trip.db, send, &trip, &cause))
        return true;
    if (!dk_error_is_about_a_row(cause))
        return dk_fail_with(error, &cause);
    size_t half = trip.count / 2;
    return half == 0 ||
           (settle_values((Trip){trip.db, trip.type, trip.values, half, 0, trip.arena}, error) &&
            settle_values(
                (Trip){trip.db, trip.type, trip.values + half, trip.count - half, 0, trip.arena},
                error));
}

static bool settle_batch(void *context, DkParcel *parcel, GError **error)
{
    static const DkConverter to_text = {.type.kind = DK_TEXT};
    const Settler *settler = context;
    const DkBatch *batch = &parcel->batch;
    size_t extra = settler->fields.count;
    DkValue *values = dk_buffer_extend(&parcel->results, extra * batch->rows * sizeof *values);
    for (size_t i = 0; i < extra; i++) {
        const DkField *field = &settler->feed->fields[settler->fields.items[i]];
        DkValue *column = values + i * batch->rows;
        for (size_t row = 0; row < batch->rows; row++) {
            column[row] = dk_batch_row(batch, row)[field->cell];
            if (!dk_value_is_valid(&column[row]))
                column[row] = dk_null();
            dk_convert(&to_text, &column[row], &parcel->arena);
        }
        Trip trip = {settler->feed->step->db, &field->destination, column, batch->rows, 0,
                     &parcel->arena};
        if (!settle_values(trip, error))
            return false;
    }
    DkValue *wide = dk_buffer_extend(&parcel->rows, (batch->width + extra) * sizeof *wide);
    for (size_t row = 0; row < batch->rows; row++) {
        memcpy(wide, dk_batch_row(batch, row), batch->width * sizeof *wide);
        for (size_t i = 0; i < extra; i++)
            wide[batch->width + i] = values[i * batch->rows + row];
        if (!dk_store_add(settler->store, wide, dk_batch_origin(batch, row), error))
            return false;
    }
    return true;
}

static bool needs_settling(const DkFeed *feed, const DkField *field)
{
    return field->slot >= 0 && field->destination.declared &&
           field->destination.declared != field->type.declared &&
           feed->step->run->mode != DK_RUN_CHECK &&
           dk_sql_has_section(feed->step->db->dialect, "canonical");
}

bool dk_native_values_settle(DkFeed *feed, GError **error)
{
    g_auto(DkIndexes) fields = {0};
    bool is_keyed = false;
    for (size_t i = 0; i < feed->field_count; i++) {
        is_keyed |= feed->fields[i].is_key;
        if (needs_settling(feed, &feed->fields[i]))
            dk_indexes_add(&fields, (int)i);
    }
    /* Such as the rows of --in-database, which never come. */
    bool is_empty = feed->source->from_database && feed->source->size == 0;
    if (!is_keyed || is_empty || fields.count == 0)
        return true;
    g_autoptr(DkSource) store = dk_feed_new_store(feed);
    size_t first_cell = store->schema.count;
    for (size_t i = 0; i < fields.count; i++)
        dk_schema_add(&store->schema, "", (DkType){.kind = DK_OTHER});
    Settler settler = {feed, fields, store};
    DkPass pass = {feed->source, feed->step->run->threads, .activity = "reading",
                   .take = settle_batch, .context = &settler};
    if (!dk_pass_run(&pass, error))
        return false;
    for (size_t i = 0; i < fields.count; i++)
        feed->fields[fields.items[i]].cell = first_cell + i;
    dk_feed_replace_source(feed, g_steal_pointer(&store));
    return true;
}
