#include "engine/pass.h"

#include "base/log.h"

enum {
    USUAL_BATCH_SIZE = 128 * 1024,
    MOST_THREADS = 16, /* reading is serial, so more would only wait */
};

typedef struct {
    DkParcel parcel;
    bool ready;
} Slot;

typedef struct {
    const DkPass *pass;
    Slot *slots; /* a ring */
    size_t slot_count;
    GMutex lock;
    GCond changed;
    size_t next_to_read;
    size_t next_in_order;
    size_t next_to_take;
    bool reading; /* a thread is in the source */
    bool ended;
} Pipeline;

/* Reads and works on the next batch, if that can be done now. The lock is held around the call. */
static bool produce(Pipeline *pipeline)
{
    if (pipeline->ended || pipeline->reading ||
        pipeline->next_to_read - pipeline->next_to_take == pipeline->slot_count)
        return false;
    const DkPass *pass = pipeline->pass;
    size_t number = pipeline->next_to_read++;
    Slot *slot = &pipeline->slots[number % pipeline->slot_count];
    DkParcel *parcel = &slot->parcel;
    pipeline->reading = true;
    g_mutex_unlock(&pipeline->lock);
    parcel->batch.size_hint = pass->batch_size ? pass->batch_size : USUAL_BATCH_SIZE;
    bool has_rows =
        dk_source_next(pass->source, &parcel->batch, &parcel->error) && parcel->batch.rows > 0;
    g_mutex_lock(&pipeline->lock);
    pipeline->reading = false;
    pipeline->ended |= !has_rows;
    g_cond_broadcast(&pipeline->changed);
    g_mutex_unlock(&pipeline->lock);

    parcel->results.length = parcel->rows.length = parcel->faults.length = 0;
    dk_arena_reset(&parcel->arena);
    bool is_wanted = has_rows && parcel->batch.first_position >= pass->start;
    if (is_wanted && pass->work)
        pass->work(pass->context, parcel);

    g_mutex_lock(&pipeline->lock);
    while (pass->in_order && pipeline->next_in_order != number)
        g_cond_wait(&pipeline->changed, &pipeline->lock);
    if (is_wanted && pass->in_order) {
        g_mutex_unlock(&pipeline->lock);
        pass->in_order(pass->context, parcel);
        g_mutex_lock(&pipeline->lock);
    }
    pipeline->next_in_order++;
    slot->ready = true;
    g_cond_broadcast(&pipeline->changed);
    return true;
}

static void *run_worker(void *context)
{
    Pipeline *pipeline = context;
    g_mutex_lock(&pipeline->lock);
    while (!pipeline->ended) {
        if (!produce(pipeline))
            g_cond_wait(&pipeline->changed, &pipeline->lock);
    }
    g_mutex_unlock(&pipeline->lock);
    return NULL;
}

static bool take_all(Pipeline *pipeline, GError **error)
{
    const DkPass *pass = pipeline->pass;
    for (;;) {
        Slot *slot = &pipeline->slots[pipeline->next_to_take % pipeline->slot_count];
        g_mutex_lock(&pipeline->lock);
        while (!slot->ready) {
            if (!produce(pipeline))
                g_cond_wait(&pipeline->changed, &pipeline->lock);
        }
        g_mutex_unlock(&pipeline->lock);
        const DkBatch *batch = &slot->parcel.batch;
        if (slot->parcel.error)
            return dk_fail_with(error, &slot->parcel.error);
        if (batch->rows == 0)
            return true;
        if (batch->first_position >= pass->start &&
            !pass->take(pass->context, &slot->parcel, error))
            return false;
        dk_progress(pass->activity, dk_batch_origin(batch, batch->rows - 1)->position + 1,
                    pass->total_rows);
        g_mutex_lock(&pipeline->lock);
        slot->ready = false;
        pipeline->next_to_take++;
        g_cond_broadcast(&pipeline->changed);
        g_mutex_unlock(&pipeline->lock);
    }
}

static void clear_slot(Slot *slot)
{
    DkParcel *parcel = &slot->parcel;
    dk_batch_clear(&parcel->batch);
    dk_batch_clear(&parcel->output);
    dk_buffer_clear(&parcel->results);
    dk_buffer_clear(&parcel->rows);
    dk_buffer_clear(&parcel->faults);
    dk_buffer_clear(&parcel->scratch);
    dk_arena_clear(&parcel->arena);
    g_clear_error(&parcel->error);
}

bool dk_pass_run(const DkPass *pass, GError **error)
{
    size_t helpers = (size_t)CLAMP(pass->threads, 1, MOST_THREADS) - 1;
    if (pass->source->size <= USUAL_BATCH_SIZE)
        helpers = 0;
    Pipeline pipeline = {.pass = pass, .slot_count = helpers ? helpers + 3 : 1};
    pipeline.slots = g_new0(Slot, pipeline.slot_count);
    g_mutex_init(&pipeline.lock);
    g_cond_init(&pipeline.changed);
    dk_source_rewind(pass->source);
    pass->source->selection = pass->selection;
    GThread *workers[MOST_THREADS];
    for (size_t i = 0; i < helpers; i++)
        workers[i] = g_thread_new("dimkit-pass", run_worker, &pipeline);

    bool done = take_all(&pipeline, error);

    g_mutex_lock(&pipeline.lock);
    pipeline.ended = true;
    g_cond_broadcast(&pipeline.changed);
    g_mutex_unlock(&pipeline.lock);
    for (size_t i = 0; i < helpers; i++)
        g_thread_join(workers[i]);
    for (size_t i = 0; i < pipeline.slot_count; i++)
        clear_slot(&pipeline.slots[i]);
    pass->source->selection = NULL;
    g_free(pipeline.slots);
    g_mutex_clear(&pipeline.lock);
    g_cond_clear(&pipeline.changed);
    return done;
}
