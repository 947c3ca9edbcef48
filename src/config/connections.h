/* A run's open connections. A reference is a name from the configuration, or a URL. */
#pragma once

#include "config/configuration.h"
#include "db/db.h"

typedef struct DkConnections DkConnections;

DkConnections *dk_connections_new(const DkConfiguration *configuration);
void dk_connections_free(DkConnections *connections);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkConnections, dk_connections_free)

/* Whether a place is a connection, rather than a file. */
bool dk_reference_is_connection(const DkConfiguration *configuration, const char *reference);

/* Whether it is an HTTP or LDAP server. */
bool dk_reference_is_remote(const DkConfiguration *configuration, const char *reference);

/* Fails, without connecting, where the reference could not be used as a database. */
bool dk_reference_check(const DkConfiguration *configuration, const char *reference,
                        GError **error);

/* The open connection for a reference that passed the check, made now if need be. A server that is
 * down is tried again with growing pauses. `folder` is where a relative path in a URL starts. */
DkDb *dk_connections_get(DkConnections *connections, const char *reference, const char *folder,
                         DkAccess access, GError **error);
