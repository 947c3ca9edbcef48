/* A few rows cannot settle a column's day order or decimal mark as their whole source did, and a
 * spreadsheet writes what was typed in its own way. So before a replay, each date and number is
 * written in a way that the step cannot misread. */
#pragma once

#include "job/errors/sheet.h"

/* One way of writing. Zeroed, nothing is known. */
typedef struct {
    char mark;
    DkDayOrder order;
    GStrv patterns;
} DkHabit;

typedef struct {
    bool holds_numbers;
    bool holds_times;
    bool holds_integers;
    DkHabit source;    /* of the values as they were rejected */
    DkHabit corrected; /* what the user says of the values that this leaves open */
    DkHabit step;      /* what the step's options will make of the result */
    unsigned shown;    /* a bit for each of the two ways, where a value reads only so */
} DkRespeller;

/* Reads --decimal-mark and --date-format, for the column that is called `name` after renaming. */
DkHabit dk_habit_read(const DkOptions *options, const char *name);

/* Adds what dk_row_data_spellings recorded, which may be NULL. */
void dk_habit_recall(DkHabit *habit, const char *word);

/* Learns from a value that is as it was rejected. */
void dk_respeller_observe(DkRespeller *respeller, const DkValue *value);

/* Rewrites the value. Where it is ambiguous, returns why as a new string. */
char *dk_respell(const DkRespeller *respeller, DkValue *value, DkCellHistory history,
                 DkArena *arena);

void dk_respeller_clear(DkRespeller *respeller);
