/* Takes lines through the steps of a sweep. A line is loaded once, and added to all the sums that
 * it counts for. The loop is unrolled for each place of the oldest, so none moves between
 * registers. */
#ifndef TL_CPU_VECTOR_SWEEP_LINES_H
#define TL_CPU_VECTOR_SWEEP_LINES_H

#include "cpu/sweep_steps.h"
#include "cpu/vector/float_columns.h"
#include "cpu/vector/read_ahead.h"

enum {
    LINE_VECTORS = 2,
    LINE_BYTES = LINE_VECTORS * VECTOR_BYTES,
    LINE_FLOATS = LINE_BYTES / TL_F32
};
/* An output row is asked for this many bytes before it is written. */
enum { OUTPUT_LEAD = 256 };

/* What a sweep reads and writes. */
typedef enum line_form {
    FLOATS,
    ANY_FLOATS,  /* not all finite, so a weight of zero cannot stand for no tap */
    FROM_HALVES, /* a line of input is one vector of 16-bit samples */
    TO_HALVES
} line_form;

/* Lines that lie side by side, and take the same steps. */
typedef struct line_sweep {
    const tl_sweep_step *steps;
    const uint8_t *in;
    uint8_t *const *open, *const *out;
    int64_t lines;
    int64_t open_at, out_at; /* where the first line is in those, in samples */
    read_ahead *ahead;
    int sums;
    line_form form;
} line_sweep;

INLINE void load_line(f32v *line, const uint8_t *from, line_form form) {
    const u32v words = (u32v)load_once(from);
    line[0] = form == FROM_HALVES ? to_floats(words & UINT16_MAX) : (f32v)words;
    line[1] = form == FROM_HALVES ? to_floats(words >> 16) : (f32v)load_once(from + VECTOR_BYTES);
}

INLINE void store_line(uint8_t *to, const f32v *line, line_form form) {
    store(to, form == TO_HALVES ? round_to_halves(line[0], line[1]) : (u8v)line[0]);
    if (form != TO_HALVES)
        store(to + VECTOR_BYTES, (u8v)line[1]);
}

typedef f32v open_lines[TL_MOST_OPEN_SUMS][LINE_VECTORS];

/* The other sums follow the oldest round. */
INLINE void add_step(open_lines sums, int open, int oldest, const tl_sweep_step *step,
                     const uint8_t *in, line_form form) {
    f32v input[LINE_VECTORS];
    load_line(input, in + step->place, form);
    UNROLL
    for (int k = 0; k < open; k++) {
        if (form == ANY_FLOATS && !tl_is_tap(step->weights[k]))
            continue;
        const f32v weight = repeat_float(step->weights[k]);
        f32v *sum = sums[(oldest + k) % open];
        sum[0] = multiply_add(weight, input[0], sum[0]);
        sum[1] = multiply_add(weight, input[1], sum[1]);
    }
}

INLINE void end_output(uint8_t *to, f32v *sum, line_form form) {
    fetch(to, OUTPUT_LEAD);
    store_line(to, sum, form);
    sum[0] = sum[1] = (f32v){0};
}

INLINE void sweep_line(const line_sweep *job, read_ahead *ahead, int open, line_form form) {
    const tl_sweep_step *step = job->steps;
    const int64_t at = job->out_at * (form == TO_HALVES ? TL_U16 : TL_F32);
    open_lines sums;
    UNROLL
    for (int k = 0; k < open; k++)
        load_line(sums[k], job->open[k] + job->open_at * TL_F32, FLOATS);
    for (uint8_t *const *out = job->out;; out += open) {
        fetch_for_round(ahead);
        UNROLL
        for (int oldest = 0; oldest < open; oldest++) {
            do {
                add_step(sums, open, oldest, step++, job->in, form);
                PIN_POINTER(step);
            } while (!step[-1].events);
            if (__builtin_expect(step[-1].events == TL_STEP_ENDS_OUTPUT, 1)) {
                end_output(out[oldest] + at, sums[oldest], form);
                continue;
            }
            if (step[-1].events & TL_STEP_ENDS_OUTPUT)
                end_output(out[oldest] + at, sums[oldest], form);
            UNROLL
            for (int k = 0; k < open; k++)
                store_line(job->open[k] + job->open_at * TL_F32, sums[k], FLOATS);
            __asm__ volatile("" ::"r"(oldest) : "memory"); /* one ending for all would spill sums */
            return;
        }
    }
}

INLINE void sweep_lines_with(const line_sweep *given, int open, line_form form) {
    line_sweep job = *given;
    read_ahead ahead = *job.ahead;
    for (; job.lines > 0; job.lines--, job.open_at += LINE_FLOATS, job.out_at += LINE_FLOATS) {
        sweep_line(&job, &ahead, open, form);
        job.in += form == FROM_HALVES ? VECTOR_BYTES : LINE_BYTES;
    }
    *job.ahead = ahead;
}

INLINE void sweep_lines_in(const line_sweep *job, line_form form) {
    switch (job->sums) {
    case 2: sweep_lines_with(job, 2, form); break;
    case 4: sweep_lines_with(job, 4, form); break;
    default: sweep_lines_with(job, TL_MOST_OPEN_SUMS, form); break;
    }
}

NOT_INLINED void sweep_lines(const line_sweep *job) {
    switch (job->form) {
    case FLOATS: sweep_lines_in(job, FLOATS); break;
    case ANY_FLOATS: sweep_lines_in(job, ANY_FLOATS); break;
    case FROM_HALVES: sweep_lines_in(job, FROM_HALVES); break;
    case TO_HALVES: sweep_lines_in(job, TO_HALVES); break;
    }
}

#endif
