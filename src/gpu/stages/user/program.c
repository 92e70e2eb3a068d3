/* Keeps the user's kernels, each built once. Argument names are known only to a program that came
 * from source, so these stay out of the disk cache. */
#include "gpu/compile/units.h"
#include "gpu/stages/user/user.h"

static void free_binding(const tl_user_program *program, tl_user_binding *binding) {
    for (uint32_t i = 0; binding->ends && i < program->parameter_count; i++) {
        tl_gpu_ready_pass_free(binding->ends[i].units);
        tl_plan_release(binding->ends[i].plan);
    }
    tl_free(binding->ends);
    tl_free(binding->key.data);
    tl_free(binding);
}

static void free_program(const tl_gpu *gpu, tl_user_program *program) {
    tl_user_api_of(gpu)->release(program);
    for (tl_user_binding *binding; (binding = program->bindings);) {
        program->bindings = binding->next;
        free_binding(program, binding);
    }
    tl_free(program->parameters);
    tl_free(program->key.data);
    tl_free(program);
}

void tl_gpu_free_user_programs(tl_gpu *gpu) {
    for (tl_user_program *program; (program = gpu->user_programs);) {
        gpu->user_programs = program->next;
        free_program(gpu, program);
    }
}

static tl_status write_program_key(const tl_user_kernel *user, tl_text *key) {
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
    tl_text_print(key, "\"\n%s\n%c%s", user->source, '\0', user->name);
    return tl_text_status(key);
}

static tl_status write_binding_key(const tl_user_kernel *user, tl_text *key) {
    tl_text_print(key, "%x %x %d", user->in_format, user->out_format, user->global[0] > 0);
    for (const tl_user_argument *argument = user->arguments;
         argument < user->arguments + user->argument_count; argument++)
        tl_text_print(key, " %s %d %x", argument->name, argument->buffer != NULL,
                      argument->picture.format);
    return tl_text_status(key);
}

static bool are_equal(const tl_text *a, const tl_text *b) {
    return a->length == b->length && memcmp(a->data, b->data, a->length) == 0;
}

/* Some stray characters do build, in a name or in code that is left out. */
static void name_stray_character(const tl_user_kernel *user) {
    int line, bytes;
    const char *stray = tl_source_find_stray(user->source, &line, &bytes);
    if (!stray)
        return;
    uint32_t code = (uint8_t)*stray & (bytes > 1 ? 0x7FU >> bytes : 0xFF);
    for (int i = 1; i < bytes; i++)
        code = code << 6 | (stray[i] & 0x3F);
    tl_message_prefix("line %d has the stray character '%.*s' (U+%04X)", line, bytes,
                      bytes > 1 ? stray : "?", code);
}

/* These two take the key if they keep it. */
static tl_status find_or_build(tl_gpu *gpu, const tl_user_kernel *user, tl_text *key,
                               tl_user_program **found) {
    for (*found = gpu->user_programs; *found; *found = (*found)->next)
        if (are_equal(&(*found)->key, key))
            return TL_OK;
    tl_user_program *program = TL_NEW(tl_user_program);
    if (!program)
        return TL_ERROR_MEMORY;
    *program = (tl_user_program){*key, .lock = TL_MUTEX_INIT, .next = gpu->user_programs};
    key->data = NULL;
    const tl_status status = tl_user_api_of(gpu)->build(gpu, user, program);
    if (status != TL_OK) {
        free_program(gpu, program);
        if (status == TL_ERROR_DATA)
            name_stray_character(user);
        return status == TL_ERROR_DATA ? TL_ERROR_ARGUMENT : status;
    }
    *found = gpu->user_programs = program;
    return TL_OK;
}

static tl_status find_or_bind(tl_gpu *gpu, const tl_user_kernel *user, tl_user_program *program,
                              tl_text *key, const tl_user_binding **found) {
    for (*found = program->bindings; *found; *found = (*found)->next)
        if (are_equal(&(*found)->key, key))
            return TL_OK;
    tl_user_binding *binding = TL_NEW(tl_user_binding);
    if (!binding)
        return TL_ERROR_MEMORY;
    *binding = (tl_user_binding){*key, .next = program->bindings};
    key->data = NULL;
    const tl_status status = tl_user_bind(gpu, user, program, binding);
    if (status == TL_OK)
        *found = program->bindings = binding;
    else
        free_binding(program, binding);
    return status;
}

tl_status tl_user_program_of(tl_gpu *gpu, const tl_user_kernel *user, tl_user_program **program,
                             const tl_user_binding **binding) {
    tl_text program_key = {0}, binding_key = {0};
    tl_status status = write_program_key(user, &program_key);
    if (status == TL_OK && (status = write_binding_key(user, &binding_key)) == TL_OK) {
        tl_lock(&gpu->user_lock);
        if ((status = find_or_build(gpu, user, &program_key, program)) == TL_OK)
            status = find_or_bind(gpu, user, *program, &binding_key, binding);
        tl_unlock(&gpu->user_lock);
    }
    tl_free(program_key.data);
    tl_free(binding_key.data);
    return status;
}
