/* An input is a workbook's parts, a line each, since no mutation of a zip file survives its
 * checksums. */
#include "fuzz.h"

#include <archive.h>
#include <archive_entry.h>

static void add_part(struct archive *zip, const char *name, const void *bytes, size_t size)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, (la_int64_t)size);
    archive_write_header(zip, entry);
    archive_write_data(zip, bytes, size);
    archive_entry_free(entry);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *const parts[] = {
        "sheet", "strings",          "styles",          "book",
        "table", "_rels/sheet.rels", "_rels/book.rels", "_rels/.rels"};
    if (size == 0)
        return 0;
    DkReading reading = fuzz_reading(bytes[0]);
    reading.range = bytes[0] & 16 ? "B2:C" : NULL;
    reading.sheet = "1";
    size_t room = size + 64 * 1024;
    g_autofree char *workbook = g_malloc(room);
    size_t length = 0;
    struct archive *zip = archive_write_new();
    archive_write_set_format_zip(zip);
    archive_write_set_options(zip, "compression=store");
    archive_write_open_memory(zip, workbook, room, &length);
    const uint8_t *end = bytes++ + size;
    for (size_t i = 0; i < G_N_ELEMENTS(parts) && bytes < end; i++) {
        const uint8_t *line_end = memchr(bytes, '\n', (size_t)(end - bytes));
        size_t part_size = (size_t)((line_end ? line_end + 1 : end) - bytes);
        add_part(zip, parts[i], bytes, part_size);
        bytes += part_size;
    }
    archive_write_free(zip);
    fuzz_read(workbook, length, &reading);
    return 0;
}
