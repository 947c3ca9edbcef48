#include "engine/expression_text.h"

#include "db/script.h"
#include "row/number.h"

#include <float.h>

enum {
    DEEPEST = 100,
    LONGEST = 100000,
};

typedef struct {
    const char *at; /* the current token */
    size_t length;
    bool exact;
    bool in_text_call; /* where a number is wanted as its digits */
    bool has_mark;     /* which SQLite would take for one of the columns */
    int depth;
    DkColumnWriter write_column;
    void *context;
    GString *sql;
    DkExpressionText *result;
} Parser;

static bool is_name_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || (unsigned char)character >= 0x80;
}

static size_t quoted_length(const char *at)
{
    char close = (char)(*at == '[' ? ']' : *at);
    size_t length = 1;
    while (at[length] && (at[length] != close || (close != ']' && at[length + 1] == close)))
        length += at[length] == close ? 2 : 1;
    return length + (at[length] != '\0');
}

static size_t token_length(const char *at)
{
    static const char *const operators[] = {
        "->>", "->", "||", "<=", ">=", "<>", "!=", "==", "<<", ">>"};
    size_t length = 0;
    if (*at && strchr("'\"`[", *at))
        return quoted_length(at);
    if (g_ascii_tolower(*at) == 'x' && at[1] == '\'')
        return 1 + quoted_length(at + 1);
    bool is_number = g_ascii_isdigit(*at) || (*at == '.' && g_ascii_isdigit(at[1]));
    while (is_name_character(at[length]) ||
           (is_number && (at[length] == '.' || ((at[length] == '-' || at[length] == '+') &&
                                                g_ascii_tolower(at[length - 1]) == 'e'))))
        length++;
    for (size_t i = 0; length == 0 && i < G_N_ELEMENTS(operators); i++)
        length = g_str_has_prefix(at, operators[i]) ? strlen(operators[i]) : 0;
    return length || !*at ? length : 1;
}

static void advance(Parser *parser)
{
    const char *at = parser->at + parser->length;
    for (;;) {
        at += strspn(at, " \t\r\n");
        const char *close = g_str_has_prefix(at, "/*") ? strstr(at + 2, "*/") : NULL;
        if (close)
            at = close + 2;
        else if (g_str_has_prefix(at, "--"))
            at += strcspn(at, "\n");
        else
            break;
    }
    parser->at = at;
    parser->length = token_length(at);
}

static void copy_token(Parser *parser)
{
    parser->has_mark |= *parser->at == '?';
    g_string_append_printf(parser->sql, "%.*s ", (int)parser->length, parser->at);
    advance(parser);
}

static bool is_word(const Parser *parser, const char *words)
{
    return g_ascii_isalpha(*parser->at) && dk_statement_starts_with(parser->at, words);
}

static bool is_sign(const Parser *parser, const char *signs)
{
    return parser->length == 1 && strchr(signs, *parser->at);
}

static void read_sequence(Parser *parser);

static void read_enclosed(Parser *parser)
{
    copy_token(parser);
    if (++parser->depth > DEEPEST)
        return;
    read_sequence(parser);
    parser->depth -= parser->depth <= DEEPEST;
    copy_token(parser);
}

static void read_call(Parser *parser)
{
    bool was_in_text_call = parser->in_text_call;
    parser->in_text_call =
        is_word(parser, "substr substring length instr replace trim ltrim rtrim");
    parser->result->is_inexact |=
        is_word(parser, "sqrt pow power exp ln log log2 log10 pi sin cos tan asin acos "
                        "atan atan2 sinh cosh tanh degrees radians julianday");
    if (parser->exact && is_word(parser, "round"))
        g_string_append(parser->sql, "decimal_");
    copy_token(parser);
    read_enclosed(parser);
    parser->in_text_call = was_in_text_call;
}

static char *token_as_name(const Parser *parser)
{
    if (is_name_character(*parser->at))
        return g_strndup(parser->at, parser->length);
    GString *name = g_string_new_len(parser->at + 1, (gssize)MAX(parser->length, 2) - 2);
    g_string_replace(name, "\"\"", "\"", 0);
    return g_string_free(name, FALSE);
}

static void wrap(Parser *parser, size_t start, const char *function)
{
    g_string_insert(parser->sql, (gssize)start, function);
    g_string_append(parser->sql, ") ");
}

static bool is_long_decimal(const Parser *parser)
{
    size_t point = dk_decimal_point(parser->at, parser->length);
    return point > 0 && parser->length > (point == parser->length ? 18 : DBL_DIG);
}

/* SQLite would read it as a double. */
static void copy_long_decimal(Parser *parser)
{
    g_string_append_printf(parser->sql, "decimal_add('%.*s', 0) ", (int)parser->length, parser->at);
    advance(parser);
}

static void read_operand(Parser *parser)
{
    size_t start = parser->sql->len;
    bool negates = false;
    for (; parser->exact && is_sign(parser, "+-"); advance(parser))
        negates ^= *parser->at == '-';
    while (is_sign(parser, "+-~"))
        copy_token(parser);
    bool is_name = (is_name_character(*parser->at) && !g_ascii_isdigit(*parser->at)) ||
                   (*parser->at && strchr("\"`[", *parser->at));
    g_autofree char *name = is_name ? token_as_name(parser) : NULL;
    Parser ahead = *parser;
    advance(&ahead);
    if (is_sign(parser, "(") || is_word(parser, "case"))
        read_enclosed(parser);
    else if (is_name && is_sign(&ahead, "("))
        read_call(parser);
    else if (is_name && !strchr(name, '\'') &&
             !is_word(parser, "null true false current_date current_time current_timestamp") &&
             parser->write_column(parser->context, name, parser->sql))
        advance(parser);
    else if (parser->exact && is_long_decimal(parser))
        copy_long_decimal(parser);
    else
        copy_token(parser);
    if (negates)
        wrap(parser, start, "decimal_sub(0, ");
    if (parser->in_text_call && parser->exact)
        wrap(parser, start, "decimal_text(");
}

static void read_concatenation(Parser *parser)
{
    for (bool follows = false;; follows = true) {
        size_t start = parser->sql->len;
        read_operand(parser);
        bool leads =
            parser->length > 1 && (*parser->at == '|' || g_str_has_prefix(parser->at, "->"));
        if ((follows || leads) && parser->exact)
            wrap(parser, start, "decimal_text(");
        if (!leads)
            return;
        copy_token(parser);
    }
}

/* One level of arithmetic, from left to right. */
static void read_chain(Parser *parser, const char *signs, void (*read_part)(Parser *parser))
{
    static const char all_signs[] = "+-*/%";
    static const char *const functions[] = {"decimal_add(", "decimal_sub(", "decimal_mul(",
                                            "decimal_div(", "decimal_mod("};
    size_t start = parser->sql->len;
    read_part(parser);
    while (is_sign(parser, signs)) {
        const char *sign = parser->exact ? strchr(all_signs, *parser->at) : NULL;
        g_string_append_c(parser->sql, sign ? ',' : *parser->at);
        g_string_append_c(parser->sql, ' ');
        advance(parser);
        read_part(parser);
        if (sign)
            wrap(parser, start, functions[sign - all_signs]);
    }
}

static void read_product(Parser *parser)
{
    read_chain(parser, "*/%", read_concatenation);
}

/* Everything of lower precedence than a sum is copied as it stands. */
static void read_sequence(Parser *parser)
{
    while (*parser->at && !is_sign(parser, ")") && !is_word(parser, "end") &&
           parser->depth <= DEEPEST) {
        parser->result->compares |= strchr("<>", *parser->at) != NULL || is_word(parser, "between");
        if (is_word(parser, "as collate")) {
            copy_token(parser);
            copy_token(parser);
        } else if (strchr("<>=!,&|*/%;", *parser->at) ||
                   is_word(parser, "and or not is in like glob regexp match between escape when "
                                   "then else isnull notnull distinct from")) {
            copy_token(parser);
        } else {
            read_chain(parser, "+-", read_product);
        }
    }
}

bool dk_expression_rewrite(const char *expression, bool exact, DkColumnWriter write_column,
                           void *context, DkExpressionText *result, GError **error)
{
    *result = (DkExpressionText){0};
    if (strlen(expression) > LONGEST)
        return dk_usage(error, "the expression is longer than the limit of %d characters", LONGEST);
    g_autoptr(GString) sql = g_string_new(NULL);
    Parser parser = {expression,         .exact = exact, .write_column = write_column,
                     .context = context, .sql = sql,     .result = result};
    advance(&parser);
    read_sequence(&parser);
    if (parser.depth > DEEPEST)
        return dk_usage(error, "the expression is nested deeper than the limit of %d", DEEPEST);
    if (parser.has_mark)
        return dk_usage(error, "a ? mark stands for nothing here; name a column");
    if (*parser.at)
        return dk_usage(error, "\"%.*s\" closes nothing", (int)parser.length, parser.at);
    result->sql = g_string_free(g_steal_pointer(&sql), FALSE);
    return true;
}
