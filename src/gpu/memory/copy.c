/* Copies between any two memories. Drivers move only packed rows that ascend, so any other device
 * view goes through a kernel, and any other host view by staging.c. */
#include "base/numbers.h"
#include "gpu/device/session.h"

enum { SMALL_BYTES = 256 << 10 }; /* a driver moves so little pageable memory as fast as we can */

static bool has_plain_rows(const tl_view *view) {
    return tl_view_has_packed_rows(view) &&
           (view->height == 1 ||
            (view->y_stride >= tl_view_row_bytes(view) && view->y_stride <= INT32_MAX));
}

bool tl_gpu_is_planar(const tl_view *view) {
    return !tl_view_has_packed_rows(view) && view->x_stride == view->pixel.sample;
}

static tl_view plane_of(const tl_view *view, int channel) {
    tl_view plane = *view;
    plane.offset += channel * view->channel_stride;
    plane.pixel.channels = 1;
    return plane;
}

static bool slices_follow_rows(const tl_view *view) {
    return view->slice_stride == view->height * view->y_stride;
}

static tl_status transfer_slices(tl_gpu_session *session, tl_view from, tl_view to) {
    tl_gpu *gpu = session->gpu;
    if (from.height == 1 && from.slices > 1) {
        const tl_view in = tl_view_swap_y_and_slices(&from), out = tl_view_swap_y_and_slices(&to);
        if (has_plain_rows(tl_view_on_host(&from) ? &out : &in))
            from = in, to = out;
    }
    if (slices_follow_rows(&from) && slices_follow_rows(&to) && from.height > 1) {
        from.height = to.height = from.height * from.slices;
        from.slices = to.slices = 1;
    }
    const tl_view *host = tl_view_on_host(&from) ? &from : &to;
    const bool is_direct =
        has_plain_rows(host) && (host->memory == TL_MEMORY_PINNED || !gpu->about.facts.is_gpu ||
                                 tl_gpu_bytes_of(host) <= SMALL_BYTES);
    for (int64_t slice = 0; slice < from.slices; slice++) {
        const tl_view in = tl_view_slices(&from, slice, 1), out = tl_view_slices(&to, slice, 1);
        TL_TRY(is_direct ? gpu->driver->transfer(gpu, session->queue, &in, &out)
                         : tl_gpu_copy_staged(session, &in, &out));
    }
    return TL_OK;
}

/* One side is on the host, and the other has plain rows. */
static tl_status transfer(tl_gpu_session *session, const tl_view *from, const tl_view *to) {
    session->stage = tl_view_on_host(from) ? "upload" : "download";
    session->stage_bytes = tl_gpu_bytes_of(from);
    TL_TRY(tl_gpu_flush(session));
    TL_TRY(tl_gpu_open_span(session));
    return tl_gpu_close_span(session, transfer_slices(session, *from, *to));
}

static tl_status copy(tl_gpu_session *session, const tl_view *from, const tl_view *to);

static tl_status copy_image_object(tl_gpu_session *session, const tl_view *from,
                                   const tl_view *to) {
    TL_TRY(tl_gpu_open_span(session));
    return tl_gpu_close_span(
        session, session->gpu->driver->transfer(session->gpu, session->queue, from, to));
}

static tl_status copy_through_scratch(tl_gpu_session *session, const tl_view *from,
                                      const tl_view *to) {
    const bool reads_object = from->memory == TL_MEMORY_OPENCL_IMAGE;
    const bool writes_object = to->memory == TL_MEMORY_OPENCL_IMAGE;
    const size_t mark = tl_gpu_scratch_mark(session);
    tl_view middle;
    TL_TRY(reads_object || writes_object
               ? tl_gpu_tight_scratch(session, tl_gpu_frame_of(from), from->slices, &middle)
               : tl_gpu_scratch(session, tl_gpu_frame_of(from), from->slices, &middle));
    TL_TRY((reads_object ? copy_image_object : copy)(session, from, &middle));
    TL_TRY((writes_object ? copy_image_object : copy)(session, &middle, to));
    TL_TRY(tl_gpu_flush(session));
    tl_gpu_release_scratch(session, mark);
    return TL_OK;
}

static tl_status copy(tl_gpu_session *session, const tl_view *from, const tl_view *to) {
    const bool reads_host = tl_view_on_host(from), writes_host = tl_view_on_host(to);
    if (from->memory == TL_MEMORY_OPENCL_IMAGE || to->memory == TL_MEMORY_OPENCL_IMAGE)
        return copy_through_scratch(session, from, to);
    if (!reads_host && !writes_host)
        return tl_gpu_copy_by_kernel(session, from, to);
    if (session->is_capturing)
        return TL_FAIL(TL_ERROR_ARGUMENT, "this run needs the host, so no graph can hold it");
    session->must_wait = true;
    if (reads_host && writes_host) {
        TL_TRY(tl_gpu_wait(session));
        tl_view_copy(from, to);
        return TL_OK;
    }
    if (tl_gpu_is_planar(from) && tl_gpu_is_planar(to)) {
        for (int c = 0; c < from->pixel.channels; c++) {
            const tl_view in = plane_of(from, c), out = plane_of(to, c);
            TL_TRY(copy(session, &in, &out));
        }
        return TL_OK;
    }
    if (!has_plain_rows(reads_host ? to : from))
        return copy_through_scratch(session, from, to);
    const char *stage = session->stage;
    const tl_status status = transfer(session, from, to);
    session->stage = stage;
    return status;
}

tl_status tl_gpu_copy(tl_gpu_session *session, const tl_view *from, const tl_view *to) {
    if (!session->stage)
        session->stage_bytes = 2 * tl_gpu_bytes_of(from);
    if (!from->yuv)
        return copy(session, from, to);
    tl_view pixels = *from;
    tl_yuv staged;
    TL_TRY(tl_gpu_stage_yuv(session, &pixels, &staged));
    const bool is_direct =
        to->memory == TL_MEMORY_DEVICE && tl_gpu_alignment(to) >= (int)to->pixel.sample;
    return (is_direct ? copy : copy_through_scratch)(session, &pixels, to);
}
