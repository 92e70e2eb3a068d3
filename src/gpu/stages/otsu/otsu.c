/* TL_STAGE_OTSU. The threshold never leaves the device. */
#include "gpu/stages/window/window.h"

enum { THREADS = 256, BYTE_BINS = 256 };

/* Each thread's class and threshold, and one word more. */
enum { PICK_BYTES = THREADS * (sizeof(tl_otsu_class) + sizeof(uint32_t)) + sizeof(uint32_t) };

typedef struct otsu_state {
    tl_gpu_kernel *range, *count, *pick, *apply; /* only floats need their range */
    tl_frame words;
} otsu_state;

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_sample sample = unit->own.first->in.pixel.sample;
    otsu_state *state = tl_filter_claim(unit, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    const tl_pixel word = {TL_F32, 1};
    state->words = (tl_frame){TL_OTSU_COUNTS + 2 * (sample == TL_U8 ? BYTE_BINS : 65536), 1, word};
    tl_filter_reserve(unit, state->words);

    tl_gpu_kernel_spec spec = {.file = "otsu.cl",
                               .name = "otsu_apply",
                               .defines = sample == TL_U8 ? "BINS=256" : "BINS=65536",
                               .threads = tl_gpu_threads(unit->facts, THREADS),
                               .fused = TL_FUSE_BOTH};
    TL_TRY(tl_gpu_declare(unit, &spec, &state->apply));
    spec.name = "otsu_count";
    spec.fused = TL_GPU_BEFORE;
    spec.to = word;
    TL_TRY(tl_gpu_declare(unit, &spec, &state->count));
    spec.name = "otsu_range";
    if (sample == TL_F32)
        TL_TRY(tl_gpu_declare(unit, &spec, &state->range));
    spec.name = "otsu_pick";
    spec.fused = 0;
    spec.from = word;
    return tl_gpu_declare(unit, &spec, &state->pick);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const otsu_state *state = unit->state;
    tl_view words;
    TL_TRY(tl_gpu_scratch(session, state->words, from->slices, &words));
    TL_TRY(tl_gpu_clear(session, &words));

    tl_gpu_launch launch = {.kernel = state->range,
                            .from = from,
                            .extra = &words,
                            .shared_bytes = BYTE_BINS * sizeof(uint32_t)};
    tl_filter_cover(&launch, tl_gpu_threads(unit->facts, THREADS),
                    tl_divide_up(from->width, TL_OTSU_RUN),
                    tl_divide_up(from->height, TL_OTSU_ROWS));
    if (state->range)
        TL_TRY(tl_gpu_enqueue(session, &launch));
    launch.kernel = state->count;
    TL_TRY(tl_gpu_enqueue(session, &launch));

    const tl_gpu_launch pick = {.kernel = state->pick,
                                .extra = &words,
                                .groups_x = 1,
                                .groups_y = 1,
                                .shared_bytes = PICK_BYTES};
    TL_TRY(tl_gpu_enqueue(session, &pick));

    const tl_otsu *otsu = &unit->own.first->otsu;
    const tl_otsu_parameters parameters = {
        .middle = otsu->half, .below = otsu->below, .above = otsu->above};
    launch.kernel = state->apply;
    launch.to = to;
    launch.parameters = &parameters;
    launch.parameter_bytes = sizeof parameters;
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_otsu_family = {.prepare = prepare, .run = run};
