#include "row/reason.h"

DkValue dk_reason_pack(const DkReason *reason, DkArena *arena)
{
    g_auto(DkBuffer) bytes = {0};
    const char *parts[] = {reason->code, reason->column ? reason->column : "", reason->message};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        dk_buffer_append(&bytes, parts[i], strlen(parts[i]) + 1);
    return dk_bytes(DK_BINARY, dk_arena_copy(arena, bytes.data, bytes.length), bytes.length);
}

DkReason dk_reason_unpack(const char *packed)
{
    const char *column = packed + strlen(packed) + 1;
    return (DkReason){packed, *column ? column : NULL, column + strlen(column) + 1};
}
