/* Plans on the CPU: it provides the whole images between passes. */
#include "run/execute.h"

#include "base/numbers.h"

/* Plans of several passes run a few at a time, so that their intermediates stay this small. */
enum { BYTES_IN_FLIGHT = 256 << 20 };

typedef struct held {
    _Alignas(TL_ALIGNMENT) struct held *next;
} held;

typedef struct executor {
    tl_context *context;
    tl_monitor *monitor;
    double share;
    held *read, *written; /* by the pass in hand */
} executor;

static size_t image_bytes(tl_frame frame, int64_t slices) {
    return tl_size_product((size_t)(frame.width * frame.height * tl_pixel_bytes(frame.pixel)),
                           (size_t)slices);
}

static void let_go(held *image) {
    for (held *next; image; image = next) {
        next = image->next;
        tl_free(image);
    }
}

static tl_status intermediate(void *self, tl_frame frame, int64_t slices, tl_view *view) {
    executor *state = self;
    held *image = tl_allocate_aligned(tl_size_sum(sizeof *image, image_bytes(frame, slices)), 1);
    if (!image)
        return TL_ERROR_MEMORY;
    image->next = state->written;
    state->written = image;
    *view = tl_view_of_rows(TL_MEMORY_HOST, image + 1, frame.pixel, frame.width, frame.height,
                            slices, 0);
    return TL_OK;
}

static tl_status run(void *self, const tl_pass_job *jobs, size_t count, double share) {
    executor *state = self;
    const tl_status status =
        tl_cpu_run(state->context->cpu, jobs, count, state->monitor, state->share * share);
    let_go(state->read);
    state->read = state->written;
    state->written = NULL;
    return status;
}

static size_t intermediate_bytes(const tl_plan *plan) {
    size_t bytes = 0;
    for (size_t i = 0; i + 1 < plan->count; i++)
        bytes = tl_size_sum(bytes, image_bytes(plan->passes[i].out, plan->passes[i].slices));
    return bytes;
}

tl_status tl_execute_on_cpu(tl_context *context, const tl_work *work, size_t count,
                            tl_monitor *monitor, double share) {
    for (size_t first = 0, end; first < count; first = end) {
        size_t bytes = 0;
        for (end = first; end < count && bytes < BYTES_IN_FLIGHT; end++)
            bytes = tl_size_sum(bytes, intermediate_bytes(work[end].plan));
        executor state = {context, monitor, share * (double)(end - first) / (double)count, NULL,
                          NULL};
        const tl_status status =
            tl_run_passes(&(tl_pass_runner){intermediate, run, &state, tl_cpu_takes_bands},
                          work + first, end - first);
        let_go(state.read);
        let_go(state.written);
        TL_TRY(status);
    }
    return TL_OK;
}
