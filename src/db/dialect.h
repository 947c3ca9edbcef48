/* A dialect is what a database's SQL looks like, whichever driver carries it. Its statements are
 * the named sections of sql/NAME.sql; sql/ansi.sql and sql/sets.sql have those that it leaves out.
 */
#pragma once

#include "row/schema.h"

typedef enum {
    DK_NAMES_AS_GIVEN,
    DK_NAMES_LOWER,
    DK_NAMES_UPPER,
} DkNameCase;

typedef struct {
    const char *name;
    char quotes[2];            /* around an identifier */
    DkNameCase new_names;      /* so that users can write them without quotes */
    size_t longest_name;       /* in bytes; 0 for no limit */
    int64_t key_characters;    /* that the text columns of an index share; 0 for no limit */
    bool ddl_commits;          /* so tables are changed before a step's transaction */
    bool adds_keys_last;       /* a new table's primary key is best built after its rows */
    bool lacks_keys;           /* and indexes */
    bool lacks_row_order;      /* a query's rows have no numbers that two readings agree on */
    bool prefers_sets;         /* --in-database is its default */
    bool has_boolean_literals; /* TRUE and FALSE */
    bool lacks_row_lists;      /* VALUES takes one row */
    bool replaces_characters;  /* without a word, where a character set lacks them */
    bool has_dollar_quotes;
    bool has_nested_comments;
    bool has_backslash_escapes;
    bool has_bracket_names;      /* [name] */
    const char *batch_separator; /* a line that ends a batch of a script, or NULL */

    /* A type as the catalogue spells it. */
    DkType (*parse_type)(const char *declared);

    /* The type for a new column. Key columns must be indexable, and come with a length where
     * `key_characters` is set. */
    char *(*type_name)(const DkType *type, bool is_key);

    /* Writes a literal and says so, for the values that standard SQL does not cover. Optional. */
    bool (*literal)(GString *sql, const DkValue *value);
} DkDialect;

extern const DkDialect dk_sqlite_dialect;
extern const DkDialect dk_postgres_dialect;
extern const DkDialect dk_mariadb_dialect;
extern const DkDialect dk_mysql_dialect;
extern const DkDialect dk_sqlserver_dialect;
extern const DkDialect dk_oracle_dialect;
extern const DkDialect dk_trino_dialect;
extern const DkDialect dk_ansi_dialect;

char *dk_sql_quoted(const DkDialect *dialect, const char *name);

/* `schema` may be NULL or empty. */
char *dk_sql_table_name(const DkDialect *dialect, const char *schema, const char *name);

/* The name in the case that the database gives to names without quotes. */
char *dk_sql_new_name(const DkDialect *dialect, const char *name);

void dk_sql_literal(const DkDialect *dialect, GString *sql, const DkValue *value);

/* Appends text between single quotes, each of which it doubles. */
void dk_sql_string(GString *sql, const char *prefix, const char *text, size_t length);

/* Appends bytes as hexadecimal digits between `before` and `after`. */
void dk_sql_hex(GString *sql, const char *before, const DkValue *value, const char *after);

/* The columns' SQL, separated by commas. NULL `indexes` means all of them. */
void dk_sql_columns(GString *sql, const DkSchema *schema, const DkIndexes *indexes);

/* The condition that `column` holds exactly `value`, whatever its collation. */
char *dk_sql_equals(const DkDialect *dialect, const DkColumn *column, const DkValue *value);

/* The same between two expressions, of which `stored` is `column`. Without `is_exact`, it is the
 * database's own equality. */
char *dk_sql_equals_sql(const DkDialect *dialect, const DkColumn *column, const char *stored,
                        const char *value, bool is_exact);

/* The condition that two expressions of a type are equal or both NULL, in a form that a hash join
 * can use. */
char *dk_sql_equals_or_null(const DkDialect *dialect, DkKind kind, const char *one,
                            const char *other);

/* `column OPERATOR value`, for a column of dates or timestamps. */
char *dk_sql_compare_time(const DkDialect *dialect, const DkColumn *column, const char *relation,
                          const DkValue *value);

/* The section `name`, or NULL where the dialect has none or it is empty. The other arguments are
 * names and values, ending in NULL: {name} becomes the value itself, and {'name'} a literal. */
char *dk_sql_section(const DkDialect *dialect, const char *name, ...) G_GNUC_NULL_TERMINATED;
char *dk_sql_section_list(const DkDialect *dialect, const char *name, va_list arguments);

bool dk_sql_has_section(const DkDialect *dialect, const char *name);

/* A signed integer type of so many bits. */
DkType dk_type_integer(int bits);
