/* A job step that loads what a preview showed. */
#pragma once

#include "steps/preview/findings.h"

void dk_preview_append_step(GString *yaml, const DkFindings *findings);
