#include "engine/expressions.h"

#include "db/script.h"
#include "engine/evaluator.h"
#include "engine/expression_text.h"
#include "engine/stage.h"
#include "engine/survey.h"

typedef struct {
    DkFeed *feed;
    char *name; /* of the derived field; NULL for a filter */
    const char *text;
    DkIndexes inputs;       /* views */
    DkIndexes stored_kinds; /* of the column of each one's name in the table */
    size_t next_input;
    size_t cell;
    int number;
    bool gives_floats;
    uint32_t seen; /* a bit for each kind of result */
} Expression;

typedef struct {
    DkStage stage;
    DkEvaluator *evaluator;
    GArray *list; /* Expression */
} Expressions;

static bool write_null(void *context G_GNUC_UNUSED, const char *name G_GNUC_UNUSED, GString *sql)
{
    g_string_append(sql, "NULL ");
    return true;
}

bool dk_check_filter(const char *text, GError **error)
{
    DkExpressionText rewritten;
    if (!dk_expression_rewrite(text, true, write_null, NULL, &rewritten, error))
        return false;
    g_autofree char *sql = rewritten.sql;
    g_autoptr(DkEvaluator) evaluator = dk_evaluator_new();
    g_autoptr(GError) cause = NULL;
    return dk_evaluator_add(evaluator, sql, &cause) >= 0 ||
           dk_usage(error, "\"%s\" is not an SQL expression (%s)", text, cause->message);
}

bool dk_check_derivation(const char *text, GError **error)
{
    const char *equals = strchr(text, '=');
    return equals && equals > text ? dk_check_filter(equals + 1, error)
                                   : dk_usage(error, "write it as NAME=EXPRESSION");
}

static bool is_replaced(const DkFeed *feed, const DkField *field)
{
    for (const char *const *item = dk_option_list(feed->options, "derive"); item && *item; item++) {
        const char *text;
        g_autofree char *name = dk_pair_split(*item, &text);
        if (dk_feed_find(feed, name) == field)
            return true;
    }
    return false;
}

/* The first reading of an expression finds its columns. Each is seen as the table will hold it, but
 * the table's type says little of values that are to be replaced, such as $5 for a number. */
static bool add_input(void *context, const char *name, GString *sql G_GNUC_UNUSED)
{
    Expression *expression = context;
    DkFeed *feed = expression->feed;
    const DkField *field = dk_feed_find(feed, name);
    if (!field)
        return false;
    bool is_computed = field->cell >= feed->source->schema.count;
    DkKind kind = field->type.kind ? field->type.kind : field->destination.kind;
    kind = kind == DK_INSTANT ? DK_TIMESTAMP : kind;
    bool is_inferred = !field->type.kind && kind != DK_TEXT && is_replaced(feed, field);
    dk_indexes_add(&expression->stored_kinds, is_inferred ? (int)kind : DK_NULL);
    dk_indexes_add(&expression->inputs, (int)feed->field_count);
    dk_feed_add_view(
        feed, field,
        &(DkType){.kind = is_inferred || (is_computed && !field->declared) ? DK_NULL : kind});
    return true;
}

/* The second writes them. A cast gives the affinity that makes id = '7' true of the number. */
static bool write_input(void *context, const char *name, GString *sql)
{
    Expression *expression = context;
    if (expression->next_input == expression->inputs.count)
        return false;
    const DkField *view =
        &expression->feed->fields[expression->inputs.items[expression->next_input]];
    DkKind kind = view->destination.kind;
    if (!dk_names_contain((const char *const[]){view->name, NULL}, name))
        return false;
    const char *affinity = kind == DK_INTEGER ? "INTEGER" : "REAL";
    if (dk_kind_is_number(kind) || kind == DK_TEXT)
        g_string_append_printf(sql, "CAST(?%zu AS %s) ", ++expression->next_input,
                               kind == DK_TEXT ? "TEXT" : affinity);
    else
        g_string_append_printf(sql, "?%zu ", ++expression->next_input);
    return true;
}

static bool declare(Expressions *expressions, const char *name, const char *text, GError **error)
{
    Expression expression = {expressions->stage.feed, g_strdup(name), .text = text};
    DkExpressionText rewritten;
    bool done = dk_expression_rewrite(text, true, add_input, &expression, &rewritten, error);
    g_free(rewritten.sql);
    expression.gives_floats = rewritten.is_inexact;
    if (name)
        expression.cell = dk_stage_add_field(&expressions->stage, name, &(DkType){0})->cell;
    g_array_append_val(expressions->list, expression);
    return done;
}

/* So that a file which happens to have only whole numbers, or only days, is read like any other. */
static void widen(DkFeed *feed, DkField *view, DkKind stored)
{
    DkKind own = view->type.kind;
    if ((dk_kind_is_number(own) && (stored == DK_DECIMAL || stored == DK_FLOAT)) ||
        (own == DK_DATE && stored == DK_TIMESTAMP)) {
        view->type = (DkType){.kind = stored};
        dk_feed_bind(feed, view, -1, &view->type);
    }
}

static bool compile(Expressions *expressions, Expression *expression, GError **error)
{
    const DkField *with_stray = NULL;
    for (size_t i = 0; i < expression->inputs.count; i++) {
        DkField *view = &expression->feed->fields[expression->inputs.items[i]];
        widen(expression->feed, view, (DkKind)expression->stored_kinds.items[i]);
        expression->gives_floats |= view->destination.kind == DK_FLOAT;
        with_stray = view->has_stray ? view : with_stray;
        for (const Expression *earlier = (void *)expressions->list->data; earlier < expression;
             earlier++)
            expression->gives_floats |=
                earlier->name && earlier->cell == view->cell && earlier->gives_floats;
    }
    DkExpressionText rewritten;
    if (!dk_expression_rewrite(expression->text, !expression->gives_floats, write_input, expression,
                               &rewritten, error))
        return false;
    g_autofree char *value = rewritten.sql;
    if (with_stray && rewritten.compares) {
        return dk_fail(
            error,
            "a few odd values make \"%s\" text, which would compare wrongly; say what it "
            "is with --types, or name those values with --null",
            with_stray->name);
    }
    expression->gives_floats &= !dk_statement_starts_with(expression->text, "round");
    g_autofree char *sql =
        expression->name ? g_strdup(value) : g_strdup_printf("CASE WHEN %s THEN 1 END", value);
    expression->number = dk_evaluator_add(expressions->evaluator, sql, error);
    return expression->number >= 0;
}

/* Says whether the row stays. */
static bool evaluate(Expressions *expressions, Expression *expression, DkBatch *batch, size_t row,
                     DkBuffer *scratch)
{
    DkValue *inputs = (void *)dk_buffer_reserve(scratch, expression->inputs.count * sizeof *inputs);
    for (size_t i = 0; i < expression->inputs.count; i++) {
        if (!dk_stage_view(expression->feed, (size_t)expression->inputs.items[i], batch, row,
                           &inputs[i]))
            return true;
    }
    DkValue result;
    g_autoptr(GError) trouble = NULL;
    if (!dk_evaluator_run(expressions->evaluator, expression->number, inputs,
                          expression->gives_floats, &result, &batch->arena, &trouble)) {
        g_autofree char *message = g_strdup_printf("in %s: %s", expression->text, trouble->message);
        dk_stage_refuse(expression->feed, batch, row,
                        &(DkReason){"type", expression->name, message});
        return true;
    }
    expression->seen |= 1U << result.kind;
    if (expression->name)
        dk_batch_row(batch, row)[expression->cell] = result;
    return expression->name || result.kind != DK_NULL;
}

static bool apply(void *context, DkParcel *parcel, GError **error G_GNUC_UNUSED)
{
    Expressions *expressions = context;
    DkBatch *output = &parcel->output;
    parcel->scratch.length = 0;
    for (size_t row = 0; row < parcel->batch.rows; row++) {
        size_t last = output->rows;
        bool stays = true;
        dk_stage_copy_row(output, &parcel->batch, row);
        for (size_t i = 0;
             stays && i < expressions->list->len && !dk_batch_origin(output, last)->flaw; i++)
            stays = evaluate(expressions, &g_array_index(expressions->list, Expression, i), output,
                             last, &parcel->scratch);
        if (!stays) {
            dk_batch_truncate(output, last);
            parcel->dropped++;
        }
    }
    return true;
}

/* Numbers keep their kind. Text is inferred like a file's, since SQLite's dates are text. */
static void settle_type(const Expression *expression)
{
    DkField *field = dk_feed_find(expression->feed, expression->name);
    uint32_t seen = expression->seen & ~(1U << DK_NULL);
    DkKind kind = seen & 1U << DK_FLOAT ? DK_FLOAT : DK_DECIMAL;
    if (seen == 1U << DK_INTEGER || seen == 1U << DK_BINARY)
        kind = seen == 1U << DK_INTEGER ? DK_INTEGER : DK_BINARY;
    if (field->cell != expression->cell || field->declared || seen == 0 || seen == 1U << DK_TEXT)
        return;
    field->type.kind = seen & 1U << DK_TEXT ? DK_TEXT : kind;
    field->is_inexact = field->type.kind == DK_FLOAT;
    expression->feed->source->schema.columns[field->cell].type = field->type;
}

static void clear_expression(void *item)
{
    Expression *expression = item;
    g_free(expression->name);
    dk_indexes_clear(&expression->inputs);
    dk_indexes_clear(&expression->stored_kinds);
}

static bool run(Expressions *expressions, GError **error)
{
    DkFeed *feed = expressions->stage.feed;
    GArray *list = expressions->list;
    for (const char *const *item = dk_option_list(feed->options, "derive"); item && *item; item++) {
        const char *text;
        g_autofree char *name = dk_pair_split(*item, &text);
        if (!declare(expressions, name, text, error))
            return false;
    }
    for (const char *const *item = dk_option_list(feed->options, "filter"); item && *item; item++) {
        if (!declare(expressions, NULL, *item, error))
            return false;
    }
    if (!dk_survey(feed, feed->step->run->threads, error))
        return false;
    for (size_t i = 0; i < list->len; i++) {
        Expression *expression = &g_array_index(list, Expression, i);
        if (!compile(expressions, expression, error))
            return dk_fail_within(error, "--%s %s: ", expression->name ? "derive" : "filter",
                                  expression->text);
    }
    if (!dk_stage_run(&expressions->stage, error))
        return false;
    for (size_t i = 0; i < list->len; i++) {
        if (g_array_index(list, Expression, i).name)
            settle_type(&g_array_index(list, Expression, i));
    }
    return true;
}

bool dk_expressions_apply(DkFeed *feed, GError **error)
{
    if (!dk_option_given(feed->options, "derive") && !dk_option_given(feed->options, "filter"))
        return true;
    g_autoptr(DkEvaluator) evaluator = dk_evaluator_new();
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Expression));
    g_array_set_clear_func(list, clear_expression);
    Expressions expressions = {{feed, .apply = apply, .context = &expressions}, evaluator, list};
    bool done = run(&expressions, error);
    dk_schema_clear(&expressions.stage.added);
    return done;
}
