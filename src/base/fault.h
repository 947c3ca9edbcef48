/* The seam through which tests make the Nth driver or file operation fail. */
#pragma once

#include "base/error.h"

/* From now on, each operation first asks `fails`, on any thread. Only tests call this. */
void dk_fault_arm(bool (*fails)(void));

/* Called before each driver and file operation. False when this is one that must fail. */
bool dk_fault_pass(const char *operation, GError **error);
