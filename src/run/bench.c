/* tl_bench: the steps alone, beside only moving their bytes. */
#include "api/image_checks.h"
#include "base/numbers.h"
#include "base/sized.h"
#include "base/system.h"
#include "execute/execute.h"
#include "run/choose.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MIN_ROUNDS = 3,
    MAX_ROUNDS = 101,
    GPU_ROUNDS = 9,
    ROTATED_BYTES = 400 << 20, /* several times any GPU's cache */
    MAX_SETS = 1024,
    COPY_TASK_BYTES = 1 << 20
};
static const double CPU_SECONDS = 0.5, GPU_ROUND_SECONDS = 2e-3, LONG_SECONDS = 0.1;

typedef struct rounds {
    double seconds[MAX_ROUNDS];
    size_t count;
} rounds;

static int compare_seconds(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_of(rounds *times) {
    qsort(times->seconds, times->count, sizeof *times->seconds, compare_seconds);
    return times->seconds[times->count / 2];
}

static size_t bytes_of(const tl_view *view) {
    return (size_t)(tl_view_row_bytes(view) * view->height * view->slices);
}

/* ---- CPU ------------------------------------------------------------------------------------ */

typedef struct cpu_bench {
    tl_context *context;
    const tl_work *work;
    uint8_t *memory; /* two halves, for the copy */
    size_t half;
} cpu_bench;

static tl_status run_on_cpu(const cpu_bench *bench) {
    return tl_execute(bench->context, NULL, bench->work, NULL, 0);
}

static tl_status copy_part(void *argument, size_t index) {
    const cpu_bench *bench = argument;
    const size_t start = index * COPY_TASK_BYTES;
    memcpy(bench->memory + bench->half + start, bench->memory + start,
           (size_t)tl_min(COPY_TASK_BYTES, (int64_t)(bench->half - start)));
    return TL_OK;
}

static tl_status copy_on_cpu(const cpu_bench *bench) {
    const size_t tasks = (size_t)tl_divide_up((int64_t)bench->half, COPY_TASK_BYTES);
    return tl_parallel(bench->context->pool, NULL, tasks, copy_part, (void *)bench);
}

static tl_status time_on_cpu(tl_status (*once)(const cpu_bench *), const cpu_bench *bench,
                             double allowed, rounds *times) {
    TL_TRY(once(bench));
    const double end = tl_seconds() + allowed;
    for (double now = tl_seconds();
         times->count < MIN_ROUNDS || (times->count < MAX_ROUNDS && now < end);) {
        const double start = now;
        TL_TRY(once(bench));
        times->seconds[times->count++] = (now = tl_seconds()) - start;
    }
    return TL_OK;
}

static tl_status bench_cpu(tl_context *context, tl_work work, rounds *steps, rounds *copy) {
    cpu_bench bench = {context, &work, .half = (bytes_of(&work.from) + bytes_of(&work.to)) / 2};
    work.to.base = tl_allocate_aligned(bytes_of(&work.to), 1);
    tl_status status =
        work.to.base ? time_on_cpu(run_on_cpu, &bench, CPU_SECONDS, steps) : TL_ERROR_MEMORY;
    tl_free(work.to.base);
    TL_TRY(status);
    if (!(bench.memory = tl_allocate_aligned(bench.half, 2)))
        return TL_ERROR_MEMORY;
    memset(bench.memory, 1, bench.half);
    status = time_on_cpu(copy_on_cpu, &bench, CPU_SECONDS / 5, copy);
    tl_free(bench.memory);
    return status;
}

/* ---- GPU ------------------------------------------------------------------------------------ */

typedef struct gpu_bench {
    tl_executor executor;
    tl_work *sets; /* each with its own device memory */
    size_t set_count, runs;
    bool only_moves;
} gpu_bench;

static tl_status enqueue_runs(void *argument) {
    gpu_bench *bench = argument;
    for (size_t i = 0; i < bench->runs; i++) {
        const tl_work *set = &bench->sets[i % bench->set_count];
        TL_TRY(bench->only_moves ? tl_gpu_touch(bench->executor.session, &set->from, &set->to)
                                 : tl_run_together(&bench->executor, set, 1, 0));
    }
    return TL_OK;
}

static tl_status time_on_gpu(gpu_bench *bench, rounds *times) {
    tl_gpu_session *session = bench->executor.session;
    double once = 0;
    bench->runs = bench->set_count;
    for (int pass = 0; pass < 2; pass++) { /* the first compiles */
        const double start = tl_seconds();
        TL_TRY(enqueue_runs(bench));
        TL_TRY(tl_gpu_wait(session));
        once = tl_seconds() - start;
    }
    bench->runs *= (size_t)tl_clamp((int64_t)(GPU_ROUND_SECONDS / once), 1, MAX_SETS);
    times->count = once > LONG_SECONDS ? MIN_ROUNDS : GPU_ROUNDS;
    const tl_gpu_trial trial = {enqueue_runs, bench, tl_plan_needs_host(bench->sets->plan)};
    TL_TRY(tl_gpu_time(session, &trial, times->count, times->seconds));
    for (size_t i = 0; i < times->count; i++)
        times->seconds[i] /= (double)bench->runs;
    return TL_OK;
}

static tl_status run_gpu_bench(gpu_bench *bench, const tl_work *work, rounds *steps, rounds *copy) {
    tl_gpu_session *session = bench->executor.session;
    for (size_t i = 0; i < bench->set_count; i++) {
        tl_work *set = &bench->sets[i];
        set->plan = work->plan;
        TL_TRY(tl_gpu_scratch_like(session, &work->from, true, &set->from));
        TL_TRY(tl_gpu_scratch_like(session, &work->to, true, &set->to));
        TL_TRY(tl_gpu_copy(session, i ? &bench->sets->from : &work->from, &set->from));
    }
    TL_TRY(time_on_gpu(bench, steps));
    bench->only_moves = true;
    return time_on_gpu(bench, copy);
}

static tl_status bench_gpu(tl_context *context, tl_gpu *gpu, const tl_work *work, rounds *steps,
                           rounds *copy) {
    const tl_device_info *device = tl_gpu_info(gpu);
    const int64_t rotated = device->is_gpu ? tl_min(ROTATED_BYTES, (int64_t)device->memory / 4) : 1;
    const int64_t sets =
        tl_divide_up(rotated, (int64_t)(bytes_of(&work->from) + bytes_of(&work->to)));
    gpu_bench bench = {{context, .gpu = gpu}, .set_count = (size_t)tl_min(sets, MAX_SETS)};
    if (!(bench.sets = tl_allocate(bench.set_count, sizeof *bench.sets)))
        return TL_ERROR_MEMORY;
    tl_status status = tl_gpu_begin(gpu, context->pool, NULL, &bench.executor.session);
    if (status == TL_OK)
        status = tl_gpu_end(bench.executor.session, run_gpu_bench(&bench, work, steps, copy));
    tl_free(bench.sets);
    return status;
}

/* --------------------------------------------------------------------------------------------- */

static tl_status measure(tl_context *context, tl_plan *plan, tl_gpu *gpu, const tl_image *from,
                         tl_bench_result *result) {
    const tl_image_desc output = tl_desc_of_shape(&plan->output);
    const tl_work work = {plan, .from = tl_view_crop(&from->view, plan->window),
                          tl_view_of_desc(&output, TL_MEMORY_HOST, NULL, 0)};
    rounds steps = {.count = 0}, copy = {.count = 0};
    TL_TRY(gpu ? bench_gpu(context, gpu, &work, &steps, &copy)
               : bench_cpu(context, work, &steps, &copy));
    tl_bench_result found = {.repeats = (uint32_t)steps.count,
                             .median_seconds = median_of(&steps),
                             .copy_seconds = median_of(&copy),
                             .bytes = bytes_of(&work.from) + bytes_of(&work.to)};
    found.best_seconds = steps.seconds[0];
    snprintf(found.device, sizeof found.device, "%s", gpu ? tl_gpu_info(gpu)->name : "cpu");
    return TL_SIZED_WRITE(result, &found);
}

tl_status tl_bench(tl_context *context, const tl_pipeline *pipeline, const tl_image *from,
                   tl_bench_result *result) {
    if (!context || !result)
        return TL_FAIL(TL_ERROR_ARGUMENT, "tl_bench: the context or the result is NULL");
    TL_TRY(tl_check_image_device(context, from));
    const tl_plan_request request = {.pipeline = pipeline, .input = tl_shape_of_desc(&from->desc)};
    tl_plan *plan;
    tl_gpu *gpu;
    tl_status status =
        tl_plan_and_choose(context, &request, from, (tl_errand){.times = 1}, &plan, &gpu);
    if (status == TL_OK)
        status = measure(context, plan, gpu, from, result);
    tl_plan_release(plan);
    return status;
}
