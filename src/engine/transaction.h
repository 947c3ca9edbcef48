/* One step, one transaction. */
#pragma once

#include "engine/step.h"

/* Connects to --target and runs `work` in a transaction. The rejected rows and the run's record
 * commit with the data; after a failure, they are written on their own. After a conflict with
 * another writer, `work` runs again. */
bool dk_transaction_run(DkStep *step, DkDbWork work, void *context, GError **error);

/* Whether a DK_ERROR_CONFLICT would start the step again. */
bool dk_transaction_can_restart(const DkStep *step);

/* Records a step whose work is over, in a transaction of its own. Trouble is only logged. */
void dk_transaction_record(DkStep *step, const GError *failure);
