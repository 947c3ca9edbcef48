/* Finds what is wrong with one member's versions, and what would mend it. It is pure. */
#pragma once

#include "steps/scd/history.h"

typedef struct {
    const char *fault;
    char *detail;
    char *remedy; /* NULL where there is no one right answer */
} DkFinding;

/* A list of them, which frees its texts. */
GArray *dk_findings_new(void);
void dk_findings_add(GArray *findings, const char *fault, char *detail, char *remedy);

/* `versions` are in time order. Their rows are changed as the remedies say. */
void dk_audit_member(const DkHistoryRules *rules, DkVersion *versions, size_t count,
                     GArray *findings);
