/* The option tables, in the forms that other programs read. `commands` holds DkCommand. */
#pragma once

#include "tools/commands.h"

void dk_describe_man_overview(GString *out, const GArray *commands);
void dk_describe_man_page(GString *out, const DkCommand *command);
void dk_describe_bash(GString *out, const GArray *commands);
void dk_describe_zsh(GString *out, const GArray *commands);
void dk_describe_schema(GString *out);
