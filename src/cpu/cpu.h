/* The CPU back end: runs passes on host memory. Threads may share one. */
#ifndef TL_CPU_CPU_H
#define TL_CPU_CPU_H

#include "base/pool.h"
#include "plan/plan.h"

typedef struct tl_cpu tl_cpu;

/* Picks the best instruction set that the processor has and $TRILOBE_CPU (c, avx2, avx512, neon)
 * allows; another value is an error. The pool is borrowed, and may be NULL. */
tl_status tl_cpu_create(tl_pool *pool, tl_cpu **cpu);
const char *tl_cpu_instruction_set(const tl_cpu *cpu);
void tl_cpu_free(tl_cpu *cpu);

/* Spreads the jobs, their slices and their bands over the threads. It polls `monitor` (which may
 * be NULL), gives it each stage's time if asked, and advances it by `share` in all. */
tl_status tl_cpu_run(tl_cpu *cpu, const tl_pass_job *jobs, size_t count, tl_monitor *monitor,
                     double share);

/* Whether it can run a job that tl_pass_needs_groups without them. */
bool tl_cpu_takes_bands(const tl_pass_job *job);

/* Packed rows that come and go one at a time, from the top. */
typedef struct tl_row_stream {
    /* Points *row at input row y, until the next call. y ascends, and may skip. */
    tl_status (*read)(void *user, int64_t y, const uint8_t **row);
    tl_status (*write)(void *user, const uint8_t *row);
    void *user;
} tl_row_stream;

/* Runs one slice of a pass that streams, on this thread, holding as few rows as it can. That
 * suits filters so long that a band's input would not fit. */
tl_status tl_cpu_stream(tl_cpu *cpu, const tl_pass *pass, const tl_row_stream *rows,
                        tl_monitor *monitor);

/* Appends whole lines for --explain: how the pass is run, and the scratch memory it takes. */
tl_status tl_cpu_explain(tl_cpu *cpu, const tl_pass *pass, tl_text *text);

#endif
