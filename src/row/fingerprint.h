/* Hashes of typed values. Equal values hash alike; lengths and NULLs keep neighbours apart. */
#pragma once

#include "row/schema.h"

typedef struct {
    uint64_t low;
    uint64_t high;
} DkFingerprint;

/* A new one for each run, so that no input can be made to collide, and no collision repeats. */
static inline uint64_t dk_fingerprint_seed(void)
{
    return (uint64_t)g_random_int() << 32 | g_random_int();
}

/* The 128-bit hash of a row's `columns`, which stands for a key. */
DkFingerprint dk_fingerprint(const DkValue *row, const DkIndexes *columns, uint64_t seed);

/* A 64-bit one, for comparing two rows of one key. */
uint64_t dk_digest(const DkValue *row, const DkIndexes *columns, uint64_t seed);

static inline bool dk_fingerprint_equal(DkFingerprint one, DkFingerprint other)
{
    return one.low == other.low && one.high == other.high;
}
