#include "gpu/stages/resample/shape.h"

#include "base/numbers.h"

static int64_t chunks_of(const tl_tiling *tiling, const tl_tile_option *option, int32_t rows) {
    const int lead = tiling->y.taps->taps ? TL_QUAD - 1 : 0; /* to start at a whole quad */
    const double inputs = lead + tl_axis_count(&tiling->y, tiling->y.outputs / 2) +
                          (rows - 1) * tiling->inputs_per_row;
    return (int64_t)ceil(fmin(inputs, tiling->y.inputs) / option->chunk_rows);
}

tl_tile_load tl_load_of(const tl_tiling *tiling, const tl_gpu_facts *facts, int64_t images,
                        const tl_tile_option *option, int32_t rows) {
    const int64_t bands = rows / TL_BAND_OUTPUTS;
    const int64_t bytes = option->shared_bytes + bands * option->band_bytes;
    if ((size_t)bytes > facts->max_shared_bytes)
        return (tl_tile_load){0};
    const double tiles = (double)images * (double)tl_divide_up(tiling->x.outputs, option->columns) *
                         (double)tl_divide_up(tiling->y.outputs, rows);
    const int64_t resident = tl_clamp(
        (int64_t)facts->unit_shared_bytes / (bytes + TL_RESERVED_BYTES), 1, option->most_resident);
    const double busiest = ceil(tiles / facts->compute_units);
    return (tl_tile_load){busiest, ceil(busiest / (double)resident),
                          (double)chunks_of(tiling, option, rows), (double)bands};
}

static double time_of(tl_tile_load load, const tl_tile_option *option) {
    const double work = option->start + load.chunks * option->chunk + load.bands * option->band;
    return work * (load.tiles + option->lost_tiles * load.waves) +
           option->wait * load.chunks * load.waves;
}

/* The least that makes fewer tiles: no other can be quicker. */
static int32_t next_height(const tl_tiling *tiling, int32_t rows) {
    const int32_t outputs = tiling->y.outputs, fewer = (outputs - 1) / rows;
    return fewer ? ((outputs - 1) / fewer + TL_BAND_OUTPUTS) & -TL_BAND_OUTPUTS : INT32_MAX;
}

tl_tile_shape tl_choose_shape(const tl_tiling *tiling, const tl_gpu_facts *facts, int64_t images,
                              const tl_tile_option *options, int32_t count) {
    const int64_t tallest =
        tl_min(tiling->tallest, tl_round_up(tiling->y.outputs, TL_BAND_OUTPUTS));
    tl_tile_shape best = {count - 1, TL_BAND_OUTPUTS, HUGE_VAL};
    for (int32_t i = 0; i < count; i++)
        for (int32_t rows = TL_BAND_OUTPUTS; rows <= tallest; rows = next_height(tiling, rows)) {
            const tl_tile_load load = tl_load_of(tiling, facts, images, &options[i], rows);
            const double time = time_of(load, &options[i]);
            if (load.tiles > 0 && time < best.time)
                best = (tl_tile_shape){i, rows, time};
        }
    return best;
}

int64_t tl_images_at_once(const tl_gpu_session *session, const tl_view *to) {
    return tl_min(to->slices, INT32_MAX) * (int64_t)tl_gpu_batch_size(session);
}

/* From the top: 28 bits of images, 16 of circumstances, 4 of the option and 16 of rows. */
enum { OPTION_SHIFT = 16, KEY_SHIFT = 20, MOST_IMAGES = 1 << 27 };

static uint64_t key_of(int64_t images, uint16_t circumstances) {
    return (uint64_t)tl_min(images, MOST_IMAGES) << 16 | circumstances;
}

bool tl_recall_shape(tl_shape_memory *memory, int64_t images, uint16_t circumstances,
                     tl_tile_shape *shape) {
    const uint64_t kept = atomic_load_explicit(memory, memory_order_relaxed);
    *shape = (tl_tile_shape){(int32_t)(kept >> OPTION_SHIFT & 0xF), (uint16_t)kept, 0};
    return kept >> KEY_SHIFT == key_of(images, circumstances);
}

void tl_keep_shape(tl_shape_memory *memory, int64_t images, uint16_t circumstances,
                   tl_tile_shape shape) {
    const uint64_t kept = key_of(images, circumstances) << KEY_SHIFT |
                          (uint64_t)shape.option << OPTION_SHIFT | (uint64_t)shape.rows;
    atomic_store_explicit(memory, kept, memory_order_relaxed);
}
