#include "base/flusher.h"

struct DkFlusher {
    bool (*sync)(void *context);
    void *context;
    GThread *thread;
    GMutex lock;
    GCond stopped;
    bool stopping;
    bool failed;
};

static void *flush_repeatedly(void *context)
{
    DkFlusher *flusher = context;
    for (bool stopping = false; !stopping && !flusher->failed;) {
        flusher->failed = !flusher->sync(flusher->context);
        g_mutex_lock(&flusher->lock);
        if (!flusher->stopping)
            g_cond_wait_until(&flusher->stopped, &flusher->lock,
                              g_get_monotonic_time() + 10 * G_TIME_SPAN_MILLISECOND);
        stopping = flusher->stopping;
        g_mutex_unlock(&flusher->lock);
    }
    return NULL;
}

DkFlusher *dk_flusher_start(bool (*sync)(void *context), void *context)
{
    DkFlusher *flusher = g_new0(DkFlusher, 1);
    flusher->sync = sync;
    flusher->context = context;
    g_mutex_init(&flusher->lock);
    g_cond_init(&flusher->stopped);
    flusher->thread = g_thread_new("dimkit-flush", flush_repeatedly, flusher);
    return flusher;
}

bool dk_flusher_stop(DkFlusher *flusher)
{
    if (!flusher)
        return true;
    g_mutex_lock(&flusher->lock);
    flusher->stopping = true;
    g_cond_signal(&flusher->stopped);
    g_mutex_unlock(&flusher->lock);
    g_thread_join(flusher->thread);
    g_mutex_clear(&flusher->lock);
    g_cond_clear(&flusher->stopped);
    bool done = !flusher->failed;
    g_free(flusher);
    return done;
}
