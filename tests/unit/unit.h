/* What the unit tests share. Each file tests the module of the same name under src/. */
#pragma once

#include <check.h>

/* Adds the tests to the suite as one group, before main starts. */
#define UNIT_GROUP(name, ...)                                                                      \
    __attribute__((constructor)) static void add_group(void)                                       \
    {                                                                                              \
        unit_add_group(name, (const TTest *const[]){__VA_ARGS__, NULL});                           \
    }

void unit_add_group(const char *name, const TTest *const *tests);
