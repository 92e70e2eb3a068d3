/* What the hosts of the tensor cores' kernels share. */
#ifndef TL_GPU_STAGES_RESAMPLE_TENSOR_HOST_H
#define TL_GPU_STAGES_RESAMPLE_TENSOR_HOST_H

#include "gpu/stages/resample/tiling.h"

enum {
    TL_TENSOR_THREADS = 128,
    TL_TENSOR_WARPS = TL_TENSOR_THREADS / TL_WARP_LANES,

    TL_BANK_BYTES = 128, /* all the banks of shared memory, side by side */
    TL_SECTOR_BYTES = 32
};

bool tl_suits_tensor_cores(const tl_gpu_unit *unit);
bool tl_has_bulk_copies(const tl_gpu_facts *facts);

/* Before the claim: whether runs.clh can apply the point stages on offer as it loads. */
bool tl_load_keeps_words(const tl_gpu_unit *unit);
/* After it: whether the point stages only premultiply four channels, and undo that. */
bool tl_only_premultiplies(const tl_gpu_unit *unit);
bool tl_is_straight(const tl_gpu_unit *unit);

/* The columns whose horizontal bands a group keeps in its registers. */
int32_t tl_widest_tile(bool has_long_bands, int32_t channels);

/* Puts one digit for each # of `defines`. printf would take longer than all else that a new size
 * needs here. */
void tl_fill_digits(char *defines, const int *values);

/* The least number from `least` up that leaves `wanted` over a power of two. */
int64_t tl_congruent(int64_t least, int64_t wanted, int64_t power);
/* Of a stage whose rows keep their addresses modulo `skews`. */
int64_t tl_quad_pitch(int64_t row_pitch, int32_t pixel_bytes, int64_t skews);
/* Takes room for so many `rows` of `row_bytes` in each plane, as runs.clh reads them. */
void tl_reserve_source(int32_t *bytes, const tl_view *from, int32_t planes, int32_t rows,
                       int32_t row_bytes, tl_run_parameters *p);

/* A view that the kernels can read: `from`, or a copy of it. */
tl_status tl_tensor_source(tl_gpu_session *session, const tl_gpu_unit *unit, bool takes_planes,
                           const tl_view *from, tl_view *source);

/* As tl_tiling_launch. */
tl_status tl_launch_evenly(tl_gpu_session *session, const tl_gpu_facts *facts,
                           tl_gpu_kernel *kernel, const tl_tile_parameters *parameters,
                           int32_t shared_bytes, const tl_view *from, const tl_view *to,
                           int64_t height);
tl_status tl_launch_runs(tl_gpu_session *session, tl_gpu_kernel *kernel,
                         const tl_run_parameters *parameters, int32_t shared_bytes,
                         const tl_view *from, const tl_view *to);

/* Takes room for the rows through which results.clh stores slices of so many `samples`. */
tl_shared_rows tl_reserve_slices(int32_t *bytes, int32_t samples);
/* Whether results.clh can store slices of so many `columns` as they are made. */
bool tl_stores_slices_directly(const tl_view *to, int32_t columns);

#endif
