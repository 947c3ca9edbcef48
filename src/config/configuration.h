/* The configuration file: named connections, and the log's place. It is read once. */
#pragma once

#include "base/error.h"

typedef struct {
    char *name;
    char *url;
    char *password;
    GPtrArray *options; /* name, value, name, value ... */
    GPtrArray *scripts; /* to run on each connect */
    int retries;
    GError *problem; /* such as a missing ${NAME}, which matters only to a run that uses it */
} DkNamedConnection;

typedef struct {
    char *path; /* NULL where there is no file */
    char *folder;
    char *log_path;
    int log_line;
    GPtrArray *connections; /* DkNamedConnection */
} DkConfiguration;

enum {
    DK_DEFAULT_RETRIES = 3
};

/* Whether a URL is one of HTTP or LDAP, which serves only as a source. */
bool dk_url_is_remote(const char *url);

/* Reads `path`; where that is NULL, config.xml or config.yml in `folder` if there is one. */
DkConfiguration *dk_configuration_read(const char *path, const char *folder, GHashTable *parameters,
                                       GError **error);
void dk_configuration_free(DkConfiguration *configuration);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkConfiguration, dk_configuration_free)

/* Makes `name` an empty database, unless it is a connection that can be used. */
void dk_configuration_assume(DkConfiguration *configuration, const char *name);

const DkNamedConnection *dk_configuration_find(const DkConfiguration *configuration,
                                               const char *name);
