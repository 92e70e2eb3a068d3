/* Sends launches to the device. A batch's are deferred, and then go out in rounds: every job's
 * first, every job's second, and so on, with those of one round and program joined into one launch.
 */
#include "gpu/engine/pending.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_JOINED = 1024, /* every group searches them all */
    WARP = 32
};

/* A joined launch's record has a place among the starts, and at worst a whole warp of them. */
enum { JOINING_BYTES = (WARP + 1) * sizeof(uint32_t) + TL_GPU_TABLE_ALIGNMENT };

/* Under OpenCL all lie in one buffer. */
static tl_status add_tables(tl_gpu_session *session, tl_gpu_pending *next) {
    tl_gpu_ready_unit *ready = next->ready;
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

static tl_status launch_grids(tl_gpu_session *session, tl_gpu_pending *one) {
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

static tl_status launch_alone(tl_gpu_session *session, tl_gpu_pending *one) {
    TL_TRY(tl_gpu_open_span(session));
    return tl_gpu_close_span(session, launch_grids(session, one));
}

/* Launches that go out as one: of a round and a program. */
typedef struct joint {
    tl_gpu_pending *const *members;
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
        const tl_gpu_pending *member = launch->members[i];
        starts[i] = (uint32_t)grid->groups[0];
        grid->groups[0] += tl_gpu_groups_of(member);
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
    const tl_gpu_pending *a = *(tl_gpu_pending *const *)first,
                         *b = *(tl_gpu_pending *const *)second;
    if (a->round != b->round)
        return a->round < b->round ? -1 : 1;
    if (a->code != b->code)
        return (uintptr_t)a->code < (uintptr_t)b->code ? -1 : 1;
    return a < b ? -1 : a > b;
}

static bool can_join(const tl_gpu_pending *first, const tl_gpu_pending *next) {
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

static tl_status launch_in_order(tl_gpu_session *session, tl_gpu_pending *const *order,
                                 size_t count, tl_array *joints) {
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
    tl_gpu_pending **order = tl_allocate(count, sizeof *order);
    tl_array joints = {0};
    for (size_t i = 0; order && i < count; i++)
        order[i] = (tl_gpu_pending *)session->deferred.items + i;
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

static tl_status launch_or_defer(tl_gpu_session *session, tl_gpu_pending *next) {
    TL_TRY(add_tables(session, next));
    if (session->batch_size == 1) {
        TL_TRY(tl_gpu_send_tables(session));
        return launch_alone(session, next);
    }
    next->round = session->round++;
    tl_gpu_pending *kept = tl_array_add(&session->deferred, sizeof *kept);
    if (kept)
        memcpy(kept, next, tl_gpu_bytes_in_use(next));
    return kept ? TL_OK : TL_ERROR_MEMORY;
}

tl_status tl_gpu_submit(tl_gpu_session *session, tl_gpu_pending *next) {
    const tl_status status = launch_or_defer(session, next);
    if (status != TL_OK)
        tl_gpu_forget_tables(session);
    return status;
}
