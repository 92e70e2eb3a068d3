/* Compiled kernels, kept in memory for as long as the GPU is open, and on disk. */
#ifndef TL_GPU_COMPILE_PROGRAM_H
#define TL_GPU_COMPILE_PROGRAM_H

#include "gpu/compile/units.h"

typedef struct tl_gpu_program tl_gpu_program;

/* A program as it is built: for single launches, or for batches. */
typedef struct tl_gpu_variant {
    tl_gpu_program *program;
    bool is_batch;
} tl_gpu_variant;

/* Kernels with the same source have the same program. It compiles nothing. */
tl_status tl_gpu_program_of(tl_gpu *gpu, tl_gpu_kernel *kernel, tl_gpu_program **program);
/* Loads or compiles it at the first call. That time goes to `monitor`, which may be NULL. */
tl_status tl_gpu_code_of(tl_gpu *gpu, tl_gpu_program *program, bool is_batch, tl_monitor *monitor,
                         void **code);
/* NULL until that has been called. */
void *tl_gpu_built_code(const tl_gpu_program *program, bool is_batch);

/* Both are for a program that has its code. */
tl_verdict tl_gpu_verdict_of(const tl_gpu_program *program, bool is_batch);
void tl_gpu_keep_verdict(tl_gpu_program *program, bool is_batch, tl_verdict verdict);

void tl_gpu_free_programs(tl_gpu *gpu);

/* How many programs this process has compiled, and how many it has taken from the disk cache. */
typedef struct tl_gpu_program_counts {
    size_t compiled, loaded;
} tl_gpu_program_counts;
tl_gpu_program_counts tl_gpu_count_programs(void);

#endif
