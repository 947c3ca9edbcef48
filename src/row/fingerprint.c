#include "row/fingerprint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Each value is hashed where it lies, and then folded in by a step that loses no bit. */
static inline uint64_t fold(uint64_t sum, uint64_t hash)
{
    sum = (sum ^ hash) * XXH_PRIME64_1;
    return sum ^ sum >> 32;
}

static inline uint64_t seed_for(const DkValue *value, uint64_t seed)
{
    return (seed | 1) * (XXH_PRIME64_2 * 2 * value->kind + 1);
}

static inline const void *bytes_of(const DkValue *value, DkValue *canonical, size_t *size)
{
    if (value->kind == DK_DECIMAL || value->kind == DK_FLOAT || value->kind == DK_NULL) {
        *canonical = dk_value_canonical(*value);
        value = canonical;
    }
    *size = dk_value_has_text(value) ? value->length : sizeof value->integer;
    return dk_value_has_text(value) ? (const void *)value->text : (const void *)&value->integer;
}

__attribute__((flatten)) DkFingerprint dk_fingerprint(const DkValue *row, const DkIndexes *columns,
                                                      uint64_t seed)
{
    DkFingerprint sum = {seed, seed};
    for (size_t i = 0; i < columns->count; i++) {
        const DkValue *value = &row[columns->items[i]];
        DkValue canonical;
        size_t size;
        const void *bytes = bytes_of(value, &canonical, &size);
        XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, size, seed_for(value, seed));
        sum = (DkFingerprint){fold(sum.low, hash.low64), fold(sum.high, hash.high64)};
    }
    return sum;
}

__attribute__((flatten)) uint64_t dk_digest(const DkValue *row, const DkIndexes *columns,
                                            uint64_t seed)
{
    uint64_t sum = seed;
    for (size_t i = 0; i < columns->count; i++) {
        const DkValue *value = &row[columns->items[i]];
        DkValue canonical;
        size_t size;
        const void *bytes = bytes_of(value, &canonical, &size);
        sum = fold(sum, XXH3_64bits_withSeed(bytes, size, seed_for(value, seed)));
    }
    return sum;
}
