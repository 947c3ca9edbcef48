/* Files from sql/ and templates/, embedded at build time. */
#pragma once

typedef struct {
    const char *path; /* as in the source tree */
    const char *text;
} DkResource;

/* Ends with an entry whose path is NULL. */
extern const DkResource dk_resources[];

/* The text of an embedded file, or NULL. */
const char *dk_resource(const char *path);
