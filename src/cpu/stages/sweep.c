/* TL_STAGE_RESAMPLE of floats that shrink: lays out the runs of sweep.h, and brings the kernel its
 * batches. */
#include "cpu/sweep.h"

#include "cpu/resample.h"

/* A run's inputs and results take a little over half of the L1 cache. */
enum { RUN_VECTORS = 600, SHORTEST_RUN = 8 };
enum { MOST_BATCH_STEPS = 2 * TL_MAX_BATCH_ROWS };

typedef struct sweep_tables {
    tl_sweeper sweeper;
    const tl_sweep_kernel *kernel;
    int batch;                /* of input rows */
    size_t cursor, open_rows; /* in scratch */
    size_t open_row_bytes;
} sweep_tables;

static double inputs_per_output(const tl_axis *axis, int64_t outputs) {
    const int64_t quarter = outputs / 4, half = outputs / 2;
    return half ? (double)(axis->first[quarter + half] - axis->first[quarter]) / (double)half : 1;
}

/* It does not where steps go back further than a row, which would have to go across again. */
static bool sweeps_down(const tl_axis *axis, int64_t outputs) {
    const int open = tl_sums_to_open(axis, outputs);
    if (!open || !tl_spans_are_close(axis, outputs))
        return false;
    for (tl_sweep_cursor at = tl_start_sweep(axis, open, 0, outputs); at.output < outputs;
         tl_skip_output(&at))
        if (at.reached - at.input > 1)
            return false;
    return true;
}

bool tl_cpu_sweeps(tl_isa isa, const tl_stage *stage) {
    const tl_axis *x = &stage->resample.x, *y = &stage->resample.y;
    return isa != TL_ISA_C && x->real && tl_spans_are_close(x, stage->out.width) &&
           tl_sums_to_open(x, stage->out.width) && (!y->taps || sweeps_down(y, stage->out.height));
}

/* ---- Preparing ---------------------------------------------------------------------------- */

/* Returns the end of the run's steps. */
static tl_sweep_step *write_run(tl_sweep_cursor *at, int64_t end, uint32_t input_bytes,
                                tl_swept_run *run, tl_sweep_step *step) {
    *run = (tl_swept_run){INT32_MAX, 0, step};
    for (tl_sweep_cursor later = *at; later.output < end; tl_skip_output(&later))
        run->first = (int32_t)tl_min(run->first, later.input);
    for (; at->output < end; step++) {
        const uint32_t place = (uint32_t)(at->input - run->first) * input_bytes;
        *step = tl_take_step(at);
        step->place = place;
    }
    step[-1].events |= TL_STEP_IS_LAST;
    run->end = (int32_t)at->reached;
    return step;
}

static tl_status plan_runs(tl_cpu_setup *setup, tl_sweeper *self, int line_bytes) {
    const tl_axis *axis = &setup->stage->resample.x;
    const int input_vectors = self->channels * (self->keeps_halves ? 1 : 2);
    const double vectors = inputs_per_output(axis, self->outputs) * input_vectors;
    const int64_t fitting =
        tl_clamp((int64_t)(RUN_VECTORS / (fmax(vectors, 2 * self->channels) + 2 * self->channels)),
                 SHORTEST_RUN, TL_LONGEST_SWEPT_RUN);
    const int whole_lines = line_bytes / TL_F32;
    self->run_outputs = (int)(fitting & -(fitting < whole_lines ? SHORTEST_RUN : whole_lines));
    self->run_bytes = tl_round_up(self->run_outputs * self->channels * TL_F32, line_bytes);

    tl_sweep_cursor at = tl_start_sweep(axis, self->open_across, 0, self->outputs);

    const int64_t runs = tl_divide_up(self->outputs, self->run_outputs);
    tl_swept_run *run = tl_arena_allocate(setup->arena, (size_t)runs, sizeof *run);
    tl_sweep_step *step = tl_arena_allocate(setup->arena, (size_t)tl_steps_left(at), sizeof *step);
    if (!run || !step)
        return TL_ERROR_MEMORY;
    for (self->runs = run; at.output < at.end; run++) {
        step = write_run(&at, tl_min(at.output + self->run_outputs, at.end),
                         (uint32_t)(input_vectors * line_bytes / 2), run, step);
        self->most_inputs = tl_max(self->most_inputs, run->end - run->first);
    }
    return TL_OK;
}

/* A call's last batch is filled only in part. This is the fewest rows that waste about the least.
 */
static int rows_for_a_call(const tl_stage *stage, int batch) {
    const double scale = inputs_per_output(&stage->resample.y, stage->out.height);
    int best = 1;
    double least = INFINITY;
    for (int rows = 1; rows <= TL_MOST_SWEPT_ROWS; rows++) {
        const double inputs = (double)tl_round_up((int64_t)ceil(rows * scale), batch) / rows;
        if (inputs < least * (rows * scale <= batch ? 1 : 0.97))
            least = inputs, best = rows;
    }
    return best;
}

static tl_status prepare(tl_cpu_setup *setup) {
    const tl_stage *stage = setup->stage;
    sweep_tables *tables = tl_arena_allocate(setup->arena, 1, sizeof *tables);
    if (!tables)
        return TL_ERROR_MEMORY;
    const tl_sweep_kernel *kernel = tables->kernel = TL_FOR_ISA(setup->isa, tl_sweep_kernel);
    tl_sweeper *self = &tables->sweeper;
    *self = (tl_sweeper){.widening = setup->widening,
                         .keeps_halves = setup->widening && setup->widening->in.sample == TL_U16,
                         .channels = stage->in.pixel.channels,
                         .outputs = stage->out.width,
                         .sample = stage->out.pixel.sample,
                         .open_across = tl_sums_to_open(&stage->resample.x, stage->out.width),
                         .open_down = tl_sums_to_open(&stage->resample.y, stage->out.height)};
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): plain C does not sweep */
    TL_TRY(plan_runs(setup, self, kernel->line_bytes));
    const size_t line = (size_t)kernel->line_bytes;
    const int64_t results = self->run_bytes / TL_F32;
    const int64_t inputs = self->most_inputs * self->channels + kernel->spare_lines;
    self->inputs = tl_cpu_reserve(setup, (size_t)tl_max(inputs, results), line);
    self->results = tl_cpu_reserve(setup, (size_t)results, line);
    self->open = tl_cpu_reserve(setup, (size_t)self->channels * TL_MOST_OPEN_SUMS, line);
    tables->open_row_bytes =
        (size_t)(tl_divide_up(self->outputs, self->run_outputs) * self->run_bytes);
    tables->open_rows = tl_cpu_reserve(setup, (size_t)self->open_down, tables->open_row_bytes);
    tables->cursor = tl_cpu_reserve(setup, 1, sizeof(tl_sweep_cursor));
    tables->batch = kernel->line_bytes / TL_F32;

    setup->tables = tables;
    setup->method = "sweeps";
    setup->held_rows = tables->batch;
    setup->batch_rows = self->open_down ? rows_for_a_call(stage, tables->batch) : tables->batch;
    setup->skips = setup->spills = !self->open_down;
    return TL_OK;
}

/* ---- Running ------------------------------------------------------------------------------ */

static void start(tl_cpu_band *band) {
    const sweep_tables *tables = band->tables;
    const int open = tables->sweeper.open_down;
    if (!open)
        return;
    *(tl_sweep_cursor *)(band->scratch + tables->cursor) =
        tl_start_sweep(&band->stage->resample.y, open, band->top, band->bottom);
    memset(band->scratch + tables->open_rows, 0, (size_t)open * tables->open_row_bytes);
}

/* The batch has `count` input rows from y on, and then the last again. */
static void sweep_batch(tl_cpu_band *band, int64_t y, int64_t count, tl_swept_batch batch) {
    const sweep_tables *tables = band->tables;
    const uint8_t *in[TL_MAX_BATCH_ROWS];
    for (int i = 0; i < tables->batch; i++)
        in[i] = i && i >= count ? in[i - 1] : tl_cpu_input_row(band, y + i);
    batch.in = in;
    batch.scratch = band->scratch;
    tables->kernel->sweep(&tables->sweeper, &batch);
}

static void go_across(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const sweep_tables *tables = band->tables;
    uint8_t *out[TL_MAX_BATCH_ROWS];
    for (int i = 0; i < tables->batch; i++)
        out[i] = rows[tl_min(i, count - 1)];
    sweep_batch(band, y, count, (tl_swept_batch){.out = out});
}

/* Takes the steps of one batch, which end no more outputs than those before `end`. */
static void go_down(tl_cpu_band *band, tl_sweep_cursor *at, int64_t end, uint8_t *const *rows) {
    const sweep_tables *tables = band->tables;
    const tl_sweep_cursor from = *at;
    tl_sweep_step steps[MOST_BATCH_STEPS], *step = steps;
    int64_t count = 0, row = 0;
    do {
        *step = tl_take_step(at);
        step++->place = (uint32_t)(row * tables->sweeper.run_bytes);
        count = tl_max(count, row + 1);
        row = at->input - from.input;
    } while (at->output < end && step < steps + MOST_BATCH_STEPS && row >= 0 &&
             row < tables->batch);
    step[-1].events |= TL_STEP_IS_LAST;
    tl_swept_batch batch = {.out = rows, .steps = steps, .ended = (int)(at->output - from.output)};
    for (int k = 0; k < from.open; k++)
        batch.open[k] = band->scratch + tables->open_rows +
                        (size_t)((from.output + k) % from.open) * tables->open_row_bytes;
    sweep_batch(band, from.input, count, batch);
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const sweep_tables *tables = band->tables;
    if (!tables->sweeper.open_down) {
        go_across(band, y, count, rows);
        return;
    }
    tl_sweep_cursor *at = (tl_sweep_cursor *)(band->scratch + tables->cursor);
    while (at->output < y + count)
        go_down(band, at, y + count, rows + (at->output - y));
}

const tl_cpu_kind tl_cpu_sweep = {.prepare = prepare, .start = start, .make = make};
