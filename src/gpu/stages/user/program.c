/* Builds a user's kernel and finds out which parameters take the pixels. Argument names are known
 * only to a program that came from source, so these stay out of the disk cache. */
#include "gpu/compile/units.h"
#include "gpu/stages/user/user.h"

#include <stdlib.h>

const tl_user_argument *tl_user_argument_named(const tl_user_kernel *user, const char *name) {
    for (size_t i = 0; i < user->argument_count; i++)
        if (strcmp(user->arguments[i].name, name) == 0)
            return &user->arguments[i];
    return NULL;
}

static void free_program(tl_user_program *program) {
    if (program->kernel)
        tl_cl.ReleaseKernel(program->kernel);
    if (program->sampler)
        tl_cl.ReleaseSampler(program->sampler);
    tl_gpu_ready_pass_free(program->in.units);
    tl_plan_release(program->in.plan);
    tl_gpu_ready_pass_free(program->out.units);
    tl_plan_release(program->out.plan);
    tl_free(program->parameters);
    tl_free(program->key.data);
    tl_free(program);
}

void tl_opencl_free_user_programs(tl_gpu *gpu) {
    tl_opencl *opencl = tl_opencl_of(gpu);
    for (tl_user_program *program; (program = opencl->user_programs);) {
        opencl->user_programs = program->next;
        free_program(program);
    }
}

/* The source to compile, a NUL, and then all else that the program depends on. */
static tl_status write_key(const tl_user_kernel *user, tl_text *key) {
    for (size_t i = 0; i < user->define_count; i++) {
        const char *define = user->defines[i];
        const int name = (int)strcspn(define, "=");
        tl_text_print(key, "#define %.*s %s\n", name, define,
                      define[name] ? define + name + 1 : "1");
    }
    tl_text_print(key, "#line 1 \"");
    for (const char *letter = user->origin; *letter; letter++)
        tl_text_append(
            key, *letter < ' ' || *letter > '~' || strchr("\"\\?", *letter) ? "_" : letter, 1);
    tl_text_print(key, "\"\n%s\n%c%s %x %x", user->source, '\0', user->name, user->in_format,
                  user->out_format);
    for (size_t i = 0; i < user->argument_count; i++)
        tl_text_print(key, " %s", user->arguments[i].name);
    return tl_text_status(key);
}

/* NVIDIA's compiler ignores #line, so its log counts the lines that write_key put first. */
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
    return TL_ERROR_ARGUMENT;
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
    TL_TRY(tl_cl_check(result, "clCreateKernel"));
    return TL_CL(GetKernelWorkGroupInfo, program->kernel, tl_opencl_of(gpu)->device,
                 TL_CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof program->group, program->group, NULL);
}

static tl_status read_parameters(tl_user_program *program) {
    TL_TRY(TL_CL_GET(GetKernelInfo, program->kernel, TL_CL_KERNEL_NUM_ARGS,
                     &program->parameter_count));
    if (!(program->parameters = tl_allocate(program->parameter_count, sizeof *program->parameters)))
        return TL_ERROR_MEMORY;
    for (uint32_t i = 0; i < program->parameter_count; i++) {
        TL_TRY(tl_parameter_read(program->kernel, i, &program->parameters[i]));
        program->takes_images |= program->parameters[i].kind >= TL_PARAMETER_READ_IMAGE;
    }
    return TL_OK;
}

/* The end that a parameter without a bound value is, or NULL. */
static tl_user_end *end_for(tl_user_program *program, const tl_parameter *parameter) {
    tl_user_end *end = NULL;
    if (parameter->kind >= TL_PARAMETER_READ_IMAGE)
        end = parameter->kind == TL_PARAMETER_READ_IMAGE ? &program->in : &program->out;
    else if (parameter->kind == TL_PARAMETER_GLOBAL && !program->takes_images)
        end = program->in.parameter < 0 ? &program->in : &program->out;
    return end && end->parameter < 0 ? end : NULL;
}

static tl_status check_names(const tl_user_kernel *user, const tl_user_program *program) {
    for (size_t i = 0; i < user->argument_count; i++) {
        const tl_parameter *parameter = program->parameters;
        const tl_parameter *end = parameter + program->parameter_count;
        while (parameter < end && strcmp(parameter->name, user->arguments[i].name) != 0)
            parameter++;
        if (parameter == end)
            return TL_FAIL(TL_ERROR_ARGUMENT, "the kernel has no argument '%s'",
                           user->arguments[i].name);
        if (parameter->kind >= TL_PARAMETER_SAMPLER)
            return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is a %s, and takes no value", parameter->name,
                           parameter->type);
    }
    return TL_OK;
}

static tl_status assign_parameters(tl_gpu *gpu, const tl_user_kernel *user,
                                   tl_user_program *program) {
    TL_TRY(check_names(user, program));
    program->in.parameter = program->out.parameter = -1;
    for (uint32_t i = 0; i < program->parameter_count; i++) {
        const tl_parameter *parameter = &program->parameters[i];
        if (tl_user_argument_named(user, parameter->name))
            continue;
        tl_user_end *end = end_for(program, parameter);
        int result = 0;
        if (end)
            end->parameter = (int)i;
        else if (parameter->kind >= TL_PARAMETER_READ_IMAGE)
            return TL_FAIL(TL_ERROR_ARGUMENT,
                           "'%s' is one image too many: a step reads one and writes one",
                           parameter->name);
        else if (parameter->kind != TL_PARAMETER_SAMPLER)
            return TL_FAIL(TL_ERROR_ARGUMENT, "the argument '%s' (%s) is not bound: add %s=VALUE",
                           parameter->name, parameter->type, parameter->name);
        else if (!program->sampler)
            program->sampler =
                tl_cl.CreateSampler(tl_opencl_of(gpu)->context, 0, TL_CL_ADDRESS_CLAMP_TO_EDGE,
                                    TL_CL_FILTER_NEAREST, &result);
        TL_TRY(tl_cl_check(result, "clCreateSampler"));
    }
    if (program->out.parameter < 0)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "the kernel has no output: it needs a __write_only image, "
                       "or two __global pointers");
    const int first = program->in.parameter, second = program->out.parameter;
    if (!program->takes_images && program->parameters[second].is_const) { /* it cannot be written */
        program->in.parameter = second;
        program->out.parameter = first;
    }
    return TL_OK;
}

static tl_status prepare_end(tl_gpu *gpu, const tl_user_kernel *user, tl_user_program *program,
                             tl_access access) {
    tl_user_end *end = access == TL_ACCESS_READ ? &program->in : &program->out;
    const tl_format format = access == TL_ACCESS_READ ? user->in_format : user->out_format;
    if (end->parameter < 0)
        return TL_OK;
    if (program->takes_images)
        TL_TRY(tl_widening_for(gpu, program->parameters[end->parameter].image_kind, access, format,
                               tl_user_numbers_of(user, access), &end->widening));
    else
        tl_widening_none(format, &end->widening);
    /* Fused as a plan's stages are, it gets the program that its check does. */
    TL_TRY(tl_plan_miniature(&end->widening.stage, 1, TL_MAX_SIDE, TL_MAX_SIDE, &end->plan));
    return tl_gpu_cut(&gpu->about.facts, end->plan->passes, &end->units);
}

static tl_status build(tl_gpu *gpu, const tl_user_kernel *user, tl_user_program *program) {
    program->lock = TL_MUTEX_INIT;
    TL_TRY(create_kernel(gpu, user, program));
    TL_TRY(read_parameters(program));
    TL_TRY(assign_parameters(gpu, user, program));
    TL_TRY(prepare_end(gpu, user, program, TL_ACCESS_READ));
    return prepare_end(gpu, user, program, TL_ACCESS_WRITE);
}

static tl_status find_or_build(tl_gpu *gpu, const tl_user_kernel *user, tl_text *key,
                               tl_user_program **found) {
    tl_opencl *opencl = tl_opencl_of(gpu);
    for (*found = opencl->user_programs; *found; *found = (*found)->next)
        if ((*found)->key.length == key->length &&
            memcmp((*found)->key.data, key->data, key->length) == 0)
            return TL_OK;
    tl_user_program *program = TL_NEW(tl_user_program);
    if (!program)
        return TL_ERROR_MEMORY;
    program->key = *key;
    key->data = NULL;
    const tl_status status = build(gpu, user, program);
    if (status != TL_OK) {
        free_program(program);
        return status;
    }
    program->next = opencl->user_programs;
    *found = opencl->user_programs = program;
    return TL_OK;
}

tl_status tl_user_program_of(tl_gpu *gpu, const tl_user_kernel *user, tl_user_program **program) {
    tl_text key = {0};
    tl_status status = write_key(user, &key);
    if (status == TL_OK) {
        tl_lock(&tl_opencl_of(gpu)->user_lock);
        status = find_or_build(gpu, user, &key, program);
        tl_unlock(&tl_opencl_of(gpu)->user_lock);
    }
    tl_free(key.data);
    return status;
}
