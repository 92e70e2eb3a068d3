#include "cpu/stages/kinds.h"

const tl_cpu_kind *tl_cpu_kind_of(const tl_stage *stage) {
    static const tl_cpu_kind *const kinds[TL_STAGE_KINDS] = {
        [TL_STAGE_POINT] = &tl_cpu_point,     [TL_STAGE_REMAP] = &tl_cpu_remap,
        [TL_STAGE_STENCIL] = &tl_cpu_stencil, [TL_STAGE_SEPARABLE] = &tl_cpu_separable,
        [TL_STAGE_BOX] = &tl_cpu_box,         [TL_STAGE_SAUVOLA] = &tl_cpu_sauvola,
        [TL_STAGE_OTSU] = &tl_cpu_otsu,       [TL_STAGE_WARP] = &tl_cpu_warp,
        [TL_STAGE_HOST] = &tl_cpu_host,       [TL_STAGE_SURVEY] = &tl_cpu_survey,
        [TL_STAGE_GATHER] = &tl_cpu_gather,   [TL_STAGE_HISTOGRAM] = &tl_cpu_histogram,
        [TL_STAGE_FILTER] = &tl_cpu_filter,   [TL_STAGE_TRANSFORM] = &tl_cpu_transform,
        [TL_STAGE_OPENCV] = &tl_cpu_opencv,   [TL_STAGE_MEDIAN] = &tl_cpu_median,
        [TL_STAGE_DESKEW] = &tl_cpu_deskew,
    };
    return stage->kind == TL_STAGE_TONE ? tl_cpu_tone_kind(stage) : kinds[stage->kind];
}
