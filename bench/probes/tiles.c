/* Stands between the resize kernels' hosts and the rule that chooses their tiles, for fit_tiles.py.
 * The linker sends their calls here. */
#include "base/numbers.h"
#include "gpu/stages/resample/shape.h"

#include <trilobe/trilobe.h>

enum { MAX_SHAPES = 256 };

/* The script reads these as a table of doubles. */
typedef struct offered_shape {
    double call, option, columns, rows;
    double is_chosen; /* by the rule, among those of its call */
    double start, chunk, band, wait, lost_tiles;
    double x_size, y_size; /* of the weights */
    tl_tile_load load;
} offered_shape;

TL_API offered_shape probe_shapes[MAX_SHAPES];
TL_API int probe_shape_count;
TL_API int probe_forced = -1; /* the index of the shape to take */
static int probe_calls;       /* for this launch */

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(tl_choose_shape) __real_tl_choose_shape, __wrap_tl_choose_shape;
__typeof__(tl_recall_shape) __wrap_tl_recall_shape;

bool __wrap_tl_recall_shape(tl_shape_memory *memory, int64_t images, uint16_t circumstances,
                            tl_tile_shape *shape) {
    (void)memory, (void)images, (void)circumstances, (void)shape;
    probe_calls = 0;
    if (probe_forced < 0)
        probe_shape_count = 0;
    return false;
}

static void note(const tl_tiling *tiling, const tl_gpu_facts *facts, int64_t images,
                 const tl_tile_option *options, int32_t option, int32_t rows, bool is_chosen) {
    const tl_tile_option *costs = &options[option];
    const tl_tile_load load = tl_load_of(tiling, facts, images, costs, rows);
    if (load.tiles > 0 && probe_shape_count < MAX_SHAPES)
        probe_shapes[probe_shape_count++] = (offered_shape){probe_calls,
                                                            option,
                                                            costs->columns,
                                                            rows,
                                                            is_chosen,
                                                            costs->start,
                                                            costs->chunk,
                                                            costs->band,
                                                            costs->wait,
                                                            costs->lost_tiles,
                                                            tiling->parameters.x.size,
                                                            tiling->parameters.y.size,
                                                            load};
}

/* A family that asks twice takes the quicker answer. */
tl_tile_shape __wrap_tl_choose_shape(const tl_tiling *tiling, const tl_gpu_facts *facts,
                                     int64_t images, const tl_tile_option *options, int32_t count) {
    tl_tile_shape shape = __real_tl_choose_shape(tiling, facts, images, options, count);
    const int64_t tallest =
        tl_min(tiling->tallest, tl_round_up(tiling->y.outputs, TL_BAND_OUTPUTS));
    if (probe_forced >= 0) {
        const offered_shape *forced = &probe_shapes[probe_forced];
        if (forced->call == probe_calls++)
            return (tl_tile_shape){(int32_t)forced->option, (int32_t)forced->rows, 0};
        shape.time = HUGE_VAL;
        return shape;
    }
    note(tiling, facts, images, options, shape.option, shape.rows, true);
    for (int32_t i = 0; i < count; i++)
        for (int32_t rows = TL_BAND_OUTPUTS; rows <= tallest;
             rows += (rows / 3 + TL_BAND_OUTPUTS) & -TL_BAND_OUTPUTS)
            if (i != shape.option || rows != shape.rows)
                note(tiling, facts, images, options, i, rows, false);
    probe_calls++;
    return shape;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
