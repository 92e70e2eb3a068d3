/* Finds out which of a kernel's parameters take the pixels, and checks the arguments of the rest.
 */
#include "gpu/compile/units.h"
#include "gpu/stages/user/user.h"

const tl_user_argument *tl_user_argument_named(const tl_user_kernel *user, const char *name) {
    for (size_t i = 0; i < user->argument_count; i++)
        if (strcmp(user->arguments[i].name, name) == 0)
            return &user->arguments[i];
    return NULL;
}

static tl_status check_argument(const tl_user_program *program, const tl_user_argument *argument) {
    const tl_parameter *parameter = program->parameters,
                       *end = parameter + program->parameter_count;
    while (parameter < end && strcmp(parameter->name, argument->name) != 0)
        parameter++;
    if (parameter == end)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the kernel has no argument '%s'", argument->name);
    const tl_parameter_kind kind = parameter->kind;
    const bool is_pointer = kind == TL_PARAMETER_GLOBAL || kind == TL_PARAMETER_CONSTANT;
    if (is_pointer || (argument->picture.pixels ? kind == TL_PARAMETER_READ_IMAGE
                                                : !argument->buffer && kind < TL_PARAMETER_SAMPLER))
        return TL_OK;
    return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is a %s, and takes %s", parameter->name,
                   parameter->type,
                   kind == TL_PARAMETER_READ_IMAGE ? "only a picture, as @FILE"
                   : kind >= TL_PARAMETER_SAMPLER  ? "no value"
                                                   : "only numbers");
}

static tl_status fail_unbound(const tl_parameter *parameter) {
    if (parameter->kind == TL_PARAMETER_WRITE_IMAGE)
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is one image too many: a step writes one",
                       parameter->name);
    return TL_FAIL(TL_ERROR_ARGUMENT, "the argument '%s' (%s) is not bound: add %s=%s",
                   parameter->name, parameter->type, parameter->name,
                   parameter->kind == TL_PARAMETER_READ_IMAGE ? "@FILE"
                   : parameter->kind == TL_PARAMETER_GLOBAL   ? "VALUES, @FILE or buffer:NAME:COUNT"
                                                              : "VALUE");
}

/* The first two pointers are the pictures, unless the kernel takes those as images. */
static tl_status find_pictures(const tl_user_kernel *user, const tl_user_program *program,
                               tl_user_binding *binding) {
    bool takes_images = false;
    for (uint32_t i = 0; i < program->parameter_count; i++)
        takes_images |= program->parameters[i].kind >= TL_PARAMETER_READ_IMAGE &&
                        !tl_user_argument_named(user, program->parameters[i].name);
    binding->input = binding->output = -1;
    for (uint32_t i = 0; i < program->parameter_count; i++) {
        const tl_parameter *parameter = &program->parameters[i];
        const tl_parameter_kind kind = parameter->kind;
        if (kind == TL_PARAMETER_SAMPLER || tl_user_argument_named(user, parameter->name))
            continue;
        const bool is_input = takes_images ? kind == TL_PARAMETER_READ_IMAGE : binding->input < 0;
        int *place = is_input ? &binding->input : &binding->output;
        if (*place >= 0 ||
            (takes_images ? kind < TL_PARAMETER_READ_IMAGE : kind != TL_PARAMETER_GLOBAL))
            return fail_unbound(parameter);
        *place = (int)i;
    }
    return TL_OK;
}

/* What is const cannot be the output. A lone pointer that is not const is the output. */
static void order_pointers(const tl_user_program *program, tl_user_binding *binding) {
    const int first = binding->input, second = binding->output;
    if (first >= 0 && program->parameters[first].kind == TL_PARAMETER_GLOBAL &&
        (second < 0 ? !program->parameters[first].is_const
                    : program->parameters[second].is_const)) {
        binding->input = second;
        binding->output = first;
        binding->is_in_place = second < 0;
    }
}

static tl_status prepare_end(tl_gpu *gpu, const tl_user_kernel *user, const tl_parameter *parameter,
                             tl_access access, tl_format format, const char *remedy,
                             tl_user_end *end) {
    if (parameter->kind >= TL_PARAMETER_READ_IMAGE) {
        TL_TRY(tl_widening_for(gpu, parameter->image_kind, access, format,
                               tl_user_numbers_of(user, access), &end->widening));
    } else {
        TL_TRY(tl_parameter_check_pixels(parameter, format, user->global[0] > 0, remedy));
        tl_widening_none(format, &end->widening);
    }
    /* Fused as a plan's stages are, it gets the program that its check does. */
    TL_TRY(tl_plan_miniature(&end->widening.stage, 1, TL_MAX_SIDE, TL_MAX_SIDE, &end->plan));
    return tl_gpu_cut(&gpu->about.facts, end->plan->passes, &end->units);
}

tl_status tl_user_bind(tl_gpu *gpu, const tl_user_kernel *user, const tl_user_program *program,
                       tl_user_binding *binding) {
    static const char CONVERT[] = "before the kernel, put --convert ";
    for (size_t i = 0; i < user->argument_count; i++)
        TL_TRY(check_argument(program, &user->arguments[i]));
    TL_TRY(find_pictures(user, program, binding));
    order_pointers(program, binding);
    if (!(binding->ends = tl_allocate(program->parameter_count + 1, sizeof *binding->ends)))
        return TL_ERROR_MEMORY;
    for (int i = 0; i < (int)program->parameter_count; i++) {
        const tl_parameter *parameter = &program->parameters[i];
        const tl_user_argument *argument = tl_user_argument_named(user, parameter->name);
        tl_user_end *end = &binding->ends[i];
        if (i == binding->input)
            TL_TRY(
                prepare_end(gpu, user, parameter, TL_ACCESS_READ, user->in_format, CONVERT, end));
        else if (i == binding->output)
            TL_TRY(prepare_end(gpu, user, parameter, TL_ACCESS_WRITE, user->out_format,
                               binding->is_in_place && user->in_format == user->out_format
                                   ? CONVERT
                                   : "add pixel=",
                               end));
        else if (argument && argument->picture.pixels)
            TL_TRY(prepare_end(gpu, user, parameter, TL_ACCESS_READ, argument->picture.format,
                               "make its file with --convert ", end));
    }
    return TL_OK;
}
