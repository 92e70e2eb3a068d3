/* A pass, cut into units and made ready to launch. Cutting needs only the facts of a device. */
#ifndef TL_GPU_COMPILE_UNITS_H
#define TL_GPU_COMPILE_UNITS_H

#include "gpu/memory/tables.h"

enum { TL_GPU_MAX_OPERAND_WORDS = 64 }; /* more than these go into a table */

/* A piece of source: a constant format and its numbers. It tells programs apart as its text would,
 * and is only printed to compile one. */
typedef struct tl_code_piece {
    const char *format;
    int numbers[8];
} tl_code_piece;

enum { TL_CODE_BEFORE, TL_CODE_BETWEEN, TL_CODE_AFTER, TL_CODE_FUNCTIONS };

/* Generated source for a unit's point stages: the statements of each function of pixels.h. */
typedef struct tl_gpu_point_code {
    tl_array pieces;
    size_t starts[TL_CODE_FUNCTIONS + 1]; /* of each function's pieces */
    tl_array operands;                    /* 32-bit words */
    int64_t operand_table;               /* where they lie if there are too many to pass; else -1 */
    size_t lookup_bytes, lookup_operand; /* of the first table in `before`, and where it is */
} tl_gpu_point_code;

typedef struct tl_gpu_table_entry tl_gpu_table_entry;

typedef struct tl_gpu_ready_unit {
    tl_gpu_unit unit; /* first, so that a family's pointer leads here */
    const tl_gpu_family *family;
    bool is_claimed;
    tl_gpu_stages offered_before, offered;
    tl_gpu_point_code code;
    tl_gpu_kernel *kernels;
    char name[128];

    tl_gpu_table_entry *own_tables; /* which make up the first of these */
    tl_gpu_table_use tables[1 + TL_GPU_MAX_SHARED_TABLES];
    struct tl_gpu_ready_unit *next;
} tl_gpu_ready_unit;

typedef struct tl_gpu_yuv_variant {
    tl_yuv_layout layout;
    int is_centred;
} tl_gpu_yuv_variant;

struct tl_gpu_kernel {
    tl_gpu_kernel_spec spec; /* with `from` and `to` filled in */
    tl_gpu_ready_unit *ready;
    _Atomic(struct tl_gpu_program *) program;
    tl_gpu_kernel *next;
    /* Only in the copy that a launch from a frame, or into patches, makes. */
    tl_gpu_yuv_variant yuv;
    bool writes_patches;
};

typedef struct tl_gpu_ready_pass {
    tl_prepared prepared;
    tl_gpu_ready_unit *first;
    size_t scratch_bytes, largest_scratch; /* for one slice */
    tl_arena arena;
    tl_stage copy; /* from tl_gpu_cut_copy */
} tl_gpu_ready_pass;

/* `facts` must outlive the result. */
tl_status tl_gpu_cut(const tl_gpu_facts *facts, const tl_pass *pass, tl_gpu_ready_pass **units);
/* One unit, that copies any view of such pixels. Kernels of no stage are declared on one. */
tl_status tl_gpu_cut_copy(const tl_gpu_facts *facts, tl_pixel pixel, tl_gpu_ready_pass **units);
void tl_gpu_ready_pass_free(tl_gpu_ready_pass *units);
/* Cuts a pass once, and keeps the result with it. */
tl_status tl_gpu_ready_pass_of(tl_gpu *gpu, const tl_pass *pass, const tl_gpu_ready_pass **found);

tl_status tl_gpu_write_point_code(tl_gpu_ready_unit *ready);

#endif
