/* What the unit tests share. Each file tests the module of the same name under src/. */
#pragma once

#include <check.h>

/* Adds the tests to the suite, as one group. */
#define UNIT_GROUP(suite, name, ...)                                                               \
    unit_add_group(suite, name, (const TTest *const[]){__VA_ARGS__, NULL})

void unit_add_group(Suite *suite, const char *name, const TTest *const *tests);

void add_spool_tests(Suite *suite);
void add_buckets_tests(Suite *suite);
void add_number_tests(Suite *suite);
void add_calendar_tests(Suite *suite);
void add_spelling_tests(Suite *suite);
void add_convert_tests(Suite *suite);
void add_evidence_tests(Suite *suite);
void add_csv_scanner_tests(Suite *suite);
void add_script_tests(Suite *suite);
void add_matcher_tests(Suite *suite);
void add_history_tests(Suite *suite);
