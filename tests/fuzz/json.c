#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return 0;
    DkReading reading = fuzz_reading(bytes[0]);
    reading.format = bytes[0] & 8 ? DK_FORMAT_JSON_LINES : DK_FORMAT_JSON;
    reading.json_path = bytes[0] & 16 ? "a.data" : NULL;
    fuzz_read(bytes + 1, size - 1, &reading);
    return 0;
}
