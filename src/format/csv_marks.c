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

void dk_csv_mark_portably(const char *text, size_t length, char delimiter, uint64_t *marks)
{
    memset(marks, 0, (length / 64 + 1) * sizeof *marks);
    for (size_t at = 0; at < length; at += 8) {
        uint64_t word = 0;
        if (length - at >= 8)
            memcpy(&word, text + at, 8);
        else
            memcpy(&word, text + at, length - at);
        word = GUINT64_FROM_LE(word);
        uint64_t hits = bytes_equal(word, delimiter) | bytes_equal(word, '"') |
                        bytes_equal(word, '\n') | bytes_equal(word, '\r');
        /* The multiplication gathers one bit of each byte in the top byte. */
        marks[at / 64] |= ((hits >> 7) * UINT64_C(0x0102040810204080) >> 56) << at % 64;
    }
}

#if defined(__x86_64__)
#include <immintrin.h>

__attribute__((target("avx2"))) static inline uint64_t mark_32(const char *text, char delimiter)
{
    __m256i bytes = _mm256_loadu_si256((const void *)text);
    __m256i fields = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(delimiter)),
                                     _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')));
    __m256i lines = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\n')),
                                    _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\r')));
    return (uint32_t)_mm256_movemask_epi8(_mm256_or_si256(fields, lines));
}

__attribute__((target("avx2"))) static void mark_words(const char *text, size_t words,
                                                       char delimiter, uint64_t *marks)
{
    for (size_t i = 0; i < words; i++, text += 64)
        marks[i] = mark_32(text, delimiter) | mark_32(text + 32, delimiter) << 32;
}
#endif

void dk_csv_mark(const char *text, size_t length, char delimiter, uint64_t *marks)
{
    size_t words = 0;
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2")) {
        words = length / 64;
        mark_words(text, words, delimiter, marks);
    }
#endif
    dk_csv_mark_portably(text + words * 64, length - words * 64, delimiter, marks + words);
}
