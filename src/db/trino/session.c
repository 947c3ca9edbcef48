/* Trino keeps no session. The client sends its settings with each statement, like cookies. */
#include "db/trino/trino.h"

const char dk_trino_catalog_header[] = "X-Trino-Catalog";
const char dk_trino_schema_header[] = "X-Trino-Schema";
const char dk_trino_transaction_header[] = "X-Trino-Transaction-Id";

static const char acting_user_header[] = "X-Trino-User";

static const struct {
    const char *request;
    const char *sets;
    const char *clears;
    bool is_list; /* of NAME=VALUE */
} settings[] = {
    {dk_trino_catalog_header, "X-Trino-Set-Catalog", NULL, false},
    {dk_trino_schema_header, "X-Trino-Set-Schema", NULL, false},
    {"X-Trino-Path", "X-Trino-Set-Path", NULL, false},
    {acting_user_header, "X-Trino-Set-Authorization-User", "X-Trino-Reset-Authorization-User",
     false},
    {dk_trino_transaction_header, "X-Trino-Started-Transaction-Id", "X-Trino-Clear-Transaction-Id",
     false},
    {"X-Trino-Session", "X-Trino-Set-Session", "X-Trino-Clear-Session", true},
    {"X-Trino-Role", "X-Trino-Set-Role", NULL, true},
    {"X-Trino-Original-Roles", "X-Trino-Set-Original-Roles", NULL, true},
    {"X-Trino-Prepared-Statement", "X-Trino-Added-Prepare", "X-Trino-Deallocated-Prepare", true},
};

static char *key_of(size_t setting, const char *value)
{
    if (!settings[setting].is_list)
        return g_strdup(settings[setting].request);
    return g_strdup_printf("%s %.*s", settings[setting].request, (int)strcspn(value, "="), value);
}

void dk_trino_update_session(DkTrino *trino)
{
    const char *value;
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        for (size_t n = 0; (value = dk_http_header(trino->http, settings[i].sets, n)); n++)
            g_hash_table_insert(trino->session, key_of(i, value), g_strdup(value));
        for (size_t n = 0;
             settings[i].clears && (value = dk_http_header(trino->http, settings[i].clears, n));
             n++) {
            g_autofree char *key = key_of(i, value);
            g_hash_table_remove(trino->session, key);
        }
    }
}

GStrv dk_trino_request_headers(const DkTrino *trino)
{
    g_autoptr(GStrvBuilder) headers = g_strv_builder_new();
    /* Without PARAMETRIC_DATETIME, times would lose their microseconds. */
    g_strv_builder_add_many(
        headers, "Content-Type: text/plain; charset=utf-8", "X-Trino-Source: dimkit",
        "X-Trino-Time-Zone: UTC", "X-Trino-Language: en-US",
        "X-Trino-Client-Capabilities: PATH,PARAMETRIC_DATETIME,SESSION_AUTHORIZATION", NULL);
    if (!g_hash_table_contains(trino->session, dk_trino_transaction_header))
        g_strv_builder_add(headers, "X-Trino-Transaction-Id: NONE");
    if (trino->user) {
        bool acts_for_another = g_hash_table_contains(trino->session, acting_user_header);
        g_autofree char *user = g_strdup_printf(
            "%s: %s", acts_for_another ? "X-Trino-Original-User" : acting_user_header, trino->user);
        g_strv_builder_add(headers, user);
    }
    GHashTableIter entries;
    void *key;
    void *value;
    for (g_hash_table_iter_init(&entries, trino->session);
         g_hash_table_iter_next(&entries, &key, &value);) {
        g_autofree char *header =
            g_strdup_printf("%.*s: %s", (int)strcspn(key, " "), (char *)key, (char *)value);
        g_strv_builder_add(headers, header);
    }
    return g_strv_builder_end(headers);
}
