/* Describes a family's launch as its kernel will see it. */
#include "gpu/engine/pending.h"

#include <string.h>

enum { MAX_JOINED_GROUPS = 1 << 20 };

static int layout_of(const tl_view *view) {
    if (tl_view_has_packed_rows(view))
        return TL_LAYOUT_PACKED;
    return view->x_stride == view->pixel.sample ? TL_LAYOUT_PLANAR : TL_LAYOUT_STRIDED;
}

static int64_t address_of(const tl_view *view) {
    return (int64_t)((view->is_pointer ? (uintptr_t)view->base : 0) + (uint64_t)view->offset);
}

int tl_gpu_alignment(const tl_view *view) {
    const int layout = layout_of(view);
    uint64_t bits = (uint64_t)address_of(view) | TL_GPU_ROW_ALIGNMENT;
    bits |= view->height > 1 ? (uint64_t)view->y_stride : 0;
    bits |= view->slices > 1 ? (uint64_t)view->slice_stride : 0;
    bits |=
        layout != TL_LAYOUT_PACKED && view->pixel.channels > 1 ? (uint64_t)view->channel_stride : 0;
    bits |= layout == TL_LAYOUT_STRIDED && view->width > 1 ? (uint64_t)view->x_stride : 0;
    return (int)(bits & -bits);
}

/* A batch's launches are deferred and joined, and a joined launch has no place for maps. */
bool tl_gpu_can_map(const tl_gpu_session *session, const tl_view *from) {
    enum { MAP_ALIGNMENT = 16 };
    const int64_t row_bytes = (int64_t)tl_view_row_bytes(from);
    return session->gpu->has_tensor_maps && session->batch_size == 1 &&
           tl_view_has_packed_rows(from) && tl_gpu_alignment(from) >= MAP_ALIGNMENT &&
           row_bytes % TL_MAP_ELEMENT_BYTES == 0 && from->height > 1 &&
           from->y_stride >= row_bytes &&
           (from->slices == 1 || from->slice_stride >= from->y_stride * from->height);
}

static tl_launch_view describe(const tl_view *view) {
    if (!view)
        return (tl_launch_view){0};
    /* Strides that are never stepped along become what the layout implies. */
    const int layout = layout_of(view);
    const bool is_packed = layout == TL_LAYOUT_PACKED;
    return (tl_launch_view){.address = address_of(view),
                            .x_stride = is_packed ? tl_pixel_bytes(view->pixel) : view->x_stride,
                            .y_stride = view->y_stride,
                            .slice_stride = view->slice_stride,
                            .channel_stride = is_packed ? view->pixel.sample : view->channel_stride,
                            .width = (int32_t)view->width,
                            .height = (int32_t)view->height,
                            .layout = layout,
                            .alignment = tl_gpu_alignment(view)};
}

static void add_to_record(tl_gpu_pending *next, const void *bytes, size_t size) {
    uint8_t *place = next->record.bytes + next->grid.record_bytes;
    const size_t padded = (size_t)tl_round_up(tl_max((int64_t)size, 1), 8);
    memset(place + padded - 8, 0, 8);
    if (size)
        memcpy(place, bytes, size);
    next->grid.record_bytes += padded;
}

static tl_status fill(const tl_gpu_launch *launch, tl_gpu_pending *next) {
    const tl_array *operands = &launch->kernel->ready->code.operands;
    if (launch->parameter_bytes > TL_GPU_MAX_PARAMETER_BYTES)
        return TL_FAIL(TL_ERROR_DEVICE, "%s has too many parameters", launch->kernel->spec.name);
    if (launch->shared_bytes > launch->kernel->ready->unit.facts->max_shared_bytes)
        return TL_FAIL(TL_ERROR_DEVICE, "%s needs too much shared memory",
                       launch->kernel->spec.name);
    const tl_view *views[] = {launch->from, launch->to, launch->extra};
    next->ready = launch->kernel->ready;
    next->slices = 1;
    next->grid = (tl_gpu_grid){.threads = (size_t)launch->kernel->spec.threads,
                               .shared_bytes = launch->shared_bytes,
                               .record_bytes = sizeof(tl_launch_head),
                               .starts_early = launch->kernel->spec.starts_early,
                               .takes_map = launch->kernel->spec.takes_map,
                               .box = launch->box,
                               .mapped = launch->box.bytes ? launch->from : NULL};
    for (size_t i = 0; i < TL_COUNT(views); i++)
        if (views[i]) {
            next->grid.buffers[i] = views[i]->base;
            next->slices = views[i]->slices;
        }
    next->record.head = (tl_launch_head){.from = describe(launch->from),
                                         .to = describe(launch->to),
                                         .extra = describe(launch->extra),
                                         .groups_x = (int32_t)launch->groups_x,
                                         .groups_y = (int32_t)launch->groups_y};
    add_to_record(next, launch->parameters, launch->parameter_bytes);
    add_to_record(next, operands->items, operands->count * sizeof(uint32_t));
    return TL_OK;
}

/* tl_gpu_stage_yuv has seen to it that V lies as U does. */
static void add_frame(const tl_view *view, tl_gpu_pending *next) {
    const tl_yuv *frame = view->yuv;
    const int planes = frame->format.layout.planes;
    const tl_view luma = tl_view_slices(&frame->planes[0], view->at.slice, view->slices),
                  u = tl_view_slices(&frame->planes[planes > 1], view->at.slice, view->slices),
                  v = tl_view_slices(&frame->planes[planes - 1], view->at.slice, view->slices);
    tl_launch_head *head = &next->record.head;
    head->from = describe(&luma);
    head->from.width = (int32_t)view->width;
    head->from.height = (int32_t)view->height;
    head->from.layout = TL_LAYOUT_STRIDED;
    head->extra = describe(&u);
    head->extra.alignment = (int32_t)tl_min(head->extra.alignment, tl_gpu_alignment(&v));
    next->grid.buffers[2] = u.base;
    const tl_launch_yuv more = {
        frame->factors, address_of(&v) - address_of(&u), view->at.x,
        view->at.y,     (int32_t)frame->width,           (int32_t)frame->height};
    add_to_record(next, &more, sizeof more);
}

static tl_status enqueue(tl_gpu_session *session, tl_gpu_kernel *kernel, tl_gpu_pending *next) {
    next->is_joined = session->batch_size > 1 && tl_gpu_groups_of(next) <= MAX_JOINED_GROUPS;
    if (session->rehearsed)
        return tl_gpu_note_program(session, kernel, next->is_joined);
    if (session->recording)
        return tl_gpu_add_to_recording(session, kernel, next);
    TL_TRY(tl_gpu_admit(session, kernel, next->is_joined, &next->code));
    return tl_gpu_submit(session, next);
}

tl_status tl_gpu_enqueue(tl_gpu_session *session, const tl_gpu_launch *launch) {
    tl_gpu_pending next;
    TL_TRY(fill(launch, &next));
    const tl_view *from = launch->from, *to = launch->to;
    tl_gpu_kernel variant = {launch->kernel->spec, launch->kernel->ready,
                             .writes_patches = to && to->patches};
    if (from && from->yuv) {
        const tl_yuv_format *format = &from->yuv->format;
        variant.yuv = (tl_gpu_yuv_variant){format->layout, format->siting == TL_YUV_CENTER};
        add_frame(from, &next);
    } else if (!variant.writes_patches) {
        return enqueue(session, launch->kernel, &next);
    }
    if (to && to->patches)
        add_to_record(&next, &(tl_launch_patches){*to->patches, to->at.x, to->at.y},
                      sizeof(tl_launch_patches));
    return enqueue(session, &variant, &next);
}

size_t tl_gpu_batch_size(const tl_gpu_session *session) {
    return session->batch_size;
}
