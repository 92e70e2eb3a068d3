/* Planning, and the choice of device. */
#ifndef TL_RUN_CHOOSE_H
#define TL_RUN_CHOOSE_H

#include "api/context.h"

/* What bears on the choice, beside the plan. */
typedef struct tl_errand {
    double times;        /* that it is run on host pixels */
    uint64_t jpeg_bytes; /* if a GPU could decode the input too; else 0 */
    bool needs_gpu;      /* for that */
} tl_errand;

/* *gpu is NULL for the CPU, and otherwise borrowed from the context. "auto" opens a GPU only where
 * that pays. */
tl_status tl_choose_device(tl_context *context, const tl_plan *plan, tl_errand errand,
                           tl_gpu **gpu);

/* Checks the input, if it is an image, plans and chooses. Release the
 * plan after a failure too. */
tl_status tl_plan_and_choose(tl_context *context, const tl_plan_request *request,
                             const tl_image *from, tl_errand errand, tl_plan **plan, tl_gpu **gpu);

#endif
