/* ODBC's descriptions of columns, as dimkit's types. */
#include "db/odbc/odbc.h"

#include <inttypes.h>

enum {
    NAME_SIZE = 1024,
};

static char *with_length(const char *name, int64_t size)
{
    return size > 0 ? g_strdup_printf("%s(%" PRId64 ")", name, size) : g_strdup(name);
}

char *dk_odbc_standard_type(int code, int64_t size, int digits, bool is_unsigned)
{
    switch (code) {
    case SQL_CHAR:
    case SQL_WCHAR:
        return with_length("char", size);
    case SQL_VARCHAR:
    case SQL_WVARCHAR:
        return with_length("varchar", size);
    case SQL_LONGVARCHAR:
    case SQL_WLONGVARCHAR:
        return g_strdup("varchar");
    case SQL_BINARY:
    case SQL_VARBINARY:
        return with_length("varbinary", size);
    case SQL_LONGVARBINARY:
        return g_strdup("varbinary");
    case SQL_BIT:
        return g_strdup("boolean");
    case SQL_TINYINT:
        return g_strdup("smallint");
    case SQL_SMALLINT:
        return g_strdup(is_unsigned ? "integer" : "smallint");
    case SQL_INTEGER:
        return g_strdup(is_unsigned ? "bigint" : "integer");
    case SQL_BIGINT:
        return g_strdup(is_unsigned ? "decimal(20,0)" : "bigint");
    case SQL_DECIMAL:
    case SQL_NUMERIC:
        return size > 0 ? g_strdup_printf("decimal(%" PRId64 ",%d)", size, digits)
                        : g_strdup("decimal");
    case SQL_REAL:
        return g_strdup("real");
    case SQL_FLOAT:
    case SQL_DOUBLE:
        return g_strdup("double precision");
    case SQL_DATE:
    case SQL_TYPE_DATE:
        return g_strdup("date");
    case SQL_TIMESTAMP:
    case SQL_TYPE_TIMESTAMP:
        return g_strdup_printf("timestamp(%d)", digits);
    case SQL_GUID:
        return g_strdup("uuid");
    default:
        return g_strdup("other");
    }
}

static char *text_attribute(const DkOdbcStatement *statement, SQLUSMALLINT column,
                            SQLUSMALLINT attribute)
{
    SQLWCHAR text[NAME_SIZE] = {0};
    SQLSMALLINT length;
    bool wide = statement->odbc->is_wide;
    (wide ? SQLColAttributeW : SQLColAttribute)(statement->handle, column, attribute, text,
                                                sizeof text - sizeof *text, &length, NULL);
    char *name = wide ? g_utf16_to_utf8(text, -1, NULL, NULL, NULL) : g_strdup((char *)text);
    return name ? name : g_strdup("");
}

static bool describe_column(DkOdbcStatement *statement, SQLUSMALLINT index, DkSchema *columns,
                            GError **error)
{
    const DkOdbcVendor *vendor = statement->odbc->vendor;
    SQLSMALLINT code = 0;
    SQLSMALLINT digits = 0;
    SQLULEN size = 0;
    SQLLEN is_unsigned = 0;
    SQLCHAR ignored[NAME_SIZE];
    if (!dk_odbc_check(statement,
                       SQLDescribeCol(statement->handle, index, ignored, sizeof ignored,
                                      &(SQLSMALLINT){0}, &code, &size, &digits, &(SQLSMALLINT){0}),
                       error))
        return false;
    SQLColAttribute(statement->handle, index, SQL_DESC_UNSIGNED, NULL, 0, NULL, &is_unsigned);
    g_autofree char *standard = dk_odbc_standard_type(code, (int64_t)size, digits, is_unsigned);
    DkType type = dk_ansi_dialect.parse_type(standard);
    if (vendor->refine) {
        g_autofree char *type_name = text_attribute(statement, index, SQL_DESC_TYPE_NAME);
        g_autofree char *lower = g_ascii_strdown(type_name, -1);
        vendor->refine(&type, lower);
    } else {
        /* A driver may make up the limits of an expression. */
        type = (DkType){.kind = type.kind, .padded = type.padded, .single = type.single};
    }
    g_autofree char *name = text_attribute(statement, index, SQL_DESC_NAME);
    dk_schema_add(columns, name, type);
    return true;
}

bool dk_odbc_describe(DkOdbcStatement *statement, DkSchema *columns, GError **error)
{
    SQLSMALLINT width = 0;
    if (!dk_odbc_check(statement, SQLNumResultCols(statement->handle, &width), error))
        return false;
    for (SQLSMALLINT i = 1; i <= width; i++) {
        if (!describe_column(statement, (SQLUSMALLINT)i, columns, error))
            return false;
    }
    return true;
}
