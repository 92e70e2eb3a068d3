/* The kernel of cpu/sweep.h: for each run, it makes lines of a batch's rows, sweeps them across,
 * turns the results back into rows, and sweeps those down. */
#ifndef TL_CPU_VECTOR_SWEEP_H
#define TL_CPU_VECTOR_SWEEP_H

#include "cpu/sweep.h"
#include "cpu/vector/sweep_lines.h"

/* A word has a sample of each group of rows. */
INLINE void transpose_halves(const uint8_t *const *in, int64_t begin, int64_t end, u8v *lines) {
    enum { LANE_HALVES = LANE_BYTES / TL_U16 };
    for (int64_t at = begin * TL_U16; at < end * TL_U16; at += LANE_BYTES, lines += LANE_HALVES) {
        u8v halves[LANE_HALVES];
        UNROLL
        for (int i = 0; i < LANE_HALVES; i++)
            halves[i] = load_lanes(in + i % 2 * WORDS + i / 2, LANE_FLOATS, at);
        transpose_lanes(halves, TL_U16);
        UNROLL
        for (int i = 0; i < LANE_HALVES; i++)
            lines[i] = halves[i];
    }
}

NOT_INLINED void make_lines(const tl_sweeper *self, const uint8_t *const *in, int64_t begin,
                            int64_t end, uint8_t *lines) {
    if (self->keeps_halves)
        transpose_halves(in, begin, end, (u8v *)lines);
    else
        make_columns(self->widening, in, begin, end, LINE_VECTORS, (f32v *)lines);
}

NOT_INLINED void write_lines(const f32v *columns, int64_t begin, int64_t end,
                             uint8_t *const *rows) {
    for (int g = 0; g < LINE_VECTORS; g++)
        write_columns(columns + g, LINE_VECTORS, begin, end, rows + g * WORDS);
}

/* Whether their squares are finite, so that no sum of them can overflow either. */
static bool are_moderate(const f32v *columns, int64_t lines) {
    enum { SUMS = 4 * LINE_VECTORS };
    f32v squares[SUMS] = {0};
    const f32v *end = columns + lines * LINE_VECTORS;
    for (; end - columns >= SUMS; columns += SUMS) {
        UNROLL
        for (int i = 0; i < SUMS; i++)
            squares[i] = multiply_add(columns[i], columns[i], squares[i]);
    }
    f32v all = {0};
    for (; columns < end; columns++)
        all = multiply_add(*columns, *columns, all);
    UNROLL
    for (int i = 0; i < SUMS; i++)
        all += squares[i];
    float total = 0;
    for (int i = 0; i < WORDS; i++)
        total += all[i];
    return total <= FLT_MAX;
}

/* A row's last line may not be whole, so it is made elsewhere. */
static void sweep_down(line_sweep *job, int64_t samples, int ended) {
    job->lines = samples / LINE_FLOATS;
    sweep_lines(job);
    const int64_t done = job->lines * LINE_FLOATS;
    if (done == samples)
        return;
    const int64_t size = job->form == TO_HALVES ? TL_U16 : TL_F32;
    _Alignas(TL_ALIGNMENT) uint8_t spare[TL_MOST_SWEPT_ROWS * LINE_BYTES];
    uint8_t *parts[TL_MOST_SWEPT_ROWS];
    for (int i = 0; i < ended; i++)
        parts[i] = spare + i * LINE_BYTES;
    line_sweep last = *job;
    last.in += done * TL_F32, last.open_at += done;
    last.out = parts, last.out_at = 0, last.lines = 1;
    sweep_lines(&last);
    for (int i = 0; i < ended; i++)
        memcpy(job->out[i] + (job->out_at + done) * size, parts[i],
               (size_t)((samples - done) * size));
}

static void sweep(const tl_sweeper *self, const tl_swept_batch *batch) {
    const int64_t channels = self->channels, pixel_bytes = channels * LINE_BYTES;
    const int64_t in_bytes = widened_bytes(self->widening);
    const int64_t lead = self->most_inputs * channels * in_bytes + TL_ALIGNMENT;
    uint8_t *const inputs = batch->scratch + self->inputs;
    uint8_t *results[TL_LONGEST_SWEPT_RUN], *rows[LINE_FLOATS], *open[2 * TL_MOST_OPEN_SUMS];
    for (int i = 0; i < TL_LONGEST_SWEPT_RUN; i++)
        results[i] = batch->scratch + self->results + tl_min(i, self->run_outputs) * pixel_bytes;
    for (int i = 0; i < LINE_FLOATS; i++)
        rows[i] = inputs + i * self->run_bytes;
    for (int k = 0; k < 2 * TL_MOST_OPEN_SUMS; k++)
        open[k] = batch->scratch + self->open + k % self->open_across * pixel_bytes;
    memset(open[0], 0, (size_t)(self->open_across * pixel_bytes));
    memset(results[0], 0, (size_t)self->run_bytes * LINE_FLOATS);

    read_ahead ahead = {.in = batch->in, .rows = LINE_FLOATS}, none = {0};
    line_sweep across = {.in = inputs,
                         .out = results,
                         .lines = channels,
                         .ahead = &ahead,
                         .sums = self->open_across,
                         .form = self->keeps_halves ? FROM_HALVES : FLOATS};
    line_sweep down = {.steps = batch->steps,
                       .in = inputs,
                       .open = batch->open,
                       .out = batch->out,
                       .ahead = &none,
                       .sums = self->open_down,
                       .form = self->sample == TL_U16 ? TO_HALVES : FLOATS};
    const tl_swept_run *run = self->runs;
    for (int64_t x = 0; x < self->outputs; x += self->run_outputs, run++) {
        const int64_t count = tl_min(self->run_outputs, self->outputs - x);
        const int64_t begin = run->first * channels, end = run->end * channels;
        make_lines(self, batch->in, begin, end, inputs);
        if (!self->widening && across.form == FLOATS && !are_moderate((f32v *)inputs, end - begin))
            across.form = down.form = ANY_FLOATS;
        const int64_t lines = lines_to_fetch(&ahead, end * in_bytes, end * in_bytes + lead);
        ahead.lines_per_round =
            (int)tl_divide_up(lines, tl_divide_up(count, across.sums) * channels);
        across.steps = run->steps;
        across.open = open + x % across.sums;
        sweep_lines(&across);
        if (!down.sums) {
            write_lines((f32v *)results[0], x * channels, (x + count) * channels, batch->out);
            continue;
        }
        /* Whole lines: what the inputs left there might be denormal, and slow. */
        write_lines((f32v *)results[0], 0, tl_round_up(count * channels, LINE_FLOATS), rows);
        down.out_at = x * channels;
        sweep_down(&down, count * channels, batch->ended);
        down.open_at += self->run_bytes / TL_F32;
    }
}

const tl_sweep_kernel FOR_THIS_ISA(tl_sweep_kernel) = {LINE_BYTES, MOST_SAMPLES_AT_ONCE, sweep};

#endif
