/* Finds the address of an HTTP source's next page. */
#pragma once

#include "base/http.h"
#include "config/options.h"
#include "format/json/reader.h"

/* The page that has just been read. */
typedef struct {
    const DkOptions *options;
    const DkHttp *http;
    const DkJsonReader *json; /* NULL for another format */
    const char *url;          /* as it was asked for */
    int64_t number;           /* from 1 */
    int64_t rows;
} DkPage;

/* Whether pages are asked for by number or offset, until one is empty. */
bool dk_paging_counts(const DkOptions *options);

/* `*next` is NULL after the last. Fails where a reply says that there is more, but not where. */
bool dk_paging_next(const DkPage *page, char **next, GError **error);
