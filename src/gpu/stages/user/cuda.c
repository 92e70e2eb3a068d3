/* The user's kernels under CUDA. */
#include "gpu/cuda/cuda.h"

#include "base/numbers.h"
#include "gpu/compile/source.h"
#include "gpu/cuda/nvrtc.h"
#include "gpu/stages/user/user.h"

#include <stdio.h>
#include <stdlib.h>

/* NVRTC has no headers. What kernels use of these is built in, but for the integer types. */
static const char *const HEADER_NAMES[] = {"stdint.h",
                                           "cstdint",
                                           "cuda.h",
                                           "cuda_runtime.h",
                                           "cuda_runtime_api.h",
                                           "device_launch_parameters.h",
                                           "math.h",
                                           "cmath",
                                           "stdio.h",
                                           "cstdio",
                                           "stdlib.h",
                                           "cstdlib"};
static const char INTEGERS[] =
    "typedef signed char int8_t; typedef unsigned char uint8_t; typedef short int16_t;"
    "typedef unsigned short uint16_t; typedef int int32_t; typedef unsigned uint32_t;"
    "typedef long long int64_t; typedef unsigned long long uint64_t;\n";

static const char SIGNATURE[] = "signature.cuh";

enum { USUAL_SHARED_BYTES = 48 << 10 };

static tl_status compile(const tl_gpu *gpu, const tl_user_kernel *user, const char *own,
                         tl_text *binary, tl_text *lowered) {
    const char *headers[TL_COUNT(HEADER_NAMES)];
    for (size_t i = 0; i < TL_COUNT(headers); i++)
        headers[i] = strstr(HEADER_NAMES[i], "stdint") ? INTEGERS : "\n";
    tl_text source = {0}, report = {0};
    tl_text_print(&source, "%s\n#line 1 \"trilobe\"\n%s", own,
                  (const char *)tl_gpu_find_file(SIGNATURE, strlen(SIGNATURE))->text);
    tl_text_print(&report, "trilobe::report<trilobe::signature<decltype(%s)>::type>", user->name);
    const char *const functions[] = {user->name, report.data};
    const tl_nvrtc_job job = {source.data,         headers,           HEADER_NAMES,
                              functions,           TL_COUNT(headers), TL_COUNT(functions),
                              .may_contract = true};
    const tl_status status = source.failed || report.failed
                                 ? TL_ERROR_MEMORY
                                 : tl_nvrtc_run(&job, tl_cuda_of(gpu)->capability, binary, lowered);
    tl_free(source.data);
    tl_free(report.data);
    return status == TL_OK ? tl_text_status(lowered) : status;
}

/* A template's whole number is mangled as Li, its digits and E. -1 after the last. */
static int next_number(const char **cursor) {
    char *end;
    const char *found = strstr(*cursor, "Li");
    if (!found)
        return -1;
    const long number = strtol(found + 2, &end, 10);
    *cursor = end;
    return (int)number;
}

static tl_status read_parameters(const tl_text *names, const char *report,
                                 tl_user_program *program) {
    enum { VALUE, POINTER, POINTER_TO_CONST }; /* as in signature.cuh */
    if (!(program->parameters = tl_allocate(names->length / 2 + 1, sizeof *program->parameters)))
        return TL_ERROR_MEMORY;
    size_t at = 0;
    int code;
    for (; (code = next_number(&report)) >= 0 && at < names->length;
         at += strlen(names->data + at) + 1) {
        tl_parameter *parameter = &program->parameters[program->parameter_count++];
        snprintf(parameter->name, sizeof parameter->name, "%s", names->data + at);
        parameter->kind = code % 10 == VALUE ? TL_PARAMETER_VALUE : TL_PARAMETER_GLOBAL;
        parameter->is_const = code % 10 == POINTER_TO_CONST;
        parameter->family = (tl_number_family)(code / 10 % 10);
        parameter->lanes = code / 100 % 10;
        parameter->bytes = (size_t)(code / 1000);
        parameter->lane_bytes = (int)parameter->bytes / parameter->lanes;
        tl_parameter_name_type(parameter);
    }
    return code < 0 && at == names->length
               ? TL_OK
               : TL_FAIL(TL_ERROR_ARGUMENT,
                         "its parameters must be written out, with no macro or #if");
}

static tl_status load(const tl_user_kernel *user, const tl_text *binary, const char *name,
                      tl_user_program *program) {
    int most_threads, static_bytes;
    TL_TRY(TL_CU(ModuleLoadData, &program->module, binary->data));
    TL_TRY(TL_CU(ModuleGetFunction, &program->kernel, program->module, name));
    TL_TRY(TL_CU(FuncGetAttribute, &most_threads, TL_CU_FUNCTION_MAX_THREADS, program->kernel));
    TL_TRY(TL_CU(FuncGetAttribute, &static_bytes, TL_CU_FUNCTION_STATIC_SHARED_BYTES,
                 program->kernel));
    program->most_threads = (size_t)most_threads;
    if (tl_source_has(user->source, "extern", "__shared__"))
        program->shared_bytes = (size_t)(USUAL_SHARED_BYTES - static_bytes);
    return TL_OK;
}

static tl_status fail_without_kernel(const tl_user_kernel *user) {
    tl_text names = {0};
    tl_source_cuda_kernels(user->source, &names);
    tl_message_set("there is no __global__ function of that name; the source has: %s",
                   names.data ? names.data : "none");
    tl_free(names.data);
    return TL_ERROR_ARGUMENT;
}

static tl_status build(tl_gpu *gpu, const tl_user_kernel *user, tl_user_program *program) {
    tl_text names = {0}, binary = {0}, lowered = {0};
    tl_status status = tl_source_cuda_parameters(user->source, user->name, &names)
                           ? tl_text_status(&names)
                           : fail_without_kernel(user);
    if (status == TL_OK)
        status = compile(gpu, user, program->key.data, &binary, &lowered);
    if (status == TL_OK)
        status = read_parameters(&names, lowered.data + strlen(lowered.data) + 1, program);
    if (status == TL_OK)
        status = load(user, &binary, lowered.data, program);
    tl_free(names.data);
    tl_free(binary.data);
    tl_free(lowered.data);
    return status;
}

static void release(tl_user_program *program) {
    if (program->module)
        tl_cu.ModuleUnload(program->module);
}

static tl_status clear(tl_gpu_session *session, void *base, size_t bytes) {
    return TL_CU(MemsetD8Async, base, 0, bytes, session->queue);
}

/* The driver has read pageable memory when the call returns; a graph would read it at each replay.
 */
static tl_status upload(tl_gpu_session *session, tl_bytes bytes, void **base) {
    if (session->is_capturing)
        return session->gpu->driver->keep_for_graph(session->gpu, bytes.data, bytes.size, base);
    tl_view room;
    TL_TRY(tl_gpu_scratch(session, (tl_frame){(int64_t)bytes.size, 1, {TL_U8, 1}}, 1, &room));
    return TL_CU(MemcpyHtoDAsync, *base = room.base, bytes.data, bytes.size, session->queue);
}

static tl_status launch(tl_gpu_session *session, tl_user_program *program,
                        const tl_user_range *range, const tl_bytes *values) {
    const size_t *items = range->items, *group = range->group;
    void **arguments = (void **)tl_allocate(program->parameter_count + 1, sizeof(void *));
    if (!arguments)
        return TL_ERROR_MEMORY;
    for (uint32_t i = 0; i < program->parameter_count; i++)
        arguments[i] = (void *)values[i].data;
    const tl_status status =
        TL_CU(LaunchKernel, program->kernel, (unsigned)(items[0] / group[0]),
              (unsigned)(items[1] / group[1]), 1, (unsigned)group[0], (unsigned)group[1], 1,
              (unsigned)program->shared_bytes, session->queue, arguments, NULL);
    tl_free((void *)arguments);
    return status;
}

const tl_user_api tl_user_cuda = {build, release, clear, upload, NULL, launch};
