#include "base/log.h"

#include "base/file.h"
#include "base/platform.h"
#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    PROGRESS_DELAY = 400 * 1000,
    PROGRESS_INTERVAL = 100 * 1000,
};

static struct {
    GMutex lock;
    bool quiet;
    int descriptor;
    char *path;
    char *run_id;
    int64_t progress_due; /* when to draw next; 0 while no long work goes on */
    bool progress_shown;
} state = {.descriptor = -1};

static void to_console(const char *text)
{
    /* Nothing is left to report a failure to. */
    (void)!write(STDERR_FILENO, text, strlen(text));
}

static void erase_progress(void)
{
    if (state.progress_shown)
        to_console("\r\033[K");
    state.progress_shown = false;
}

static void show(DkLogLevel level, const char *message)
{
    const char *label = level == DK_LOG_ERROR ? "error: " : "";
    if (level == DK_LOG_WARNING)
        label = "warning: ";
    g_autofree char *line = NULL;
    if (*label && dk_platform_is_terminal(STDERR_FILENO) && !g_getenv("NO_COLOR"))
        line = g_strdup_printf("\033[1;%dm%s\033[0m%s\n", level == DK_LOG_ERROR ? 31 : 33, label,
                               message);
    else
        line = g_strconcat(label, message, "\n", NULL);
    erase_progress();
    to_console(line);
}

static void record(DkLogLevel level, const char *message)
{
    const char *label = level == DK_LOG_ERROR ? "ERROR" : "INFO";
    if (level == DK_LOG_WARNING)
        label = "WARN";
    g_autofree char *now = dk_now_text("%F %T%:z");
    g_autofree char *line = g_strdup_printf("%s %s %-5s %s\n", now, state.run_id, label, message);
    g_autoptr(GError) error = NULL;
    /* One write to a file opened for appending, so that processes never mix their lines. */
    if (!dk_write_all(state.descriptor, state.path, line, strlen(line), &error)) {
        show(DK_LOG_WARNING, error->message);
        dk_log_close();
    }
}

void dk_log(DkLogLevel level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autoptr(GString) message = g_string_new(NULL);
    dk_text_append_printable(message, raw, strlen(raw));

    g_mutex_lock(&state.lock);
    if (level >= (state.quiet ? DK_LOG_WARNING : DK_LOG_SUMMARY))
        show(level, message->str);
    if (level != DK_LOG_SUMMARY && dk_log_is_open())
        record(level, message->str);
    g_mutex_unlock(&state.lock);
}

void dk_log_set_quiet(bool quiet)
{
    state.quiet = quiet;
}

bool dk_log_open(const char *path, const char *run_id, GError **error)
{
    g_autofree char *today = dk_now_text("_%F");
    g_autofree char *dated = dk_path_with_suffix(path, today);
    state.descriptor = dk_platform_open_to_append(dated);
    if (state.descriptor < 0) {
        int cause = errno;
        return dk_usage(error, "cannot open the log %s: %s%s", dated, g_strerror(cause),
                        cause == ENOENT ? "; create its folder first" : "");
    }
    state.path = g_steal_pointer(&dated);
    state.run_id = g_strdup(run_id);
    if (!dk_platform_claim(state.descriptor)) {
        dk_log(DK_LOG_WARNING,
               "another run is writing to %s; give each instance its own log file in its "
               "configuration",
               state.path);
    }
    return true;
}

bool dk_log_is_open(void)
{
    return state.descriptor >= 0;
}

void dk_log_close(void)
{
    if (dk_log_is_open())
        close(state.descriptor);
    state.descriptor = -1;
    g_clear_pointer(&state.path, g_free);
    g_clear_pointer(&state.run_id, g_free);
}

void dk_progress(const char *activity, int64_t rows, int64_t total)
{
    int64_t now = g_get_monotonic_time();
    g_mutex_lock(&state.lock);
    if (state.progress_due == 0) {
        bool watched = !state.quiet && dk_platform_is_terminal(STDERR_FILENO);
        state.progress_due = watched ? now + PROGRESS_DELAY : INT64_MAX;
    }
    if (now >= state.progress_due) {
        g_autoptr(GString) line = g_string_new(NULL);
        g_string_printf(line, "\r\033[K%s: %s rows", activity, dk_count_text(rows).text);
        if (total > 0)
            g_string_append_printf(line, " (%d%%)", (int)(rows * 100 / total));
        to_console(line->str);
        state.progress_shown = true;
        state.progress_due = now + PROGRESS_INTERVAL;
    }
    g_mutex_unlock(&state.lock);
}

void dk_progress_end(void)
{
    g_mutex_lock(&state.lock);
    erase_progress();
    state.progress_due = 0;
    g_mutex_unlock(&state.lock);
}
