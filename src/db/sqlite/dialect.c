#include "db/dialect.h"

/* The first four tests are SQLite's own rules of affinity, in its order. SQLite enforces no
 * length or scale, so neither does dimkit. */
static DkType parse_type(const char *declared)
{
    g_autofree char *name = g_ascii_strup(declared, -1);
    if (strstr(name, "INT"))
        return (DkType){.kind = DK_INTEGER};
    if (strstr(name, "CHAR") || strstr(name, "CLOB") || strstr(name, "TEXT"))
        return (DkType){.kind = DK_TEXT};
    if (strstr(name, "BLOB"))
        return (DkType){.kind = strstr(name, "DECIMAL") ? DK_DECIMAL : DK_BINARY};
    if (strstr(name, "REAL") || strstr(name, "FLOA") || strstr(name, "DOUB"))
        return (DkType){.kind = DK_FLOAT, .refuses_nan = true};
    if (strstr(name, "BOOL"))
        return (DkType){.kind = DK_BOOLEAN};
    if (strstr(name, "TIMESTAMP") || strstr(name, "DATETIME"))
        return (DkType){.kind = DK_TIMESTAMP};
    if (strstr(name, "DATE"))
        return (DkType){.kind = DK_DATE};
    if (strstr(name, "DEC") || strstr(name, "NUM") || strstr(name, "MONEY"))
        return (DkType){.kind = DK_DECIMAL, .held_as_float = true};
    return (DkType){.kind = DK_ANY, .held_as_float = *name != '\0'};
}

static char *type_name(const DkType *type, bool is_key G_GNUC_UNUSED)
{
    /* DECIMAL BLOB has no affinity: amounts are stored as numbers, and those that a double would
     * round as text. Plain DECIMAL would turn that text into a double. */
    static const char *const names[] = {
        [DK_INTEGER] = "INTEGER",     [DK_BOOLEAN] = "BOOLEAN",      [DK_DATE] = "DATE",
        [DK_TIMESTAMP] = "TIMESTAMP", [DK_INSTANT] = "TIMESTAMP",    [DK_FLOAT] = "REAL",
        [DK_BINARY] = "BLOB",         [DK_DECIMAL] = "DECIMAL BLOB", [DK_ANY] = "",
    };
    return g_strdup(names[type->kind] ? names[type->kind] : "TEXT");
}

const DkDialect dk_sqlite_dialect = {
    .name = "sqlite",
    .quotes = {'"', '"'},
    .has_bracket_names = true,
    .parse_type = parse_type,
    .type_name = type_name,
};
