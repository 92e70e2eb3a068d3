/* Launches. A batch's are deferred, and then go out in rounds: every job's first, every job's
 * second, and so on, with those of one round and program joined into one launch. */
#include "base/numbers.h"
#include "gpu/engine/check.h"

#include "gpu/kernels/launch.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_RECORD_BYTES = sizeof(tl_launch_head) + TL_GPU_MAX_PARAMETER_BYTES +
                       TL_GPU_MAX_OPERAND_WORDS * sizeof(uint32_t),
    MAX_JOINED = 1024, /* every group searches them all */
    MAX_JOINED_GROUPS = 1 << 20,
    WARP = 32
};

typedef struct pending {
    void *code;
    bool is_joined;
    uint32_t round;
    int64_t slices;
    tl_gpu_grid grid; /* without its groups and arguments */
    union {
        tl_launch_head head;
        int64_t words[MAX_RECORD_BYTES / sizeof(int64_t)];
        uint8_t bytes[MAX_RECORD_BYTES];
    } record;
} pending;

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

static void add_to_record(pending *next, const void *bytes, size_t size) {
    uint8_t *place = next->record.bytes + next->grid.record_bytes;
    const size_t padded = (size_t)tl_round_up(tl_max((int64_t)size, 1), 8);
    memset(place + padded - 8, 0, 8);
    if (size)
        memcpy(place, bytes, size);
    next->grid.record_bytes += padded;
}

/* A joined launch's record has a place among the starts, and at worst a whole warp of them. */
enum { JOINING_BYTES = (WARP + 1) * sizeof(uint32_t) + TL_GPU_TABLE_ALIGNMENT };

/* Under OpenCL all lie in one buffer. */
static tl_status add_tables(tl_gpu_session *session, tl_gpu_ready_unit *ready, pending *next) {
    const bool are_pointers = tl_gpu_api_of(session->gpu) == TL_GPU_CUDA;
    tl_gpu_place places[TL_COUNT(ready->tables)] = {{0}};
    TL_TRY(tl_gpu_place_tables(session, ready->tables, TL_COUNT(places),
                               next->is_joined ? next->grid.record_bytes + JOINING_BYTES : 0,
                               places));
    void **buffer = &next->grid.buffers[TL_GPU_BUFFERS - 1];
    for (size_t i = 0; i < TL_COUNT(places); i++) {
        const tl_gpu_shared_table *table = &ready->tables[i].table;
        const int64_t address =
            (are_pointers ? (int64_t)(uintptr_t)places[i].base : 0) + places[i].offset;
        if (places[i].base && !*buffer) {
            *buffer = places[i].base;
            next->record.head.tables = address;
        }
        for (size_t j = 0; j < table->offset_count; j++)
            next->record
                .words[(sizeof(tl_launch_head) + table->offsets_at) / sizeof(int64_t) + j] +=
                address - next->record.head.tables;
    }
    return TL_OK;
}

static tl_status fill(const tl_gpu_launch *launch, pending *next) {
    const tl_array *operands = &launch->kernel->ready->code.operands;
    if (launch->parameter_bytes > TL_GPU_MAX_PARAMETER_BYTES)
        return TL_FAIL(TL_ERROR_DEVICE, "%s has too many parameters", launch->kernel->spec.name);
    const tl_view *views[] = {launch->from, launch->to, launch->extra};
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

static tl_status launch_grids(tl_gpu_session *session, pending *one) {
    tl_launch_head *head = &one->record.head;
    one->grid.arguments[0] = head;
    one->grid.groups[0] = (size_t)head->groups_x;
    for (int64_t slice = 0; slice < one->slices; slice += TL_GPU_MAX_GRID_SIDE)
        for (int64_t y = 0; y < head->groups_y; y += TL_GPU_MAX_GRID_SIDE) {
            head->first_slice = (int32_t)slice;
            head->first_group_y = (int32_t)y;
            one->grid.groups[1] = (size_t)tl_min(head->groups_y - y, TL_GPU_MAX_GRID_SIDE);
            one->grid.groups[2] = (size_t)tl_min(one->slices - slice, TL_GPU_MAX_GRID_SIDE);
            TL_TRY(
                session->gpu->driver->launch(session->gpu, session->queue, one->code, &one->grid));
        }
    return TL_OK;
}

static tl_status launch_alone(tl_gpu_session *session, pending *one) {
    TL_TRY(tl_gpu_open_span(session));
    return tl_gpu_close_span(session, launch_grids(session, one));
}

static size_t groups_of(const pending *one) {
    const tl_launch_head *head = &one->record.head;
    return tl_size_product((size_t)head->groups_x * (size_t)head->groups_y, (size_t)one->slices);
}

/* Launches that go out as one: of a round and a program. */
typedef struct joint {
    pending *const *members;
    size_t count;
    tl_gpu_grid grid;
    tl_gpu_place starts;
} joint;

static size_t start_bytes(const joint *launch) {
    return (size_t)tl_round_up((int64_t)launch->count, WARP) * sizeof(uint32_t);
}

/* The device gets each member's first group, and then the records. */
static tl_status place_records(tl_gpu_session *session, joint *launch) {
    tl_gpu_grid *grid = &launch->grid;
    *grid = launch->members[0]->grid;
    const size_t bytes = start_bytes(launch) + launch->count * grid->record_bytes;
    uint32_t *starts = tl_reallocate(NULL, bytes, 1);
    if (!starts)
        return TL_ERROR_MEMORY;
    memset(starts, 0xFF, start_bytes(launch));
    grid->takes_map = false;
    grid->groups[1] = grid->groups[2] = 1;
    for (size_t i = 0; i < launch->count; i++) {
        const pending *member = launch->members[i];
        starts[i] = (uint32_t)grid->groups[0];
        grid->groups[0] += groups_of(member);
        if (member->grid.shared_bytes > grid->shared_bytes)
            grid->shared_bytes = member->grid.shared_bytes;
        memcpy((uint8_t *)starts + start_bytes(launch) + i * grid->record_bytes,
               member->record.bytes, grid->record_bytes);
    }
    const tl_status status =
        tl_gpu_place_bytes(session, (tl_bytes){(uint8_t *)starts, bytes}, &launch->starts);
    tl_free(starts);
    return status;
}

static tl_status launch_joined(tl_gpu_session *session, void *queue, const joint *launch) {
    uint8_t *starts = (uint8_t *)launch->starts.base + launch->starts.offset,
            *records = starts + start_bytes(launch);
    int32_t count = (int32_t)launch->count;
    tl_gpu_grid grid = launch->grid;
    grid.arguments[0] = &records;
    grid.arguments[1] = &starts;
    grid.arguments[2] = &count;
    return session->gpu->driver->launch(session->gpu, queue, launch->members[0]->code, &grid);
}

static int compare_launches(const void *first, const void *second) {
    const pending *a = *(pending *const *)first, *b = *(pending *const *)second;
    if (a->round != b->round)
        return a->round < b->round ? -1 : 1;
    if (a->code != b->code)
        return (uintptr_t)a->code < (uintptr_t)b->code ? -1 : 1;
    return a < b ? -1 : a > b;
}

static bool can_join(const pending *first, const pending *next) {
    return first->is_joined && next->round == first->round && next->code == first->code;
}

static tl_status launch_round(tl_gpu_session *session, const joint *joints, size_t count) {
    const tl_gpu_lanes *lanes = &session->lanes;
    tl_status status = tl_gpu_fork(session, count - 1);
    for (size_t i = 0; i < count && status == TL_OK; i++) {
        const size_t lane = i % (lanes->open + 1);
        status = joints[i].members[0]->is_joined
                     ? launch_joined(session, lane ? lanes->queues[lane - 1] : session->queue,
                                     &joints[i])
                     : launch_alone(session, joints[i].members[0]);
    }
    return tl_gpu_join(session, status);
}

static tl_status launch_in_order(tl_gpu_session *session, pending *const *order, size_t count,
                                 tl_array *joints) {
    for (size_t first = 0; first < count;) {
        joint next = {order + first, .count = 1};
        while (++first < count && next.count < MAX_JOINED &&
               can_join(next.members[0], order[first]))
            next.count++;
        if (next.members[0]->is_joined)
            TL_TRY(place_records(session, &next));
        TL_TRY(tl_array_append(joints, &next, sizeof next));
    }
    TL_TRY(tl_gpu_send_tables(session));
    const joint *first = joints->items, *const end = first + joints->count;
    for (const joint *next = first; first < end; first = next) {
        while (next < end && next->members[0]->round == first->members[0]->round)
            next++;
        TL_TRY(launch_round(session, first, (size_t)(next - first)));
    }
    return TL_OK;
}

tl_status tl_gpu_flush(tl_gpu_session *session) {
    const size_t count = session->deferred.count;
    if (!count)
        return TL_OK;
    session->deferred.count = 0;
    pending **order = tl_allocate(count, sizeof *order);
    tl_array joints = {0};
    for (size_t i = 0; order && i < count; i++)
        order[i] = (pending *)session->deferred.items + i;
    if (order)
        qsort(order, count, sizeof *order, compare_launches);
    const tl_status status =
        order ? launch_in_order(session, order, count, &joints) : TL_ERROR_MEMORY;
    if (status != TL_OK)
        tl_gpu_forget_tables(session);
    tl_free(joints.items);
    tl_free(order);
    return status;
}

static tl_status submit(tl_gpu_session *session, tl_gpu_ready_unit *ready, pending *next) {
    TL_TRY(add_tables(session, ready, next));
    if (session->batch_size == 1) {
        TL_TRY(tl_gpu_send_tables(session));
        return launch_alone(session, next);
    }
    next->round = session->round++;
    pending *kept = tl_array_add(&session->deferred, sizeof *kept);
    if (kept)
        memcpy(kept, next, offsetof(pending, record) + next->grid.record_bytes);
    return kept ? TL_OK : TL_ERROR_MEMORY;
}

tl_status tl_gpu_enqueue(tl_gpu_session *session, const tl_gpu_launch *launch) {
    pending next;
    TL_TRY(fill(launch, &next));
    next.is_joined = session->batch_size > 1 && groups_of(&next) <= MAX_JOINED_GROUPS;
    if (session->rehearsed)
        return tl_gpu_note_program(session, launch->kernel, next.is_joined);
    TL_TRY(tl_gpu_admit(session, launch->kernel, next.is_joined, &next.code));
    const tl_status status = submit(session, launch->kernel->ready, &next);
    if (status != TL_OK)
        tl_gpu_forget_tables(session);
    return status;
}

size_t tl_gpu_batch_size(const tl_gpu_session *session) {
    return session->batch_size;
}
