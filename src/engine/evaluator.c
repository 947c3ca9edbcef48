#include "engine/evaluator.h"

#include "db/sqlite/connection.h"
#include "row/convert.h"
#include "row/exact.h"

#include <float.h>
#include <math.h>

typedef struct {
    double real;
    DkValue decimal;
} StandIn;

struct DkEvaluator {
    sqlite3 *handle;
    GPtrArray *statements;
    DkBuffer stand_ins;
    DkArena arena;
};

typedef struct {
    DkEvaluator *evaluator;
    char operation;
} Function;

/* Decimals that differ get doubles that differ, in the same order. */
static double stand_in_for(DkEvaluator *evaluator, DkValue decimal)
{
    double real = dk_decimal_to_float(decimal.text, decimal.length);
    if (decimal.length <= DBL_DIG)
        return real;
    DkValue shortest = dk_float(real);
    dk_convert_stored(&(DkType){.kind = DK_DECIMAL}, &shortest, &evaluator->arena);
    if (shortest.length <= DBL_DIG && dk_value_compare(&decimal, &shortest) != 0)
        real = nextafter(real, dk_value_compare(&decimal, &shortest) * HUGE_VAL);
    for (size_t i = 0; i < dk_buffer_count(&evaluator->stand_ins, StandIn); i++) {
        const StandIn *known = dk_buffer_items(&evaluator->stand_ins, StandIn) + i;
        int order = dk_value_compare(&decimal, &known->decimal);
        if (order == 0)
            return known->real;
        if (known->real == real)
            real = nextafter(real, order * HUGE_VAL);
    }
    *dk_buffer_push(&evaluator->stand_ins, StandIn) = (StandIn){real, decimal};
    return real;
}

/* The value with a real as the decimal that it stands for. */
static DkValue restore(DkEvaluator *evaluator, DkValue value)
{
    for (size_t i = 0;
         value.kind == DK_FLOAT && i < dk_buffer_count(&evaluator->stand_ins, StandIn); i++) {
        const StandIn *known = dk_buffer_items(&evaluator->stand_ins, StandIn) + i;
        if (known->real == value.real)
            return known->decimal;
    }
    if (value.kind == DK_FLOAT)
        dk_convert_stored(&(DkType){.kind = DK_DECIMAL}, &value, &evaluator->arena);
    return value;
}

/* False where the call's result is already set: to NULL, or to an error. */
static bool read_operand(sqlite3_context *call, sqlite3_value *argument, DkValue *decimal)
{
    DkEvaluator *evaluator = ((Function *)sqlite3_user_data(call))->evaluator;
    *decimal = restore(evaluator, dk_sqlite_value(argument));
    dk_convert(&(DkConverter){.type.kind = DK_DECIMAL,
                              .spelling.unsettled = decimal->kind == DK_TEXT &&
                                                    memchr(decimal->text, ',', decimal->length)},
               decimal, &evaluator->arena);
    if (decimal->kind != DK_NULL && decimal->kind != DK_DECIMAL) {
        g_autofree char *quoted = dk_value_quote(decimal);
        g_autofree char *message = g_strdup_printf("%s is not a number", quoted);
        sqlite3_result_error(call, message, -1);
    }
    return decimal->kind == DK_DECIMAL;
}

static void compute(sqlite3_context *call, int count G_GNUC_UNUSED, sqlite3_value **arguments)
{
    const Function *function = sqlite3_user_data(call);
    DkValue left;
    DkValue right;
    if (!read_operand(call, arguments[0], &left) || !read_operand(call, arguments[1], &right))
        return;
    if (strchr("/%", function->operation) &&
        dk_value_equal(&right, &(DkValue){.text = "0", .length = 1, .kind = DK_DECIMAL}))
        return; /* NULL, as in SQLite */
    char *text = dk_arena_alloc(&function->evaluator->arena, DK_EXACT_SIZE);
    size_t length = dk_exact_compute(function->operation, left.text, left.length, right.text,
                                     right.length, text);
    bool of_integers = sqlite3_value_type(arguments[0]) == SQLITE_INTEGER &&
                       sqlite3_value_type(arguments[1]) == SQLITE_INTEGER;
    const char *point = memchr(text, '.', length);
    int64_t integer;
    if (length == 0)
        sqlite3_result_error(call, "the result needs more than 38 digits; round a part of it", -1);
    else if (of_integers &&
             dk_decimal_to_integer(text, point ? (size_t)(point - text) : length, &integer))
        sqlite3_result_int64(call, integer);
    else
        sqlite3_result_double(
            call, stand_in_for(function->evaluator, dk_bytes(DK_DECIMAL, text, length)));
}

static void round_exactly(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    DkEvaluator *evaluator = ((Function *)sqlite3_user_data(call))->evaluator;
    DkValue value;
    if (!read_operand(call, arguments[0], &value))
        return;
    int places = count > 1
                     ? CLAMP(sqlite3_value_int(arguments[1]), -DK_DECIMAL_DIGITS, DK_DECIMAL_DIGITS)
                     : 0;
    char *text = dk_arena_alloc(&evaluator->arena, value.length + 2);
    size_t length = dk_decimal_round(value.text, value.length, places, text);
    sqlite3_result_double(call, stand_in_for(evaluator, dk_bytes(DK_DECIMAL, text, length)));
}

static void as_digits(sqlite3_context *call, int count G_GNUC_UNUSED, sqlite3_value **arguments)
{
    DkValue value =
        restore(((Function *)sqlite3_user_data(call))->evaluator, dk_sqlite_value(arguments[0]));
    if (value.kind == DK_DECIMAL)
        sqlite3_result_text(call, value.text, (int)value.length, SQLITE_TRANSIENT);
    else
        sqlite3_result_value(call, arguments[0]);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

DkEvaluator *dk_evaluator_new(void)
{
    static const struct {
        const char *name;
        void (*call)(sqlite3_context *, int, sqlite3_value **);
        int arguments;
        char operation;
    } functions[] = {
        {"decimal_add", compute, 2, '+'},       {"decimal_sub", compute, 2, '-'},
        {"decimal_mul", compute, 2, '*'},       {"decimal_div", compute, 2, '/'},
        {"decimal_round", round_exactly, 1, 0}, {"decimal_round", round_exactly, 2, 0},
        {"decimal_mod", compute, 2, '%'},       {"decimal_text", as_digits, 1, 0},
    };
    DkEvaluator *evaluator = g_new0(DkEvaluator, 1);
    evaluator->statements = g_ptr_array_new_with_free_func(finalize);
    dk_sqlite_initialize();
    sqlite3_open_v2(":memory:", &evaluator->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                    NULL);
    /* Otherwise a misspelt "column" would be read as a string. */
    sqlite3_db_config(evaluator->handle, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        sqlite3_create_function_v2(
            evaluator->handle, functions[i].name, functions[i].arguments, SQLITE_UTF8,
            g_memdup2(&(Function){evaluator, functions[i].operation}, sizeof(Function)),
            functions[i].call, NULL, NULL, g_free);
    }
    return evaluator;
}

void dk_evaluator_free(DkEvaluator *evaluator)
{
    if (!evaluator)
        return;
    g_ptr_array_unref(evaluator->statements);
    sqlite3_close(evaluator->handle);
    dk_buffer_clear(&evaluator->stand_ins);
    dk_arena_clear(&evaluator->arena);
    g_free(evaluator);
}

int dk_evaluator_add(DkEvaluator *evaluator, const char *sql, GError **error)
{
    g_autofree char *select = g_strdup_printf("SELECT (%s)", sql);
    sqlite3_stmt *statement;
    if (sqlite3_prepare_v2(evaluator->handle, select, -1, &statement, NULL) != SQLITE_OK) {
        dk_fail(error, "%s", sqlite3_errmsg(evaluator->handle));
        return -1;
    }
    g_ptr_array_add(evaluator->statements, statement);
    return (int)evaluator->statements->len - 1;
}

bool dk_evaluator_run(DkEvaluator *evaluator, int expression, const DkValue *inputs, bool as_float,
                      DkValue *result, DkArena *arena, GError **error)
{
    sqlite3_stmt *statement = evaluator->statements->pdata[expression];
    evaluator->stand_ins.length = 0;
    dk_arena_reset(&evaluator->arena);
    for (int i = 0; i < sqlite3_bind_parameter_count(statement); i++) {
        DkValue input =
            inputs[i].kind == DK_DECIMAL ? dk_float(stand_in_for(evaluator, inputs[i])) : inputs[i];
        dk_sqlite_bind(statement, i + 1, &input, &evaluator->arena);
    }
    bool done = sqlite3_step(statement) == SQLITE_ROW ||
                dk_fail(error, "%s", sqlite3_errmsg(evaluator->handle));
    *result = done ? dk_sqlite_value(sqlite3_column_value(statement, 0)) : dk_null();
    if (!as_float)
        *result = restore(evaluator, *result);
    if (dk_value_has_text(result))
        result->text = dk_arena_copy(arena, result->text, result->length);
    sqlite3_reset(statement);
    return done && (dk_value_is_valid(result) || dk_fail(error, "the result is not valid text"));
}
