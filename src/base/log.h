/* Messages: to standard error, and to the log file once one is open. Each is one safe line. */
#pragma once

#include "base/error.h"

typedef enum {
    DK_LOG_TRACE,   /* for the log file only */
    DK_LOG_SUMMARY, /* for the console only, and not under --quiet */
    DK_LOG_NOTE,    /* for both, but not on the console under --quiet */
    DK_LOG_WARNING,
    DK_LOG_ERROR,
} DkLogLevel;

void dk_log(DkLogLevel level, const char *format, ...) G_GNUC_PRINTF(2, 3);

void dk_log_set_quiet(bool quiet);

/* Opens `path`, with today's date before its extension, for its owner only. Every line carries
 * `run_id`, so that runs which share the file can be told apart. */
bool dk_log_open(const char *path, const char *run_id, GError **error);
bool dk_log_is_open(void);
void dk_log_close(void);

/* Shows how far long work has come, on a terminal only. `total` is 0 where it is not known. */
void dk_progress(const char *activity, int64_t rows, int64_t total);
void dk_progress_end(void);
