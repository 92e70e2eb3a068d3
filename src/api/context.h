/* A context: the device, threads, limits and plan cache that runs share. */
#ifndef TL_API_CONTEXT_H
#define TL_API_CONTEXT_H

#include "cpu/cpu.h"
#include "gpu/gpu.h"
#include "steps/pipeline.h"

/* That a GPU has had plans of some outline. */
typedef struct tl_sighting {
    _Atomic uint64_t outline, first_size;
} tl_sighting;

struct tl_context {
    char device[32];
    bool is_auto, no_fuse;
    uint64_t max_pixels, max_device_memory; /* the second is 0 unless the caller set it */
    tl_pool *pool;
    tl_cpu *cpu;
    tl_gpu *gpu; /* the named one */
    /* With "auto": the GPUs that some run found worth starting, or needed for a user's kernel.
     * Plans with a user's kernel run only on the latter, so no plan is prepared for both. */
    _Atomic(tl_gpu *) for_speed, for_kernels[TL_GPU_APIS];
    atomic_bool no_gpu_found;
    unsigned fork_generation; /* of the process that made the context */
    tl_lru *plans, *weights;
    tl_sighting sightings[509];
};

/* A plan from the cache, or a new one; release it. The context supplies the request's last three
 * fields. */
tl_status tl_context_plan(tl_context *context, const tl_plan_request *request, tl_plan **plan);

#endif
