/* Numbers and times travel as their text where a driver's structures could lose digits. */
#include "db/odbc/odbc.h"

#include "row/convert.h"
#include "row/number.h"

enum {
    LONGEST_SHORT_VALUE = 4000, /* in bytes; SQL Server and Oracle want a long type beyond it */
};

typedef struct {
    SQLSMALLINT c_type;
    SQLSMALLINT sql_type;
    size_t precision;
    size_t scale;
    void *data;
    size_t size;
} Binding;

static Binding as_machine(SQLSMALLINT c_type, SQLSMALLINT sql_type, const void *data, size_t size,
                          DkArena *arena)
{
    return (Binding){c_type, sql_type, .data = dk_arena_copy(arena, data, size), .size = size};
}

static Binding as_text(bool wide, DkValue value, DkArena *arena)
{
    if (value.kind == DK_INSTANT)
        value.kind = DK_TIMESTAMP;
    if (value.kind == DK_NULL)
        value = dk_string("");
    dk_convert_stored(&(DkType){.kind = DK_TEXT}, &value, arena);
    Binding binding = {.c_type = wide ? SQL_C_WCHAR : SQL_C_CHAR};
    binding.data = dk_odbc_encode(wide, value.text, value.length, arena, &binding.size);
    bool is_long = binding.size > LONGEST_SHORT_VALUE;
    if (wide)
        binding.sql_type = is_long ? SQL_WLONGVARCHAR : SQL_WVARCHAR;
    else
        binding.sql_type = is_long ? SQL_LONGVARCHAR : SQL_VARCHAR;
    /* One size for all short text, so that the server keeps one plan. */
    binding.precision = MAX(binding.size, LONGEST_SHORT_VALUE) / (wide ? sizeof(SQLWCHAR) : 1);
    return binding;
}

static Binding as_decimal(DkValue value, DkArena *arena)
{
    Binding binding = as_text(false, value, arena);
    const char *point = strchr(binding.data, '.');
    binding.sql_type = SQL_DECIMAL;
    binding.scale = point ? strlen(point + 1) : 0;
    binding.precision = MAX(strlen((char *)binding.data + strspn(binding.data, "-0")) - !!point, 1);
    return binding;
}

/* For a database whose own spelling of times is not known. The driver converts ODBC's. */
static Binding as_time(DkKind kind, DkValue value, DkArena *arena)
{
    Binding binding = as_text(false, value, arena);
    const char *point = strchr(binding.data, '.');
    binding.sql_type = kind == DK_DATE ? SQL_TYPE_DATE : SQL_TYPE_TIMESTAMP;
    binding.scale = point ? strlen(point + 1) : 0;
    binding.precision = MAX(binding.size, kind == DK_DATE ? 10 : 19);
    return binding;
}

static Binding choose(const DkOdbc *odbc, DkValue value, DkKind column_kind, DkArena *arena)
{
    const DkOdbcVendor *vendor = odbc->vendor;
    if (vendor->dialect == &dk_sqlite_dialect && value.kind == DK_DECIMAL) {
        value = dk_value_canonical(value);
        if (!dk_decimal_fits_machine(value.text, value.length))
            return as_text(odbc->is_wide, value, arena);
        dk_convert_stored(&(DkType){.kind = DK_INTEGER}, &value, arena);
        if (value.kind != DK_INTEGER)
            value = dk_float(dk_decimal_to_float(value.text, value.length));
    }
    bool is_ansi = vendor == &dk_odbc_ansi_vendor;
    bool takes_column_kind = value.kind == DK_NULL || (is_ansi && dk_kind_is_time(column_kind));
    DkKind kind = takes_column_kind ? column_kind : value.kind;
    if (kind == DK_BINARY) {
        Binding binding =
            as_machine(SQL_C_BINARY,
                       value.length > LONGEST_SHORT_VALUE / 2 ? SQL_LONGVARBINARY : SQL_VARBINARY,
                       value.text, value.kind == DK_NULL ? 0 : value.length, arena);
        binding.precision = MAX(binding.size, 1);
        return binding;
    }
    if (kind == DK_BOOLEAN)
        return as_machine(SQL_C_BIT, SQL_BIT, &(char){(char)value.integer}, 1, arena);
    /* psqlODBC would print a double with too few digits. */
    if (kind == DK_FLOAT && vendor->dialect != &dk_postgres_dialect)
        return as_machine(SQL_C_DOUBLE, SQL_DOUBLE, &value.real, sizeof value.real, arena);
    if (kind == DK_INTEGER && vendor->speaks_utf8)
        return as_machine(SQL_C_SBIGINT, SQL_BIGINT, &value.integer, sizeof value.integer, arena);
    if ((kind == DK_INTEGER || kind == DK_DECIMAL) && !vendor->speaks_utf8)
        return as_decimal(value, arena);
    if (is_ansi && dk_kind_is_time(kind))
        return as_time(kind, value, arena);
    return as_text(odbc->is_wide, value, arena);
}

bool dk_odbc_bind(DkOdbcStatement *statement, size_t index, DkOdbcParameter parameter,
                  GError **error)
{
    DkArena *arena = &statement->arena;
    Binding binding = choose(statement->odbc, parameter.value, parameter.column_kind, arena);
    SQLLEN *length = dk_arena_alloc(arena, sizeof *length);
    *length = parameter.value.kind == DK_NULL ? SQL_NULL_DATA : (SQLLEN)binding.size;
    return dk_odbc_check(statement,
                         SQLBindParameter(statement->handle, (SQLUSMALLINT)(index + 1),
                                          SQL_PARAM_INPUT, binding.c_type, binding.sql_type,
                                          binding.precision, (SQLSMALLINT)binding.scale,
                                          binding.data, (SQLLEN)binding.size, length),
                         error);
}
