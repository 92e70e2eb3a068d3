/* Describing an image's launches takes longer than the device takes to run them. So the thread that
 * planned the image does it, with no session and no driver, and the one that launches the group
 * only gives them memory. */
#include "gpu/compile/program.h"
#include "gpu/engine/pending.h"

#include <string.h>

enum { MOST_LAUNCHES = 16 };

struct tl_gpu_recording {
    size_t scratch_bytes, count;
    tl_gpu_pending launches[];
};

/* What must be built or checked first is left to a real session. */
tl_status tl_gpu_add_to_recording(tl_gpu_session *session, tl_gpu_kernel *kernel,
                                  tl_gpu_pending *next) {
    tl_array *launches = session->recording;
    tl_gpu_program *program;
    TL_TRY(tl_gpu_program_of(session->gpu, kernel, &program));
    next->code = tl_gpu_built_code(program, next->is_joined);
    const bool is_trusted = session->gpu->is_tested || kernel->spec.needs_no_check ||
                            tl_gpu_verdict_of(program, next->is_joined) == TL_RIGHT;
    if (!next->code || !is_trusted || launches->count == launches->capacity)
        return TL_ERROR_UNSUPPORTED;
    memcpy((tl_gpu_pending *)launches->items + launches->count++, next, tl_gpu_bytes_in_use(next));
    return TL_OK;
}

tl_gpu_recording *tl_gpu_record(tl_gpu *gpu, size_t batch_size,
                                tl_status (*act)(tl_gpu_session *session, void *user), void *user) {
    tl_gpu_pending launches[MOST_LAUNCHES];
    tl_array list = {launches, 0, MOST_LAUNCHES};
    tl_gpu_session session = {gpu, .batch_size = batch_size, .recording = &list};
    if (tl_gpu_api_of(gpu) != TL_GPU_CUDA || act(&session, user) != TL_OK)
        return NULL;
    tl_gpu_recording *made = tl_reallocate(NULL, sizeof *made + list.count * sizeof *launches, 1);
    if (!made)
        return NULL;
    made->scratch_bytes = session.scratch.depth;
    made->count = list.count;
    for (size_t i = 0; i < list.count; i++)
        memcpy(&made->launches[i], &launches[i], tl_gpu_bytes_in_use(&launches[i]));
    return made;
}

size_t tl_gpu_recorded_bytes(const tl_gpu_recording *recording) {
    return recording->scratch_bytes;
}

/* Another core wrote it. */
static void prefetch(const tl_gpu_recording *recording) {
    for (size_t at = 0; at < sizeof *recording + 2 * sizeof *recording->launches;
         at += TL_ALIGNMENT)
        __builtin_prefetch((const void *)((uintptr_t)recording + at));
}

/* Scratch images were recorded as offsets from no base. */
static void move_scratch(tl_gpu_pending *launch, uintptr_t base) {
    tl_launch_head *head = &launch->record.head;
    tl_launch_view *views[] = {&head->from, &head->to, &head->extra};
    for (size_t i = 0; i < TL_COUNT(views); i++)
        if (views[i]->width && !launch->grid.buffers[i])
            views[i]->address += (int64_t)base;
}

static tl_status submit_all(tl_gpu_session *session, const tl_gpu_recording *const *recordings,
                            size_t count, uintptr_t scratch) {
    for (size_t i = 0; i < count; scratch += recordings[i++]->scratch_bytes) {
        prefetch(recordings[(i + 2) % count]);
        const tl_gpu_recording *after = recordings[(i + 1) % count];
        for (size_t j = 0; j < after->count; j++)
            for (size_t k = 0; k < TL_COUNT(after->launches->ready->tables); k++)
                __builtin_prefetch(&after->launches[j].ready->tables[k]);
        session->round = 0;
        for (size_t j = 0; j < recordings[i]->count; j++) {
            tl_gpu_pending next;
            memcpy(&next, &recordings[i]->launches[j],
                   tl_gpu_bytes_in_use(&recordings[i]->launches[j]));
            move_scratch(&next, scratch);
            TL_TRY(tl_gpu_submit(session, &next));
        }
    }
    return tl_gpu_flush(session);
}

tl_status tl_gpu_play(tl_gpu_session *session, const tl_gpu_recording *const *recordings,
                      size_t count) {
    const size_t mark = tl_gpu_scratch_mark(session);
    tl_frame needed = {0, 1, {TL_U8, 1}};
    tl_view scratch = {0};
    for (size_t i = 0; i < count; i++)
        needed.width += (int64_t)recordings[i]->scratch_bytes;
    if (needed.width)
        TL_TRY(tl_gpu_scratch(session, needed, 1, &scratch));
    session->batch_size = count + (count == 1);
    const tl_status status = submit_all(session, recordings, count, (uintptr_t)scratch.base);
    session->batch_size = 1;
    tl_gpu_release_scratch(session, mark);
    return status;
}
