#include "gpu/stages/resample/tensor_host.h"

#include "base/numbers.h"
#include "gpu/stages/resample/shape.h"

#include <string.h>

enum { FIRST_PTX = 80, FIRST_BULK_PTX = 90 };

bool tl_suits_tensor_cores(const tl_gpu_unit *unit) {
    return unit->facts->ptx >= FIRST_PTX && unit->own.first->in.pixel.sample == TL_U8;
}

bool tl_has_bulk_copies(const tl_gpu_facts *facts) {
    return facts->api == TL_GPU_CUDA && facts->ptx >= FIRST_BULK_PTX;
}

bool tl_load_keeps_words(const tl_gpu_unit *unit) {
    const tl_pixel word = {TL_U8, 4};
    return !unit->before.count || (tl_same_pixel(unit->before.first->in.pixel, word) &&
                                   tl_same_pixel(unit->own.first->in.pixel, word));
}

static bool is_only(tl_gpu_stages stages, tl_point_kind kind) {
    return stages.count == 1 && stages.first->points.count == 1 &&
           stages.first->points.ops->kind == kind;
}

bool tl_only_premultiplies(const tl_gpu_unit *unit) {
    return unit->from.pixel.channels == 4 && is_only(unit->before, TL_POINT_PREMULTIPLY);
}

bool tl_is_straight(const tl_gpu_unit *unit) {
    return tl_only_premultiplies(unit) && is_only(unit->after, TL_POINT_UNPREMULTIPLY);
}

int32_t tl_widest_tile(bool has_long_bands, int32_t channels) {
    return TL_TENSOR_WARPS * TL_BAND_OUTPUTS * (has_long_bands ? 1 : 2) * (channels == 1 ? 2 : 1);
}

void tl_fill_digits(char *defines, const int *values) {
    while ((defines = strchr(defines, '#')))
        *defines = (char)('0' + *values++);
}

int64_t tl_congruent(int64_t least, int64_t wanted, int64_t power) {
    return least + ((wanted - least) & (power - 1));
}

/* A warp reads 8 quads of rows at once, with 4 lanes along each. Their banks differ if quads are 4
 * lanes' steps apart, and with 3 to 10 at most two lanes share a bank. */
int64_t tl_quad_pitch(int64_t row_pitch, int32_t pixel_bytes, int64_t skews) {
    const int64_t step = pixel_bytes == 3 ? 3 : 1;
    int64_t steps = skews == TL_PIECE_BYTES ? 4 : 3;
    while ((steps * step - row_pitch) % (skews / 4) != 0)
        steps++;
    return tl_congruent(TL_QUAD * row_pitch, 4 * steps * step, TL_BANK_BYTES);
}

/* A warp reads 4 rows at once, whose banks differ if they are an odd quarter of all banks apart.
 * This is as near to that as the image's stride allows. */
void tl_reserve_source(int32_t *bytes, const tl_view *from, int32_t planes, int32_t rows,
                       int32_t row_bytes, tl_run_parameters *p) {
    /* Pieces come twice from the cache unless they keep their places in its sectors. */
    const int64_t skews = TL_SECTOR_BYTES;
    const int64_t pieces = tl_round_up((int64_t)row_bytes + TL_PIECE_BYTES, TL_PIECE_BYTES);
    const int64_t wanted = tl_congruent(TL_BANK_BYTES / 4 - skews / 2, from->y_stride, skews);
    const int64_t pitch = tl_congruent(pieces, wanted, TL_BANK_BYTES / 2);
    const int64_t plane_pitch = tl_congruent(rows * pitch, from->channel_stride, skews);
    *bytes = (int32_t)tl_round_up(*bytes, skews);
    p->source = tl_reserve_rows(bytes, 1, planes * plane_pitch + skews);
    p->source.pitch = (int32_t)tl_min(pitch, *bytes);
    p->plane_pitch = (int32_t)tl_min(plane_pitch, *bytes);
    p->tile.skew_mask = (int32_t)skews - 1;
}

tl_status tl_tensor_source(tl_gpu_session *session, const tl_gpu_unit *unit, bool takes_planes,
                           const tl_view *from, tl_view *source) {
    *source = *from;
    if (tl_view_has_packed_rows(from) ? from->pixel.channels < 4 || tl_gpu_alignment(from) >= 4
                                      : takes_planes && (from->x_stride == 1 || from->yuv))
        return TL_OK;
    TL_TRY(tl_gpu_scratch(session, unit->from, from->slices, source));
    return tl_gpu_copy(session, from, source);
}

/* Tiles that start early go wherever the kernel before them ends first, so some compute units would
 * get all that they can hold, and others few. More shared memory keeps each to its share. */
tl_status tl_launch_evenly(tl_gpu_session *session, const tl_gpu_facts *facts,
                           tl_gpu_kernel *kernel, const tl_tile_parameters *parameters,
                           int32_t shared_bytes, const tl_view *from, const tl_view *to,
                           int64_t height) {
    const int64_t tiles = tl_divide_up(to->width, parameters->columns) *
                          tl_divide_up(height, parameters->rows) * to->slices;
    const int64_t share = tl_divide_up(tiles, facts->compute_units);
    if (tl_has_bulk_copies(facts) && tl_gpu_batch_size(session) == 1 && share > 1) {
        const int64_t too_many =
            (int64_t)facts->unit_shared_bytes / (share + 1) - TL_RESERVED_BYTES + TL_PIECE_BYTES;
        shared_bytes = (int32_t)tl_max(shared_bytes, too_many);
    }
    return tl_tiling_launch(session, kernel, parameters, shared_bytes, from, to, height);
}

tl_status tl_launch_runs(tl_gpu_session *session, tl_gpu_kernel *kernel,
                         const tl_run_parameters *parameters, int32_t shared_bytes,
                         const tl_view *from, const tl_view *to) {
    const tl_gpu_launch launch = {.kernel = kernel,
                                  .from = from,
                                  .to = to,
                                  .groups_x = tl_divide_up(to->width, parameters->tile.columns),
                                  .groups_y = tl_divide_up(to->height, parameters->tile.rows),
                                  .shared_bytes = (size_t)shared_bytes,
                                  .parameters = parameters,
                                  .parameter_bytes = sizeof *parameters};
    return tl_gpu_enqueue(session, &launch);
}

tl_shared_rows tl_reserve_slices(int32_t *bytes, int32_t samples) {
    tl_reserve_rows(bytes, 1, TL_PIECE_BYTES);
    return tl_reserve_rows(bytes, TL_TENSOR_WARPS,
                           TL_OUT_BYTES(tl_divide_up(samples, TL_WORD_SAMPLES)));
}

bool tl_stores_slices_directly(const tl_view *to, int32_t columns) {

    if (!tl_gpu_is_planar(to))
        return tl_stores_directly(to, columns * to->pixel.channels > TL_WORD_SAMPLES ? 8 : 4);
    const int bytes = columns > TL_WORD_SAMPLES ? 8 : 4;
    return columns % TL_WORD_SAMPLES == 0 && tl_gpu_alignment(to) >= bytes &&
           to->width % bytes == 0;
}
