/* Sorts rows by their first values, within a bound on memory. Equal rows keep their order. */
#pragma once

#include "base/error.h"
#include "row/value.h"

typedef struct DkSorter DkSorter;

DkSorter *dk_sorter_new(size_t width, size_t key_width, size_t memory);
void dk_sorter_free(DkSorter *sorter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DkSorter, dk_sorter_free)

bool dk_sorter_add(DkSorter *sorter, const DkValue *row, GError **error);

/* Takes one row, which lasts only for the call. */
typedef bool (*DkSortedRowHandler)(void *context, const DkValue *row, GError **error);

/* Gives all the rows so far in order. It may be called again. */
bool dk_sorter_read(DkSorter *sorter, DkSortedRowHandler on_row, void *context, GError **error);
