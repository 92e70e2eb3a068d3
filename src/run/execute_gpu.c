/* Plans on a GPU: it provides device copies of host views, and the images between passes. */
#include "run/execute_gpu.h"

#include "base/numbers.h"
#include "plan/bands.h"

enum {
    /* Work goes in groups of this much device memory, which fill any device. Asking what is free
     * pays only for more. */
    GROUP_BYTES = 256 << 20,
    MAX_GROUP_COUNT = 4096
};
static const double USABLE_SHARE = 0.8;

typedef struct need {
    size_t total, largest;
} need;

static void add_need(need *sum, size_t total, size_t largest, int64_t times) {
    sum->total = tl_size_sum(sum->total, tl_size_product(total, (size_t)times));
    largest = tl_size_product(largest, (size_t)times);
    sum->largest = largest > sum->largest ? largest : sum->largest;
}

static bool is_staged(const tl_view *view) {
    return view->memory != TL_MEMORY_DEVICE;
}

static void add_staging(need *sum, const tl_view *view) {
    if (!is_staged(view))
        return;
    const int planes = tl_gpu_is_planar(view) ? view->pixel.channels : 1;
    const tl_frame frame = {
        view->width, view->height, {view->pixel.sample, view->pixel.channels / planes}};
    const size_t bytes = tl_gpu_image_bytes(frame, planes);
    const size_t copies = view->memory == TL_MEMORY_OPENCL_IMAGE ? 2 : 1;
    add_need(sum, tl_size_product(bytes, copies), bytes, view->slices);
}

static need need_of(tl_gpu *gpu, const tl_work *work) {
    need sum = {0, 0};
    add_staging(&sum, &work->from);
    add_staging(&sum, &work->to);
    int64_t slices = work->from.slices;
    for (size_t i = 0; i < work->plan->count; i++) {
        const tl_pass *pass = &work->plan->passes[i];
        const int64_t times = pass->along_depth ? pass->slices : slices;
        size_t total = 0, largest = 0;
        tl_band_group widest;
        if (tl_pass_group(pass, 0, &widest) == TL_OK)
            tl_gpu_scratch_bytes(gpu, widest.pass, &total, &largest);
        add_need(&sum, tl_size_product(total, tl_pass_group_count(pass)), largest, times);
        int64_t made;
        const tl_frame frame = tl_pass_result(pass, &made);
        slices = pass->along_depth ? made : slices;
        if (i + 1 < work->plan->count)
            add_need(&sum, tl_gpu_image_bytes(frame, 1), tl_gpu_image_bytes(frame, 1), slices);
    }
    return sum;
}

static bool has_room(tl_gpu_executor *executor, need wanted) {
    const tl_device_info *device = tl_gpu_info(executor->gpu);
    const uint64_t allowed = executor->context->max_device_memory;
    if (wanted.largest > device->largest_allocation || (allowed && wanted.total > allowed))
        return false;
    if (wanted.total <= GROUP_BYTES && wanted.total <= device->memory / 4)
        return true;
    if (!executor->budget)
        executor->budget = (size_t)(USABLE_SHARE * (double)tl_gpu_free_memory(executor->session));
    return wanted.total <= executor->budget;
}

bool tl_work_fits(tl_gpu_executor *executor, const tl_work *work) {
    return has_room(executor, need_of(executor->gpu, work));
}

static tl_status intermediate(void *session, tl_frame frame, int64_t slices, tl_view *view) {
    return tl_gpu_scratch(session, frame, slices, view);
}

static tl_status run(void *session, const tl_pass_job *jobs, size_t count, double share) {
    (void)share;
    return tl_gpu_run(session, jobs, count, count > 2);
}

static tl_status run_on_device(tl_gpu_session *session, const tl_work *work, size_t count) {
    return tl_run_passes(&(tl_pass_runner){intermediate, run, session, NULL}, work, count);
}

static tl_status run_staged(tl_gpu_session *session, const tl_work *work, tl_work *staged,
                            size_t count) {
    for (size_t i = 0; i < count; i++) {
        staged[i] = work[i];
        if (is_staged(&work[i].from)) {
            TL_TRY(tl_gpu_scratch_like(session, &work[i].from, false, &staged[i].from));
            TL_TRY(tl_gpu_copy(session, &work[i].from, &staged[i].from));
        }
        if (is_staged(&work[i].to))
            TL_TRY(tl_gpu_scratch_like(session, &work[i].to, false, &staged[i].to));
    }
    TL_TRY(run_on_device(session, staged, count));
    for (size_t i = 0; i < count; i++)
        if (is_staged(&work[i].to))
            TL_TRY(tl_gpu_copy(session, &staged[i].to, &work[i].to));
    return TL_OK;
}

tl_status tl_execute_together(tl_gpu_executor *executor, const tl_work *work, size_t count) {
    tl_work only, *staged = count == 1 ? &only : tl_allocate(count, sizeof *staged);
    if (!staged)
        return TL_ERROR_MEMORY;
    const size_t mark = tl_gpu_scratch_mark(executor->session);
    const tl_status status = run_staged(executor->session, work, staged, count);
    tl_gpu_release_scratch(executor->session, mark);
    if (staged != &only)
        tl_free(staged);
    return status;
}

/* How many of the first fit together; 0 if not even one does. */
static size_t count_group(tl_gpu_executor *executor, const tl_work *work, size_t count) {
    need sum = {0, 0};
    size_t taken = 0;
    for (; taken < count && taken < MAX_GROUP_COUNT && sum.total < GROUP_BYTES; taken++) {
        const need next = need_of(executor->gpu, &work[taken]);
        add_need(&sum, next.total, next.largest, 1);
        if (!has_room(executor, sum))
            break;
    }
    return taken;
}

static tl_status execute(tl_gpu_executor *executor, const tl_work *work, size_t count,
                         double share) {
    for (size_t first = 0, taken; first < count; first += taken) {
        TL_TRY(tl_monitor_poll(executor->monitor));
        if ((taken = count_group(executor, work + first, count - first))) {
            TL_TRY(tl_execute_together(executor, work + first, taken));
            tl_monitor_advance(executor->monitor, share * (double)taken / (double)count);
        } else {
            TL_TRY(tl_execute_split(executor, work + first, share / (double)count));
            taken = 1;
        }
        /* Such a call waits anyway, and a long queue would outlast a request to stop. */
        if (first + taken < count && tl_view_on_host(&work[first].to))
            TL_TRY(tl_gpu_wait(executor->session));
    }
    return TL_OK;
}

tl_status tl_execute_on_gpu(tl_context *context, tl_gpu *gpu, const tl_work *work, size_t count,
                            tl_monitor *monitor, double share) {
    tl_gpu_executor executor = {.context = context, .gpu = gpu, .monitor = monitor};
    TL_TRY(tl_gpu_begin(gpu, context->pool, monitor, &executor.session));
    if (context->is_auto)
        tl_gpu_allow_cpu(executor.session);
    return tl_gpu_end(executor.session, execute(&executor, work, count, share));
}
