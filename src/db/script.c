#include "db/script.h"

typedef enum {
    TOKEN_BLANK, /* white space or a comment */
    TOKEN_WORD,
    TOKEN_OTHER,
} TokenKind;

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_' || (unsigned char)character >= 0x80;
}

static const char *after_quoted(const char *at, char close, bool backslashes)
{
    for (at++; *at && *at != close; at++)
        at += backslashes && *at == '\\' && at[1];
    return *at ? at + 1 : at;
}

static const char *after_comment(const DkDialect *dialect, const char *at)
{
    int depth = 0;
    do {
        bool opens = at[0] == '/' && at[1] == '*' && (depth == 0 || dialect->has_nested_comments);
        bool closes = at[0] == '*' && at[1] == '/';
        depth += opens - closes;
        at += opens || closes ? 2 : 1;
    } while (depth > 0 && *at);
    return at;
}

static const char *after_dollar_quoted(const char *at)
{
    const char *tag_end = at + 1;
    while (is_word_character(*tag_end))
        tag_end++;
    if (*tag_end != '$' || g_ascii_isdigit(at[1]))
        return at + 1;
    g_autofree char *tag = g_strndup(at, (size_t)(tag_end + 1 - at));
    const char *close = strstr(tag_end + 1, tag);
    return close ? close + strlen(tag) : at + strlen(at);
}

/* In MySQL, 5--1 is six. */
static bool starts_line_comment(const DkDialect *dialect, const char *at)
{
    bool has_dashes = at[0] == '-' && at[1] == '-';
    if (!dialect->has_backslash_escapes)
        return has_dashes;
    return *at == '#' || (has_dashes && (unsigned char)at[2] <= ' ');
}

/* Where the token at `at` ends. */
static const char *next_token(const DkDialect *dialect, const char *at, TokenKind *kind)
{
    *kind = TOKEN_BLANK;
    if (g_ascii_isspace(*at))
        return at + 1;
    if (starts_line_comment(dialect, at))
        return at + strcspn(at, "\n");
    if (at[0] == '/' && at[1] == '*') {
        *kind = at[2] == '!' ? TOKEN_OTHER : TOKEN_BLANK; /* MySQL runs these */
        return after_comment(dialect, at);
    }
    *kind = TOKEN_OTHER;
    if (dialect->has_dollar_quotes && (*at == 'E' || *at == 'e') && at[1] == '\'')
        return after_quoted(at + 1, '\'', true);
    if (*at == '\'' || *at == '"' || *at == '`')
        return after_quoted(at, *at, dialect->has_backslash_escapes && *at != '`');
    if (*at == '[' && dialect->has_bracket_names)
        return after_quoted(at, ']', false);
    if (*at == '$' && dialect->has_dollar_quotes)
        return after_dollar_quoted(at);
    if (!is_word_character(*at))
        return at + 1;
    *kind = TOKEN_WORD;
    while (is_word_character(*at) || (*at == '$' && dialect->has_dollar_quotes))
        at++;
    return at;
}

bool dk_statement_starts_with(const char *sql, const char *words)
{
    sql += strspn(sql, "( \t\r\n");
    size_t length = 0;
    while (is_word_character(sql[length]))
        length++;
    while (*words) {
        size_t size = strcspn(words, " ");
        if (size == length && g_ascii_strncasecmp(sql, words, length) == 0)
            return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

typedef struct {
    GArray *statements;
    const char *start; /* of the statement being read, or NULL between statements */
    const char *end;   /* of its last token */
    int start_line;
    int words;
    int brackets;    /* that are open */
    bool is_routine; /* so BEGIN and END enclose statements of its own */
    bool after_end;
    int depth;
} Splitter;

static void end_statement(Splitter *splitter)
{
    if (splitter->start) {
        DkStatement statement = {
            g_strndup(splitter->start, (size_t)(splitter->end - splitter->start)),
            splitter->start_line};
        g_array_append_val(splitter->statements, statement);
    }
    *splitter = (Splitter){.statements = splitter->statements};
}

static void note_word(Splitter *splitter, const char *word)
{
    const int words_before_the_kind = 8; /* CREATE OR REPLACE DEFINER = ... TRIGGER */
    /* There, such a word is a column's name, or else is balanced. */
    if (splitter->brackets > 0 || (word > splitter->start && word[-1] == '.'))
        return;
    if (dk_statement_starts_with(word, "table view index"))
        splitter->words = words_before_the_kind;
    if (++splitter->words <= words_before_the_kind &&
        dk_statement_starts_with(splitter->start, "create") &&
        dk_statement_starts_with(word, "trigger function procedure package"))
        splitter->is_routine = true;
    if (!splitter->is_routine)
        return;
    bool is_end = dk_statement_starts_with(word, "end");
    if (splitter->after_end) /* END IF closes what was never counted as open */
        splitter->depth += dk_statement_starts_with(word, "if loop while repeat");
    else
        splitter->depth += dk_statement_starts_with(word, "begin case");
    splitter->depth -= is_end;
    splitter->after_end = is_end;
}

static void note_sign(Splitter *splitter, char sign)
{
    splitter->brackets += (sign == '(') - (sign == ')');
    splitter->after_end = false;
}

static bool is_batch_separator(const DkDialect *dialect, const char *line)
{
    const char *separator = dialect->batch_separator;
    line += strspn(line, " \t");
    if (!separator || g_ascii_strncasecmp(line, separator, strlen(separator)) != 0)
        return false;
    line += strlen(separator);
    line += strspn(line, " \t\r");
    return *line == '\n' || !*line;
}

/* Whether a semicolon here belongs to the statement, rather than ending it. */
static bool is_inside_body(const DkDialect *dialect, const Splitter *splitter)
{
    if (!splitter->start || !dialect->batch_separator)
        return splitter->depth > 0 || splitter->brackets > 0;
    /* GO ends a whole batch; / ends one block of PL/SQL. */
    return *dialect->batch_separator != '/' || splitter->is_routine ||
           dk_statement_starts_with(splitter->start, "begin declare");
}

static void clear_statement(void *statement)
{
    g_free(((DkStatement *)statement)->sql);
}

GArray *dk_script_split(const DkDialect *dialect, const char *script)
{
    Splitter splitter = {.statements = g_array_new(FALSE, FALSE, sizeof(DkStatement))};
    g_array_set_clear_func(splitter.statements, clear_statement);
    g_autofree char *terminator = g_strdup(";");
    int line = 1;
    for (const char *at = script, *next; *at; at = next) {
        TokenKind kind;
        next = next_token(dialect, at, &kind);
        if (*at == '\n' && is_batch_separator(dialect, next)) {
            end_statement(&splitter);
            next += strcspn(next, "\n");
        } else if (!splitter.start && kind == TOKEN_WORD &&
                   dk_statement_starts_with(at, "delimiter")) {
            size_t length = strcspn(next, "\n");
            g_free(terminator);
            terminator = g_strstrip(g_strndup(next, length));
            next += length;
        } else if (*terminator && g_str_has_prefix(at, terminator) &&
                   (*at != ';' || !is_inside_body(dialect, &splitter))) {
            end_statement(&splitter);
            next = at + strlen(terminator);
        } else if (kind != TOKEN_BLANK) {
            if (!splitter.start) {
                splitter.start = at;
                splitter.start_line = line;
            }
            splitter.end = next;
            if (kind == TOKEN_WORD)
                note_word(&splitter, at);
            else
                note_sign(&splitter, *at);
        }
        for (; at < next; at++)
            line += *at == '\n';
    }
    end_statement(&splitter);
    return splitter.statements;
}

char *dk_statement_number_parameters(const DkDialect *dialect, const char *sql, size_t *count)
{
    GString *numbered = g_string_new(NULL);
    *count = 0;
    for (const char *at = sql, *next; *at; at = next) {
        TokenKind kind;
        next = next_token(dialect, at, &kind);
        if (*at == '?')
            g_string_append_printf(numbered, "$%zu", ++*count);
        else
            g_string_append_len(numbered, at, next - at);
    }
    return g_string_free(numbered, FALSE);
}
