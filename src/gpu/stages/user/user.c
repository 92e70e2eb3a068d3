/* TL_STAGE_USER. The input is copied to a tight buffer, and from there to an image object if the
 * kernel takes those; the output comes back the same way. */
#include "gpu/stages/user/user.h"

#include "base/numbers.h"
#include "gpu/compile/units.h"
#include "gpu/device/session.h"
#include "gpu/engine/check.h"
#include "gpu/interop.h"
#include "gpu/stages/families.h"

#include <inttypes.h>

enum { WIDEST_PIXEL_BYTES = 16 };

/* The device memory of the input or the output. */
typedef struct side {
    tl_view buffer, object;
} side;

typedef struct user_run {
    tl_gpu_session *session;
    const tl_user_kernel *user;
    tl_user_program *program;
    side in, out;
    void **arrays; /* a buffer for each parameter that is bound to one */
} user_run;

static size_t side_bytes(tl_frame frame) {
    return tl_size_product((size_t)(frame.width * frame.height),
                           (size_t)tl_pixel_bytes(frame.pixel));
}

static tl_status prepare(tl_gpu_unit *unit) {
    if (unit->facts->api != TL_GPU_OPENCL)
        return TL_FAIL(TL_ERROR_ARGUMENT, "--kernel runs on OpenCL: use --device opencl");
    tl_gpu_claim(unit, 1, 0);
    unit->method = "your own";
    /* At least: widening and image objects take more, which only building the kernel tells. */
    const size_t in = side_bytes(unit->from), out = side_bytes(unit->to);
    unit->scratch_bytes = tl_size_sum(in, out);
    unit->largest_scratch = in > out ? in : out;
    return TL_OK;
}

static bool has_layers(const tl_user_program *program, const tl_user_end *end) {
    if (end->parameter < 0 || !program->takes_images)
        return false;
    const tl_kind kind = program->parameters[end->parameter].image_kind;
    return kind == TL_KIND_2D_ARRAY || kind == TL_KIND_3D || kind == TL_KIND_1D_ARRAY;
}

static tl_status make_object(const user_run *job, const tl_user_end *end, tl_access access,
                             side *memory) {
    const tl_parameter *parameter = &job->program->parameters[end->parameter];
    tl_view *object = &memory->object;
    *object = memory->buffer;
    object->memory = TL_MEMORY_OPENCL_IMAGE;
    object->base = NULL;
    if ((parameter->image_kind >= TL_KIND_1D && object->height > 1) ||
        (object->slices > 1 && !has_layers(job->program, end)))
        return TL_FAIL(
            TL_ERROR_ARGUMENT,
            "'%s' is an %s, which cannot hold %" PRId64 "x%" PRId64 "x%" PRId64 " pixels",
            parameter->name, parameter->type, object->width, object->height, object->slices);
    const tl_image_desc desc = {.format = end->widening.native,
                                .kind = parameter->image_kind,
                                .width = object->width,
                                .height = object->height,
                                .slices = object->slices};
    return tl_opencl_create_image(job->session->gpu, &desc, access, &object->base);
}

/* A kernel that was written for wider pixels gets wrong results, but stays inside its buffers. */
static tl_status make_side(const user_run *job, const tl_user_end *end, tl_access access,
                           const tl_view *like, side *memory) {
    if (end->parameter < 0)
        return TL_OK;
    const tl_frame frame = {like->width, like->height, tl_format_pixel(end->widening.native)};
    const int64_t pointee = (int64_t)tl_parameter_bytes(&job->program->parameters[end->parameter]);
    const int64_t room =
        tl_divide_up(tl_clamp(pointee, 1, WIDEST_PIXEL_BYTES), tl_pixel_bytes(frame.pixel));
    TL_TRY(tl_gpu_tight_scratch(job->session, frame, like->slices * room, &memory->buffer));
    memory->buffer.slices = like->slices;
    return job->program->takes_images ? make_object(job, end, access, memory) : TL_OK;
}

static tl_status set_value(user_run *job, uint32_t index, const tl_text *bytes) {
    void *kernel = job->program->kernel;
    if (job->program->parameters[index].kind == TL_PARAMETER_VALUE)
        return TL_CL(SetKernelArg, kernel, index, bytes->length, bytes->data);
    if (!job->arrays[index]) {
        int result;
        job->arrays[index] = tl_cl.CreateBuffer(tl_opencl_of(job->session->gpu)->context,
                                                TL_CL_MEM_READ_WRITE | TL_CL_MEM_COPY_HOST_PTR,
                                                bytes->length, bytes->data, &result);
        TL_TRY(tl_cl_check(result, "clCreateBuffer"));
    }
    return TL_CL(SetKernelArg, kernel, index, sizeof(void *), &job->arrays[index]);
}

/* The value of a __local pointer is its number of elements. */
static tl_status set_local(const user_run *job, uint32_t index, const tl_user_argument *argument) {
    const tl_parameter *parameter = &job->program->parameters[index];
    const double bytes = argument->values[0] * (double)tl_parameter_bytes(parameter);
    const size_t most = job->session->gpu->about.facts.unit_shared_bytes;
    if (argument->count != 1 || !(bytes >= 1 && bytes <= (double)most))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "'%s' is __local: give its number of elements, of %zu bytes at most in all",
                       parameter->name, most);
    return TL_CL(SetKernelArg, job->program->kernel, index, (size_t)bytes, NULL);
}

static tl_status set_argument(user_run *job, uint32_t index) {
    const tl_user_program *program = job->program;
    const tl_parameter *parameter = &program->parameters[index];
    const tl_user_argument *argument = tl_user_argument_named(job->user, parameter->name);
    if (!argument) {
        const side *memory = (int)index == program->in.parameter ? &job->in : &job->out;
        void *handle = parameter->kind == TL_PARAMETER_SAMPLER ? program->sampler
                       : program->takes_images                 ? memory->object.base
                                                               : memory->buffer.base;
        return TL_CL(SetKernelArg, program->kernel, index, sizeof handle, &handle);
    }
    if (parameter->kind == TL_PARAMETER_LOCAL)
        return set_local(job, index, argument);
    tl_text bytes = {0};
    tl_status status = tl_parameter_encode(parameter, argument, &bytes);
    if (status == TL_OK)
        status = set_value(job, index, &bytes);
    tl_free(bytes.data);
    return status;
}

static tl_status enqueue(user_run *job) {
    const tl_user_program *program = job->program;
    const tl_view *out = &job->out.buffer;
    size_t items[] = {(size_t)out->width, (size_t)out->height, (size_t)out->slices};
    if (program->takes_images &&
        program->parameters[program->out.parameter].image_kind == TL_KIND_1D_ARRAY)
        items[1] = items[2], items[2] = 1;
    for (int axis = 0; program->group[0] && axis < 3; axis++)
        if (items[axis] % program->group[axis])
            return TL_FAIL(TL_ERROR_ARGUMENT,
                           "its work-groups of %zux%zux%zu do not divide %zux%zux%zu work-items",
                           program->group[0], program->group[1], program->group[2], items[0],
                           items[1], items[2]);
    for (uint32_t i = 0; i < program->parameter_count; i++)
        TL_TRY(set_argument(job, i));
    TL_TRY(tl_gpu_open_span(job->session));
    return tl_gpu_close_span(job->session,
                             TL_CL(EnqueueNDRangeKernel, job->session->queue, program->kernel,
                                   items[2] > 1 ? 3 : 2, NULL, items,
                                   program->group[0] ? program->group : NULL, 0, NULL, NULL));
}

static tl_status convert(const user_run *job, const tl_user_end *end, const tl_view *from,
                         const tl_view *to) {
    return tl_gpu_run_checked(job->session, end->units->first, from, to);
}

static tl_status run_once(user_run *job, const tl_view *from, const tl_view *to) {
    tl_user_program *program = job->program;
    void *queue = job->session->queue;
    const uint32_t zero = 0;
    if (program->in.parameter >= 0)
        TL_TRY(convert(job, &program->in, from, &job->in.buffer));
    if (job->in.object.base)
        TL_TRY(tl_opencl_transfer_object(queue, &job->in.buffer, &job->in.object));
    TL_TRY(TL_CL(EnqueueFillBuffer, queue, job->out.buffer.base, &zero, sizeof zero, 0,
                 (size_t)tl_round_up((int64_t)tl_gpu_bytes_of(&job->out.buffer), sizeof zero), 0,
                 NULL, NULL));
    if (job->out.object.base)
        TL_TRY(tl_opencl_transfer_object(queue, &job->out.buffer, &job->out.object));
    tl_lock(&program->lock);
    const tl_status status = enqueue(job);
    tl_unlock(&program->lock);
    TL_TRY(status);
    if (job->out.object.base)
        TL_TRY(tl_opencl_transfer_object(queue, &job->out.object, &job->out.buffer));
    return convert(job, &program->out, &job->out.buffer, to);
}

/* A kernel that knows of layers gets all slices at once, and any other each in turn. */
static tl_status run_slices(user_run *job, const tl_view *from, const tl_view *to) {
    const tl_user_program *program = job->program;
    const bool takes_all = has_layers(program, &program->in) || has_layers(program, &program->out);
    const int64_t count = takes_all ? from->slices : 1;
    for (int64_t first = 0; first < from->slices; first += count) {
        const tl_view in = tl_view_slices(from, first, count),
                      out = tl_view_slices(to, first, count);
        if (first == 0) {
            TL_TRY(make_side(job, &program->in, TL_ACCESS_READ, &in, &job->in));
            TL_TRY(make_side(job, &program->out, TL_ACCESS_WRITE, &out, &job->out));
        }
        TL_TRY(run_once(job, &in, &out));
    }
    return TL_OK;
}

static void release(void *memory) {
    if (memory)
        tl_cl.ReleaseMemObject(memory);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    user_run job = {.session = session, .user = &unit->own.first->user};
    tl_status status = tl_user_program_of(session->gpu, job.user, &job.program);
    if (status == TL_OK) {
        job.arrays = tl_allocate(job.program->parameter_count, sizeof *job.arrays);
        status = job.arrays ? run_slices(&job, from, to) : TL_ERROR_MEMORY;
    }
    for (uint32_t i = 0; job.arrays && i < job.program->parameter_count; i++)
        release(job.arrays[i]);
    release(job.in.object.base);
    release(job.out.object.base);
    tl_free(job.arrays);
    return status == TL_OK ? TL_OK
                           : TL_FAIL_IN(status, "--kernel %s:%s", job.user->origin, job.user->name);
}

const tl_gpu_family tl_gpu_user_family = {.prepare = prepare, .run = run};
