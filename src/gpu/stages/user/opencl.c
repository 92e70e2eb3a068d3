/* The user's kernels under OpenCL. */
#include "gpu/opencl/opencl.h"

#include "base/numbers.h"
#include "gpu/stages/user/user.h"

#include <stdlib.h>

static const char *const IMAGE_TYPES[] = {[TL_KIND_2D] = "image2d_t",
                                          [TL_KIND_2D_ARRAY] = "image2d_array_t",
                                          [TL_KIND_3D] = "image3d_t",
                                          [TL_KIND_1D] = "image1d_t",
                                          [TL_KIND_1D_BUFFER] = "image1d_buffer_t",
                                          [TL_KIND_1D_ARRAY] = "image1d_array_t"};

static tl_status read_parameter(void *kernel, uint32_t index, tl_parameter *parameter) {
    uint32_t space, access;
    uint64_t qualifiers;
    TL_TRY(TL_CL(GetKernelArgInfo, kernel, index, TL_CL_KERNEL_ARG_NAME, sizeof parameter->name - 1,
                 parameter->name, NULL));
    TL_TRY(TL_CL(GetKernelArgInfo, kernel, index, TL_CL_KERNEL_ARG_TYPE_NAME,
                 sizeof parameter->type - 1, parameter->type, NULL));
    TL_TRY(TL_CL(GetKernelArgInfo, kernel, index, TL_CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof space,
                 &space, NULL));
    TL_TRY(TL_CL(GetKernelArgInfo, kernel, index, TL_CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof access,
                 &access, NULL));
    TL_TRY(TL_CL(GetKernelArgInfo, kernel, index, TL_CL_KERNEL_ARG_TYPE_QUALIFIER,
                 sizeof qualifiers, &qualifiers, NULL));
    parameter->is_const = qualifiers & TL_CL_KERNEL_ARG_TYPE_CONST;
    tl_parameter_read_type(parameter);
    parameter->kind = strstr(parameter->type, "sampler_t")         ? TL_PARAMETER_SAMPLER
                      : space == TL_CL_KERNEL_ARG_ADDRESS_GLOBAL   ? TL_PARAMETER_GLOBAL
                      : space == TL_CL_KERNEL_ARG_ADDRESS_CONSTANT ? TL_PARAMETER_CONSTANT
                      : space == TL_CL_KERNEL_ARG_ADDRESS_LOCAL    ? TL_PARAMETER_LOCAL
                                                                   : TL_PARAMETER_VALUE;
    for (size_t kind = 0; kind < TL_COUNT(IMAGE_TYPES); kind++)
        if (strstr(parameter->type, IMAGE_TYPES[kind])) {
            parameter->image_kind = (tl_kind)kind;
            parameter->kind = access == TL_CL_KERNEL_ARG_ACCESS_READ_ONLY
                                  ? TL_PARAMETER_READ_IMAGE
                                  : TL_PARAMETER_WRITE_IMAGE;
        }
    return TL_OK;
}

/* NVIDIA's compiler ignores #line, so its log counts the lines that were put first. */
static tl_status fail_with_own_lines(const tl_user_kernel *user) {
    static const char PLACE[] = "<kernel>:";
    const char *rest = tl_error_message();
    tl_text log = {0};
    for (const char *found; (found = strstr(rest, PLACE));) {
        char *end;
        const long line = strtol(found + strlen(PLACE), &end, 10);
        tl_text_print(&log, "%.*s%s:%ld", (int)(found - rest), rest, user->origin,
                      line - (long)user->define_count - 1);
        rest = end;
    }
    tl_text_print(&log, "%s", rest);
    if (!log.failed)
        tl_message_set("%s", log.data);
    tl_free(log.data);
    return TL_ERROR_DATA;
}

static tl_status create_kernel(tl_gpu *gpu, const tl_user_kernel *user, tl_user_program *program) {
    void *built;
    const tl_status status = tl_opencl_build(gpu, program->key.data, "-cl-kernel-arg-info", &built);
    if (status != TL_OK)
        return status == TL_ERROR_DATA ? fail_with_own_lines(user) : status;
    char names[1024] = "";
    int result;
    if (!(program->kernel = tl_cl.CreateKernel(built, user->name, &result)))
        tl_cl.GetProgramInfo(built, TL_CL_PROGRAM_KERNEL_NAMES, sizeof names - 1, names, NULL);
    tl_cl.ReleaseProgram(built);
    if (result == TL_CL_INVALID_KERNEL_NAME)
        return TL_FAIL(TL_ERROR_ARGUMENT, "there is no kernel of that name; the source has: %s",
                       names[0] ? names : "none");
    return tl_cl_check(result, "clCreateKernel");
}

static tl_status build(tl_gpu *gpu, const tl_user_kernel *user, tl_user_program *program) {
    const tl_opencl *opencl = tl_opencl_of(gpu);
    TL_TRY(create_kernel(gpu, user, program));
    TL_TRY(TL_CL(GetKernelWorkGroupInfo, program->kernel, opencl->device,
                 TL_CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof program->group, program->group,
                 NULL));
    TL_TRY(TL_CL_GET(GetDeviceInfo, opencl->device, TL_CL_DEVICE_MAX_WORK_GROUP_SIZE,
                     &program->most_threads));
    TL_TRY(TL_CL_GET(GetKernelInfo, program->kernel, TL_CL_KERNEL_NUM_ARGS,
                     &program->parameter_count));
    if (!(program->parameters =
              tl_allocate(program->parameter_count + 1, sizeof *program->parameters)))
        return TL_ERROR_MEMORY;
    for (uint32_t i = 0; i < program->parameter_count; i++) {
        int result = 0;
        TL_TRY(read_parameter(program->kernel, i, &program->parameters[i]));
        if (program->parameters[i].kind == TL_PARAMETER_SAMPLER && !program->sampler)
            program->sampler = tl_cl.CreateSampler(opencl->context, 0, TL_CL_ADDRESS_CLAMP_TO_EDGE,
                                                   TL_CL_FILTER_NEAREST, &result);
        TL_TRY(tl_cl_check(result, "clCreateSampler"));
    }
    return TL_OK;
}

static void release(tl_user_program *program) {
    if (program->kernel)
        tl_cl.ReleaseKernel(program->kernel);
    if (program->sampler)
        tl_cl.ReleaseSampler(program->sampler);
}

static tl_status clear(tl_gpu_session *session, void *base, size_t bytes) {
    const uint32_t zero = 0;
    return TL_CL(EnqueueFillBuffer, session->queue, base, &zero, sizeof zero, 0, bytes, 0, NULL,
                 NULL);
}

static tl_status upload(tl_gpu_session *session, tl_bytes bytes, void **base) {
    int result;
    *base = tl_cl.CreateBuffer(tl_opencl_of(session->gpu)->context,
                               TL_CL_MEM_READ_WRITE | TL_CL_MEM_COPY_HOST_PTR, bytes.size,
                               (void *)bytes.data, &result);
    return tl_cl_check(result, "clCreateBuffer");
}

static void drop(void *memory) {
    tl_cl.ReleaseMemObject(memory);
}

static tl_status launch(tl_gpu_session *session, tl_user_program *program,
                        const tl_user_range *range, const tl_bytes *values) {
    tl_status status = TL_OK;
    tl_lock(&program->lock);
    for (uint32_t i = 0; i < program->parameter_count && status == TL_OK; i++)
        status = TL_CL(SetKernelArg, program->kernel, i, values[i].size, values[i].data);
    if (status == TL_OK)
        status = TL_CL(EnqueueNDRangeKernel, session->queue, program->kernel, range->axes, NULL,
                       range->items, range->group[0] ? range->group : NULL, 0, NULL, NULL);
    tl_unlock(&program->lock);
    return status;
}

const tl_user_api tl_user_opencl = {build, release, clear, upload, drop, launch};
