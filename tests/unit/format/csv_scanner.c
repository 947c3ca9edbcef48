#include "format/csv_scanner.h"
#include "../unit.h"
#include "format/csv_marks.h"

#include <csv.h>

enum {
    WIDTH = 3
};

static char pick(GRand *dice, const char *characters)
{
    return characters[g_rand_int_range(dice, 0, (int)strlen(characters))];
}

static void append_field(GRand *dice, GString *csv)
{
    const char *quote = g_rand_boolean(dice) ? "\"" : "";
    g_string_append(csv, quote);
    for (int left = g_rand_int_range(dice, 0, 12); left > 0; left--) {
        char character = pick(dice, *quote ? "ab ,\"\r\n" : "ab");
        g_string_append_c(csv, character);
        g_string_append(csv, character == '"' ? quote : "");
    }
    g_string_append(csv, quote);
}

static GString *random_csv(GRand *dice)
{
    const char *line_ends[] = {"\n", "\r\n", "\r"};
    const char *line_end = line_ends[g_rand_int_range(dice, 0, 3)];
    GString *csv = g_string_new(NULL);
    for (int cell = 1; cell <= 20 * WIDTH; cell++) {
        append_field(dice, csv);
        g_string_append(csv, cell % WIDTH ? "," : line_end);
    }
    return csv;
}

static void note_field(void *text, size_t length, void *fields)
{
    g_string_append_len(fields, length ? text : "", (gssize)length);
    g_string_append_c((GString *)fields, '|');
}

static void parse_with_libcsv(const GString *csv, GString *fields)
{
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT);
    ck_assert_uint_eq(csv_parse(&parser, csv->str, csv->len, note_field, NULL, fields), csv->len);
    csv_fini(&parser, note_field, NULL, fields);
    csv_free(&parser);
}

static void scan_in_chunks(const GString *csv, size_t chunk, GString *fields)
{
    g_auto(DkArena) arena = {0};
    g_auto(DkCsvScanner) scanner = {.syntax = {.delimiter = ',', .keep_empty = true}};
    for (size_t start = 0, end = 0; end < csv->len; start += scanner.at) {
        end = MIN(end + chunk, csv->len);
        dk_csv_scanner_start(&scanner, csv->str + start, end - start, end == csv->len, 1, &arena);
        DkValue cells[WIDTH];
        DkCsvRecord record;
        while (dk_csv_scan(&scanner, cells, WIDTH, &record) == DK_CSV_RECORD) {
            for (size_t i = 0; i < WIDTH; i++)
                note_field((void *)cells[i].text, cells[i].length, fields);
        }
    }
}

START_TEST(scanner_equals_libcsv_at_any_chunk_size)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    for (size_t chunk = 1; chunk <= 500; chunk++) {
        g_autoptr(GString) csv = random_csv(dice);
        g_autoptr(GString) expected = g_string_new(NULL);
        g_autoptr(GString) got = g_string_new(NULL);
        parse_with_libcsv(csv, expected);
        scan_in_chunks(csv, chunk, got);
        ck_assert_str_eq(got->str, expected->str);
    }
}
END_TEST

START_TEST(vector_marks_equal_portable_marks)
{
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    char text[300] = "";
    for (size_t length = 0; length < sizeof text; length++) {
        for (size_t i = 0; i < length; i++)
            text[i] = pick(dice, "a,;\"\r\n\xac\x8a\xa2");
        uint64_t vector[sizeof text / 64 + 1] = {0};
        uint64_t portable[sizeof text / 64 + 1] = {0};
        dk_csv_mark(text, length, ',', vector);
        dk_csv_mark_portably(text, length, ',', portable);
        ck_assert_mem_eq(vector, portable, sizeof vector);
    }
}
END_TEST

UNIT_GROUP("csv_scanner", scanner_equals_libcsv_at_any_chunk_size,
           vector_marks_equal_portable_marks)
