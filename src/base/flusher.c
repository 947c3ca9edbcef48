#include "base/flusher.h"

struct DkFlusher {
    bool (*sync)(void *context);
    void *context;
    GThread *thread;
    GAsyncQueue *stop; /* gets one item */
    bool failed;
};

static void *flush_repeatedly(void *context)
{
    DkFlusher *flusher = context;
    do
        flusher->failed = !flusher->sync(flusher->context);
    while (!flusher->failed &&
           !g_async_queue_timeout_pop(flusher->stop, 10 * G_TIME_SPAN_MILLISECOND));
    return NULL;
}

DkFlusher *dk_flusher_start(bool (*sync)(void *context), void *context)
{
    DkFlusher *flusher = g_new0(DkFlusher, 1);
    flusher->sync = sync;
    flusher->context = context;
    flusher->stop = g_async_queue_new();
    flusher->thread = g_thread_new("dimkit-flush", flush_repeatedly, flusher);
    return flusher;
}

bool dk_flusher_stop(DkFlusher *flusher)
{
    if (!flusher)
        return true;
    g_async_queue_push(flusher->stop, flusher);
    g_thread_join(flusher->thread);
    g_async_queue_unref(flusher->stop);
    bool done = !flusher->failed;
    g_free(flusher);
    return done;
}
