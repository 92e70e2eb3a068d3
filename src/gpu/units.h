/* A pass, cut into units and made ready to launch. Cutting needs only the facts of a device. */
#ifndef TL_GPU_UNITS_H
#define TL_GPU_UNITS_H

#include "gpu/driver.h"

enum { TL_GPU_MAX_OPERAND_WORDS = 64 }; /* more than these go into a table */

/* Generated source for a unit's point stages: the statements of each function of pixels.h. */
typedef struct tl_gpu_point_code {
    tl_text before, between, after;
    tl_text operands;                    /* 32-bit words */
    int64_t operand_table;               /* where they lie if there are too many to pass; else -1 */
    size_t lookup_bytes, lookup_operand; /* of the first table in `before`, and where it is */
} tl_gpu_point_code;

typedef struct tl_gpu_table_entry tl_gpu_table_entry;

typedef struct tl_gpu_step {
    tl_gpu_unit unit; /* first, so that a family's pointer leads here */
    const tl_gpu_family *family;
    bool is_claimed;
    tl_gpu_stages offered_before, offered;
    tl_gpu_point_code code;
    tl_gpu_kernel *kernels;
    char name[128];

    tl_gpu_table_entry *tables;
    size_t table_bytes;
    _Atomic(void *) device_tables;
    atomic_bool is_in_a_graph;
    struct tl_gpu_step *next;
} tl_gpu_step;

struct tl_gpu_kernel {
    tl_gpu_kernel_spec spec; /* with `from` and `to` filled in */
    tl_gpu_step *step;
    _Atomic(struct tl_gpu_program *) program;
    tl_gpu_kernel *next;
};

typedef struct tl_gpu_steps {
    tl_prepared prepared;
    tl_gpu *gpu; /* retained; NULL if they were cut for no device */
    tl_gpu_step *first;
    size_t scratch_bytes, largest_scratch; /* for one slice */
    tl_arena arena;
    _Atomic(struct tl_gpu_steps *) next; /* the same pass on another GPU */
} tl_gpu_steps;

/* `facts` must outlive the result. */
tl_status tl_gpu_cut(const tl_gpu_facts *facts, const tl_pass *pass, tl_gpu_steps **steps);
void tl_gpu_steps_free(tl_gpu_steps *steps);
/* Cuts a pass once, and keeps the result with it. */
tl_status tl_gpu_steps_of(tl_gpu *gpu, const tl_pass *pass, const tl_gpu_steps **found);
/* Uploads a step's tables at its first launch. *base is NULL if it has none. */
tl_status tl_gpu_tables_of(tl_gpu *gpu, tl_gpu_step *step, void **base);

tl_status tl_gpu_write_point_code(tl_gpu_step *step);

#endif
