/* An HTTP and HTTPS client. It keeps its connections between requests, and serves one thread. */
#pragma once

#include "base/error.h"

typedef struct DkHttp DkHttp;

/* All may be NULL or 0. The client keeps copies. */
typedef struct {
    const char *user, *password; /* basic; without them, those in the address */
    const char *token;           /* bearer */
    const char *const *headers;  /* "Name: value", then NULL; as secret as a password */
    const char *ca_file;         /* trusted in place of the system's certificates */
    int connect_seconds;         /* default 30 */
    int silence_seconds;         /* how long a server may send nothing; default 300 */
} DkHttpSettings;

typedef struct {
    const char *method; /* default GET, or POST with a body */
    const char *url;
    const char *const *headers; /* beside those of the settings, and as private */
    const char *body;
    size_t body_size;
    /* Takes the body of a 2xx reply, decompressed, piece by piece. NULL drops it. */
    bool (*receive)(void *context, const char *bytes, size_t size, GError **error);
    void *context;
} DkHttpRequest;

/* Credentials and headers go only to the server of `url`: the same scheme, host and port, or that
 * host's HTTPS port. A redirect or a later request to any other goes without them. */
DkHttp *dk_http_new(const char *url, const DkHttpSettings *settings, GError **error);
void dk_http_free(DkHttp *http);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkHttp, dk_http_free)

/* True once a whole reply has come, of any status. Redirects are followed, but never from HTTPS
 * to HTTP, and for other methods than GET only 307 and 308 on the same server. A server that is
 * down or silent, or that cuts its reply short, gives DK_ERROR_UNREACHABLE. */
bool dk_http_send(DkHttp *http, const DkHttpRequest *request, GError **error);

/* These describe the last reply, until the next request. */
int dk_http_status(const DkHttp *http);
/* The value of the `index`th header of that name, from 0, or NULL. */
const char *dk_http_header(const DkHttp *http, const char *name, size_t index);
/* How many bytes of its body have come so far, before decompression. */
int64_t dk_http_received(const DkHttp *http);
/* Whether it marked its own end. Else a broken connection looks like one. */
bool dk_http_is_framed(const DkHttp *http);
/* The address that answered, after redirects. It may hold secrets. */
const char *dk_http_final_url(const DkHttp *http);
/* Fails unless the status is 2xx, with the start of what the server said, less any credentials.
 * A status that is worth another try (408, 429, 500, 502 to 504) gives DK_ERROR_UNREACHABLE. */
bool dk_http_check_status(const DkHttp *http, GError **error);

/* An address for messages: without user, password, query and fragment, which may hold secrets. */
char *dk_http_label(const char *url);
