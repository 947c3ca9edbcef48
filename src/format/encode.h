/* Writes UTF-8 text to an output in another character set. */
#pragma once

#include "base/output.h"

typedef struct DkEncoder DkEncoder;

/* One that ICU knows, or utf-8-bom: UTF-8 with the mark by which Excel knows it. */
bool dk_check_output_encoding(const char *name, GError **error);

/* The name has passed that check. */
DkEncoder *dk_encoder_new(const char *name);
void dk_encoder_free(DkEncoder *encoder);

/* Takes whole lines. Fails for a character that the set lacks. */
bool dk_encoder_write(DkEncoder *encoder, DkOutput *output, const char *text, size_t size,
                      GError **error);
