/* The ledger of the files that a table has had, kept as its `file` entries in dimkit_state. */
#pragma once

#include "base/listing.h"
#include "engine/state.h"

typedef struct {
    char *checksum; /* of the unpacked content */
    int64_t content_size;
    int64_t rows; /* -1 where it was not counted by itself */
    char *path;   /* absolute */
    DkFileFacts facts;
    bool is_stored;
} DkReceipt;

typedef struct DkReceipts DkReceipts;

DkReceipts *dk_receipts_read(const DkState *state);
void dk_receipts_free(DkReceipts *receipts);

/* Whether the file has been seen with this size and time, so that it need not be opened. */
bool dk_receipts_have_seen(const DkReceipts *receipts, const DkFoundFile *file);

/* The latest receipt for the file's path, or for that content; or NULL. */
const DkReceipt *dk_receipt_for_path(const DkReceipts *receipts, const DkFoundFile *file);
const DkReceipt *dk_receipt_for_content(const DkReceipts *receipts, const char *checksum);

/* A file that has only a new time replaces its receipt. The result lasts as long as `receipts`. */
DkReceipt *dk_receipts_add(DkReceipts *receipts, const DkFoundFile *file, const char *checksum,
                           int64_t content_size);

/* Writes the changes, in the step's transaction. */
bool dk_receipts_write(DkReceipts *receipts, DkState *state, GError **error);
