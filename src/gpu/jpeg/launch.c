/* The kernels of the JPEG decoder, and their launches. */
#include "base/numbers.h"
#include "gpu/compile/program.h"
#include "gpu/jpeg/decoder.h"

enum { TABLES, GUESS, REPAIR, INDEX, SUM, TRANSFORM, COLOUR };
enum { THREADS = 128, TABLE_BYTES = 4 * TL_JPEG_ENTRIES };

static const struct {
    const char *file, *name, *stage;
} KERNELS[TL_GPU_JPEG_KERNELS] = {{"tables.cl", "jpeg_tables", "device decode: tables"},
                                  {"find.cl", "jpeg_guess", "device decode: guess"},
                                  {"find.cl", "jpeg_repair", "device decode: repair"},
                                  {"find.cl", "jpeg_index", "device decode: index"},
                                  {"find.cl", "jpeg_sum", "device decode: sum"},
                                  {"transform.cl", "jpeg_transform", "device decode: transform"},
                                  {"colour.cl", "jpeg_colour", "device decode: colour"}};

typedef struct tl_gpu_jpeg_kernels {
    tl_gpu_ready_pass *units;
    tl_gpu_kernel *kernels[TL_GPU_JPEG_KERNELS];
    atomic_bool are_built;
    atomic_int builders;
} tl_gpu_jpeg_kernels;

tl_status tl_gpu_jpeg_declare(tl_gpu_unit *unit, tl_gpu_kernel *kernels[TL_GPU_JPEG_KERNELS]) {
    for (int i = 0; i < TL_GPU_JPEG_KERNELS; i++) {
        const tl_gpu_kernel_spec spec = {.file = KERNELS[i].file,
                                         .name = KERNELS[i].name,
                                         .threads = i <= SUM ? tl_gpu_jpeg_walkers(unit->facts)
                                                             : tl_gpu_threads(unit->facts, THREADS),
                                         .needs_no_check = true};
        TL_TRY(tl_gpu_declare(unit, &spec, &kernels[i]));
    }
    return TL_OK;
}

static void free_kernels(tl_gpu_jpeg_kernels *all) {
    if (all)
        tl_gpu_ready_pass_free(all->units);
    tl_free(all);
}

void tl_gpu_jpeg_free(tl_gpu *gpu) {
    free_kernels(gpu->jpeg);
}

static tl_status find_kernels(tl_gpu *gpu, tl_gpu_jpeg_kernels **found) {
    if ((*found = gpu->jpeg))
        return TL_OK;
    tl_gpu_jpeg_kernels *made = TL_NEW(tl_gpu_jpeg_kernels);
    tl_status status = made ? tl_gpu_cut_copy(&gpu->about.facts, (tl_pixel){TL_U8, 1}, &made->units)
                            : TL_ERROR_MEMORY;
    if (status == TL_OK)
        status = tl_gpu_jpeg_declare(&made->units->first->unit, made->kernels);
    if (status == TL_OK && atomic_compare_exchange_strong(&gpu->jpeg, found, made))
        *found = made;
    else
        free_kernels(made);
    return status;
}

typedef struct building {
    tl_gpu *gpu;
    tl_monitor *monitor;
} building;

static tl_status build(void *argument, size_t index) {
    const building *job = argument;
    tl_gpu *gpu = job->gpu;
    tl_gpu_program *program;
    void *code;
    TL_TRY(tl_gpu_program_of(gpu, atomic_load(&gpu->jpeg)->kernels[index], &program));
    TL_TRY(tl_gpu_enter(gpu));
    const tl_status status = tl_gpu_code_of(gpu, program, false, job->monitor, &code);
    gpu->driver->leave(gpu);
    return status;
}

tl_status tl_gpu_jpeg_verdict(tl_gpu *gpu, tl_pool *pool, tl_monitor *monitor,
                              tl_verdict *verdict) {
    tl_gpu_jpeg_kernels *all;
    building job = {gpu, monitor};
    TL_TRY(find_kernels(gpu, &all));
    /* Threads that come together each start with another program. */
    const int earlier = all->are_built ? 0 : all->builders++;
    if (earlier)
        TL_TRY(build(&job, (size_t)earlier % TL_GPU_JPEG_KERNELS));
    if (!all->are_built)
        TL_TRY(tl_parallel(pool, monitor, TL_GPU_JPEG_KERNELS, build, &job));
    all->are_built = true;
    *verdict = TL_RIGHT;
    for (int i = 0; !gpu->is_tested && i < TL_GPU_JPEG_KERNELS && *verdict != TL_WRONG; i++) {
        const tl_verdict own = tl_gpu_verdict_of(all->kernels[i]->program, false);
        *verdict = own == TL_RIGHT ? *verdict : own;
    }
    return TL_OK;
}

void tl_gpu_jpeg_keep_verdict(tl_gpu *gpu, tl_verdict verdict) {
    for (int i = 0; i < TL_GPU_JPEG_KERNELS; i++)
        tl_gpu_keep_verdict(atomic_load(&gpu->jpeg)->kernels[i]->program, false, verdict);
}

/* What one thread takes of a file, and how many of those there are. */
static int64_t tasks_of(const tl_jpeg_file *file, int kernel) {
    if (kernel == TRANSFORM)
        return (int64_t)file->columns * file->rows * file->mcu_blocks;
    return kernel == COLOUR ? tl_divide_up(file->width, TL_JPEG_RUN) * file->height
                            : file->piece_count;
}

static tl_gpu_launch shape_launch(const tl_gpu_facts *facts, const tl_gpu_jpeg_batch *batch,
                                  int kernel, int threads) {
    enum { MOST_TURNS = 4, OUTLIER = 8, GROUPS_A_UNIT = 16 };
    int64_t most = 1, all = 0;
    int sets = 1;
    for (const tl_jpeg_file *file = batch->files; file < batch->files + batch->count; file++) {
        const int64_t groups = tl_divide_up(tasks_of(file, kernel), threads);
        most = tl_max(most, groups);
        all += groups;
        sets = (int)tl_max(sets, file->sets);
    }
    tl_gpu_launch launch = {.groups_x = most, .groups_y = (int64_t)batch->count};
    if (kernel == TABLES || kernel == REPAIR || kernel == SUM)
        launch.groups_x = kernel == TABLES ? 2 * sets : 1;
    /* These two loop: so tables are staged less often, and one large file makes few idle groups. */
    if (kernel >= TRANSFORM)
        launch.groups_x = tl_divide_up(
            tl_min(most, OUTLIER * tl_divide_up(all, launch.groups_y)),
            tl_clamp(all / ((int64_t)GROUPS_A_UNIT * facts->compute_units), 1, MOST_TURNS));
    if (kernel >= GUESS && kernel <= SUM)
        launch.shared_bytes = tl_gpu_jpeg_walking_bytes(threads, kernel == SUM ? 0 : sets);
    if (kernel == TRANSFORM)
        launch.shared_bytes = (size_t)(threads + 3) * sizeof(int16_t[TL_JPEG_BLOCK_SAMPLES]) +
                              (size_t)sets * TABLE_BYTES;
    return launch;
}

tl_status tl_gpu_decode_jpegs(tl_gpu_session *session, const tl_gpu_jpeg_batch *batch) {
    tl_gpu *gpu = session->gpu;
    const tl_jpeg_parameters parameters = {(int64_t)batch->files_at};
    tl_gpu_jpeg_kernels *all;
    tl_status status = find_kernels(gpu, &all);
    for (int i = 0; i < TL_GPU_JPEG_KERNELS && status == TL_OK; i++) {
        tl_gpu_launch launch =
            shape_launch(&gpu->about.facts, batch, i, all->kernels[i]->spec.threads);
        launch.kernel = all->kernels[i];
        launch.from = &batch->uploads;
        launch.to = &batch->scratch;
        launch.extra = &batch->verdicts;
        launch.parameters = &parameters;
        launch.parameter_bytes = sizeof parameters;
        session->stage = KERNELS[i].stage;
        session->stage_bytes = (uint64_t)(i < COLOUR ? batch->uploads.width : batch->scratch.width);
        if (i < COLOUR || (status = tl_gpu_follow_caller(session)) == TL_OK)
            status = tl_gpu_enqueue(session, &launch);
    }
    session->stage = NULL;
    return status;
}
