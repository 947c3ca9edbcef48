/* While refusals go on, a database that can is asked first which members it would refuse. */
#include "engine/writer_state.h"

typedef struct {
    Span span;
    bool *is_suspect; /* of each member */
} Screening;

static bool screen_span(void *context, GError **error)
{
    const Screening *screening = context;
    DkWriter *writer = screening->span.writer;
    DkDb *db = writer->target->step->db;
    for (size_t i = 0; i < writer->shapes->len; i++) {
        g_auto(DkIndexes) owners = {0};
        g_auto(DkIndexes) suspects = {0};
        size_t count = dk_span_gather_rows(&screening->span, writer->shapes->pdata[i], &owners);
        g_autoptr(GError) cause = NULL;
        if (count > 0 && !db->driver->screen(db, writer->shapes->pdata[i],
                                             dk_buffer_items(&writer->rows, DkValue *), count,
                                             writer->refusal_codes, &suspects, &cause))
            return dk_fail_as(error, DK_ERROR_ROW_CHECK, "%s",
                              cause->message); /* which is undone */
        for (size_t j = 0; j < suspects.count; j++)
            screening->is_suspect[owners.items[suspects.items[j]]] = true;
    }
    return true;
}

static bool take_refusal(void *context, size_t row, const GError *refusal, GError **error)
{
    const Screening *screening = context;
    screening->is_suspect[row] = false;
    screening->span.writer->refusal_codes |= 1U << refusal->code;
    return dk_writer_handle_refusal(screening->span.writer, screening->span.members + row, refusal,
                                    error);
}

static bool try_inserts(void *context, GError **error)
{
    const Span *span = &((Screening *)context)->span;
    const DkShape *shape = dk_span_only_insert(*span);
    size_t count = dk_span_gather_rows(span, shape, NULL);
    DkDb *db = span->writer->target->step->db;
    DkTrials trials = {shape, dk_buffer_items(&span->writer->rows, DkValue *), count, take_refusal,
                       context};
    return db->driver->try_inserts(db, &trials, error);
}

/* Most will be refused, so inserts are first tried all at once. */
static bool apply_suspects(Span span, GError **error)
{
    g_autofree bool *is_open = memset(g_new(bool, span.count + 1), true, span.count);
    if (dk_span_only_insert(span) && !dk_db_attempt(span.writer->target->step->db, try_inserts,
                                                    &(Screening){span, is_open}, error))
        return false;
    for (size_t i = 0; i < span.count; i++) {
        if (is_open[i] && !dk_span_apply((Span){span.writer, span.members + i, 1}, error))
            return false;
    }
    return true;
}

/* The screen only guesses: each suspect is still tried, alone, after the others. */
bool dk_writer_apply_screened(DkWriter *writer, Member *members, size_t count, GError **error)
{
    g_autofree bool *is_suspect = g_new0(bool, count);
    g_autoptr(GError) cause = NULL;
    if (!dk_db_attempt(writer->target->step->db, screen_span,
                       &(Screening){{writer, members, count}, is_suspect}, &cause) &&
        !dk_error_is_about_a_row(cause))
        return dk_fail_with(error, &cause);
    g_auto(DkBuffer) suspects = {0};
    size_t clean = 0;
    for (size_t i = 0; i < count; i++)
        *(is_suspect[i] ? dk_buffer_push(&suspects, Member) : &members[clean++]) = members[i];
    writer->cannot_screen = cause != NULL;
    writer->screens = clean < count;
    writer->recent_refusals = writer->screens ? 0 : writer->recent_refusals;
    if (!dk_span_apply_in_parts((Span){writer, members, clean}, error))
        return false;
    double unforeseen = writer->recent_refusals;
    if (!apply_suspects((Span){writer, dk_buffer_items(&suspects, Member), count - clean}, error))
        return false;
    writer->recent_refusals = unforeseen;
    return true;
}
