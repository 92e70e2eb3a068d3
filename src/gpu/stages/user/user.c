/* TL_STAGE_USER. A picture is copied to a tight buffer, and from there to an image object if the
 * kernel takes one; the output comes back the same way. */
#include "gpu/stages/user/user.h"

#include "base/numbers.h"
#include "gpu/compile/units.h"
#include "gpu/engine/check.h"
#include "gpu/interop.h"
#include "gpu/opencl/opencl.h"
#include "gpu/stages/families.h"

#include <inttypes.h>
#include <stdio.h>

/* What a parameter is given. */
typedef struct slot {
    tl_view buffer, object; /* of a picture */
    tl_text numbers;
    void *uploaded, *handle;
} slot;

typedef struct user_run {
    tl_gpu_session *session;
    const tl_user_kernel *user;
    tl_user_program *program;
    const tl_user_binding *binding;
    tl_user_range range;
    slot *slots;
    tl_bytes *values;
} user_run;

static size_t side_bytes(tl_frame frame) {
    return tl_size_product((size_t)(frame.width * frame.height),
                           (size_t)tl_pixel_bytes(frame.pixel));
}

static tl_status prepare(tl_gpu_unit *unit) {
    tl_gpu_claim(unit, 1, 0);
    unit->method = "your own";
    /* At least: widening and image objects take more, which only building the kernel tells. */
    const size_t in = side_bytes(unit->from), out = side_bytes(unit->to);
    unit->scratch_bytes = tl_size_sum(in, out);
    unit->largest_scratch = in > out ? in : out;
    return TL_OK;
}

/* ---- The range ------------------------------------------------------------------------------ */

static tl_kind kind_of(const user_run *job, int index) {
    const bool is_image =
        index >= 0 && job->program->parameters[index].kind >= TL_PARAMETER_READ_IMAGE;
    return is_image ? job->program->parameters[index].image_kind : TL_KIND_2D;
}

static bool has_layers(tl_kind kind) {
    return kind == TL_KIND_2D_ARRAY || kind == TL_KIND_3D || kind == TL_KIND_1D_ARRAY;
}

static void choose_group(user_run *job) {
    enum { USUAL_THREADS = 256, USUAL_WIDTH = 16 };
    const tl_user_kernel *user = job->user;
    size_t *group = job->range.group;
    memcpy(group, job->program->group, sizeof job->range.group);
    if (user->local[0]) {
        group[0] = (size_t)user->local[0];
        group[1] = (size_t)tl_max(user->local[1], 1);
        group[2] = 1;
    } else if (user->is_cuda) {
        const int64_t threads = tl_min(USUAL_THREADS, (int64_t)job->program->most_threads);
        group[0] = (size_t)(job->range.axes == 1 ? threads : tl_min(threads, USUAL_WIDTH));
        group[1] = (size_t)threads / group[0];
        group[2] = 1;
    }
}

static tl_status choose_range(user_run *job, const tl_view *out) {
    const tl_user_kernel *user = job->user;
    size_t *items = job->range.items, *group = job->range.group;
    items[0] = (size_t)(user->global[0] ? user->global[0] : out->width);
    items[1] = (size_t)(user->global[0] ? tl_max(user->global[1], 1) : out->height);
    items[2] = (size_t)out->slices;
    if (!user->global[0] && kind_of(job, job->binding->output) == TL_KIND_1D_ARRAY)
        items[1] = items[2], items[2] = 1;
    job->range.axes = items[2] > 1                                                 ? 3
                      : user->global[0] && !user->global[1] && user->local[1] <= 1 ? 1
                                                                                   : 2;
    choose_group(job);
    if (items[0] > INT32_MAX || items[1] > INT32_MAX)
        return TL_FAIL(TL_ERROR_ARGUMENT, "global has at most %d work-items a side", INT32_MAX);
    if (tl_size_product(group[0], group[1]) > job->program->most_threads)
        return TL_FAIL(TL_ERROR_ARGUMENT, "a group has at most %zu work-items here, not %zux%zu",
                       job->program->most_threads, group[0], group[1]);
    /* A kernel that was promised one work-item a pixel may check no bounds. */
    const bool may_round = user->global[0] || user->local[0] || user->is_cuda;
    for (int axis = 0; group[0] && axis < 3; axis++) {
        if (items[axis] % group[axis] && (!may_round || axis == 2))
            return TL_FAIL(
                TL_ERROR_ARGUMENT,
                "its work-groups of %zux%zux%zu do not divide %zux%zux%zu work-items: if it "
                "checks its bounds, add local=%zux%zu",
                group[0], group[1], group[2], items[0], items[1], items[2], group[0], group[1]);
        items[axis] = (size_t)tl_round_up((int64_t)items[axis], (int64_t)group[axis]);
    }
    return TL_OK;
}

/* ---- Pictures ------------------------------------------------------------------------------- */

static tl_status make_object(const user_run *job, int index, tl_access access) {
    const tl_parameter *parameter = &job->program->parameters[index];
    tl_view *object = &job->slots[index].object;
    *object = job->slots[index].buffer;
    object->memory = TL_MEMORY_OPENCL_IMAGE;
    object->base = NULL;
    if ((parameter->image_kind >= TL_KIND_1D && object->height > 1) ||
        (object->slices > 1 && !has_layers(parameter->image_kind)))
        return TL_FAIL(
            TL_ERROR_ARGUMENT,
            "'%s' is an %s, which cannot hold %" PRId64 "x%" PRId64 "x%" PRId64 " pixels",
            parameter->name, parameter->type, object->width, object->height, object->slices);
    const tl_image_desc desc = {.format = job->binding->ends[index].widening.native,
                                .kind = parameter->image_kind,
                                .width = object->width,
                                .height = object->height,
                                .slices = object->slices};
    return tl_opencl_create_image(job->session->gpu, &desc, access, &object->base);
}

/* A buffer has room for the work-items that rounding adds, in case the kernel checks no bounds. */
static tl_status make_picture(const user_run *job, int index, tl_access access,
                              const tl_view *like) {
    if (index < 0)
        return TL_OK;
    const tl_parameter *parameter = &job->program->parameters[index];
    const bool is_image = parameter->kind >= TL_PARAMETER_READ_IMAGE;
    const size_t *group = job->range.group;
    const tl_frame frame = {like->width, like->height,
                            tl_format_pixel(job->binding->ends[index].widening.native)};
    const int64_t spare =
        is_image || !group[0] ? 0 : (int64_t)group[1] * like->width + (int64_t)group[0];
    const tl_frame row = {frame.width * frame.height * like->slices + spare, 1, frame.pixel};
    slot *own = &job->slots[index];
    TL_TRY(tl_gpu_scratch(job->session, row, 1, &own->buffer));
    const bool is_pointer = own->buffer.is_pointer;
    own->buffer = tl_view_of_rows(TL_MEMORY_DEVICE, own->buffer.base, frame.pixel, frame.width,
                                  frame.height, like->slices, 0);
    own->buffer.is_pointer = is_pointer;
    if (is_image)
        TL_TRY(make_object(job, index, access));
    own->handle = is_image ? own->object.base : own->buffer.base;
    return TL_OK;
}

static tl_status convert(const user_run *job, int index, const tl_view *from, const tl_view *to) {
    return tl_gpu_run_checked(job->session, job->binding->ends[index].units->first, from, to);
}

static tl_status fill_object(const user_run *job, const slot *own) {
    return own->object.base
               ? tl_opencl_transfer_object(job->session->queue, &own->buffer, &own->object)
               : TL_OK;
}

static tl_status give_picture(const user_run *job, int index, const tl_view *from) {
    TL_TRY(convert(job, index, from, &job->slots[index].buffer));
    return fill_object(job, &job->slots[index]);
}

static tl_status give_second_picture(const user_run *job, int index,
                                     const tl_user_picture *picture) {
    const tl_pixel pixel = tl_format_pixel(picture->format);
    const tl_view host = tl_view_of_rows(TL_MEMORY_HOST, (void *)picture->pixels, pixel,
                                         picture->width, picture->height, picture->slices, 0);
    tl_view device;
    TL_TRY(tl_gpu_scratch_like(job->session, &host, false, &device));
    TL_TRY(tl_gpu_copy(job->session, &host, &device));
    TL_TRY(make_picture(job, index, TL_ACCESS_READ, &device));
    return give_picture(job, index, &device);
}

/* ---- Other arguments ------------------------------------------------------------------------ */

/* The value of a __local pointer is its number of elements. */
static tl_status give_local(const user_run *job, int index, const tl_user_argument *argument) {
    const tl_parameter *parameter = &job->program->parameters[index];
    const double bytes = argument->values[0] * (double)parameter->bytes;
    const size_t most = job->session->gpu->about.facts.unit_shared_bytes;
    if (argument->count != 1 || !(bytes >= 1 && bytes <= (double)most))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "'%s' is __local: give its number of elements, of %zu bytes at most in all",
                       parameter->name, most);
    job->values[index] = (tl_bytes){NULL, (size_t)bytes};
    return TL_OK;
}

/* All that is the same for every slice. */
static tl_status give_argument(const user_run *job, int index) {
    const tl_parameter *parameter = &job->program->parameters[index];
    const tl_user_argument *argument = tl_user_argument_named(job->user, parameter->name);
    slot *own = &job->slots[index];
    job->values[index] = (tl_bytes){(const uint8_t *)&own->handle, sizeof own->handle};
    if (parameter->kind == TL_PARAMETER_SAMPLER)
        own->handle = job->program->sampler;
    if (!argument || argument->buffer)
        return TL_OK;
    if (argument->picture.pixels)
        return give_second_picture(job, index, &argument->picture);
    if (parameter->kind == TL_PARAMETER_LOCAL)
        return give_local(job, index, argument);
    TL_TRY(tl_parameter_encode(parameter, argument, &own->numbers));
    if (parameter->kind == TL_PARAMETER_VALUE) {
        job->values[index] = tl_text_bytes(&own->numbers);
        return TL_OK;
    }
    TL_TRY(tl_user_api_of(job->session->gpu)
               ->upload(job->session, tl_text_bytes(&own->numbers), &own->uploaded));
    own->handle = own->uploaded;
    return TL_OK;
}

/* ---- Running -------------------------------------------------------------------------------- */

static tl_status launch(const user_run *job, int64_t slice) {
    tl_gpu_session *session = job->session;
    for (uint32_t i = 0; i < job->program->parameter_count; i++) {
        const tl_parameter *parameter = &job->program->parameters[i];
        const tl_user_argument *argument = tl_user_argument_named(job->user, parameter->name);
        if (argument && argument->buffer)
            TL_TRY(
                tl_user_named_buffer(session, parameter, argument, slice, &job->slots[i].handle));
    }
    char name[64];
    snprintf(name, sizeof name, "kernel %s", job->user->name);
    session->stage = name;
    const tl_status status = tl_gpu_open_span(session);
    session->stage = NULL;
    TL_TRY(status);
    return tl_gpu_close_span(
        session,
        tl_user_api_of(session->gpu)->launch(session, job->program, &job->range, job->values));
}

static bool keeps_shape(const user_run *job, const tl_view *from, const tl_view *to) {
    return from->width == to->width && from->height == to->height &&
           job->user->in_format == job->user->out_format;
}

static tl_status run_once(const user_run *job, int64_t slice, const tl_view *from,
                          const tl_view *to) {
    const int input = job->binding->input, output = job->binding->output;
    if (input >= 0)
        TL_TRY(give_picture(job, input, from));
    if (output < 0) {
        TL_TRY(launch(job, slice));
        return tl_gpu_copy(job->session, from, to);
    }
    const slot *out = &job->slots[output];
    const size_t bytes = (size_t)tl_round_up((int64_t)tl_gpu_bytes_of(&out->buffer), 4);
    if (job->binding->is_in_place && keeps_shape(job, from, to))
        TL_TRY(tl_gpu_copy(job->session, from, &out->buffer));
    else
        TL_TRY(tl_user_api_of(job->session->gpu)->clear(job->session, out->buffer.base, bytes));
    TL_TRY(fill_object(job, out));
    TL_TRY(launch(job, slice));
    if (out->object.base)
        TL_TRY(tl_opencl_transfer_object(job->session->queue, &out->object, &out->buffer));
    return convert(job, output, &out->buffer, to);
}

/* A kernel that knows of layers gets all slices at once, and any other each in turn. */
static tl_status run_slices(user_run *job, const tl_view *from, const tl_view *to) {
    const int input = job->binding->input, output = job->binding->output;
    if (output < 0 && !keeps_shape(job, from, to))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "the kernel writes no picture, so it takes no size or pixel: "
                       "for its work-items, use global");
    const int64_t count =
        has_layers(kind_of(job, input)) || has_layers(kind_of(job, output)) ? from->slices : 1;
    tl_view in = tl_view_slices(from, 0, count), out = tl_view_slices(to, 0, count);
    TL_TRY(choose_range(job, &out));
    TL_TRY(make_picture(job, input, TL_ACCESS_READ, &in));
    TL_TRY(make_picture(job, output, TL_ACCESS_WRITE, &out));
    for (int i = 0; i < (int)job->program->parameter_count; i++)
        TL_TRY(give_argument(job, i));
    for (int64_t first = 0; first < from->slices; first += count) {
        in = tl_view_slices(from, first, count), out = tl_view_slices(to, first, count);
        TL_TRY(run_once(job, first, &in, &out));
    }
    return TL_OK;
}

static void free_slots(const user_run *job) {
    void (*drop)(void *) = tl_user_api_of(job->session->gpu)->drop;
    for (uint32_t i = 0; job->slots && i < job->program->parameter_count; i++) {
        void *made = job->slots[i].uploaded ? job->slots[i].uploaded : job->slots[i].object.base;
        if (made && drop)
            drop(made);
        tl_free(job->slots[i].numbers.data);
    }
    tl_free(job->slots);
    tl_free(job->values);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    user_run job = {.session = session, .user = &unit->own.first->user};
    session->stage = NULL; /* the copies are timed as what they are */
    session->stage_bytes = 0;
    tl_status status = tl_user_program_of(session->gpu, job.user, &job.program, &job.binding);
    if (status == TL_OK) {
        job.slots = tl_allocate(job.program->parameter_count + 1, sizeof *job.slots);
        job.values = tl_allocate(job.program->parameter_count + 1, sizeof *job.values);
        status = job.slots && job.values ? run_slices(&job, from, to) : TL_ERROR_MEMORY;
        free_slots(&job);
    }
    return status == TL_OK ? TL_OK
                           : TL_FAIL_IN(status, "--kernel %s:%s", job.user->origin, job.user->name);
}

const tl_gpu_family tl_gpu_user_family = {.prepare = prepare, .run = run};
