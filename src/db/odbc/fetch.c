/* Rows come in blocks where every value is sure to fit its buffer. Otherwise they come one at a
 * time, since few drivers can go back for the rest of a value within a block. */
#include "db/odbc/odbc.h"

#include "row/convert.h"
#include "row/number.h"

enum {
    BLOCK_BYTES = 256 * 1024,
    SCALAR_SIZE = 160, /* any number or time, as text */
    PIECE_SIZE = 2048, /* for a value of unknown length */
    LONGEST_BOUND = 8000,
};

typedef struct {
    const DkType *type;
    SQLSMALLINT c_type;
    size_t size; /* of one row's buffer, with its terminator */
    size_t terminator;
    bool is_long;
    bool is_bound;
    char *data;
    SQLLEN *lengths;
    DkBuffer whole; /* a value that was read in pieces */
} Cell;

typedef struct {
    DkOdbcStatement *statement;
    bool is_exact;
    Cell *cells;
    size_t width;
    size_t block_rows;
    SQLULEN fetched;
    SQLUSMALLINT *statuses;
    DkArena buffers;
    DkArena row_text;
} Fetcher;

static Cell plan_cell(const DkOdbc *odbc, const DkType *type)
{
    static const DkType text = {.kind = DK_TEXT};
    const DkOdbcVendor *vendor = odbc->vendor;
    if (vendor->decode)
        type = &text;
    if (type->kind == DK_FLOAT)
        return (Cell){type, SQL_C_DOUBLE, .size = sizeof(double)};
    if (type->kind == DK_BOOLEAN)
        return (Cell){type, SQL_C_BIT, .size = 1};
    if (type->kind == DK_INTEGER && vendor->speaks_utf8)
        return (Cell){type, SQL_C_SBIGINT, .size = sizeof(int64_t)};
    if (type->kind != DK_TEXT && type->kind != DK_BINARY && type->kind != DK_OTHER)
        return (Cell){type, SQL_C_CHAR, SCALAR_SIZE, .terminator = 1};
    Cell cell = {type, SQL_C_BINARY, .size = PIECE_SIZE};
    if (type->kind != DK_BINARY) {
        cell.c_type = odbc->is_wide ? SQL_C_WCHAR : SQL_C_CHAR;
        cell.terminator = odbc->is_wide ? sizeof(SQLWCHAR) : 1;
    }
    cell.is_long = !vendor->lengths_hold || type->length == 0 || type->length > LONGEST_BOUND;
    if (!cell.is_long) /* a character takes up to four bytes in either encoding */
        cell.size = ((size_t)type->length + 1) * 4;
    return cell;
}

static bool set_attribute(const Fetcher *fetcher, SQLINTEGER attribute, void *value)
{
    return SQLSetStmtAttr(fetcher->statement->handle, attribute, value, 0) == SQL_SUCCESS;
}

static bool bind_cells(Fetcher *fetcher, const DkSchema *columns, GError **error)
{
    DkOdbcStatement *statement = fetcher->statement;
    size_t row_size = 0;
    bool has_long = false;
    for (size_t i = 0; i < fetcher->width; i++) {
        Cell *cell = &fetcher->cells[i];
        *cell = plan_cell(statement->odbc, &columns->columns[i].type);
        has_long |= cell->is_long;
        cell->is_bound = !has_long || statement->odbc->rereads_bound;
        row_size += cell->size;
    }
    size_t rows = has_long ? 1 : CLAMP(BLOCK_BYTES / MAX(row_size, 1), 1, 1000);
    fetcher->statuses = dk_arena_alloc(&fetcher->buffers, rows * sizeof *fetcher->statuses);
    fetcher->block_rows = rows;
    fetcher->fetched = 1;
    /* A driver that has no blocks, or smaller ones, says so and fills fewer rows. */
    if (rows > 1 && set_attribute(fetcher, SQL_ATTR_ROWS_FETCHED_PTR, &fetcher->fetched) &&
        set_attribute(fetcher, SQL_ATTR_ROW_STATUS_PTR, fetcher->statuses))
        set_attribute(fetcher, SQL_ATTR_ROW_ARRAY_SIZE, GSIZE_TO_POINTER(rows));
    memset(fetcher->statuses, 0, rows * sizeof *fetcher->statuses);
    for (size_t i = 0; i < fetcher->width; i++) {
        Cell *cell = &fetcher->cells[i];
        cell->data = dk_arena_alloc(&fetcher->buffers, rows * cell->size);
        cell->lengths = dk_arena_alloc(&fetcher->buffers, rows * sizeof *cell->lengths);
        if (cell->is_bound &&
            !dk_odbc_check(statement,
                           SQLBindCol(statement->handle, (SQLUSMALLINT)(i + 1), cell->c_type,
                                      cell->data, (SQLLEN)cell->size, cell->lengths),
                           error))
            return false;
    }
    return true;
}

static bool fits(const Cell *cell, SQLLEN length, size_t size)
{
    bool is_fixed = cell->terminator == 0 && cell->c_type != SQL_C_BINARY;
    return is_fixed || (length != SQL_NO_TOTAL && length <= (SQLLEN)(size - cell->terminator));
}

/* Reads a whole value of the current row into `whole`. */
static bool read_pieces(Fetcher *fetcher, size_t index, SQLLEN *length, GError **error)
{
    Cell *cell = &fetcher->cells[index];
    DkBuffer *whole = &cell->whole;
    whole->length = 0;
    for (SQLLEN left = *length;;) {
        size_t size =
            MAX(MAX(left, 0) + sizeof(SQLWCHAR), MAX(whole->length, PIECE_SIZE)) & ~(size_t)1;
        size += sizeof(SQLWCHAR);
        SQLRETURN status =
            SQLGetData(fetcher->statement->handle, (SQLUSMALLINT)(index + 1), cell->c_type,
                       dk_buffer_reserve(whole, size), (SQLLEN)size, &left);
        if (status == SQL_NO_DATA && whole->length > 0)
            left = 0;
        else if (!dk_odbc_check(fetcher->statement, status, error))
            return false;
        if (left == SQL_NULL_DATA || fits(cell, left, size)) {
            *length = left == SQL_NULL_DATA ? left : (SQLLEN)whole->length + left;
            return true;
        }
        whole->length += size - cell->terminator;
    }
}

/* The double with the fewest digits that is still this float, so that 0.1 stays 0.1. */
static double shortest_single(double real)
{
    static const char *const formats[] = {"%.6g", "%.7g", "%.8g"};
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        double shorter = g_ascii_strtod(g_ascii_formatd(text, sizeof text, formats[i], real), NULL);
        if ((float)shorter == (float)real)
            return shorter;
    }
    return real;
}

DkValue dk_odbc_read_text(const DkType *type, const char *text, size_t length, DkArena *arena)
{
    DkValue value = dk_bytes(DK_TEXT, text, length);
    int64_t integer;
    if (!dk_kind_is_number(type->kind))
        return value;
    if (type->kind == DK_INTEGER && dk_integer_read_plain(text, length, &integer))
        return dk_integer(integer);
    /* Drivers write such numbers as .5 and 007. */
    dk_convert(&(DkConverter){.type.kind = type->kind, .declared = true}, &value, arena);
    return type->has_scale ? value : dk_value_canonical(value);
}

static DkValue value_of(const Cell *cell, const char *data, size_t length, DkArena *arena)
{
    DkValue value = {.kind = cell->type->kind};
    switch (cell->c_type) {
    case SQL_C_SBIGINT:
    case SQL_C_DOUBLE:
        memcpy(&value.integer, data, sizeof value.integer);
        if (cell->type->single)
            value = (DkValue){.real = shortest_single(value.real), sizeof(float), DK_FLOAT};
        return value;
    case SQL_C_BIT:
        return dk_whole(DK_BOOLEAN, *data != 0);
    case SQL_C_BINARY:
        return dk_bytes(DK_BINARY, data, length);
    case SQL_C_WCHAR:
        return dk_odbc_decode(data, length, arena);
    default:
        return dk_odbc_read_text(cell->type, data, length, arena);
    }
}

static bool read_row(Fetcher *fetcher, size_t row, DkValue *values, GError **error)
{
    DkOdbcStatement *statement = fetcher->statement;
    if (fetcher->statuses[row] == SQL_ROW_ERROR)
        return dk_odbc_check(statement, SQL_ERROR, error);
    for (size_t i = 0; i < fetcher->width; i++) {
        const Cell *cell = &fetcher->cells[i];
        const char *data = cell->data + row * cell->size;
        SQLLEN length = cell->is_bound ? cell->lengths[row] : 0;
        if (!cell->is_bound || !fits(cell, length, cell->size)) {
            if (fetcher->block_rows > 1)
                return dk_fail(error,
                               "a value in column %zu is longer than the ODBC driver said "
                               "it could be; cast the column to a long type",
                               i + 1);
            if (!read_pieces(fetcher, i, &length, error))
                return false;
            data = cell->whole.data;
        }
        values[i] = length == SQL_NULL_DATA
                        ? dk_null()
                        : value_of(cell, data, (size_t)length, &fetcher->row_text);
        if (fetcher->is_exact && values[i].kind != DK_NULL)
            statement->odbc->vendor->decode(&values[i], &fetcher->row_text);
    }
    return true;
}

static bool read_rows(Fetcher *fetcher, const DkQuery *query, GError **error)
{
    DkValue *values = dk_arena_alloc(&fetcher->buffers, fetcher->width * sizeof *values);
    for (SQLRETURN status; (status = SQLFetch(fetcher->statement->handle)) != SQL_NO_DATA;) {
        if (!dk_odbc_check(fetcher->statement, status, error))
            return false;
        dk_arena_reset(&fetcher->row_text);
        for (size_t row = 0; row < fetcher->fetched; row++) {
            if (!read_row(fetcher, row, values, error) ||
                (query->on_row && !query->on_row(query->context, values, fetcher->width, error)))
                return false;
        }
    }
    return true;
}

bool dk_odbc_fetch(DkOdbcStatement *statement, const DkSchema *columns, bool is_exact,
                   const DkQuery *query, GError **error)
{
    g_autofree Cell *cells = g_new0(Cell, columns->count);
    Fetcher fetcher = {statement, is_exact, cells, .width = columns->count};
    bool done = bind_cells(&fetcher, columns, error) && read_rows(&fetcher, query, error);
    SQLFreeStmt(statement->handle, SQL_UNBIND);
    if (fetcher.block_rows > 1) {
        set_attribute(&fetcher, SQL_ATTR_ROW_ARRAY_SIZE, GSIZE_TO_POINTER(1));
        set_attribute(&fetcher, SQL_ATTR_ROWS_FETCHED_PTR, NULL);
        set_attribute(&fetcher, SQL_ATTR_ROW_STATUS_PTR, NULL);
    }
    for (size_t i = 0; i < columns->count; i++)
        dk_buffer_clear(&cells[i].whole);
    dk_arena_clear(&fetcher.buffers);
    dk_arena_clear(&fetcher.row_text);
    return done;
}
