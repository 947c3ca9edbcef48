#include "unit.h"

#include <stdlib.h>

void unit_add_group(Suite *suite, const char *name, const TTest *const *tests)
{
    TCase *group = tcase_create(name);
    tcase_set_timeout(group, 0);
    for (; *tests; tests++)
        tcase_add_test(group, *tests);
    suite_add_tcase(suite, group);
}

int main(void)
{
    Suite *suite = suite_create("dimkit");
    add_spool_tests(suite);
    add_buckets_tests(suite);
    add_number_tests(suite);
    add_calendar_tests(suite);
    add_spelling_tests(suite);
    add_convert_tests(suite);
    add_evidence_tests(suite);
    add_csv_scanner_tests(suite);
    add_script_tests(suite);
    add_matcher_tests(suite);
    add_history_tests(suite);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
