#include "fuzz.h"

#include "base/log.h"
#include "format/input.h"
#include "row/number.h"

DkReading fuzz_reading(uint8_t choice)
{
    static const char *const names[] = {"a", "b", NULL};
    dk_log_set_quiet(true);
    return (DkReading){.csv = {.syntax = {0, choice & 1, choice & 1},
                               .nulls = choice & 2 ? names : NULL,
                               .columns = choice & 4 ? names : NULL,
                               .header_line = choice & 8 ? 2 : 0},
                       .keep_json = choice & 2 ? names : NULL,
                       .max_size = 1024 * 1024,
                       .memory = 4096};
}

static void check_row(const DkValue *cells, size_t width)
{
    for (const DkValue *cell = cells; cell < cells + width; cell++) {
        g_assert(dk_value_is_valid(cell));
        g_assert(cell->kind != DK_DECIMAL || dk_decimal_point(cell->text, cell->length) > 0);
    }
}

/* Everything that a pass sees, or nothing where it fails. */
static void transcribe(DkSource *source, size_t batch_size, DkBuffer *out)
{
    g_auto(DkBatch) batch = {.size_hint = batch_size};
    dk_source_rewind(source);
    do {
        if (!dk_source_next(source, &batch, NULL)) {
            out->length = 0;
            return;
        }
        for (size_t row = 0; row < batch.rows; row++) {
            const DkRowOrigin *origin = dk_batch_origin(&batch, row);
            DkValue facts[] = {dk_integer(origin->line), dk_integer(origin->flaw),
                               dk_integer(origin->position)};
            dk_row_encode(facts, G_N_ELEMENTS(facts), out);
            dk_row_encode(dk_batch_row(&batch, row), batch.width, out);
            if (!origin->flaw)
                check_row(dk_batch_row(&batch, row), batch.width);
        }
    } while (batch.rows > 0);
}

static void check_source(DkSource *source)
{
    for (size_t i = 0; i < source->schema.count; i++)
        g_assert(g_utf8_validate(source->schema.columns[i].name, -1, NULL));
    g_auto(DkBuffer) small = {0};
    g_auto(DkBuffer) large = {0};
    transcribe(source, 40, &small);
    transcribe(source, 64 * 1024, &large);
    g_assert_cmpmem(small.data, small.length, large.data, large.length);
}

void fuzz_read(const void *bytes, size_t size, const DkReading *reading)
{
    g_autoptr(GError) error = NULL;
    DkFile *file = dk_file_private(&error);
    if (!file || !dk_file_append(file, bytes, size, &error))
        g_error("%s", error->message);
    g_autoptr(GArray) inputs = dk_unpack(file, "input", reading, &error);
    g_autoptr(DkSource) source =
        inputs ? dk_input_open(&g_array_index(inputs, DkInput, 0), reading, &error) : NULL;
    g_assert((source == NULL) == (error != NULL));
    if (source && source->schema.count > 0)
        check_source(source);
}
