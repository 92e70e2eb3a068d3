#include "gpu/stages/warp/transpose.h"

#include <stdio.h>

enum { THREADS = 256 };

/* The first of the `count` source pixels that an axis steps through, or -1 unless its steps are
 * whole pixels and all lie inside. */
static int64_t first_inside(int64_t start, int64_t step, int64_t count, int64_t size) {
    const int64_t one = (int64_t)1 << TL_WARP_BITS;
    const int64_t first = tl_warp_floor(start) - (step < 0 ? count - 1 : 0);
    return (step == one || step == -one) && first + count <= size ? tl_max(first, -1) : -1;
}

static tl_status prepare_form(tl_gpu_unit *unit, bool is_planar, tl_transpose_form *form) {
    const tl_pixel pixel = unit->from.pixel;
    const int bytes = is_planar ? (int)pixel.sample : tl_pixel_bytes(pixel);
    /* Runs of a few hundred bytes at most leave room for many groups, and are whole pieces. */
    form->columns = bytes <= 4 ? 64 : 32;
    form->rows = form->columns * (bytes == 1 ? 2 : 1);
    const int in_pitch = tl_filter_run_pitch(form->columns * bytes),
              out_pitch = tl_filter_run_pitch(form->rows * bytes);
    form->shared_bytes =
        (size_t)form->rows * (size_t)in_pitch + (size_t)form->columns * (size_t)out_pitch;
    if (form->shared_bytes > unit->facts->max_shared_bytes)
        return TL_OK;
    /* A thread's rows must be a multiple of a piece apart. */
    const int threads = tl_gpu_threads(unit->facts, THREADS);
    const int lanes = (int)tl_min(bytes == 1 ? 8 : 16, threads / TL_ROW_PIECE);
    for (int is_aligned = 0; is_aligned < 2; is_aligned++) {
        char defines[128];
        snprintf(
            defines, sizeof defines,
            "IS_PLANAR=%d READS_ALIGNED=%d TILE_ROWS=%d TILE_COLUMNS=%d IN_PITCH=%d OUT_PITCH=%d "
            "ROW_LANES=%d",
            is_planar, is_aligned, form->rows, form->columns, in_pitch, out_pitch, lanes);
        const tl_gpu_kernel_spec spec = {.file = "transpose.cl",
                                         .name = "transpose",
                                         .defines = defines,
                                         .threads = threads,
                                         .starts_early = true};
        TL_TRY(tl_gpu_declare(unit, &spec, &form->kernels[is_aligned]));
    }
    return TL_OK;
}

tl_status tl_transpose_prepare(tl_gpu_unit *unit, tl_transpose *transpose) {
    const tl_warp *warp = &unit->own.first->warp;
    const tl_frame in = unit->from, out = unit->to;
    if (warp->taps != 1 || warp->u_per_x || warp->v_per_y || !tl_filter_only_copies(unit->before) ||
        !tl_filter_only_copies(unit->after))
        return TL_OK;
    transpose->source = (tl_rect){first_inside(warp->u0, warp->u_per_y, out.height, in.width),
                                  first_inside(warp->v0, warp->v_per_x, out.width, in.height),
                                  out.height, out.width};
    if (transpose->source.x < 0 || transpose->source.y < 0)
        return TL_OK;
    TL_TRY(prepare_form(unit, false, &transpose->forms[TL_ROWS_PACKED]));
    return in.pixel.channels > 1 ? prepare_form(unit, true, &transpose->forms[TL_ROWS_PLANAR])
                                 : TL_OK;
}

bool tl_transpose_takes(const tl_transpose *transpose, const tl_view *from, const tl_view *to) {
    const int layout = tl_filter_row_layout(from, to);
    return layout < TL_ROW_LAYOUTS && transpose->forms[layout].kernels[0];
}

static tl_view with_rows_reversed(tl_view view, bool reverses) {
    if (reverses) {
        view.offset += (view.height - 1) * view.y_stride;
        view.y_stride = -view.y_stride;
    }
    return view;
}

tl_status tl_transpose_run(tl_gpu_session *session, const tl_gpu_unit *unit,
                           const tl_transpose *transpose, const tl_view *from, const tl_view *to) {
    const tl_warp *warp = &unit->own.first->warp;
    const int layout = tl_filter_row_layout(from, to);
    const tl_transpose_form *form = &transpose->forms[layout];
    /* Either flip is one of the order of rows, on one side or the other. */
    const tl_view source =
        with_rows_reversed(tl_view_crop(from, transpose->source), warp->v_per_x < 0);
    const tl_view destination = with_rows_reversed(*to, warp->u_per_y < 0);
    const int planes = layout == TL_ROWS_PLANAR ? to->pixel.channels : 1;
    const tl_gpu_launch launch = {.kernel =
                                      form->kernels[tl_gpu_alignment(&source) >= TL_ROW_PIECE],
                                  .from = &source,
                                  .to = &destination,
                                  .groups_x = tl_divide_up(to->width, form->rows),
                                  .groups_y = tl_divide_up(to->height, form->columns) * planes,
                                  .shared_bytes = form->shared_bytes};
    return tl_gpu_enqueue(session, &launch);
}
