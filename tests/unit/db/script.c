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

START_TEST(parameters_are_numbered_outside_quotes)
{
    size_t count = 0;
    g_autofree char *sql = dk_statement_number_parameters(&dk_postgres_dialect, "? '?' ?", &count);
    ck_assert_str_eq(sql, "$1 '?' $2");
    ck_assert_uint_eq(count, 2);
}
END_TEST

UNIT_GROUP("script", quotes_and_comments_hide_semicolons, only_a_routine_has_a_body,
           parameters_are_numbered_outside_quotes)
