/* Shares jobs, slices and bands among the threads. */
#include "cpu/cpu.h"

#include "base/system.h"
#include "cpu/engine/layout.h"
#include "cpu/engine/pull.h"

/* Waking a thread costs some tens of microseconds, so a task is not made shorter than this. */
static const double SHORTEST_TASK_SECONDS = 100e-6;
/* A thread that is already awake takes rows from another for less. */
static const double SHORTEST_TAKING_SECONDS = 10e-6;
/* More tasks than threads even out their ends, but bands repeat work where they meet. */
enum { TASKS_PER_THREAD = 4 };
static const double TOLERATED_OVERHEAD = 0.05, WORST_OVERHEAD = 2;

struct tl_cpu {
    tl_pool *pool;
    tl_isa isa;
    tl_workspaces workspaces;
};

typedef struct run_work {
    tl_cpu *cpu;
    tl_pool *pool; /* NULL if the run is too short for threads */
    tl_monitor *monitor;
    const tl_pass_job *jobs;
    double cost, share;
    double task_cost;
} run_work;

typedef struct job_work {
    const run_work *run;
    const tl_pass_job *job;
    const tl_chain *chain;
    int64_t slices_per_task, bands;
} job_work;

typedef struct band_work {
    tl_slice_work slice;
    int64_t bands;
    tl_open_rows *open; /* for each band, if there are several */
    _Atomic int64_t started;
    tl_view strided; /* an input that is being copied to `slice.from` */
} band_work;

tl_status tl_cpu_create(tl_pool *pool, tl_cpu **cpu) {
    tl_isa isa;
    *cpu = NULL;
    TL_TRY(tl_isa_choose(&isa));
    *cpu = TL_NEW(tl_cpu);
    if (!*cpu)
        return TL_ERROR_MEMORY;
    **cpu = (tl_cpu){.pool = pool, .isa = isa};
    return TL_OK;
}

const char *tl_cpu_instruction_set(const tl_cpu *cpu) {
    return tl_isa_name(cpu->isa);
}

void tl_cpu_free(tl_cpu *cpu) {
    if (cpu)
        tl_workspaces_free(&cpu->workspaces);
    tl_free(cpu);
}

static tl_row_range band_rows(int64_t height, int64_t bands, size_t index) {
    return (tl_row_range){height * (int64_t)index / bands, height * ((int64_t)index + 1) / bands};
}

static tl_status make_band(void *argument, size_t index) {
    band_work *work = argument;
    const tl_chain *chain = work->slice.chain;
    const int64_t height = work->slice.to->height;
    const double fewest =
        (double)height * fmin(chain->overhead + SHORTEST_TAKING_SECONDS / chain->cost, 1);
    tl_row_range rows = band_rows(height, work->bands, index);
    work->started++;
    while (rows.top < rows.bottom) {
        tl_open_rows_set(&work->open[index], rows);
        TL_TRY(tl_pull_band(&work->slice, rows, &work->open[index]));
        if (work->started < work->bands) /* a whole band is better than half of one */
            break;
        rows = tl_take_rows(work->open, work->bands, (int64_t)ceil(fewest));
    }
    return TL_OK;
}

static tl_status make_bands(band_work *work, tl_pool *pool) {
    const tl_slice_work *slice = &work->slice;
    if (work->bands == 1) {
        TL_TRY(tl_monitor_poll(slice->monitor));
        return tl_pull_band(slice, (tl_row_range){0, slice->to->height}, NULL);
    }
    work->open = tl_workspace_borrow(slice->workspaces, (size_t)work->bands * sizeof *work->open);
    if (!work->open)
        return TL_ERROR_MEMORY;
    for (int64_t i = 0; i < work->bands; i++)
        atomic_init(&work->open[i].range, 0);
    const tl_status status =
        tl_parallel(pool, slice->monitor, (size_t)work->bands, make_band, work);
    tl_workspace_return(slice->workspaces, work->open);
    return status;
}

static tl_status copy_band(void *argument, size_t index) {
    const band_work *work = argument;
    const tl_view *copy = work->slice.from;
    const tl_row_range rows = band_rows(copy->height, work->bands, index);
    for (int64_t y = rows.top; y < rows.bottom; y++)
        tl_read_row(work->slice.chain->isa, &work->strided, y, tl_view_row(copy, y, 0));
    return TL_OK;
}

static tl_status survey_and_make(band_work *work, tl_pool *pool) {
    tl_slice_work *slice = &work->slice;
    const tl_link *first = slice->chain->links;
    void *found = NULL;
    tl_status status = TL_OK;
    if (first->kind->survey) {
        slice->survey = found = tl_workspace_borrow(slice->workspaces, first->setup.survey_bytes);
        if (!found)
            return TL_ERROR_MEMORY;
        const bool is_timed = tl_monitor_wants_timings(slice->monitor);
        const double start = is_timed ? tl_seconds() : 0;
        status = first->kind->survey(&first->setup, slice->from, pool, slice->monitor, found);
        if (is_timed)
            tl_monitor_time(slice->monitor, first->setup.stage->name, tl_seconds() - start, 0);
    }
    if (status == TL_OK)
        status = make_bands(work, pool);
    tl_workspace_return(slice->workspaces, found);
    return status;
}

static tl_status run_slice(const job_work *job, int64_t index) {
    const run_work *run = job->run;
    tl_pool *pool = job->bands > 1 ? run->pool : NULL;
    tl_view from = tl_view_slices(&job->job->from, index, 1);
    const tl_view to = tl_view_slices(&job->job->to, index, 1);
    band_work work = {.slice = {.chain = job->chain,
                                .from = &from,
                                .to = &to,
                                .workspaces = &run->cpu->workspaces,
                                .monitor = run->monitor,
                                .share = run->share * job->chain->cost / run->cost},
                      .bands = job->bands};
    if (!job->chain->links[0].setup.wants_whole || tl_view_has_plain_rows(&from))
        return survey_and_make(&work, pool);

    void *copy =
        tl_workspace_borrow(work.slice.workspaces,
                            tl_size_product((size_t)tl_view_row_bytes(&from), (size_t)from.height));
    if (!copy)
        return TL_ERROR_MEMORY;
    work.strided = from;
    from = tl_view_of_rows(TL_MEMORY_HOST, copy, from.pixel, from.width, from.height, 1, 0);
    tl_status status = tl_parallel(pool, run->monitor, (size_t)work.bands, copy_band, &work);
    if (status == TL_OK)
        status = survey_and_make(&work, pool);
    tl_workspace_return(work.slice.workspaces, copy);
    return status;
}

static tl_status run_slices(void *argument, size_t index) {
    const job_work *job = argument;
    const int64_t first = (int64_t)index * job->slices_per_task;
    const int64_t end = tl_min(first + job->slices_per_task, job->job->to.slices);
    for (int64_t slice = first; slice < end; slice++)
        TL_TRY(run_slice(job, slice));
    return TL_OK;
}

static int64_t count_bands(const run_work *run, const tl_chain *chain, int64_t height) {
    const int threads = tl_pool_threads(run->pool);
    if (threads == 1)
        return 1;
    const double wanted = floor(chain->cost / run->task_cost + 0.5);
    const double busy = ceil(threads * (chain->cost / run->cost)); /* so that no thread idles */
    const double overhead = chain->overhead + 1e-9;
    /* A lone slice's threads even out their ends by taking each other's rows. Several slices need
     * more bands for that: a multiple of their threads, so that they end together. */
    const double cheap = busy < threads ? floor(TOLERATED_OVERHEAD / overhead / busy) * busy : 0;
    const double bands = fmin(wanted, fmin(fmax(busy, cheap), 1 + WORST_OVERHEAD / overhead));
    return tl_clamp((int64_t)bands, 1, height);
}

static tl_status run_job(void *argument, size_t index) {
    const run_work *run = argument;
    job_work work = {.run = run, .job = &run->jobs[index]};
    const int64_t slices = work.job->to.slices;
    TL_TRY(tl_chain_of(work.job->pass, run->cpu->isa, &work.chain));
    work.bands = count_bands(run, work.chain, work.job->to.height);
    work.slices_per_task = 1 + (int64_t)fmin(run->task_cost / work.chain->cost, (double)slices);
    return tl_parallel(run->pool, run->monitor, (size_t)tl_divide_up(slices, work.slices_per_task),
                       run_slices, &work);
}

tl_status tl_cpu_run(tl_cpu *cpu, const tl_pass_job *jobs, size_t count, tl_monitor *monitor,
                     double share) {
    run_work run = {.cpu = cpu, .monitor = monitor, .jobs = jobs, .share = share};
    for (size_t i = 0; i < count; i++)
        run.cost += tl_slice_cost(jobs[i].pass) * (double)jobs[i].to.slices;
    run.pool = run.cost >= 2 * SHORTEST_TASK_SECONDS ? cpu->pool : NULL;
    run.task_cost =
        fmax(SHORTEST_TASK_SECONDS, run.cost / (TASKS_PER_THREAD * tl_pool_threads(run.pool)));
    return tl_parallel(run.pool, monitor, count, run_job, &run);
}

static bool has_kernel_for_bands(const tl_stage *stage) {
    for (size_t i = 0; stage->kind == TL_STAGE_POINT && i < stage->points.count; i++)
        if (stage->points.ops[i].band_operands)
            return false;
    return !stage->by_band && !tl_type_of(stage)->takes_few_bands;
}

/* Groups of interleaved bands would each gather their own from all of the memory. Planes need not.
 */
bool tl_cpu_takes_bands(const tl_pass_job *job) {
    for (size_t i = 0; i < job->pass->count; i++)
        if (!has_kernel_for_bands(&job->pass->stages[i]))
            return false;
    return job->from.pixel.channels <= TL_MOST_BANDS && tl_view_has_packed_rows(&job->from) &&
           tl_view_has_packed_rows(&job->to);
}

tl_status tl_cpu_stream(tl_cpu *cpu, const tl_pass *pass, const tl_row_stream *rows,
                        tl_monitor *monitor) {
    tl_slice_work work = {.stream = rows, .workspaces = &cpu->workspaces, .monitor = monitor};
    if (!tl_pass_streams(pass))
        return TL_FAIL(TL_ERROR_ARGUMENT, "%s needs its whole input", pass->stages[0].name);
    TL_TRY(tl_chain_of(pass, cpu->isa, &work.chain));
    return tl_pull_band(&work, (tl_row_range){0, pass->out.height}, NULL);
}

tl_status tl_cpu_explain(tl_cpu *cpu, const tl_pass *pass, tl_text *text) {
    const tl_chain *chain;
    TL_TRY(tl_chain_of(pass, cpu->isa, &chain));
    for (size_t i = 0; i < chain->count; i++) {
        const tl_cpu_setup *setup = &chain->links[i].setup;
        if (setup->method)
            tl_text_print(text, "    %s: %s\n", setup->stage->name, setup->method);
    }
    tl_text_print(text, "    run in bands of rows, with %zu KiB of scratch memory a thread\n",
                  tl_size_sum(tl_band_bytes(chain), 1023) / 1024);
    return tl_text_status(text);
}
