#include "db/script.h"
#include "../unit.h"

/* `expected` has each statement as [LINE SQL]. */
static void expect(const DkDialect *dialect, const char *script, const char *expected)
{
    g_autoptr(GArray) statements = dk_script_split(dialect, script);
    g_autoptr(GString) got = g_string_new(NULL);
    for (guint i = 0; i < statements->len; i++) {
        const DkStatement *statement = &g_array_index(statements, DkStatement, i);
        g_string_append_printf(got, "[%d %s]", statement->line, statement->sql);
    }
    ck_assert_str_eq(got->str, expected);
}

START_TEST(quotes_and_comments_hide_semicolons)
{
    expect(&dk_sqlite_dialect, "a ';''' \";\"; -- ;\n/* ;\n*/ b;;", "[1 a ';''' \";\"][3 b]");
    expect(&dk_postgres_dialect, "a $x$;$$;$x$ E'\\';'; /* /* ; */ ; */ b",
           "[1 a $x$;$$;$x$ E'\\';'][1 b]");
}
END_TEST

START_TEST(only_a_routine_has_a_body)
{
    expect(&dk_sqlite_dialect, "begin; create trigger t begin a case b end; end; c",
           "[1 begin][1 create trigger t begin a case b end; end][1 c]");
}
END_TEST

START_TEST(a_column_may_be_named_like_a_keyword)
{
    expect(&dk_sqlite_dialect, "create table t (function, begin); a",
           "[1 create table t (function, begin)][1 a]");
    expect(&dk_sqlite_dialect, "create view v as select package, begin; a",
           "[1 create view v as select package, begin][1 a]");
    expect(&dk_sqlite_dialect, "create trigger t begin a new.end; b new.begin; end; c",
           "[1 create trigger t begin a new.end; b new.begin; end][1 c]");
    expect(&dk_postgres_dialect, "create rule r do (a; b); c", "[1 create rule r do (a; b)][1 c]");
}
END_TEST

START_TEST(dashes_need_a_space_in_mysql)
{
    expect(&dk_mariadb_dialect, "a 5--1; b -- ;\n; c --", "[1 a 5--1][1 b][2 c]");
    expect(&dk_postgres_dialect, "a 5--1; b", "[1 a 5]");
}
END_TEST

START_TEST(parameters_are_numbered_outside_quotes)
{
    size_t count = 0;
    g_autofree char *sql = dk_statement_number_parameters(&dk_postgres_dialect, "? '?' ?", &count);
    ck_assert_str_eq(sql, "$1 '?' $2");
    ck_assert_uint_eq(count, 2);
}
END_TEST

UNIT_GROUP("script", quotes_and_comments_hide_semicolons, only_a_routine_has_a_body,
           a_column_may_be_named_like_a_keyword, dashes_need_a_space_in_mysql,
           parameters_are_numbered_outside_quotes)
