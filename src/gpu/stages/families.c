#include "gpu/stages/families.h"

#include "base/numbers.h"

static const tl_gpu_offer OFFERS[] = {
    {TL_STAGE_POINT, &tl_gpu_band_move_family},
    {TL_STAGE_REMAP, &tl_gpu_band_move_family},
    {TL_STAGE_GATHER, &tl_gpu_band_move_family},
    {TL_STAGE_WARP, &tl_gpu_band_move_family},
    {TL_STAGE_WARP, &tl_gpu_band_warp_family},
    {TL_STAGE_RESAMPLE, &tl_gpu_band_dot_family},
    {TL_STAGE_RESAMPLE, &tl_gpu_band_filter_family},
    {TL_STAGE_SEPARABLE, &tl_gpu_band_filter_family},
    {TL_STAGE_POINT, &tl_gpu_point_family},
    {TL_STAGE_REMAP, &tl_gpu_remap_family},
    {TL_STAGE_HOST, &tl_gpu_host_family},
    {TL_STAGE_SURVEY, &tl_gpu_survey_family},
    {TL_STAGE_USER, &tl_gpu_user_family},
    {TL_STAGE_STENCIL, &tl_gpu_chain_family},
    {TL_STAGE_STENCIL, &tl_gpu_stencil_family},
    {TL_STAGE_SEPARABLE, &tl_gpu_banded_family},
    {TL_STAGE_SEPARABLE, &tl_gpu_separable_family},
    {TL_STAGE_BOX, &tl_gpu_banded_family},
    {TL_STAGE_BOX, &tl_gpu_sums_family},
    {TL_STAGE_BOX, &tl_gpu_box_float_family},
    {TL_STAGE_SAUVOLA, &tl_gpu_sums_family},
    {TL_STAGE_OTSU, &tl_gpu_otsu_family},
    {TL_STAGE_WARP, &tl_gpu_warp_family},
    {TL_STAGE_GATHER, &tl_gpu_remap_family},
    {TL_STAGE_TONE, &tl_gpu_tone_family},
    {TL_STAGE_HISTOGRAM, &tl_gpu_tone_family},
    {TL_STAGE_FILTER, &tl_gpu_filter_family},
    {TL_STAGE_TRANSFORM, &tl_gpu_transform_family},
    {TL_STAGE_MEDIAN, &tl_gpu_median_family},
    {TL_STAGE_DESKEW, &tl_gpu_deskew_family},
    {TL_STAGE_OPENCV, &tl_gpu_opencv_family},
    {TL_STAGE_RESAMPLE, &tl_gpu_resample_down_first_family},
    {TL_STAGE_RESAMPLE, &tl_gpu_resample_vertical_family},
    {TL_STAGE_RESAMPLE, &tl_gpu_resample_tensor_family},
    {TL_STAGE_RESAMPLE, &tl_gpu_resample_dot_family},
    {TL_STAGE_RESAMPLE, &tl_gpu_sweep_across_family},
    {TL_STAGE_RESAMPLE, &tl_gpu_sweep_down_family},
    {TL_STAGE_RESAMPLE, &tl_gpu_resample_scalar_family},
    {TL_STAGE_RESAMPLE, &tl_gpu_resample_line_family},
};

const tl_gpu_offer *tl_gpu_offer_at(size_t index) {
    return index < TL_COUNT(OFFERS) ? &OFFERS[index] : NULL;
}
