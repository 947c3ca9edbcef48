#include "engine/locators.h"

/* A handle from 0 up is the locator itself. A negative one is a place in the spool. */

bool dk_locators_keep(DkLocators *locators, const DkValue *values, int64_t *handle, GError **error)
{
    if (locators->width == 1 && values->kind == DK_INTEGER && values->integer >= 0) {
        *handle = values->integer;
        return true;
    }
    DkBuffer *bytes = &locators->scratch;
    uint32_t size;
    bytes->length = 0;
    dk_buffer_extend(bytes, sizeof size);
    dk_row_encode(values, locators->width, bytes);
    size = (uint32_t)(bytes->length - sizeof size);
    memcpy(bytes->data, &size, sizeof size);
    *handle = -1 - locators->spool.size;
    return dk_spool_append(&locators->spool, bytes->data, bytes->length, error);
}

bool dk_locators_get(DkLocators *locators, int64_t handle, DkValue *values, DkArena *arena,
                     GError **error)
{
    if (handle >= 0) {
        *values = dk_integer(handle);
        return true;
    }
    uint32_t size;
    int64_t offset = -1 - handle;
    if (!dk_spool_read(&locators->spool, offset, &size, sizeof size, error))
        return false;
    char *bytes = dk_arena_alloc(arena, size);
    if (!dk_spool_read(&locators->spool, offset + (int64_t)sizeof size, bytes, size, error))
        return false;
    dk_row_decode(bytes, values, locators->width);
    return true;
}

void dk_locators_clear(DkLocators *locators)
{
    dk_spool_clear(&locators->spool);
    dk_buffer_clear(&locators->scratch);
}
