/* The part of dk_convert that is for dates, timestamps and instants. */
#pragma once

#include "row/convert.h"

DkMisfit dk_convert_time(const DkConverter *converter, DkValue *value);
