#include "gpu/stages/resample/tiling.h"

#include "base/numbers.h"

enum {
    MAX_TABLE_BYTES = 64 << 20,
    TALLEST_ACROSS = 2 * TL_CHUNK_ROWS, /* such tiles share no rows, so short ones waste none */
    TOO_MANY_BYTES = 1 << 29            /* of shared memory */
};

tl_tiling tl_tiling_of(const tl_stage *stage) {
    tl_tiling tiling = {.x = tl_gpu_axis_of(stage, false), .y = tl_gpu_axis_of(stage, true)};
    /* The filters of the first and last rows are cut off. */
    const int32_t high = tiling.y.outputs / 4, low = tiling.y.outputs - 1 - high;
    const int32_t advance = tl_axis_first(&tiling.y, low) - tl_axis_first(&tiling.y, high) +
                            tl_axis_end(&tiling.y, low) - tl_axis_end(&tiling.y, high);
    tiling.inputs_per_row = advance / (2.0 * (double)tl_max(low - high, 1));
    tiling.parameters.chunk_rows = TL_CHUNK_ROWS;
    return tiling;
}

tl_tiling tl_tiling_across(const tl_tiling *tiling) {
    static const tl_axis LEFT_ALONE;
    tl_tiling across = *tiling;
    across.y = (tl_gpu_axis){&LEFT_ALONE, tiling->y.inputs, tiling->y.inputs};
    across.inputs_per_row = 1;
    across.tallest = TALLEST_ACROSS;
    return across;
}

bool tl_tiling_affords(const tl_tiling *tiling, size_t column_bytes, size_t row_bytes) {
    return tl_size_sum(tl_size_product((size_t)tiling->x.outputs, column_bytes),
                       tl_size_product((size_t)tiling->y.outputs, row_bytes)) <= MAX_TABLE_BYTES;
}

tl_shared_rows tl_reserve_rows(int32_t *bytes, int64_t rows, int64_t pitch) {
    const tl_shared_rows reserved = {*bytes, (int32_t)tl_min(pitch, TOO_MANY_BYTES)};
    *bytes = (int32_t)tl_min(*bytes + tl_round_up(rows * reserved.pitch, TL_PIECE_BYTES),
                             TOO_MANY_BYTES);
    return reserved;
}

void tl_reserve_ring(int32_t *bytes, tl_tile_parameters *parameters, int32_t window, int32_t height,
                     int64_t pitch) {
    /* An output that was not complete before the chunk still needs one of its rows. */
    const int32_t rows = (window - 1 + parameters->chunk_rows) / height;
    parameters->ring = tl_reserve_rows(bytes, rows, pitch);
    parameters->ring_bytes = (int32_t)tl_min(rows * pitch, TOO_MANY_BYTES);
}

int64_t tl_odd_pitch(int64_t bytes, int32_t unit) {
    return (tl_divide_up(bytes, unit) | 1) * unit;
}

tl_status tl_tiling_add_finished(tl_gpu_unit *unit, tl_tiling *tiling) {
    tl_tile_parameters *parameters = &tiling->parameters;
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

bool tl_stores_directly(const tl_view *to, int bytes) {
    return tl_view_has_packed_rows(to) && tl_gpu_alignment(to) >= bytes &&
           tl_view_row_bytes(to) % bytes == 0;
}

tl_shared_rows tl_reserve_results(int32_t *bytes, int32_t rows, int32_t row_bytes) {
    /* A row that is copied to an odd address is read one word past its end. */
    return tl_reserve_rows(bytes, rows, tl_odd_pitch(row_bytes + 4, TL_PIECE_BYTES));
}

tl_status tl_tiling_launch(tl_gpu_session *session, tl_gpu_kernel *kernel,
                           const tl_tile_parameters *parameters, int32_t shared_bytes,
                           const tl_view *from, const tl_view *to, int64_t height) {
    const tl_gpu_launch launch = {.kernel = kernel,
                                  .from = from,
                                  .to = to,
                                  .groups_x = tl_divide_up(to->width, parameters->columns),
                                  .groups_y = tl_divide_up(height, parameters->rows),
                                  .shared_bytes = (size_t)shared_bytes,
                                  .parameters = parameters,
                                  .parameter_bytes = sizeof *parameters,
                                  .box = {parameters->box_bytes, TL_CHUNK_ROWS, TL_QUAD}};
    return tl_gpu_enqueue(session, &launch);
}
