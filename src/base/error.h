/* Errors. A function that can fail returns false or NULL and sets its last argument. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define DK_ERROR dk_error_quark()

typedef enum {
    DK_ERROR_FAILED,
    DK_ERROR_USAGE,       /* wrong options, job or configuration */
    DK_ERROR_MISSING,     /* a file, table or column that is not there */
    DK_ERROR_UNREACHABLE, /* a server that does not answer, which is worth another try */
    DK_ERROR_NO_ROWS,     /* a source such as an empty list, which has no columns either */
    DK_ERROR_INTERRUPTED,
    DK_ERROR_OUTCOME_UNKNOWN, /* the connection broke during a commit */
    DK_ERROR_CONFLICT,        /* another writer came first, and the step may be run again */
    DK_ERROR_ROW_VALUE,       /* the database cannot read or hold a value */
    DK_ERROR_ROW_CHECK,       /* a row breaks a rule by itself */
    DK_ERROR_ROW_UNIQUE,      /* a row collides with another */
    DK_ERROR_ROW_REFERENCE,   /* a row breaks a foreign key */
} DkErrorCode;

GQuark dk_error_quark(void);

static inline bool dk_false(void)
{
    return false;
}

/* These set the error and are false, so that a function can end with `return dk_fail(...)`. */
#define dk_fail_as(error, code, ...) (g_set_error(error, DK_ERROR, code, __VA_ARGS__), dk_false())
#define dk_fail(error, ...) dk_fail_as(error, DK_ERROR_FAILED, __VA_ARGS__)
#define dk_usage(error, ...) dk_fail_as(error, DK_ERROR_USAGE, __VA_ARGS__)
#define dk_fail_within(error, ...) (g_prefix_error(error, __VA_ARGS__), dk_false())

/* Hands `*cause` over to `error`, and is false. */
#define dk_fail_with(error, cause) (g_propagate_error(error, g_steal_pointer(cause)), dk_false())

/* Whether the database refused the data, rather than the statement. */
static inline bool dk_error_is_about_a_row(const GError *error)
{
    return error->code >= DK_ERROR_ROW_VALUE;
}

/* Adds a remedy to the end of an error's message. */
void dk_error_append(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
