/* Building and launching OpenCL programs. */
#include "base/numbers.h"
#include "base/signals.h"
#include "gpu/opencl/opencl.h"

#include <stdio.h>

typedef struct opencl_code {
    void *kernel;  /* keeps its program */
    tl_mutex lock; /* a kernel's arguments are shared state until it is enqueued */
} opencl_code;

typedef struct build_options {
    char text[128];
} build_options;

static build_options options_of(const tl_gpu *gpu, const tl_gpu_entry *entry) {
    enum { UNIT_REGISTERS = 65536, REGISTER_STEP = 8 };
    build_options options;
    const int length =
        snprintf(options.text, sizeof options.text, "-cl-std=CL1.2 -w%s",
                 gpu->has_exact_divide ? " -cl-fp32-correctly-rounded-divide-sqrt" : "");
    if (gpu->about.facts.ptx && entry->resident_threads) /* OpenCL C has no launch bounds */
        snprintf(options.text + length, sizeof options.text - (size_t)length,
                 " -cl-nv-maxrregcount=%d",
                 UNIT_REGISTERS / entry->resident_threads & -REGISTER_STEP);
    return options;
}

static tl_status fail_with_log(void *program, void *device) {
    size_t size = 0;
    tl_cl.GetProgramBuildInfo(program, device, TL_CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = tl_allocate(size + 1, 1);
    if (!log)
        return TL_ERROR_MEMORY;
    tl_cl.GetProgramBuildInfo(program, device, TL_CL_PROGRAM_BUILD_LOG, size, log, NULL);
    for (size_t end = strlen(log); end > 0 && strchr("\n ", log[end - 1]); end--)
        log[end - 1] = '\0';
    tl_message_set("the compiler says:\n%s", log);
    tl_free(log);
    return TL_ERROR_DATA;
}

/* Releases the program if it fails. */
static tl_status finish_building(tl_gpu *gpu, void *program, const char *options) {
    void *device = tl_opencl_of(gpu)->device;
    tl_signals signals;
    tl_signals_save(&signals);
    const int result = tl_cl.BuildProgram(program, 1, &device, options, NULL, NULL);
    tl_signals_restore(&signals);
    const tl_status status = result == TL_CL_BUILD_PROGRAM_FAILURE
                                 ? fail_with_log(program, device)
                                 : tl_cl_check(result, "clBuildProgram");
    if (status != TL_OK)
        tl_cl.ReleaseProgram(program);
    return status;
}

tl_status tl_opencl_build(tl_gpu *gpu, const char *source, const char *options, void **program) {
    int result;
    *program = tl_cl.CreateProgramWithSource(tl_opencl_of(gpu)->context, 1, &source, NULL, &result);
    TL_TRY(tl_cl_check(result, "clCreateProgramWithSource"));
    return finish_building(gpu, *program, options);
}

/* Releases the program. */
static tl_status make_code(void *program, const tl_gpu_entry *entry, void **made) {
    opencl_code *code = TL_NEW(opencl_code);
    int result = 0;
    if (code)
        *code = (opencl_code){tl_cl.CreateKernel(program, entry->name, &result), TL_MUTEX_INIT};
    tl_cl.ReleaseProgram(program);
    if (!code)
        return TL_ERROR_MEMORY;
    if (result == 0)
        *made = code;
    else
        tl_free(code);
    return tl_cl_check(result, "clCreateKernel");
}

/* A caller's context may have several devices, of which only one has a binary. */
static void fetch_binary(void *program, tl_text *binary) {
    enum { MAX_DEVICES = 64 };
    size_t sizes[MAX_DEVICES] = {0}, built = 0;
    uint8_t *places[MAX_DEVICES] = {0};
    uint32_t count = 0;
    if (TL_CL_GET(GetProgramInfo, program, TL_CL_PROGRAM_NUM_DEVICES, &count) != TL_OK ||
        count > MAX_DEVICES ||
        tl_cl.GetProgramInfo(program, TL_CL_PROGRAM_BINARY_SIZES, count * sizeof *sizes, sizes,
                             NULL))
        return;
    while (built < count && !sizes[built])
        built++;
    if (built == count || !(places[built] = tl_allocate(sizes[built], 1)))
        return;
    if (!tl_cl.GetProgramInfo(program, TL_CL_PROGRAM_BINARIES, count * sizeof *places, places,
                              NULL))
        tl_text_append(binary, places[built], sizes[built]);
    tl_free(places[built]);
}

tl_status tl_opencl_compile(tl_gpu *gpu, const char *source, const tl_gpu_entry *entry,
                            tl_text *binary, void **code) {
    void *program;
    const tl_status status = tl_opencl_build(gpu, source, options_of(gpu, entry).text, &program);
    if (status != TL_OK)
        return status == TL_ERROR_DATA ? TL_ERROR_DEVICE : status;
    /* PoCL has a cache of its own, and would compile once more to hand out a binary. */
    if (!tl_opencl_of(gpu)->is_pocl)
        fetch_binary(program, binary);
    return make_code(program, entry, code);
}

tl_status tl_opencl_load(tl_gpu *gpu, tl_bytes binary, const tl_gpu_entry *entry, void **code) {
    const tl_opencl *opencl = tl_opencl_of(gpu);
    int result;
    void *program = tl_cl.CreateProgramWithBinary(opencl->context, 1, &opencl->device, &binary.size,
                                                  &binary.data, NULL, &result);
    TL_TRY(tl_cl_check(result, "clCreateProgramWithBinary"));
    TL_TRY(finish_building(gpu, program, options_of(gpu, entry).text));
    return make_code(program, entry, code);
}

void tl_opencl_unload(tl_gpu *gpu, void *code) {
    (void)gpu;
    tl_cl.ReleaseKernel(((opencl_code *)code)->kernel);
    tl_free(code);
}

static tl_status enqueue(void *queue, void *kernel, const tl_gpu_grid *grid) {
    const size_t local[] = {grid->threads, 1, 1};
    const size_t global[] = {grid->groups[0] * grid->threads, grid->groups[1], grid->groups[2]};
    const size_t shared = (size_t)tl_round_up(tl_max((int64_t)grid->shared_bytes, 1), 16);
    TL_TRY(TL_CL(SetKernelArg, kernel, 0, grid->record_bytes, grid->arguments[0]));
    for (uint32_t i = 0; i < TL_GPU_BUFFERS; i++)
        TL_TRY(TL_CL(SetKernelArg, kernel, 1 + i, sizeof(void *), &grid->buffers[i]));
    TL_TRY(TL_CL(SetKernelArg, kernel, 1 + TL_GPU_BUFFERS, shared, NULL));
    return TL_CL(EnqueueNDRangeKernel, queue, kernel, 3, NULL, global, local, 0, NULL, NULL);
}

tl_status tl_opencl_launch(tl_gpu *gpu, void *queue, void *loaded, const tl_gpu_grid *grid) {
    (void)gpu;
    opencl_code *code = loaded;
    tl_lock(&code->lock);
    const tl_status status = enqueue(queue, code->kernel, grid);
    tl_unlock(&code->lock);
    return status;
}
