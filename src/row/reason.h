/* Why a row is rejected. */
#pragma once

#include "row/value.h"

typedef struct {
    const char *code;
    const char *column; /* or NULL */
    const char *message;
} DkReason;

/* A reason as one value, which can travel with its row. */
DkValue dk_reason_pack(const DkReason *reason, DkArena *arena);

/* Views of the bytes of such a value. */
DkReason dk_reason_unpack(const char *packed);
