/* The source text of programs. */
#ifndef TL_GPU_COMPILE_SOURCE_H
#define TL_GPU_COMPILE_SOURCE_H

#include "gpu/compile/units.h"

typedef struct tl_gpu_file {
    const char *path; /* below src/ */
    const unsigned char *text;
} tl_gpu_file;

/* Made by the build; ends with a NULL path. */
extern const tl_gpu_file tl_gpu_files[];

/* A few lines of defines, generated functions and #includes, which tell programs apart. */
tl_status tl_gpu_write_outline(const tl_gpu_kernel *kernel, tl_text *text);
/* All of a program, for a device: for single launches, or under CUDA for batches. */
tl_status tl_gpu_write_source(const tl_gpu_facts *facts, bool has_exact_divide, bool is_batch,
                              const char *outline, tl_text *source);

#endif
