/* The weights of the axis along which sweep.cl goes, in steps as parameters.h describes. */
#ifndef TL_GPU_STAGES_RESAMPLE_SWEEP_STEPS_H
#define TL_GPU_STAGES_RESAMPLE_SWEEP_STEPS_H

#include "gpu/stages/resample/axis.h"

enum { TL_MOST_OPEN = 8 };

/* The most outputs that are open at once, in a few classes: its tl_axis_tables' size. It is over
 * TL_MOST_OPEN where the axis cannot be swept. */
int32_t tl_steps_size(const tl_gpu_axis *axis);

/* The most outputs that take no more than so many steps, wherever they start. */
int32_t tl_outputs_in_steps(const tl_gpu_axis *axis, int64_t steps);

/* As tl_axis_share, once `tables` has its size. */
tl_status tl_steps_share(tl_gpu_unit *unit, const tl_gpu_axis *axis, bool is_finite,
                         const void *parameters, tl_axis_tables *tables);

#endif
