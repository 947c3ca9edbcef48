#include "row/fingerprint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    LONGEST_PACKED = 64,
    VALUES_IN_A_PACK = 16,
    PACK_SIZE = (VALUES_IN_A_PACK + 1) * (2 + LONGEST_PACKED),
};

static __attribute__((noinline)) char *pack_hash(char *out, const void *bytes, size_t size,
                                                 uint64_t seed)
{
    XXH128_hash_t hash = XXH3_128bits_withSeed(bytes, size, seed);
    return (char *)memcpy(out, &hash, sizeof hash) + sizeof hash;
}

static __attribute__((noinline)) char *pack_any(char *out, const DkValue *value, uint64_t seed)
{
    DkValue canonical = dk_value_canonical(*value);
    size_t size = dk_value_has_text(value) ? canonical.length : sizeof canonical.real;
    const void *bytes = dk_value_has_text(value) ? (const void *)canonical.text : &canonical.real;
    *out++ = (char)MIN(size, LONGEST_PACKED + 1);
    if (size > LONGEST_PACKED)
        return pack_hash(out, bytes, size, seed);
    if (size > 0 && !dk_copy_short(out, bytes, size))
        memcpy(out, bytes, size);
    return out + size;
}

/* Lines the values up, each after its kind and length, since one hash of them all is quicker than
 * one of each. A long value gives way to its hash, and so does a pack that is full. */
static inline size_t pack(const DkValue *row, const DkIndexes *columns, uint64_t seed, char *start)
{
    const int *column = columns->items;
    char *out = start;
    for (size_t left = columns->count; left > 0;) {
        size_t count = MIN(left, VALUES_IN_A_PACK);
        for (const int *end = column + count; column < end; column++) {
            const DkValue value = row[*column];
            *out++ = (char)value.kind;
            if (G_LIKELY(value.kind == DK_TEXT) &&
                dk_copy_short(out + 1, value.text, value.length)) {
                *out = (char)value.length;
                out += 1 + value.length;
            } else if (value.kind != DK_NULL && value.kind < DK_FLOAT) {
                out = (char *)memcpy(out, &value.integer, sizeof value.integer) +
                      sizeof value.integer;
            } else if (value.kind != DK_NULL) {
                out = pack_any(out, &row[*column], seed);
            }
        }
        left -= count;
        if (left > 0) {
            out = pack_hash(start + 1, start, (size_t)(out - start), seed);
            *start = DK_ANY; /* which no value is */
        }
    }
    return (size_t)(out - start);
}

static __attribute__((noinline, flatten)) DkFingerprint
fingerprint_several(const DkValue *row, const DkIndexes *columns, uint64_t seed)
{
    char packed[PACK_SIZE];
    XXH128_hash_t hash = XXH3_128bits_withSeed(packed, pack(row, columns, seed, packed), seed);
    return (DkFingerprint){hash.low64, hash.high64};
}

__attribute__((flatten)) DkFingerprint dk_fingerprint(const DkValue *row, const DkIndexes *columns,
                                                      uint64_t seed)
{
    if (columns->count != 1)
        return fingerprint_several(row, columns, seed);
    const DkValue *value = &row[columns->items[0]];
    XXH128_hash_t hash;
    uint64_t own_seed = (seed | 1) * (XXH_PRIME64_2 * 2 * value->kind + 1);
    if (value->kind != DK_NULL && value->kind < DK_FLOAT)
        hash = XXH3_128bits_withSeed(&value->integer, sizeof value->integer, own_seed);
    else if (value->kind == DK_TEXT && value->length <= LONGEST_PACKED)
        hash = XXH3_128bits_withSeed(value->text, value->length, own_seed);
    else
        return fingerprint_several(row, columns, seed);
    return (DkFingerprint){hash.low64, hash.high64};
}

__attribute__((flatten)) uint64_t dk_digest(const DkValue *row, const DkIndexes *columns,
                                            uint64_t seed)
{
    char packed[PACK_SIZE];
    return XXH3_64bits_withSeed(packed, pack(row, columns, seed, packed), seed);
}
