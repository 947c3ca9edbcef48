/* An ODBC connection string, as a list of name, value, name, value ... */
#pragma once

#include "base/error.h"

/* Where the text is malformed, the list has what came before the fault and `error` is set. */
GPtrArray *dk_attributes_parse(const char *text, GError **error);

/* `names` are one attribute's aliases, separated by |. Case does not count. */
const char *dk_attributes_get(const GPtrArray *attributes, const char *names);

/* Replaces the attribute, under the first of its names. A NULL `value` removes it. */
void dk_attributes_set(GPtrArray *attributes, const char *names, const char *value);

/* Makes the path of a SQLite database start from `folder`. */
void dk_attributes_resolve(GPtrArray *attributes, const char *folder);

char *dk_attributes_join(const GPtrArray *attributes);

/* Only the attributes that say where the database is, so never a password. */
char *dk_attributes_label(const char *text);
