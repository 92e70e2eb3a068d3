/* A pass as the CPU runs it: a chain of links, each a stage or one axis of a resample. */
#ifndef TL_CPU_ENGINE_CHAIN_H
#define TL_CPU_ENGINE_CHAIN_H

#include "cpu/band.h"

typedef struct tl_link {
    const tl_cpu_kind *kind;
    tl_cpu_setup setup;
    bool starts_stage, ends_stage;
} tl_link;

typedef struct tl_chain {
    tl_prepared prepared;
    tl_arena arena;
    tl_isa isa;
    double cost;     /* tl_slice_cost */
    double overhead; /* the work that one more band adds, as a share of a slice's */
    int64_t windows; /* the stages that read ahead */
    size_t count;
    tl_link links[];
} tl_chain;

/* tl_pass_cost, but never 0. */
static inline double tl_slice_cost(const tl_pass *pass) {
    return tl_pass_cost(pass) + 1e-7;
}

/* The pass keeps its chain, which is made on the first call. */
tl_status tl_chain_of(const tl_pass *pass, tl_isa isa, const tl_chain **chain);

typedef struct tl_row_range {
    int64_t top, bottom;
} tl_row_range;

/* The input rows that some output rows depend on. Either range may be empty. */
tl_row_range tl_stage_input_rows(const tl_stage *stage, tl_row_range output);

#endif
