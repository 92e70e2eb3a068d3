/* Families for pixels of more than TL_MAX_CHANNELS bands, which lie side by side in packed rows.
 * Their kernels see a row as grey samples and take the count of bands as an argument, so their
 * point stages are those of one band. */
#ifndef TL_GPU_STAGES_BANDS_BANDS_H
#define TL_GPU_STAGES_BANDS_BANDS_H

#include "gpu/stages/families.h"

#include "gpu/stages/bands/parameters.h"

/* The stages that each family is good for. */
bool tl_band_move_takes(const tl_stage *stage);
bool tl_band_warp_takes(const tl_stage *stage);
bool tl_band_dot_takes(const tl_gpu_facts *facts, const tl_stage *stage);
bool tl_band_filter_takes(const tl_gpu_facts *facts, const tl_stage *stage);

/* Whether a unit that only copies has a kernel for these views, of which one is planar. */
bool tl_band_planes_suit(const tl_view *from, const tl_view *to);
tl_status tl_band_planes_declare(tl_gpu_unit *unit, tl_gpu_kernel *kernels[2]);
tl_status tl_band_planes_run(tl_gpu_session *session, const tl_gpu_unit *unit,
                             tl_gpu_kernel *const kernels[2], const tl_view *from,
                             const tl_view *to);

static inline bool tl_is_wide(const tl_stage *stage) {
    return stage->in.pixel.channels > TL_MAX_CHANNELS;
}

/* Of at least 2. */
static inline tl_band_count tl_count_of(int32_t count) {
    return (tl_band_count){count, UINT32_MAX / (uint32_t)count + 1};
}

/* Claims `count` stages with their point stages, and gives the unit a zeroed state; or NULL. */
void *tl_claim_for_bands(tl_gpu_unit *unit, size_t count, size_t state_bytes);
/* A table with each band's word of the claimed stage's `fill`. */
tl_status tl_add_band_fills(tl_gpu_unit *unit, const uint32_t *fill, int64_t *offset);
/* Fills in the spec's pixels and its point stages. */
tl_status tl_declare_for_bands(tl_gpu_unit *unit, tl_gpu_kernel_spec spec,
                               tl_gpu_kernel **declared);

#endif
