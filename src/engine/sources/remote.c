#include "engine/sources/remote.h"

#include "base/file.h"
#include "base/http.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "config/values.h"

#define LONGEST_PAUSE (300 * DK_SECOND)

/* The resource goes under the URL's path, and its query after the URL's own. */
static char *url_with(const char *url, const char *resource)
{
    int end = (int)strcspn(url, "?#");
    g_autofree char *query = g_strndup(url + end, strcspn(url + end, "#"));
    resource += strspn(resource, "/");
    int path = (int)strcspn(resource, "?");
    const char *own_query = resource + path + (resource[path] != '\0');
    const char *joint = *query ? "&" : "?";
    return g_strdup_printf("%.*s%s%.*s%s%s%s", end, url, path && url[end - 1] != '/' ? "/" : "",
                           path, resource, query, *own_query ? joint : "", own_query);
}

DkRemote dk_remote_of(const DkStep *step, const DkOptions *options, const char *place)
{
    const DkNamedConnection *named = dk_configuration_find(step->run->configuration, place);
    const char *url = named ? named->url : place;
    const char *resource = dk_option_text(options, "resource");
    DkRemote remote = {step, options, named, resource ? url_with(url, resource) : g_strdup(url),
                       NULL};
    g_autofree char *label = dk_http_label(remote.url);
    if (named && resource)
        remote.name = g_strdup_printf("%s %.*s", place, (int)strcspn(resource, "?"), resource);
    else
        remote.name = g_utf8_make_valid(named ? place : label, -1);
    return remote;
}

void dk_remote_clear(DkRemote *remote)
{
    g_free(remote->url);
    g_free(remote->name);
}

bool dk_remote_check_settings(const DkRemote *remote, const char *const *patterns, GError **error)
{
    for (guint i = 0; remote->named && i < remote->named->options->len; i += 2) {
        const char *name = remote->named->options->pdata[i];
        const char *const *pattern = patterns;
        while (*pattern && !g_pattern_match_simple(*pattern, name))
            pattern++;
        if (!*pattern) {
            g_autofree char *known = g_strjoinv(", ", (char **)patterns);
            return dk_fail(error, "the connection %s has the option \"%s\", which is none of %s",
                           remote->named->name, name, known);
        }
    }
    return true;
}

const char *dk_remote_setting(const DkRemote *remote, const char *name)
{
    for (guint i = 0; remote->named && i < remote->named->options->len; i += 2) {
        if (g_str_equal(remote->named->options->pdata[i], name))
            return remote->named->options->pdata[i + 1];
    }
    return NULL;
}

bool dk_remote_number(const DkRemote *remote, const char *name, int *number, GError **error)
{
    const char *text = dk_remote_setting(remote, name);
    if (text && !dk_check_positive(text, error))
        return dk_fail_within(error, "the option %s of %s: ", name, remote->named->name);
    *number = (int)MIN(dk_read_integer(text), INT_MAX);
    return true;
}

char *dk_remote_path(const DkRemote *remote, const char *name)
{
    const char *path = dk_remote_setting(remote, name);
    return path ? dk_path_resolve(remote->step->run->configuration->folder, path) : NULL;
}

bool dk_remote_patiently(const DkRemote *remote,
                         bool (*attempt)(void *context, int64_t *pause, GError **error),
                         void *context, GError **error)
{
    int retries = remote->named ? remote->named->retries : DK_DEFAULT_RETRIES;
    for (int64_t pause = DK_SECOND / 2;; pause *= 2) {
        g_autoptr(GError) cause = NULL;
        if (attempt(context, &pause, &cause))
            return true;
        if (cause->code != DK_ERROR_UNREACHABLE || retries-- == 0)
            return dk_fail_with(error, &cause);
        pause = MIN(pause, LONGEST_PAUSE);
        dk_log(DK_LOG_NOTE, "%s; trying again in %g s", cause->message, (double)pause / DK_SECOND);
        if (!dk_pause(pause, error))
            return false;
    }
}
