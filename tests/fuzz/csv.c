#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return 0;
    DkReading reading = fuzz_reading(bytes[0]);
    reading.csv.encoding = bytes[0] & 16 ? "gb18030" : NULL;
    fuzz_read(bytes + 1, size - 1, &reading);
    return 0;
}
