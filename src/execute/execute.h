/* Runs plans on views of any size and in any memory. */
#ifndef TL_EXECUTE_EXECUTE_H
#define TL_EXECUTE_EXECUTE_H

#include "execute/executor.h"

/* Set the executor's first fields beforehand. One that will wait anyway should work `beside` the
 * caller's queue, so that its transfers overlap those of others. */
tl_status tl_executor_begin(tl_executor *executor, bool beside);
/* The monitor advances by `share`. */
tl_status tl_executor_run(tl_executor *executor, const tl_work *work, size_t count, double share);
/* Follows a successful begin, and gives `status` back if that is a failure. */
tl_status tl_executor_end(tl_executor *executor, tl_status status);

/* All three, for one piece of work. */
tl_status tl_execute(tl_context *context, tl_gpu *gpu, const tl_work *work, tl_monitor *monitor,
                     double share);

/* Notes that a GPU gets this work. Once that shows that a pipeline meets more than one size, it
 * builds the programs for all sizes, so that no later one has to wait for the compiler. */
void tl_foresee_sizes(tl_executor executor, const tl_plan_request *request, const tl_work *work);
/* Whether a GPU has had a plan like this one. */
bool tl_is_familiar(const tl_context *context, const tl_plan *plan);

/* Appends the lines of --explain for a plan: device, passes, stages, whole images and scratch. */
tl_status tl_explain_plan(tl_context *context, tl_gpu *gpu, const tl_plan *plan, tl_text *text);

#endif
