#include "base/flusher.h"

#include <stdatomic.h>

struct DkFlusher {
    bool (*sync)(void *context);
    void *context;
    GThread *thread;
    atomic_bool stopping;
    bool failed;
};

static void *flush_repeatedly(void *context)
{
    DkFlusher *flusher = context;
    while (!flusher->stopping && !flusher->failed) {
        flusher->failed = !flusher->sync(flusher->context);
        if (!flusher->stopping)
            g_usleep(5 * G_TIME_SPAN_MILLISECOND);
    }
    return NULL;
}

DkFlusher *dk_flusher_start(bool (*sync)(void *context), void *context)
{
    DkFlusher *flusher = g_new0(DkFlusher, 1);
    flusher->sync = sync;
    flusher->context = context;
    flusher->thread = g_thread_new("dimkit-flush", flush_repeatedly, flusher);
    return flusher;
}

bool dk_flusher_stop(DkFlusher *flusher)
{
    if (!flusher)
        return true;
    flusher->stopping = true;
    g_thread_join(flusher->thread);
    bool done = !flusher->failed;
    g_free(flusher);
    return done;
}
