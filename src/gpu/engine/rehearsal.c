/* Builds programs before they are needed. */
#include "gpu/compile/program.h"
#include "gpu/engine/check.h"

tl_status tl_gpu_note_program(tl_gpu_session *session, tl_gpu_kernel *kernel, bool is_batch) {
    tl_gpu_variant own = {.is_batch = is_batch};
    TL_TRY(tl_gpu_program_of(session->gpu, kernel, &own.program));
    const tl_gpu_variant *noted = session->rehearsed->items;
    for (size_t i = 0; i < session->rehearsed->count; i++)
        if (noted[i].program == own.program && noted[i].is_batch == is_batch)
            return TL_OK;
    return tl_array_append(session->rehearsed, &own, sizeof own);
}

static tl_status build(void *argument, size_t index) {
    const tl_gpu_session *session = argument;
    const tl_gpu_variant *wanted = (const tl_gpu_variant *)session->rehearsed->items + index;
    void *code;
    TL_TRY(tl_gpu_enter(session->gpu));
    tl_gpu_code_of(session->gpu, wanted->program, wanted->is_batch, session->monitor, &code);
    session->gpu->driver->leave(session->gpu);
    return TL_OK;
}

void tl_gpu_rehearse(tl_gpu_session *session, tl_monitor *monitor, void (*act)(void *user),
                     void *user) {
    tl_array programs = {0};
    session->rehearsed = &programs;
    act(user);
    session->monitor = monitor;
    tl_parallel(session->pool, monitor, programs.count, build, session);
    session->monitor = NULL;
    session->rehearsed = NULL;
    tl_free(programs.items);
}
