/* Planning, and the choice of device. */
#ifndef TL_RUN_CHOOSE_H
#define TL_RUN_CHOOSE_H

#include "api/context.h"

/* Where to run `plan` on host pixels `times` over: *gpu is NULL for the CPU, and otherwise
 * borrowed from the context. "auto" opens a GPU only where that pays. */
tl_status tl_choose_device(tl_context *context, const tl_plan *plan, double times, tl_gpu **gpu);

/* Checks the input, if it is an image, plans and chooses. Release the
 * plan after a failure too. */
tl_status tl_plan_and_choose(tl_context *context, const tl_plan_request *request,
                             const tl_image *from, double times, tl_plan **plan, tl_gpu **gpu);

#endif
