/* The tables of the tensor cores' kernels: see bands.clh. */
#ifndef TL_GPU_STAGES_RESAMPLE_BANDS_H
#define TL_GPU_STAGES_RESAMPLE_BANDS_H

#include "gpu/stages/resample/axis.h"

/* The slabs of the longest band, if bands start at multiples of `alignment`: one, or whole steps
 * of two. */
int32_t tl_band_slabs(const tl_gpu_axis *axis, int32_t alignment);
int32_t tl_band_words(int32_t slabs);

/* `spread` is for pixels that are a word each. */
tl_axis_table tl_bands_of(const tl_gpu_axis *axis, bool spread, int32_t band_words);
tl_status tl_add_restorers(tl_gpu_unit *unit, int64_t *offset);

#endif
