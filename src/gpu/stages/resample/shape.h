/* The rule that chooses a launch's tiles.
 *
 * Neighbouring tiles both filter the source that they share, so large ones waste less; but small
 * ones spread more evenly over the device, and more of them fit a compute unit to hide each other's
 * waiting. A family lists the widths that it could take, with their costs, and the rule finds the
 * width and height with which the busiest compute unit ends first. bench/fit_tiles.py fits the
 * families' costs to timings of many shapes; these are sm_90's. */
#ifndef TL_GPU_STAGES_RESAMPLE_SHAPE_H
#define TL_GPU_STAGES_RESAMPLE_SHAPE_H

#include "gpu/stages/resample/tiling.h"

#include <stdatomic.h>

typedef struct tl_tile_option {
    int32_t columns, chunk_rows;
    int32_t shared_bytes, band_bytes; /* with no rows, and more for each TL_BAND_OUTPUTS of them */
    int32_t most_resident;            /* on a compute unit, by their registers */
    double start, chunk, band;        /* work, in any one unit */
    double wait;                      /* for each chunk, which only other tiles can fill */
    double lost_tiles;                /* of work, each time that a compute unit fills and drains */
} tl_tile_option;

/* Of the busiest compute unit. */
typedef struct tl_tile_load {
    double tiles;         /* 0 if such a tile does not fit */
    double waves;         /* how often it fills with them */
    double chunks, bands; /* of each */
} tl_tile_load;

tl_tile_load tl_load_of(const tl_tiling *tiling, const tl_gpu_facts *facts, int64_t images,
                        const tl_tile_option *option, int32_t rows);

typedef struct tl_tile_shape {
    int32_t option, rows;
    double time; /* in the options' unit of work; not remembered */
} tl_tile_shape;

/* At least one option must fit with TL_BAND_OUTPUTS rows. `images` are launched together. */
tl_tile_shape tl_choose_shape(const tl_tiling *tiling, const tl_gpu_facts *facts, int64_t images,
                              const tl_tile_option *options, int32_t count);

int64_t tl_images_at_once(const tl_gpu_session *session, const tl_view *to);

/* Choosing takes about as long as launching, so a family keeps its last choice. `circumstances` is
 * all else that its options depend on. A memory starts as 0, and threads may share it. */
typedef _Atomic uint64_t tl_shape_memory;

bool tl_recall_shape(tl_shape_memory *memory, int64_t images, uint16_t circumstances,
                     tl_tile_shape *shape);
void tl_keep_shape(tl_shape_memory *memory, int64_t images, uint16_t circumstances,
                   tl_tile_shape shape);

#endif
