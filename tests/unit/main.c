#include "unit.h"

#include <stdlib.h>

static Suite *suite;

void unit_add_group(const char *name, const TTest *const *tests)
{
    if (!suite)
        suite = suite_create("dimkit");
    TCase *group = tcase_create(name);
    tcase_set_timeout(group, 0);
    for (; *tests; tests++)
        tcase_add_test(group, *tests);
    suite_add_tcase(suite, group);
}

int main(void)
{
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
