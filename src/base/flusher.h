/* Sends writes to the disk while the work goes on, so that the sync at its end has little left to
 * wait for. It only adds syncs, and takes none away. */
#pragma once

#include "base/error.h"

typedef struct DkFlusher DkFlusher;

/* Calls `sync` again and again, on a thread of its own. */
DkFlusher *dk_flusher_start(bool (*sync)(void *context), void *context);

/* False where a sync failed. The system reports a lost write only once, so that must count. */
bool dk_flusher_stop(DkFlusher *flusher);
