#include "config.h"

#include "base/output.h"

#include "base/fault.h"
#include "base/file.h"
#include "base/flusher.h"
#include "base/platform.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

enum {
    LARGE_FILE_SIZE = 1024 * 1024
};

struct DkOutput {
    int descriptor;
    char *path;
    char *partial_path; /* NULL for a stream, and after the commit */
    bool is_archive;
    int64_t size;
    DkFlusher *flusher;
};

static int open_partial(DkOutput *output)
{
    DkFileFacts old;
    bool exists = dk_platform_path_facts(output->path, &old);
    if (exists && !old.regular)
        return g_open(output->path, O_WRONLY, 0);
    if (exists && !output->is_archive) {
        g_autofree char *link = output->path;
        output->path = dk_platform_real_path(link);
    }
    g_autofree char *folder = g_path_get_dirname(output->path);
    g_autofree char *partial = g_build_filename(folder, ".dimkit-partial-XXXXXX", NULL);
    /* A file that was private stays private when it is replaced. */
    int descriptor = dk_platform_create_like(partial, output->path);
    if (descriptor >= 0)
        output->partial_path = g_steal_pointer(&partial);
    return descriptor;
}

DkOutput *dk_output_open(const char *path, GError **error)
{
    if (!dk_fault_pass("creating a file", error))
        return NULL;
    g_autoptr(DkOutput) output = g_new0(DkOutput, 1);
    bool is_stderr = !path || g_str_equal(path, "/dev/stderr");
    if (is_stderr || g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout")) {
        output->path = g_strdup(is_stderr ? "standard error" : "standard output");
        output->descriptor = dup(is_stderr ? STDERR_FILENO : STDOUT_FILENO);
    } else {
        g_autofree char *today = dk_now_text("%F");
        GString *name = g_string_new(path);
        output->is_archive = g_string_replace(name, "{date}", today, 0) > 0;
        output->path = g_string_free(name, FALSE);
        output->descriptor = open_partial(output);
    }
    if (output->descriptor < 0) {
        dk_fail(error, "cannot create %s: %s", output->path, g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&output);
}

static bool sync_output(void *output)
{
    return g_fsync(((DkOutput *)output)->descriptor) == 0;
}

bool dk_output_write(DkOutput *output, const void *bytes, size_t size, GError **error)
{
    output->size += (int64_t)size;
    if (output->partial_path && !output->flusher && output->size > LARGE_FILE_SIZE)
        output->flusher = dk_flusher_start(sync_output, output);
    return dk_write_all(output->descriptor, output->path, bytes, size, error);
}

const char *dk_output_partial_path(const DkOutput *output)
{
    return output->partial_path;
}

static bool take_name(const DkOutput *output)
{
    if (!output->is_archive)
        return g_rename(output->partial_path, output->path) == 0;
    for (int number = 1;; number++) {
        g_autofree char *suffix = number > 1 ? g_strdup_printf("_%d", number) : g_strdup("");
        g_autofree char *path = dk_path_with_suffix(output->path, suffix);
        if (dk_platform_rename_new(output->partial_path, path))
            return true;
        if (errno != EEXIST)
            return false;
    }
}

bool dk_output_commit(DkOutput *output, GError **error)
{
    if (!dk_fault_pass("completing a file", error))
        return false;
    if (!dk_flusher_stop(g_steal_pointer(&output->flusher)))
        return dk_fail(error, "cannot write %s: %s", output->path, g_strerror(EIO));
    bool done = !output->partial_path || g_fsync(output->descriptor) == 0;
    done = close(output->descriptor) == 0 && done;
    output->descriptor = -1;
    if (!done || (output->partial_path && !take_name(output)))
        return dk_fail(error, "cannot complete %s: %s", output->path, g_strerror(errno));
    if (output->partial_path)
        dk_platform_sync_name(output->path);
    g_clear_pointer(&output->partial_path, g_free);
    return true;
}

void dk_output_free(DkOutput *output)
{
    if (!output)
        return;
    dk_flusher_stop(output->flusher);
    if (output->descriptor >= 0)
        close(output->descriptor);
    if (output->partial_path)
        g_unlink(output->partial_path);
    g_free(output->partial_path);
    g_free(output->path);
    g_free(output);
}
