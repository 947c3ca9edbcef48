#include "db/odbc/attributes.h"

#include "base/file.h"

/* Reads a value up to its semicolon, and returns where that is; or NULL for a broken brace. */
static const char *read_value(const char *at, GString *value)
{
    at += strspn(at, " ");
    if (*at != '{') {
        size_t length = strcspn(at, ";");
        g_string_append_len(value, at, (gssize)length);
        g_strchomp(value->str);
        return at + length;
    }
    for (at++; *at && (*at != '}' || *++at == '}'); at++)
        g_string_append_c(value, *at);
    if (at[-1] != '}')
        return NULL;
    at += strspn(at, " ");
    return !*at || *at == ';' ? at : NULL;
}

GPtrArray *dk_attributes_parse(const char *text, GError **error)
{
    GPtrArray *attributes = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = text; *(at += strspn(at, "; \t\r\n"));) {
        const char *name = at;
        size_t length = strcspn(at, "=;");
        g_autoptr(GString) value = g_string_new(NULL);
        at = at[length] == '=' ? read_value(at + length + 1, value) : NULL;
        if (!at) {
            dk_usage(error, "an ODBC connection string is NAME=VALUE;NAME=VALUE, such as "
                            "odbc:DSN=sales; a value with a semicolon goes in {braces}");
            break;
        }
        g_ptr_array_add(attributes, g_strchomp(g_strndup(name, length)));
        g_ptr_array_add(attributes, g_strdup(value->str));
    }
    return attributes;
}

static bool is_named(const char *name, const char *names)
{
    g_autofree char *pattern = g_strdup_printf("^(%s)$", names);
    return g_regex_match_simple(pattern, name, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

const char *dk_attributes_get(const GPtrArray *attributes, const char *names)
{
    for (guint i = 0; i < attributes->len; i += 2) {
        if (is_named(attributes->pdata[i], names))
            return attributes->pdata[i + 1];
    }
    return NULL;
}

void dk_attributes_set(GPtrArray *attributes, const char *names, const char *value)
{
    char *copy = g_strdup(value);
    for (guint i = attributes->len; i > 0; i -= 2) {
        if (is_named(attributes->pdata[i - 2], names))
            g_ptr_array_remove_range(attributes, i - 2, 2);
    }
    if (copy) {
        g_ptr_array_add(attributes, g_strndup(names, strcspn(names, "|")));
        g_ptr_array_add(attributes, copy);
    }
}

void dk_attributes_resolve(GPtrArray *attributes, const char *folder)
{
    const char *driver = dk_attributes_get(attributes, "driver");
    const char *file = dk_attributes_get(attributes, "database");
    if (!driver || !is_named(driver, ".*sqlite.*") || !file || is_named(file, "(file)?:.*"))
        return;
    g_autofree char *path = dk_path_resolve(folder, file);
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    dk_attributes_set(attributes, "Database", absolute);
}

char *dk_attributes_join(const GPtrArray *attributes)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < attributes->len; i += 2) {
        g_autoptr(GString) value = g_string_new(attributes->pdata[i + 1]);
        /* Not every driver knows braces, so they are used only where they must be. */
        bool braced =
            strpbrk(value->str, ";{}") || *value->str == ' ' || g_str_has_suffix(value->str, " ");
        g_string_replace(value, "}", "}}", 0);
        g_string_append_printf(text, "%s%s=%s%s%s", i ? ";" : "", (char *)attributes->pdata[i],
                               braced ? "{" : "", value->str, braced ? "}" : "");
    }
    return g_string_free(text, FALSE);
}

char *dk_attributes_label(const char *text)
{
    g_autoptr(GPtrArray) attributes = dk_attributes_parse(text, NULL);
    for (guint i = attributes->len; i > 0; i -= 2) {
        /* Oracle's DBQ may be USER/PASSWORD@PLACE. */
        g_autofree char *value = attributes->pdata[i - 1];
        const char *sign = strrchr(value, '@');
        attributes->pdata[i - 1] = g_strdup(sign ? sign + 1 : value);
        if (!is_named(attributes->pdata[i - 2],
                      "dsn|filedsn|server|servername|host|hostname|"
                      "address|dbcname|port|socket|database|db|dbname|dbq"))
            g_ptr_array_remove_range(attributes, i - 2, 2);
    }
    return dk_attributes_join(attributes);
}
