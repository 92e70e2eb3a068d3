#include "gpu/resample/tiling.h"

#include "base/numbers.h"

enum {
    MAX_TABLE_BYTES = 64 << 20,
    TOO_MANY_BYTES = 1 << 29, /* of shared memory */
    WIDEST_ACCESS = 16
};

tl_tiling tl_tiling_of(const tl_stage *stage) {
    tl_tiling tiling = {.x = tl_gpu_axis_of(stage, false), .y = tl_gpu_axis_of(stage, true)};
    const int32_t last = tiling.y.outputs - 1;
    const int32_t advance = tl_axis_first(&tiling.y, last) - tl_axis_first(&tiling.y, 0) +
                            tl_axis_end(&tiling.y, last) - tl_axis_end(&tiling.y, 0);
    tiling.rows_per_input = 2.0 * last / (double)tl_max(advance, 1);
    tiling.parameters.chunk_rows = TL_CHUNK_ROWS;
    return tiling;
}

bool tl_tiling_affords(const tl_tiling *tiling, size_t column_bytes, size_t row_bytes) {
    return tl_size_sum(tl_size_product((size_t)tiling->x.outputs, column_bytes),
                       tl_size_product((size_t)tiling->y.outputs, row_bytes)) <= MAX_TABLE_BYTES;
}

tl_shared_rows tl_reserve_rows(int32_t *bytes, int64_t rows, int64_t pitch) {
    const tl_shared_rows reserved = {*bytes, (int32_t)tl_min(pitch, TOO_MANY_BYTES)};
    *bytes =
        (int32_t)tl_min(*bytes + tl_round_up(rows * reserved.pitch, WIDEST_ACCESS), TOO_MANY_BYTES);
    return reserved;
}

void tl_tiling_add_ring(tl_tiling *tiling, int32_t window, int32_t height, int64_t pitch) {
    /* An output that was not complete before the chunk still needs one of its rows. */
    const int32_t needed = (window - 1 + tiling->parameters.chunk_rows) / height;
    int32_t rows = 1;
    while (rows < needed)
        rows *= 2;
    tiling->parameters.ring_mask = rows - 1;
    tiling->parameters.ring = tl_reserve_rows(&tiling->shared_bytes, rows, pitch);
}

int64_t tl_odd_pitch(int64_t bytes, int32_t unit) {
    return (tl_divide_up(bytes, unit) | 1) * unit;
}

tl_status tl_tiling_add_tables(tl_gpu_unit *unit, tl_tiling *tiling) {
    tl_tile_parameters *parameters = &tiling->parameters;
    TL_TRY(tl_axis_add_spans(unit, &tiling->x, &parameters->x));
    TL_TRY(tl_axis_add_spans(unit, &tiling->y, &parameters->y));
    const int32_t quads = tiling->y.inputs / TL_QUAD + 2;
    int32_t *finished = tl_gpu_table(unit, (size_t)quads, sizeof *finished, &parameters->finished);
    if (!finished)
        return TL_ERROR_MEMORY;
    for (int32_t quad = 0, rows = 0; quad < quads; quad++) {
        while (rows < tiling->y.outputs && tl_axis_end(&tiling->y, rows) <= quad * TL_QUAD)
            rows++;
        finished[quad] = rows;
        const int32_t before = finished[tl_max(quad - parameters->chunk_rows / TL_QUAD, 0)];
        tiling->chunk_yield = (int32_t)tl_max(tiling->chunk_yield, rows - before);
    }
    return TL_OK;
}

/* Neighbouring tiles both filter the source rows that they share, so tall ones waste less; but
 * short ones spread more evenly over the device. This tries the heights that just fill a number of
 * chunks, and counts the chunks of the busiest compute unit. */
static int32_t choose_height(const tl_tiling *tiling, int64_t strips, int compute_units) {
    const double start_cost = 0.5; /* of a tile, in chunks */
    const int idle_tiles = 1;      /* what a compute unit loses while it fills and drains */
    const int32_t chunk_rows = tiling->parameters.chunk_rows, height = tiling->y.outputs;
    const int32_t lead = tl_axis_count(&tiling->y, height / 2) + TL_QUAD - 1;
    const int32_t tallest = (int32_t)tl_min(tiling->tallest, height);
    int32_t best = 1, rows = 0;
    double least = HUGE_VAL;
    for (int32_t chunks = (int32_t)tl_divide_up(lead, chunk_rows);
         rows < tallest && chunks * (1 + idle_tiles) < least; chunks++) {
        const double fitting = 1 + (chunks * chunk_rows - lead) * tiling->rows_per_input;
        rows = fitting < tallest ? (int32_t)fitting : tallest;
        if (rows > TL_BAND_OUTPUTS && rows < height)
            rows -= rows % TL_BAND_OUTPUTS;
        const int64_t tiles = tl_divide_up(strips * tl_divide_up(height, rows), compute_units);
        const double cost = (chunks + start_cost) * (double)(tiles + idle_tiles);
        if (cost < least)
            least = cost, best = rows;
        if (fitting >= tallest)
            break;
    }
    return best;
}

tl_tile_parameters tl_tiling_fit(const tl_tiling *tiling, const tl_gpu_session *session,
                                 const tl_gpu_unit *unit, int64_t slices) {
    tl_tile_parameters parameters = tiling->parameters;
    const int64_t strips = tl_divide_up(tiling->x.outputs, parameters.columns) * slices *
                           (int64_t)tl_gpu_batch_size(session);
    parameters.rows = choose_height(tiling, strips, unit->facts->compute_units);
    return parameters;
}

bool tl_stores_directly(const tl_gpu_unit *unit, const tl_view *to, int bytes) {
    return unit->after.count == 0 && tl_view_has_packed_rows(to) && tl_gpu_alignment(to) >= bytes;
}

tl_shared_rows tl_reserve_results(int32_t *bytes, int32_t rows, int32_t row_bytes) {
    /* A row that is copied to an odd address is read one word past its end. */
    return tl_reserve_rows(bytes, rows, tl_odd_pitch(row_bytes + 4, WIDEST_ACCESS));
}

tl_status tl_tiling_launch(tl_gpu_session *session, tl_gpu_kernel *kernel,
                           const tl_tile_parameters *parameters, int32_t shared_bytes,
                           const tl_view *from, const tl_view *to) {
    const tl_gpu_launch launch = {.kernel = kernel,
                                  .from = from,
                                  .to = to,
                                  .groups_x = tl_divide_up(to->width, parameters->columns),
                                  .groups_y = tl_divide_up(to->height, parameters->rows),
                                  .shared_bytes = (size_t)shared_bytes,
                                  .parameters = parameters,
                                  .parameter_bytes = sizeof *parameters};
    return tl_gpu_enqueue(session, &launch);
}
