/* What the hosts of the fused kernels share: the tables and the rule behind the walk that
 * tile.clh describes. */
#ifndef TL_GPU_STAGES_RESAMPLE_TILING_H
#define TL_GPU_STAGES_RESAMPLE_TILING_H

#include "gpu/stages/resample/axis.h"

typedef struct tl_tiling {
    tl_gpu_axis x, y;
    tl_tile_parameters parameters; /* but for what depends on a run's views and batch */
    int32_t shared_bytes;          /* that those take */
    int32_t chunk_yield;           /* the most output rows that one chunk completes */
    int32_t tallest;               /* the most rows that a tile may have */
    double inputs_per_row;         /* source rows for each output row */
} tl_tiling;

tl_tiling tl_tiling_of(const tl_stage *stage);

/* The same with its rows left alone. */
tl_tiling tl_tiling_across(const tl_tiling *tiling);

/* Whether weights that take so many bytes for each output are worth a table. */
bool tl_tiling_affords(const tl_tiling *tiling, size_t column_bytes, size_t row_bytes);

/* Takes room for `rows` at the end of the `*bytes` of shared memory that are in use. Sizes
 * saturate, at more than any device has. */
tl_shared_rows tl_reserve_rows(int32_t *bytes, int64_t rows, int64_t pitch);
/* Takes room for a ring that holds a chunk and the `window` of source rows before its end, in rows
 * that stand for `height` of those. */
void tl_reserve_ring(int32_t *bytes, tl_tile_parameters *parameters, int32_t window, int32_t height,
                     int64_t pitch);
/* The least odd multiple of `unit` from `bytes` up. Rows of that pitch start in different banks. */
int64_t tl_odd_pitch(int64_t bytes, int32_t unit);

/* After the claim, once the chunk's height is known. It finds the chunk's yield too. */
tl_status tl_tiling_add_finished(tl_gpu_unit *unit, tl_tiling *tiling);

/* Whether 8-bit results can go to the image as they are made, `bytes` at a time. */
bool tl_stores_directly(const tl_view *to, int bytes);
/* Takes room for results, for where they cannot. */
tl_shared_rows tl_reserve_results(int32_t *bytes, int32_t rows, int32_t row_bytes);

/* The tiles cover `height` rows. */
tl_status tl_tiling_launch(tl_gpu_session *session, tl_gpu_kernel *kernel,
                           const tl_tile_parameters *parameters, int32_t shared_bytes,
                           const tl_view *from, const tl_view *to, int64_t height);

#endif
