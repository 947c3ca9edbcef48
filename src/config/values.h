/* The kinds of value that options take. Each has a check, and a reader for what passed it. */
#pragma once

#include "base/error.h"

/* A whole number from 1. */
bool dk_check_positive(const char *text, GError **error);
int64_t dk_read_integer(const char *text);

/* N or N%. */
bool dk_check_limit(const char *text, GError **error);
bool dk_limit_exceeded(const char *limit, int64_t count, int64_t total);

/* Bytes, as 512M or 2G. */
bool dk_check_size(const char *text, GError **error);
int64_t dk_read_size(const char *text);

/* Microseconds, as 90s, 15m, 2h or 1d. */
bool dk_check_duration(const char *text, GError **error);
int64_t dk_read_duration(const char *text);

/* A duration, or a plain amount. */
bool dk_check_overlap(const char *text, GError **error);

/* Days from 1970. */
bool dk_check_date(const char *text, GError **error);
int64_t dk_read_date(const char *text);

bool dk_check_timestamp(const char *text, GError **error);
bool dk_check_zone(const char *text, GError **error);
bool dk_check_table(const char *text, GError **error);
