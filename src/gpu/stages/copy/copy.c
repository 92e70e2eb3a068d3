/* The kernels that belong to a GPU and to no pass: they copy, clear and touch memory. */
#include "base/numbers.h"
#include "gpu/engine/check.h"
#include "gpu/stages/bands/bands.h"

#include <stdio.h>

enum { THREADS = 128, TOUCH_PIECES = 4 };

/* For one kind of pixel: a pass that copies, and two more kernels declared on its unit. */
typedef struct tl_gpu_copier {
    tl_pixel pixel;
    tl_gpu_ready_pass *units;
    tl_gpu_kernel *clear, *touch;
    struct tl_gpu_copier *next;
} copier;

static void free_copier(copier *unwanted) {
    if (unwanted)
        tl_gpu_ready_pass_free(unwanted->units);
    tl_free(unwanted);
}

void tl_gpu_free_copiers(tl_gpu *gpu) {
    for (copier *one = atomic_load(&gpu->copiers), *next; one; one = next) {
        next = one->next;
        free_copier(one);
    }
}

static int threads_of(const tl_gpu *gpu) {
    return tl_gpu_threads(&gpu->about.facts, THREADS);
}

static tl_status prepare_copier(const tl_gpu *gpu, tl_pixel pixel, copier *made) {
    TL_TRY(tl_gpu_cut_copy(&gpu->about.facts, pixel, &made->units));
    char defines[32];
    snprintf(defines, sizeof defines, "PIECES=%d", TOUCH_PIECES);
    tl_gpu_kernel_spec spec = {"fill.cl", "clear", defines, threads_of(gpu), .fused = 0};
    TL_TRY(tl_gpu_declare(&made->units->first->unit, &spec, &made->clear));
    spec.name = "touch";
    spec.needs_no_check = true;
    return tl_gpu_declare(&made->units->first->unit, &spec, &made->touch);
}

static tl_status find_locked(tl_gpu *gpu, tl_pixel pixel, const copier **found) {
    for (*found = atomic_load(&gpu->copiers); *found; *found = (*found)->next)
        if (tl_same_pixel((*found)->pixel, pixel))
            return TL_OK;
    copier *made = TL_NEW(copier);
    const tl_status status = made ? prepare_copier(gpu, pixel, made) : TL_ERROR_MEMORY;
    if (status != TL_OK) {
        free_copier(made);
        return status;
    }
    made->pixel = pixel;
    made->next = atomic_load(&gpu->copiers);
    atomic_store(&gpu->copiers, made);
    *found = made;
    return TL_OK;
}

static tl_status find_copier(tl_gpu *gpu, tl_pixel pixel, const copier **found) {
    tl_lock(&gpu->lock);
    const tl_status status = find_locked(gpu, pixel, found);
    tl_unlock(&gpu->lock);
    return status;
}

static tl_status copy_aligned(tl_gpu_session *session, const tl_view *from, const tl_view *to) {
    const copier *found;
    TL_TRY(find_copier(session->gpu, to->pixel, &found));
    return tl_gpu_run_checked(session, found->units->first, from, to);
}

/* One channel, with its bytes for channels. */
static tl_view bytes_of_channel(const tl_view *view, int channel) {
    tl_view bytes = *view;
    bytes.offset += channel * view->channel_stride;
    bytes.pixel = (tl_pixel){TL_U8, (int)view->pixel.sample};
    bytes.channel_stride = 1;
    return bytes;
}

tl_status tl_gpu_copy_by_kernel(tl_gpu_session *session, const tl_view *from, const tl_view *to) {
    if (tl_band_planes_suit(from, to))
        return copy_aligned(session, from, to);
    const bool is_aligned =
        tl_min(tl_gpu_alignment(from), tl_gpu_alignment(to)) >= to->pixel.sample;
    for (int c = 0, count = 1; c < to->pixel.channels; c += count) {
        count = is_aligned ? (int)tl_min(TL_MAX_CHANNELS, to->pixel.channels - c) : 1;
        const tl_view in =
            is_aligned ? tl_view_channels(from, c, count) : bytes_of_channel(from, c);
        const tl_view out = is_aligned ? tl_view_channels(to, c, count) : bytes_of_channel(to, c);
        TL_TRY(copy_aligned(session, &in, &out));
    }
    return TL_OK;
}

tl_status tl_gpu_clear(tl_gpu_session *session, const tl_view *view) {
    const copier *found;
    TL_TRY(find_copier(session->gpu, view->pixel, &found));
    const tl_gpu_launch launch = {.kernel = found->clear,
                                  .to = view,
                                  .groups_x = tl_divide_up(view->width, threads_of(session->gpu)),
                                  .groups_y = view->height};
    return tl_gpu_enqueue(session, &launch);
}

/* Scratch memory is rounded up to more than this. */
static tl_view as_row_of_pieces(const tl_view *tight) {
    const tl_pixel piece = {TL_F32, 4};
    const int64_t pieces = tl_divide_up((int64_t)tl_gpu_bytes_of(tight), tl_pixel_bytes(piece));
    tl_view row =
        tl_view_of_rows(tight->memory, tight->base, piece, tl_min(pieces, INT32_MAX), 1, 1, 0);
    row.is_pointer = tight->is_pointer;
    return row;
}

tl_status tl_gpu_touch(tl_gpu_session *session, const tl_view *from, const tl_view *to) {
    const tl_view in = as_row_of_pieces(from), out = as_row_of_pieces(to);
    const copier *found;
    TL_TRY(find_copier(session->gpu, in.pixel, &found));
    const tl_gpu_launch launch = {.kernel = found->touch,
                                  .from = &in,
                                  .to = &out,
                                  .groups_x = tl_divide_up(tl_max(in.width, out.width),
                                                           threads_of(session->gpu) * TOUCH_PIECES),
                                  .groups_y = 1};
    return tl_gpu_enqueue(session, &launch);
}
