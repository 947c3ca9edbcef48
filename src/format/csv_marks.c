#include "format/csv_marks.h"

#include <glib.h>
#include <string.h>

#define ONES UINT64_C(0x0101010101010101)

/* 0x80 in each byte of `word` that equals `byte`. */
static inline uint64_t bytes_equal(uint64_t word, char byte)
{
    uint64_t difference = word ^ (ONES * (unsigned char)byte);
    return ~(((difference & ONES * 0x7F) + ONES * 0x7F) | difference) & ONES * 0x80;
}

size_t dk_csv_mark_portably(const char *text, size_t start, size_t length, char delimiter,
                            uint32_t *marks)
{
    size_t count = 0;
    for (size_t at = start; at < length; at += 8) {
        uint64_t word = 0;
        if (length - at >= 8)
            memcpy(&word, text + at, 8);
        else
            memcpy(&word, text + at, length - at);
        word = GUINT64_FROM_LE(word);
        uint64_t hits = bytes_equal(word, delimiter) | bytes_equal(word, '"') |
                        bytes_equal(word, '\n') | bytes_equal(word, '\r');
        for (; hits; hits &= hits - 1)
            marks[count++] = (uint32_t)at + (uint32_t)__builtin_ctzll(hits) / 8;
    }
    return count;
}

#if defined(__x86_64__)
#include <immintrin.h>

__attribute__((target("avx2"))) static inline uint32_t mark_32(const char *text, char delimiter)
{
    __m256i bytes = _mm256_loadu_si256((const void *)text);
    __m256i fields = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(delimiter)),
                                     _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')));
    __m256i lines = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n')),
                                    _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\r')));
    return (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(fields, lines));
}

/* For each byte, the places of its set bits. */
static uint8_t places[256][8];

static void list_places(void)
{
    static gsize listed;
    if (!g_once_init_enter(&listed))
        return;
    for (unsigned byte = 0; byte < 256; byte++) {
        uint8_t *place = places[byte];
        for (unsigned bits = byte; bits; bits &= bits - 1)
            *place++ = (uint8_t)__builtin_ctz(bits);
    }
    g_once_init_leave(&listed, 1);
}

/* Marks are written eight at a time, whether or not there are so many: a loop that stopped at the
 * last would be mispredicted for every word. */
__attribute__((target("avx2,popcnt"))) static size_t mark_words(const char *text, size_t length,
                                                                char delimiter, uint32_t *marks)
{
    uint32_t *out = marks;
    __m256i start = _mm256_setzero_si256();
    list_places();
    for (size_t at = 0; at < length; at += 32) {
        uint32_t bits = mark_32(text + at, delimiter);
#pragma GCC unroll 4
        for (size_t i = 0; i < 4; i++, bits >>= 8) {
            __m256i found =
                _mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)places[bits & 0xFF]));
            _mm256_storeu_si256((void *)out, _mm256_add_epi32(found, start));
            out += __builtin_popcount(bits & 0xFF);
            start = _mm256_add_epi32(start, _mm256_set1_epi32(8));
        }
    }
    return (size_t)(out - marks);
}
#endif

size_t dk_csv_mark(const char *text, size_t length, char delimiter, uint32_t *marks)
{
    size_t done = 0;
    size_t count = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2")) {
        done = length / 64 * 64;
        count = mark_words(text, done, delimiter, marks);
    }
#endif
    return count + dk_csv_mark_portably(text, done, length, delimiter, marks + count);
}
