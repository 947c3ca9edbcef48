/* The matcher's work on its partitions. Rows stream past a table of their members, so a key that
 * is repeated millions of times takes no more memory than any other. */
#pragma once

#include "engine/matcher.h"

typedef struct {
    DkMatcher *matcher;
    DkDuplicates duplicates;
    bool find_missing;
    GMutex lock; /* for the rest, and for the matcher's links and counts */
    size_t next_partition;
    GError *error;
} DkResolution;

/* Resolves the partitions of a DkResolution that no other thread has taken. Returns NULL. */
void *dk_partitions_resolve(void *context);
