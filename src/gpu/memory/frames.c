/* Brings a video frame's planes to where kernels can read them. */
#include "base/numbers.h"
#include "gpu/device/session.h"

bool tl_gpu_can_read_yuv(const tl_view *view) {
    const tl_view *u = &view->yuv->planes[1], *v = &view->yuv->planes[2];
    return view->memory == TL_MEMORY_DEVICE &&
           (view->yuv->format.layout.planes < 3 ||
            ((u->is_pointer || u->base == v->base) && u->y_stride == v->y_stride &&
             (u->slices == 1 || u->slice_stride == v->slice_stride)));
}

tl_status tl_gpu_copy_planes(tl_gpu_session *session, const tl_yuv *from, const tl_yuv *to) {
    for (int i = 0; i < from->format.layout.planes; i++)
        TL_TRY(tl_gpu_copy(session, &from->planes[i], &to->planes[i]));
    return TL_OK;
}

tl_status tl_gpu_stage_yuv(tl_gpu_session *session, tl_view *view, tl_yuv *staged) {
    if (tl_gpu_can_read_yuv(view))
        return TL_OK;
    tl_yuv part;
    const tl_view narrowed = tl_yuv_narrow(view, &part);
    const int64_t stride = tl_round_up(tl_view_row_bytes(part.planes), TL_GPU_ROW_ALIGNMENT);
    tl_view bytes = {0};
    *staged = part;
    const tl_frame needed = {(int64_t)tl_yuv_lay_out(staged, stride, &bytes), 1, {TL_U8, 1}};
    TL_TRY(tl_gpu_scratch(session, needed, view->slices, &bytes));
    tl_yuv_lay_out(staged, stride, &bytes);
    const tl_view all = tl_yuv_view(staged);
    *view = tl_view_crop(&all, (tl_rect){narrowed.at.x, narrowed.at.y, view->width, view->height});
    return tl_gpu_copy_planes(session, &part, staged);
}
