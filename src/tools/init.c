#include "tools/commands.h"

#include "base/file.h"
#include "base/log.h"
#include "base/output.h"
#include "base/resource.h"

#include <errno.h>
#include <glib/gstdio.h>

static const char starter[] = "templates/starter/";

static char *destination(const char *folder, const DkResource *resource)
{
    return g_str_has_prefix(resource->path, starter)
               ? dk_path_resolve(folder, resource->path + strlen(starter))
               : NULL;
}

static bool make_folder(const char *path, GError **error)
{
    return g_mkdir_with_parents(path, 0777) == 0 ||
           dk_fail(error, "cannot create the folder %s: %s", path, g_strerror(errno));
}

static bool write_file(const char *path, const char *text, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autoptr(DkOutput) output = make_folder(folder, error) ? dk_output_open(path, error) : NULL;
    return output && dk_output_write(output, text, strlen(text), error) &&
           dk_output_commit(output, error);
}

static bool is_written(const char *path, const char *text)
{
    GStatBuf facts;
    g_autofree char *contents = NULL;
    return g_stat(path, &facts) == 0 && (size_t)facts.st_size == strlen(text) &&
           g_file_get_contents(path, &contents, NULL, NULL) && g_str_equal(contents, text);
}

/* The files of an init that was cut short are in nobody's way. */
static bool check_room(const char *folder, GError **error)
{
    g_autofree char *taken = NULL;
    bool is_whole = true;
    bool is_own = true;
    for (const DkResource *resource = dk_resources; is_own && resource->path; resource++) {
        g_autofree char *path = destination(folder, resource);
        if (!path)
            continue;
        bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
        is_whole &= exists;
        is_own = !exists || is_written(path, resource->text);
        if (exists && (!taken || !is_own)) {
            g_free(taken);
            taken = g_steal_pointer(&path);
        }
    }
    return (is_own && !is_whole) ||
           dk_usage(error, "%s exists already; name a new folder, as in dimkit init warehouse",
                    taken);
}

static DkExit init(const DkOptions *options G_GNUC_UNUSED, const char *folder, GError **error)
{
    g_autofree char *logs = dk_path_resolve(folder, "logs");
    g_autofree char *job = dk_path_resolve(folder, "dimkit.yml");
    if (!check_room(folder, error))
        return DK_EXIT_USAGE;
    if (!make_folder(logs, error))
        return DK_EXIT_FAILED;
    for (const DkResource *resource = dk_resources; resource->path; resource++) {
        g_autofree char *path = destination(folder, resource);
        if (path && !write_file(path, resource->text, error))
            return DK_EXIT_FAILED;
    }
    dk_log(DK_LOG_NOTE, "wrote a starter project; build its warehouse with: dimkit run %s", job);
    return DK_EXIT_DONE;
}

const DkCommand dk_init_command = {
    "init", "[DIR]", "write a starter project", "warehouse", (const DkOptionGroup *const[]){NULL},
    init};
