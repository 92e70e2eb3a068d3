#include "gpu/compile/program.h"

#include "base/system.h"
#include "gpu/compile/disk_cache.h"
#include "gpu/compile/source.h"

#include <stdio.h>
#include <string.h>

/* A program has one for single launches, and one for batches. On disk it is a byte of verdict, and
 * then the binary if the driver gives one. */
typedef struct variant {
    _Atomic(void *) code;
    _Atomic tl_verdict verdict;
    tl_cache_key key;
} variant;

struct tl_gpu_program {
    tl_text key, outline;
    tl_gpu_entry entry;
    tl_mutex building;
    variant variants[2];
    tl_gpu_program *next;
};

static atomic_size_t compiled, loaded;

tl_gpu_program_counts tl_gpu_count_programs(void) {
    return (tl_gpu_program_counts){compiled, loaded};
}

static tl_gpu_program *find(const tl_gpu *gpu, const tl_text *key) {
    tl_gpu_program *program = gpu->programs;
    while (program && (program->key.length != key->length ||
                       memcmp(program->key.data, key->data, key->length) != 0))
        program = program->next;
    return program;
}

/* Takes the key's memory. */
static tl_gpu_program *add(tl_gpu *gpu, const tl_gpu_outline *outline, tl_text *key) {
    tl_text text = {0};
    tl_gpu_program *program =
        tl_gpu_write_outline(outline, &text) == TL_OK ? TL_NEW(tl_gpu_program) : NULL;
    if (!program) {
        tl_free(text.data);
        return NULL;
    }
    *program = (tl_gpu_program){*key, text, .building = TL_MUTEX_INIT, .next = gpu->programs};
    snprintf(program->entry.name, sizeof program->entry.name, "%s_kernel", outline->name);
    program->entry.resident_threads = outline->numbers.threads * outline->numbers.resident_groups;
    program->entry.prefers_shared = outline->numbers.prefers_shared;
    key->data = NULL;
    gpu->programs = program;
    return program;
}

tl_status tl_gpu_program_of(tl_gpu *gpu, tl_gpu_kernel *kernel, tl_gpu_program **program) {
    if ((*program = kernel->program))
        return TL_OK;
    const tl_gpu_outline outline = tl_gpu_outline_of(kernel);
    tl_text key = {0};
    if (tl_gpu_write_key(&outline, &key) == TL_OK && !(*program = find(gpu, &key))) {
        tl_lock(&gpu->lock);
        if (!(*program = find(gpu, &key)))
            *program = add(gpu, &outline, &key);
        tl_unlock(&gpu->lock);
    }
    tl_free(key.data);
    kernel->program = *program;
    return *program ? TL_OK : TL_ERROR_MEMORY;
}

static void write_entry(tl_cache_key key, tl_verdict verdict, tl_bytes binary) {
    tl_text entry = {0};
    tl_text_append(&entry, &(uint8_t){(uint8_t)verdict}, 1);
    tl_text_append(&entry, binary.data, binary.size);
    if (!entry.failed)
        tl_cache_write(key, (tl_bytes){(const uint8_t *)entry.data, entry.length});
    tl_free(entry.data);
}

/* `binary` points into `file`, which the caller frees. */
static tl_verdict read_entry(tl_cache_key key, tl_text *file, tl_bytes *binary) {
    tl_bytes entry;
    const bool is_sound = tl_cache_read(key, file, &entry) && entry.data[0] <= TL_WRONG;
    *binary = is_sound ? (tl_bytes){entry.data + 1, entry.size - 1} : (tl_bytes){0};
    return is_sound ? (tl_verdict)entry.data[0] : TL_UNCHECKED;
}

static tl_status load_or_compile(tl_gpu *gpu, const char *source, const tl_gpu_entry *entry,
                                 variant *made) {
    const char *const facts[] = {gpu->about.model, gpu->about.driver, gpu->compiler, source, NULL};
    tl_text kept = {0}, fresh = {0};
    tl_bytes binary;
    void *code = NULL;
    made->key = tl_cache_key_of(facts);
    made->verdict = read_entry(made->key, &kept, &binary);
    const bool is_loaded = binary.size && gpu->driver->load(gpu, binary, entry, &code) == TL_OK;
    const tl_status status =
        is_loaded ? TL_OK : gpu->driver->compile(gpu, source, entry, &fresh, &code);
    if (status == TL_OK) {
        atomic_fetch_add(is_loaded ? &loaded : &compiled, 1);
        if (fresh.length && !fresh.failed)
            write_entry(made->key, made->verdict,
                        (tl_bytes){(const uint8_t *)fresh.data, fresh.length});
        made->code = code;
    }
    tl_free(kept.data);
    tl_free(fresh.data);
    return status;
}

static tl_status build(tl_gpu *gpu, tl_gpu_program *program, bool is_batch) {
    tl_text source = {0};
    tl_status status = tl_gpu_write_source(&gpu->about.facts, gpu->has_exact_divide, is_batch,
                                           program->outline.data, &source);
    if (status == TL_OK)
        status = load_or_compile(gpu, source.data, &program->entry, &program->variants[is_batch]);
    tl_free(source.data);
    return status == TL_OK
               ? TL_OK
               : TL_FAIL_IN(status, "%s did not build %s", gpu->about.driver, program->entry.name);
}

tl_status tl_gpu_code_of(tl_gpu *gpu, tl_gpu_program *program, bool is_batch, tl_monitor *monitor,
                         void **code) {
    const variant *wanted = &program->variants[is_batch];
    if ((*code = wanted->code))
        return TL_OK;
    const double start = tl_seconds();
    tl_lock(&program->building);
    const tl_status status = wanted->code ? TL_OK : build(gpu, program, is_batch);
    tl_unlock(&program->building);
    tl_monitor_time(monitor, "compile", tl_seconds() - start, 0);
    *code = wanted->code;
    return status;
}

void *tl_gpu_built_code(const tl_gpu_program *program, bool is_batch) {
    return program->variants[is_batch].code;
}

tl_verdict tl_gpu_verdict_of(const tl_gpu_program *program, bool is_batch) {
    return program->variants[is_batch].verdict;
}

void tl_gpu_keep_verdict(tl_gpu_program *program, bool is_batch, tl_verdict verdict) {
    variant *judged = &program->variants[is_batch];
    tl_text file = {0};
    tl_bytes binary;
    tl_lock(&program->building);
    if (judged->verdict < verdict) {
        judged->verdict = verdict;
        read_entry(judged->key, &file, &binary);
        write_entry(judged->key, verdict, binary);
    }
    tl_unlock(&program->building);
    tl_free(file.data);
}

void tl_gpu_free_programs(tl_gpu *gpu) {
    for (tl_gpu_program *program; (program = gpu->programs);) {
        gpu->programs = program->next;
        for (int is_batch = 0; is_batch < 2; is_batch++)
            if (program->variants[is_batch].code)
                gpu->driver->unload(gpu, program->variants[is_batch].code);
        tl_free(program->key.data);
        tl_free(program->outline.data);
        tl_free(program);
    }
}
