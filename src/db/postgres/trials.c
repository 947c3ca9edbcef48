/* Tries many rows, each alone, without waiting for the server between them. */
#include "db/postgres/connection.h"

static char *insert_sql(const DkShape *shape)
{
    GString *sql = g_string_new(NULL);
    dk_postgres_start_insert(sql, shape);
    for (size_t i = 0; i < shape->columns.count; i++)
        g_string_append_printf(sql, "%s$%zu", i ? ", " : "VALUES (", i + 1);
    return g_string_free(g_string_append_c(sql, ')'), FALSE);
}

static bool send_row(DkPostgres *postgres, const char *sql, const DkShape *shape,
                     const DkValue *row, GError **error)
{
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < shape->columns.count; i++)
        g_ptr_array_add(values, dk_value_to_string(&row[shape->columns.items[i]]));
    return dk_postgres_send(postgres, sql, values, error);
}

/* Each round undoes the one before, so there is one more than there are rows. */
static size_t send_rounds(DkPostgres *postgres, const DkTrials *trials, GError **error)
{
    g_autofree char *insert = insert_sql(trials->shape);
    size_t sent = 0;
    while (sent <= trials->count &&
           dk_postgres_send(postgres, "ROLLBACK TO SAVEPOINT dimkit", NULL, error) &&
           (sent == trials->count ||
            send_row(postgres, insert, trials->shape, trials->rows[sent], error)) &&
           (PQpipelineSync(postgres->handle) || dk_postgres_fail(postgres, NULL, error)))
        sent++;
    return sent;
}

/* After a failure, it still takes the round's results. */
static void receive_round(DkPostgres *postgres, const DkTrials *trials, size_t round,
                          GError **failure)
{
    g_autoptr(GError) refusal = NULL;
    dk_postgres_receive(postgres, NULL, NULL, NULL, *failure ? NULL : failure);
    if (round < trials->count)
        dk_postgres_receive(postgres, NULL, NULL, NULL, &refusal);
    g_autoptr(PGresult) end = dk_postgres_result(postgres);
    if (*failure)
        return;
    if (refusal && !dk_error_is_about_a_row(refusal))
        dk_fail_with(failure, &refusal);
    else if (PQresultStatus(end) != PGRES_PIPELINE_SYNC)
        dk_postgres_fail(postgres, end, failure);
    else if (refusal)
        trials->on_refusal(trials->context, round, refusal, failure);
}

bool dk_postgres_try_inserts(DkDb *db, const DkTrials *trials, GError **error)
{
    DkPostgres *postgres = (DkPostgres *)db;
    g_autoptr(GError) failure = NULL;
    if (!PQenterPipelineMode(postgres->handle))
        return dk_postgres_fail(postgres, NULL, error);
    size_t rounds = send_rounds(postgres, trials, &failure);
    for (size_t round = 0; round < rounds; round++)
        receive_round(postgres, trials, round, &failure);
    PQexitPipelineMode(postgres->handle);
    return !failure || dk_fail_with(error, &failure);
}
