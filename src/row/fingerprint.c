#include "row/fingerprint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

DkFingerprint dk_fingerprint(const DkValue *row, const DkIndexes *columns, uint64_t seed,
                             DkBuffer *scratch)
{
    scratch->length = 0;
    for (size_t i = 0; i < columns->count; i++) {
        DkValue value = row[columns->items[i]];
        if (value.kind == DK_DECIMAL || value.kind == DK_FLOAT || value.kind == DK_NULL)
            value = dk_value_canonical(value);
        bool has_text = dk_value_has_text(&value);
        size_t size = has_text ? sizeof value.length + value.length : sizeof value.integer;
        char *out = dk_buffer_extend(scratch, 1 + size);
        *out++ = (char)value.kind;
        if (has_text) {
            memcpy(out, &value.length, sizeof value.length);
            memcpy(out + sizeof value.length, value.text, value.length);
        } else {
            memcpy(out, &value.integer, sizeof value.integer);
        }
    }
    XXH128_hash_t hash = XXH3_128bits_withSeed(scratch->data, scratch->length, seed);
    return (DkFingerprint){hash.low64, hash.high64};
}
