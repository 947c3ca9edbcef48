/* Sources on HTTP and LDAP servers. */
#pragma once

#include "engine/step.h"
#include "row/source.h"

typedef struct {
    const DkStep *step;
    const DkOptions *options;
    const DkNamedConnection *named; /* NULL for a URL that was given as it is */
    char *url;                      /* with --resource; it may hold secrets */
    char *name;                     /* it holds none */
} DkRemote;

/* `place` is one that dk_reference_is_remote accepts. */
DkRemote dk_remote_of(const DkStep *step, const DkOptions *options, const char *place);
void dk_remote_clear(DkRemote *remote);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkRemote, dk_remote_clear)

/* Fails for an option of the connection that matches none of the patterns. */
bool dk_remote_check_settings(const DkRemote *remote, const char *const *patterns, GError **error);

/* One of the connection's options, or NULL; as a whole number, or 0; as a path, or NULL. */
const char *dk_remote_setting(const DkRemote *remote, const char *name);
bool dk_remote_number(const DkRemote *remote, const char *name, int *number, GError **error);
char *dk_remote_path(const DkRemote *remote, const char *name);

/* Runs `attempt` until it succeeds or fails for good. It may lengthen the pause before the next. */
bool dk_remote_patiently(const DkRemote *remote,
                         bool (*attempt)(void *context, int64_t *pause, GError **error),
                         void *context, GError **error);

/* Both read all that the server has before they return. */
DkSource *dk_http_source_open(const DkRemote *remote, GError **error);
DkSource *dk_ldap_source_open(const DkRemote *remote, GError **error);
