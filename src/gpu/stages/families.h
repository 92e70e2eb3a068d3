/* The kernel families. A new one is a line here and a line in families.c. */
#ifndef TL_GPU_STAGES_FAMILIES_H
#define TL_GPU_STAGES_FAMILIES_H

#include "gpu/family.h"

extern const tl_gpu_family tl_gpu_band_move_family, tl_gpu_band_warp_family;
extern const tl_gpu_family tl_gpu_band_dot_family, tl_gpu_band_filter_family;
extern const tl_gpu_family tl_gpu_point_family;
extern const tl_gpu_family tl_gpu_remap_family;
extern const tl_gpu_family tl_gpu_host_family, tl_gpu_survey_family;
extern const tl_gpu_family tl_gpu_user_family;
extern const tl_gpu_family tl_gpu_chain_family;
extern const tl_gpu_family tl_gpu_stencil_family;
extern const tl_gpu_family tl_gpu_banded_family;
extern const tl_gpu_family tl_gpu_separable_family;
extern const tl_gpu_family tl_gpu_sums_family;
extern const tl_gpu_family tl_gpu_box_float_family;
extern const tl_gpu_family tl_gpu_otsu_family;
extern const tl_gpu_family tl_gpu_warp_family;
extern const tl_gpu_family tl_gpu_tone_family;
extern const tl_gpu_family tl_gpu_filter_family;
extern const tl_gpu_family tl_gpu_transform_family;
extern const tl_gpu_family tl_gpu_opencv_family, tl_gpu_median_family, tl_gpu_deskew_family;
extern const tl_gpu_family tl_gpu_resample_down_first_family, tl_gpu_resample_vertical_family;
extern const tl_gpu_family tl_gpu_resample_tensor_family;
extern const tl_gpu_family tl_gpu_resample_dot_family;
extern const tl_gpu_family tl_gpu_sweep_across_family, tl_gpu_sweep_down_family;
extern const tl_gpu_family tl_gpu_resample_scalar_family;
extern const tl_gpu_family tl_gpu_resample_line_family;

#endif
