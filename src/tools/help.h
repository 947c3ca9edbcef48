/* The text of --help, made from the option tables. */
#pragma once

#include "config/options.h"

void dk_help_append_options(GString *out, const DkOptionGroup *const *groups);

/* What the option is for, with its default. */
char *dk_help_of(const DkOption *option);
