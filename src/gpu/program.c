#include "gpu/program.h"

#include "base/system.h"
#include "gpu/disk_cache.h"
#include "gpu/source.h"

#include <stdio.h>
#include <string.h>

struct tl_gpu_program {
    char *outline;
    uint64_t hash;
    char entry[96];
    tl_mutex building;
    _Atomic(void *) code[2]; /* for single launches, and for batches */
    tl_gpu_program *next;
};

static atomic_size_t compiled, loaded;

tl_gpu_program_counts tl_gpu_count_programs(void) {
    return (tl_gpu_program_counts){compiled, loaded};
}

/* Takes the outline's memory if it is new. */
static tl_gpu_program *find_or_add(tl_gpu *gpu, tl_text *outline, const char *name) {
    const uint64_t hash = tl_hash(outline->data, outline->length, 0);
    tl_gpu_program *program = gpu->programs;
    while (program && (program->hash != hash || strcmp(program->outline, outline->data) != 0))
        program = program->next;
    if (program || !(program = TL_NEW(tl_gpu_program)))
        return program;
    *program = (tl_gpu_program){
        .outline = outline->data, .hash = hash, .building = TL_MUTEX_INIT, .next = gpu->programs};
    snprintf(program->entry, sizeof program->entry, "%s_kernel", name);
    outline->data = NULL;
    return gpu->programs = program;
}

tl_status tl_gpu_program_of(tl_gpu *gpu, tl_gpu_kernel *kernel, tl_gpu_program **program) {
    if ((*program = kernel->program))
        return TL_OK;
    tl_text outline = {0};
    if (tl_gpu_write_outline(kernel, &outline) == TL_OK) {
        tl_lock(&gpu->lock);
        *program = find_or_add(gpu, &outline, kernel->spec.name);
        tl_unlock(&gpu->lock);
    }
    tl_free(outline.data);
    if (!*program)
        return TL_ERROR_MEMORY;
    kernel->program = *program;
    return TL_OK;
}

static tl_status load_or_compile(tl_gpu *gpu, const char *source, const char *entry, void **code) {
    const char *const facts[] = {gpu->about.model, gpu->about.driver, gpu->compiler, source, NULL};
    const tl_cache_key key = tl_cache_key_of(facts);
    tl_text kept = {0}, made = {0};
    tl_bytes binary;
    const bool is_loaded =
        tl_cache_read(key, &kept, &binary) && gpu->driver->load(gpu, binary, entry, code) == TL_OK;
    const tl_status status =
        is_loaded ? TL_OK : gpu->driver->compile(gpu, source, entry, &made, code);
    if (status == TL_OK) {
        atomic_fetch_add(is_loaded ? &loaded : &compiled, 1);
        if (made.length && !made.failed)
            tl_cache_write(key, (tl_bytes){(const uint8_t *)made.data, made.length});
    }
    tl_free(kept.data);
    tl_free(made.data);
    return status;
}

static tl_status build(tl_gpu *gpu, tl_gpu_program *program, bool is_batch) {
    tl_text source = {0};
    void *code = NULL;
    tl_status status = tl_gpu_write_source(&gpu->about.facts, gpu->has_exact_divide, is_batch,
                                           program->outline, &source);
    if (status == TL_OK)
        status = load_or_compile(gpu, source.data, program->entry, &code);
    tl_free(source.data);
    if (status != TL_OK)
        return TL_FAIL_IN(status, "building %s", program->entry);
    program->code[is_batch] = code;
    return TL_OK;
}

tl_status tl_gpu_code_of(tl_gpu *gpu, tl_gpu_program *program, bool is_batch, tl_monitor *monitor,
                         void **code) {
    if ((*code = program->code[is_batch]))
        return TL_OK;
    const double start = tl_seconds();
    tl_lock(&program->building);
    const tl_status status = program->code[is_batch] ? TL_OK : build(gpu, program, is_batch);
    tl_unlock(&program->building);
    tl_monitor_time(monitor, "compile", tl_seconds() - start, 0);
    *code = program->code[is_batch];
    return status;
}

void tl_gpu_free_programs(tl_gpu *gpu) {
    for (tl_gpu_program *program; (program = gpu->programs);) {
        gpu->programs = program->next;
        for (int is_batch = 0; is_batch < 2; is_batch++)
            if (program->code[is_batch])
                gpu->driver->unload(gpu, program->code[is_batch]);
        tl_free(program->outline);
        tl_free(program);
    }
}
