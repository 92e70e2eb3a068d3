/* Weights for kernels whose threads make TL_FOUR neighbouring outputs at once. The outputs have a
 * uint4 with their first input and the one past their last, and then a uint4 of weights for each
 * input between, padded with zeros to a multiple of TL_FOUR_INPUTS. Zero times an infinity is not
 * nothing, so unless samples are known to be finite, the padding is TL_NO_TAP. */
#ifndef TL_GPU_STAGES_RESAMPLE_FOURS_H
#define TL_GPU_STAGES_RESAMPLE_FOURS_H

#include "gpu/stages/resample/axis.h"

/* The uint4s that each four takes: its tl_axis_tables' size. */
int32_t tl_fours_size(const tl_gpu_axis *axis);

/* After the claim: whether no float sample, and no sum of them, can be infinite or NaN. */
bool tl_reads_finite_numbers(const tl_gpu_unit *unit);

/* After the claim: whether there are three channels, and the store does the same to each. */
bool tl_stores_three_alike(const tl_gpu_unit *unit);

/* As tl_axis_share, once `tables` has its size. */
tl_status tl_fours_share(tl_gpu_unit *unit, const tl_gpu_axis *axis, bool is_finite,
                         const void *parameters, tl_axis_tables *tables);

#endif
