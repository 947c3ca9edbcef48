/* A command line, read by option tables. */
#pragma once

#include "config/options.h"

/* Reads `words` into `options`, and what is not an option into `operands`, which ends with NULL. */
bool dk_arguments_read(char *const *words, DkOptions *options, GStrv *operands, GError **error);
