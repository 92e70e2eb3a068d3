#include "execute/execute.h"

tl_status tl_executor_begin(tl_executor *executor, bool beside) {
    const tl_context *context = executor->context;
    if (!executor->gpu)
        return TL_OK;
    TL_TRY((beside ? tl_gpu_begin_beside : tl_gpu_begin)(executor->gpu, context->pool,
                                                         executor->monitor, &executor->session));
    if (context->is_auto)
        tl_gpu_allow_cpu(executor->session);
    if (!context->max_device_memory)
        tl_gpu_keep_scratch(executor->session);
    return TL_OK;
}

tl_status tl_executor_run(tl_executor *executor, const tl_work *work, size_t count, double share) {
    if (executor->gpu)
        TL_TRY(tl_gpu_follow_caller(executor->session));
    for (size_t first = 0, taken; first < count; first += taken) {
        TL_TRY(tl_monitor_poll(executor->monitor));
        if ((taken = tl_count_fitting(executor, work + first, count - first))) {
            TL_TRY(tl_run_together(executor, work + first, taken,
                                   share * (double)taken / (double)count));
        } else {
            TL_TRY(tl_run_split(executor, work + first, share / (double)count));
            taken = 1;
        }
        /* Such a call waits anyway, and a long queue would outlast a request to stop. */
        if (executor->gpu && first + taken < count && tl_view_on_host(&work[first].to))
            TL_TRY(tl_gpu_wait(executor->session));
    }
    return TL_OK;
}

tl_status tl_executor_end(tl_executor *executor, tl_status status) {
    return executor->gpu ? tl_gpu_end(executor->session, status) : status;
}

tl_status tl_execute(tl_context *context, tl_gpu *gpu, const tl_work *work, tl_monitor *monitor,
                     double share) {
    tl_executor executor = {context, gpu, .monitor = monitor};
    TL_TRY(tl_executor_begin(&executor, work->from.memory == TL_MEMORY_PINNED));
    return tl_executor_end(&executor, tl_executor_run(&executor, work, 1, share));
}
