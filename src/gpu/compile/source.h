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
/* By its path or its name; NULL if there is none. */
const tl_gpu_file *tl_gpu_find_file(const char *path, size_t length);

/* All that tells programs apart. It borrows from a kernel. */
typedef struct tl_gpu_outline {
    const char *file, *name, *defines;
    const tl_gpu_point_code *code; /* only for its pieces */
    struct tl_gpu_outline_numbers {
        int threads, resident_groups, starts_early, prefers_shared, takes_map, writes_patches;
        int operand_words, has_operand_table, lookup_bytes, lookup_operand;
        int pieces[TL_CODE_FUNCTIONS];
        tl_pixel from, in, out, to;
        tl_gpu_yuv_variant yuv;
    } numbers;
} tl_gpu_outline;

tl_gpu_outline tl_gpu_outline_of(const tl_gpu_kernel *kernel);
/* Bytes that are equal only if the texts are, and far quicker to write. */
tl_status tl_gpu_write_key(const tl_gpu_outline *outline, tl_text *key);
/* A few lines of defines, generated functions and #includes. */
tl_status tl_gpu_write_outline(const tl_gpu_outline *outline, tl_text *text);
/* All of a program, for a device: for single launches, or under CUDA for batches. */
tl_status tl_gpu_write_source(const tl_gpu_facts *facts, bool has_exact_divide, bool is_batch,
                              const char *outline, tl_text *source);

#endif
