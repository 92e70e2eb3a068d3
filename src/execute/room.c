/* How much memory work takes, and how much of it runs at once. */
#include "base/numbers.h"
#include "execute/executor.h"
#include "plan/bands.h"

/* Work of this much memory fills any device. Asking a GPU what is free pays only for more. */
enum { TOGETHER_BYTES = 256 << 20 };
static const double USABLE_SHARE = 0.8;

typedef struct need {
    size_t total, largest;
} need;

static void add_need(need *sum, size_t total, size_t largest, int64_t times) {
    sum->total = tl_size_sum(sum->total, tl_size_product(total, (size_t)times));
    largest = tl_size_product(largest, (size_t)times);
    sum->largest = largest > sum->largest ? largest : sum->largest;
}

static void add_image(need *sum, tl_frame frame, int64_t slices) {
    add_need(sum, tl_gpu_image_bytes(frame, 1), tl_gpu_image_bytes(frame, 1), slices);
}

static void add_planes(need *sum, tl_frame frame, int64_t slices) {
    const tl_frame plane = {frame.width, frame.height, {frame.pixel.sample, 1}};
    add_image(sum, plane, frame.pixel.channels * slices);
}

static void add_staging(need *sum, const tl_view *view) {
    const int planes = tl_gpu_is_planar(view) ? view->pixel.channels : 1;
    const tl_frame frame = {
        view->width, view->height, {view->pixel.sample, view->pixel.channels / planes}};
    if (view->yuv ? !tl_gpu_can_read_yuv(view) : view->memory != TL_MEMORY_DEVICE)
        add_image(sum, frame, planes * view->slices);
    if (view->memory == TL_MEMORY_OPENCL_IMAGE)
        add_image(sum, frame, planes * view->slices);
}

static tl_view packed_view(tl_frame frame) {
    return tl_view_of_rows(TL_MEMORY_DEVICE, NULL, frame.pixel, frame.width, frame.height, 1, 0);
}

/* Whether the bands of a plan's pass may go in groups. */
static bool may_split(const tl_gpu *gpu, const tl_work *work, size_t index) {
    const tl_pass *pass = &work->plan->passes[index];
    if (!tl_pass_needs_groups(pass))
        return false;
    tl_pass_job job = {pass, index ? packed_view(pass->in) : work->from,
                       index + 1 < work->plan->count ? packed_view(pass->out) : work->to};
    job.from.pixel = pass->in.pixel;
    return pass->along_depth || !tl_gpu_takes_bands(gpu, &job);
}

static void add_pass(need *sum, tl_gpu *gpu, const tl_work *work, size_t index, int64_t slices) {
    const tl_pass *pass = &work->plan->passes[index];
    const bool splits = may_split(gpu, work, index);
    tl_band_group widest = {.pass = pass};
    size_t total = 0, largest = 0;
    if (!splits || tl_pass_group(pass, 0, &widest) == TL_OK)
        tl_gpu_scratch_bytes(gpu, widest.pass, &total, &largest);
    add_need(sum, tl_size_product(total, splits ? tl_pass_group_count(pass) : 1), largest, slices);
    if (splits) {
        add_planes(sum, pass->in, slices);
        add_planes(sum, pass->out, slices);
    }
}

static need need_on_gpu(tl_gpu *gpu, const tl_work *work) {
    need sum = {0, 0};
    if (work->recording) {
        sum.total = sum.largest = tl_gpu_recorded_bytes(work->recording);
        return sum;
    }
    add_staging(&sum, &work->from);
    add_staging(&sum, &work->to);
    if (work->from.yuv && !tl_gpu_fuses_yuv(gpu, work->plan->passes))
        add_image(&sum, work->plan->passes->in, work->from.slices);
    const tl_pass *last = &work->plan->passes[work->plan->count - 1];
    if (work->to.patches && !tl_gpu_fuses_patches(gpu, last))
        add_image(&sum, last->out, 1);
    int64_t slices = work->from.slices;
    for (size_t i = 0; i < work->plan->count; i++) {
        const tl_pass *pass = &work->plan->passes[i];
        const int64_t times = pass->along_depth ? pass->slices : slices;
        add_pass(&sum, gpu, work, i, times);
        int64_t made;
        const tl_frame frame = tl_pass_result(pass, &made);
        slices = pass->along_depth ? made : slices;
        if (i + 1 < work->plan->count)
            add_image(&sum, frame, slices);
    }
    return sum;
}

void tl_prepare_work(tl_gpu *gpu, const tl_work *work) {
    need_on_gpu(gpu, work);
}

size_t tl_intermediate_bytes(const tl_plan *plan) {
    size_t bytes = 0;
    for (size_t i = 0; i + 1 < plan->count; i++)
        bytes = tl_size_sum(bytes, tl_pass_result_bytes(&plan->passes[i]));
    return bytes;
}

static bool has_room(tl_executor *executor, need wanted) {
    const tl_device_info *device = tl_gpu_info(executor->gpu);
    const uint64_t allowed = executor->context->max_device_memory;
    if (wanted.largest > device->largest_allocation ||
        (allowed && tl_size_sum(wanted.total, executor->held) > allowed))
        return false;
    if (wanted.total <= TOGETHER_BYTES && wanted.total <= device->memory / 4)
        return true;
    if (!executor->free_bytes)
        executor->free_bytes =
            (size_t)(USABLE_SHARE * (double)tl_gpu_free_memory(executor->session));
    return wanted.total <= executor->free_bytes;
}

size_t tl_count_fitting(tl_executor *executor, const tl_work *work, size_t count) {
    const uint64_t most = executor->most_bytes && executor->most_bytes < TOGETHER_BYTES
                              ? executor->most_bytes
                              : TOGETHER_BYTES;
    need sum = {0, 0};
    size_t taken = 0;
    for (; taken < count; taken++) {
        const need next = executor->gpu ? need_on_gpu(executor->gpu, &work[taken])
                                        : (need){tl_intermediate_bytes(work[taken].plan), 0};
        add_need(&sum, next.total, next.largest, 1);
        if ((taken && sum.total > most) || (executor->gpu && !has_room(executor, sum)))
            break;
        /* The buffers that kernels share are the session's, so such an image goes alone. */
        if (!work[taken].recording && tl_plan_user_kernels(work[taken].plan) & TL_SHARES_BUFFERS)
            return taken ? taken : 1;
    }
    return taken;
}
