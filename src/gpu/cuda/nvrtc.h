/* NVIDIA's run-time compiler. It needs no GPU and no driver. */
#ifndef TL_GPU_CUDA_NVRTC_H
#define TL_GPU_CUDA_NVRTC_H

#include "base/text.h"

/* Finds and loads it, once: the newest whose major version is at most `newest`, since a driver
 * cannot run what a later one makes. `identity` gets its version and options. */
tl_status tl_nvrtc_start(int newest, char *identity, size_t capacity);
/* Appends a CUBIN for a compute capability such as 90; or PTX, for a GPU newer than it knows. */
tl_status tl_nvrtc_compile(const char *source, int capability, tl_text *binary);

typedef struct tl_nvrtc_job {
    const char *source;
    const char *const *headers, *const *header_names, *const *functions;
    int header_count, function_count;
    bool may_contract; /* products and sums, as nvcc does */
} tl_nvrtc_job;

/* The same for any source: one that does not compile is TL_ERROR_DATA. It appends to `lowered` the
 * mangled name of each of the job's functions, with its NUL. */
tl_status tl_nvrtc_run(const tl_nvrtc_job *job, int capability, tl_text *binary, tl_text *lowered);

/* Whether it compiles for that very capability. */
bool tl_nvrtc_knows(int capability);
/* Fails if it has dropped such GPUs. */
tl_status tl_nvrtc_check_target(int capability);
/* Whether the test suite has run on its code for such a GPU. */
bool tl_nvrtc_is_tested_on(int capability);

#endif
