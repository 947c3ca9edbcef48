/* One step, one transaction. */
#pragma once

#include "engine/step.h"

/* Connects to --target and runs `work` in a transaction. The rejected rows and the run's record
 * commit with the data; after a failure, they are written on their own. After a
 * DK_ERROR_CONFLICT, `work` runs again. */
bool dk_transaction_run(DkStep *step, DkDbWork work, void *context, GError **error);

/* Records a step whose work is over, in a transaction of its own. Trouble is only logged. */
void dk_transaction_record(DkStep *step, const GError *failure);
