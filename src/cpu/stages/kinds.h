/* The kinds of stage that the CPU runs, each in a file of its name. */
#ifndef TL_CPU_STAGES_KINDS_H
#define TL_CPU_STAGES_KINDS_H

#include "cpu/band.h"

extern const tl_cpu_kind tl_cpu_point, tl_cpu_remap, tl_cpu_host, tl_cpu_survey;
extern const tl_cpu_kind tl_cpu_stencil, tl_cpu_separable, tl_cpu_box, tl_cpu_sauvola, tl_cpu_otsu,
    tl_cpu_warp;
extern const tl_cpu_kind tl_cpu_gather, tl_cpu_histogram, tl_cpu_filter, tl_cpu_transform,
    tl_cpu_opencv, tl_cpu_median, tl_cpu_deskew;

const tl_cpu_kind *tl_cpu_tone_kind(const tl_stage *stage);
/* For a resample stage of one axis. One of two axes is run as two such stages. */
const tl_cpu_kind *tl_cpu_resample_kind(const tl_stage *stage);

#endif
