#include "base/error.h"

GQuark dk_error_quark(void)
{
    return g_quark_from_static_string("dimkit");
}

void dk_error_append(GError **error, const char *format, ...)
{
    if (!error || !*error)
        return;
    GString *message = g_string_new((*error)->message);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    g_free((*error)->message);
    (*error)->message = g_string_free(message, FALSE);
}
