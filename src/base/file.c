#include "base/file.h"

#include "base/fault.h"
#include "base/interrupt.h"
#include "base/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <unistd.h>

struct DkFile {
    int descriptor;
    char *name;
    bool is_private;
    DkFileFacts facts; /* as at opening; a private file's size follows its appends */
    DkFile *whole;     /* of a slice */
    int64_t start;
    GError *failure; /* of the first read that failed */
};

static DkFile *file_new(int descriptor, char *name)
{
    DkFile *file = g_atomic_rc_box_new0(DkFile);
    file->descriptor = descriptor;
    file->name = name;
    return file;
}

DkFile *dk_file_private(GError **error)
{
    if (!dk_fault_pass("creating a temporary file", error))
        return NULL;
    int descriptor = dk_platform_private_file();
    if (descriptor < 0) {
        dk_fail(error, "cannot create a temporary file in %s: %s; TMPDIR names another folder",
                g_get_tmp_dir(), g_strerror(errno));
        return NULL;
    }
    DkFile *file = file_new(descriptor, g_strdup_printf("a temporary file in %s", g_get_tmp_dir()));
    file->is_private = true;
    return file;
}

static DkFile *copy_of_pipe(const DkFile *pipe, GError **error)
{
    g_autoptr(DkFile) copy = dk_file_private(error);
    char bytes[64 * 1024];
    while (copy && dk_keep_going(error)) {
        ssize_t count = read(pipe->descriptor, bytes, sizeof bytes);
        if (count == 0)
            return g_steal_pointer(&copy);
        if (count < 0 && errno != EINTR) {
            dk_fail(error, "cannot read %s: %s", pipe->name, g_strerror(errno));
            break;
        }
        if (count > 0 && !dk_file_append(copy, bytes, (size_t)count, error))
            break;
    }
    return NULL;
}

DkFile *dk_file_open(const char *path, GError **error)
{
    if (!dk_fault_pass("opening a file", error))
        return NULL;
    bool is_stdin = g_str_equal(path, "-");
    int descriptor = is_stdin ? dup(STDIN_FILENO) : g_open(path, O_RDONLY, 0);
    g_autoptr(DkFile) file = file_new(descriptor, g_strdup(is_stdin ? "standard input" : path));
    if (descriptor < 0 || !dk_platform_file_facts(descriptor, &file->facts)) {
        int cause = errno;
        dk_fail_as(error, cause == ENOENT ? DK_ERROR_MISSING : DK_ERROR_FAILED,
                   "cannot open %s: %s", file->name, g_strerror(cause));
        return NULL;
    }
    if (file->facts.folder) {
        dk_fail(error, "%s is a folder, not a file", path);
        return NULL;
    }
    return file->facts.regular && !is_stdin ? g_steal_pointer(&file) : copy_of_pipe(file, error);
}

DkFile *dk_file_share(DkFile *file)
{
    return g_atomic_rc_box_acquire(file);
}

DkFile *dk_file_slice(DkFile *whole, int64_t offset, int64_t size)
{
    DkFile *slice = file_new(-1, NULL);
    slice->whole = dk_file_share(whole);
    slice->start = offset;
    slice->facts.size = size;
    return slice;
}

static void clear_file(void *item)
{
    DkFile *file = item;
    dk_file_free(file->whole);
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_free(file->name);
    g_clear_error(&file->failure);
}

void dk_file_free(DkFile *file)
{
    if (file)
        g_atomic_rc_box_release_full(file, clear_file);
}

int64_t dk_file_size(const DkFile *file)
{
    return file->facts.size;
}

static bool changed(const DkFile *file, GError **error)
{
    return dk_fail(error, "%s changed while it was being read; run again once it is complete",
                   file->name);
}

static bool read_exactly(DkFile *file, int64_t offset, void *bytes, size_t size, GError **error)
{
    if (!dk_fault_pass("reading a file", error))
        return false;
    for (size_t done = 0; done < size;) {
        int64_t count = dk_platform_read_at(file->descriptor, (char *)bytes + done, size - done,
                                            offset + (int64_t)done);
        if (count == 0)
            return changed(file, error);
        if (count < 0 && errno != EINTR)
            return dk_fail(error, "cannot read %s: %s", file->name, g_strerror(errno));
        done += (size_t)MAX(count, 0);
    }
    return true;
}

/* A failure lasts. One that was overlooked while a file's kind was being told would otherwise have
 * it read as another kind. */
bool dk_file_read(DkFile *file, int64_t offset, void *bytes, size_t size, GError **error)
{
    if (file->whole)
        return dk_file_read(file->whole, file->start + offset, bytes, size, error);
    g_autoptr(GError) cause = NULL;
    if (!g_atomic_pointer_get(&file->failure) && read_exactly(file, offset, bytes, size, &cause))
        return true;
    if (cause && g_atomic_pointer_compare_and_exchange(&file->failure, NULL, cause))
        cause = NULL;
    const GError *failure = g_atomic_pointer_get(&file->failure);
    return dk_fail(error, "%s", failure->message);
}

bool dk_file_append(DkFile *file, const void *bytes, size_t size, GError **error)
{
    file->facts.size += (int64_t)size;
    return dk_write_all(file->descriptor, file->name, bytes, size, error);
}

bool dk_file_check_unchanged(const DkFile *file, GError **error)
{
    if (file->whole)
        return dk_file_check_unchanged(file->whole, error);
    DkFileFacts now;
    if (file->is_private || (dk_platform_file_facts(file->descriptor, &now) &&
                             now.size == file->facts.size && now.modified == file->facts.modified))
        return true;
    return changed(file, error);
}

bool dk_write_all(int descriptor, const char *name, const void *bytes, size_t size, GError **error)
{
    if (!dk_fault_pass("writing a file", error))
        return false;
    for (size_t done = 0; done < size;) {
        ssize_t count = write(descriptor, (const char *)bytes + done, size - done);
        if (count < 0 && errno != EINTR)
            return dk_fail(error, "cannot write %s: %s", name, g_strerror(errno));
        if (count < 0 && !dk_keep_going(error))
            return false;
        done += (size_t)MAX(count, 0);
    }
    return true;
}

char *dk_path_resolve(const char *folder, const char *path)
{
    if (!folder || g_str_equal(folder, ".") || g_path_is_absolute(path) || g_str_equal(path, "-"))
        return g_strdup(path);
    return g_build_filename(folder, path, NULL);
}

char *dk_path_with_suffix(const char *path, const char *suffix)
{
    g_autofree char *base = g_path_get_basename(path);
    const char *dot = strrchr(base, '.');
    const char *extension = dot && dot != base ? dot : "";
    return g_strdup_printf("%.*s%s%s", (int)(strlen(path) - strlen(extension)), path, suffix,
                           extension);
}
