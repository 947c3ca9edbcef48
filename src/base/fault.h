/* The seam through which tests make the Nth driver or file operation fail. */
#pragma once

#include "base/error.h"

/* Makes the `number`th operation from now fail, counting from 1. Only tests call this. */
void dk_fault_arm(int number);

/* Whether the armed operation has been reached. */
bool dk_fault_fired(void);

/* Called before each driver and file operation. False when this is the one that must fail. */
bool dk_fault_pass(const char *operation, GError **error);
