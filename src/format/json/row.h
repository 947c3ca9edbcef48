/* Makes rows of JSON values: nested objects become columns of their own, and lists JSON text. */
#pragma once

#include "format/reading.h"
#include "format/records.h"

enum {
    DK_JSON_DEEPEST = 100
};

typedef enum {
    DK_JSON_NULL,
    DK_JSON_BOOLEAN,
    DK_JSON_NUMBER,
    DK_JSON_STRING,
    DK_JSON_KEY,
    DK_JSON_OBJECT,
    DK_JSON_LIST,
    DK_JSON_OBJECT_END,
    DK_JSON_LIST_END,
} DkJsonToken;

typedef struct DkJsonRows DkJsonRows;

/* Both must outlast it. */
DkJsonRows *dk_json_rows_new(DkRecords *records, const DkReading *reading);
void dk_json_rows_free(DkJsonRows *rows);

/* Starts a row, and forgets any that was left open. */
void dk_json_rows_begin(DkJsonRows *rows, int64_t line);

/* Takes the row's next token, and adds the row to the records with its last. The caller keeps the
 * nesting within the limit. */
bool dk_json_rows_take(DkJsonRows *rows, DkJsonToken token, DkValue text, GError **error);

/* Gives the records their columns. */
void dk_json_rows_finish(DkJsonRows *rows);
