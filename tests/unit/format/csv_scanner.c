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
        uint32_t vector[sizeof text + DK_CSV_SPARE_MARKS] = {0};
        uint32_t portable[sizeof text + DK_CSV_SPARE_MARKS] = {0};
        size_t count = dk_csv_mark(text, length, ',', vector);
        ck_assert_uint_eq(count, dk_csv_mark_portably(text, 0, length, ',', portable));
        ck_assert_mem_eq(vector, portable, count * sizeof *vector);
    }
}
END_TEST

static void expect_same_record(DkCsvScanner *general, const DkCsvScanner *quick,
                               const DkValue *cells)
{
    DkValue expected[WIDTH];
    DkCsvRecord record;
    ck_assert_int_eq(dk_csv_scan(general, expected, WIDTH, &record), DK_CSV_RECORD);
    ck_assert(record.field_count == WIDTH && record.filled_width > 0 && !record.badly_quoted);
    ck_assert(general->at == quick->at && general->line == quick->line);
    for (size_t i = 0; i < WIDTH; i++)
        ck_assert(dk_value_equal(&cells[i], &expected[i]));
}

START_TEST(regular_records_read_as_the_general_way_reads_them)
{
    const char *pieces[] = {"a",    "b",  "cd", ",",     ",", ",",      "\n",
                            "\r\n", "\r", "\"", "\"e\"", " ", "\u00A0", "\u00E0"};
    g_autoptr(GRand) dice = g_rand_new_with_seed(1);
    size_t regular = 0;
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) csv = g_string_new(NULL);
        while (csv->len < 40)
            g_string_append(csv, pieces[g_rand_int_range(dice, 0, G_N_ELEMENTS(pieces))]);
        g_autofree char *text = g_memdup2(csv->str, csv->len);
        g_auto(DkArena) arena = {0};
        g_auto(DkCsvScanner) quick = {.syntax = {',', .keep_spaces = round % 3 == 0}};
        g_auto(DkCsvScanner) general = {.syntax = quick.syntax};
        dk_csv_scanner_start(&quick, text, csv->len, round % 2, 1, &arena);
        dk_csv_scanner_start(&general, text, csv->len, round % 2, 1, &arena);
        DkValue cells[WIDTH];
        DkCsvRecord record;
        do {
            for (uint32_t end; dk_csv_scan_regular(&quick, csv->len, cells, WIDTH, &end, 1);
                 regular++)
                expect_same_record(&general, &quick, cells);
            dk_csv_scan(&general, cells, WIDTH, &record);
        } while (dk_csv_scan(&quick, cells, WIDTH, &record) == DK_CSV_RECORD);
    }
    ck_assert_uint_gt(regular, 2000);
}
END_TEST

START_TEST(no_break_spaces_are_trimmed)
{
    const char *text = "\u00A0 a\u202F,\u00E0,\"\u00A0\"\u00A0";
    g_auto(DkCsvScanner) scanner = {.syntax.delimiter = ','};
    DkValue cells[WIDTH];
    DkCsvRecord record;
    dk_csv_scanner_start(&scanner, text, strlen(text), true, 1, NULL);
    ck_assert_int_eq(dk_csv_scan(&scanner, cells, WIDTH, &record), DK_CSV_RECORD);
    ck_assert(dk_value_is(&cells[0], "a") && dk_value_is(&cells[1], "\u00E0") &&
              dk_value_is(&cells[2], "\u00A0"));
}
END_TEST

UNIT_GROUP("csv_scanner", regular_records_read_as_the_general_way_reads_them,
           no_break_spaces_are_trimmed, scanner_equals_libcsv_at_any_chunk_size,
           vector_marks_equal_portable_marks)
