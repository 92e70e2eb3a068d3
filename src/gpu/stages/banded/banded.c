/* TL_STAGE_BOX and fixed-point TL_STAGE_SEPARABLE on 8-bit samples, on NVIDIA's sm_80 and later. */
#include "gpu/stages/banded/weights.h"
#include "gpu/stages/window/window.h"

#include "gpu/stages/banded/parameters.h"

#include <stddef.h>
#include <stdio.h>

enum {
    THREADS = 128,
    LARGEST_RADIUS = 32, /* registers hold its bands, and a box's reciprocal is exact up to here */
    SMALL_BOX_RADIUS = 7,
    LARGEST_WEIGHTED_RADIUS = 24, /* each step weighs its samples anew, so sliding sums catch up */
    TILE_SLABS = 4,
    FEWEST_SLABS = 2,
    MOST_GROUPS = 5 /* on a compute unit: more would leave too few registers */
};

/* For pixels side by side, or for a plane at a time. */
typedef struct banded_layout {
    tl_gpu_kernel *kernels[2][2]; /* by FLUSHES_BYTES and READS_ALIGNED, where they can be needed */
    int pixel_bytes, slabs, pitch;
    size_t shared_bytes;
} banded_layout;

typedef struct banded_state {
    banded_layout layouts[TL_ROW_LAYOUTS];
    tl_banded_parameters parameters;
} banded_state;

static int form_of(const tl_stage *stage) {
    if (stage->kind != TL_STAGE_BOX)
        return stage->separable.sharpens ? TL_FORM_SHARPEN : TL_FORM_BLUR;
    if (stage->window.alpha == TL_ALPHA_WEIGHTED && stage->in.pixel.channels > 1)
        return TL_FORM_WEIGHTED_BOX;
    return stage->window.radius_x <= SMALL_BOX_RADIUS ? TL_FORM_SMALL_BOX : TL_FORM_BOX;
}

static tl_banded_parameters parameters_of(const tl_stage *stage) {
    const uint32_t side = 2 * (uint32_t)stage->window.radius_x + 1, count = side * side;
    const int bits = form_of(stage) == TL_FORM_SMALL_BOX ? 24 : 32;
    return (tl_banded_parameters){
        .radius = stage->window.radius_x,
        .edge = (int32_t)stage->window.edge,
        .fixed_amount = stage->kind == TL_STAGE_BOX ? 0 : stage->separable.fixed_amount,
        .half_count = count / 2,
        .reciprocal = (uint32_t)tl_divide_up((int64_t)1 << bits, count)};
}

/* The bands for planes, and then those for packed pixels. */
static void write_table(const void *source, void *zeros) {
    const tl_stage *stage = source;
    tl_banded_write(stage, 1, zeros);
    tl_banded_write(stage, stage->in.pixel.channels, (uint8_t *)zeros + tl_banded_bytes(stage, 1));
}

static void share_table(tl_gpu_unit *unit) {
    static const char NAME[] = "banded";
    const tl_stage *stage = unit->own.first;
    const size_t radius = (size_t)stage->window.radius_x;
    const int channels = stage->in.pixel.channels;
    const tl_gpu_shared_table table = {
        .key = {stage->kind == TL_STAGE_BOX
                    ? 0
                    : tl_hash(stage->separable.fixed, (radius + 1) * sizeof(uint16_t), 0),
                radius * (TL_MAX_CHANNELS + 1) + (size_t)channels, tl_hash(NAME, sizeof NAME, 0)},
        .bytes = tl_banded_bytes(stage, 1) + tl_banded_bytes(stage, channels),
        .write = write_table,
        .source = stage,
        .offsets_at = offsetof(tl_banded_parameters, weights),
        .offset_count = 1};
    tl_gpu_share_table(unit, &table);
}

/* The highest tile that is wanted and fits, or else the lowest. */
static banded_layout lay_out(const tl_gpu_facts *facts, const tl_stage *stage, int pixel_bytes) {
    const int halo_slabs = tl_banded_slabs(stage) - 1;
    /* With room for a skew. An odd number of steps keeps half a warp's rows in different banks. */
    const int steps = (TL_BANDED_WIDTH / TL_STEP + tl_banded_steps(stage, pixel_bytes) + 1) | 1;
    banded_layout layout = {.pixel_bytes = pixel_bytes, .pitch = steps * TL_STEP};
    /* A small box only waits for memory, and more tiles in flight hide that better. */
    for (layout.slabs = TILE_SLABS - (form_of(stage) == TL_FORM_SMALL_BOX);; layout.slabs--) {
        const int in = (layout.slabs + halo_slabs) * (layout.pitch + 1);
        const int out = layout.slabs * (TL_BANDED_WIDTH + TL_ROW_PIECE);
        layout.shared_bytes = (size_t)(in + out) * TL_SLAB;
        if (layout.shared_bytes <= facts->max_shared_bytes || layout.slabs == FEWEST_SLABS)
            return layout;
    }
}

static tl_status declare(tl_gpu_unit *unit, banded_layout *layout, bool is_planar,
                         bool flushes_bytes) {
    const tl_stage *stage = unit->own.first;
    const size_t groups =
        unit->facts->unit_shared_bytes / (layout->shared_bytes + TL_RESERVED_BYTES);
    for (int is_aligned = 0; is_aligned < 2; is_aligned++) {
        char defines[192];
        snprintf(defines, sizeof defines,
                 "FORM=%d KEEPS_ALPHA=%d IS_BLANKED=%d IS_PLANAR=%d FLUSHES_BYTES=%d "
                 "READS_ALIGNED=%d ACROSS=%d DOWN=%d SLABS=%d PITCH=%d ROW_LANES=%d",
                 form_of(stage), stage->window.alpha == TL_ALPHA_KEPT,
                 stage->window.edge == TL_EDGE_BLANK, is_planar, flushes_bytes, is_aligned,
                 tl_banded_steps(stage, layout->pixel_bytes), tl_banded_slabs(stage), layout->slabs,
                 layout->pitch, THREADS / TL_SLAB);
        const tl_gpu_kernel_spec spec = {.file = "banded.cl",
                                         .name = "banded",
                                         .defines = defines,
                                         .threads = THREADS,
                                         .resident_groups =
                                             (int)tl_clamp((int64_t)groups, 1, MOST_GROUPS),
                                         .fused = TL_GPU_AFTER,
                                         .starts_early = true};
        TL_TRY(tl_gpu_declare(unit, &spec, &layout->kernels[flushes_bytes][is_aligned]));
    }
    return TL_OK;
}

static tl_status prepare(tl_gpu_unit *unit) {
    const tl_stage *stage = unit->own.first;
    if (unit->facts->ptx < 80 || stage->in.pixel.sample != TL_U8 ||
        (stage->kind == TL_STAGE_SEPARABLE && !stage->separable.fixed) ||
        stage->window.radius_x >
            (form_of(stage) == TL_FORM_WEIGHTED_BOX ? LARGEST_WEIGHTED_RADIUS : LARGEST_RADIUS))
        return TL_OK;
    const banded_layout packed = lay_out(unit->facts, stage, stage->in.pixel.channels);
    if (packed.shared_bytes > unit->facts->max_shared_bytes)
        return TL_OK;
    /* Point stages before would hold up the fetches, and are quicker by themselves. */
    tl_gpu_claim(unit, 1, tl_filter_only_copies(unit->before) ? TL_FUSE_BOTH : TL_GPU_AFTER);
    banded_state *state = unit->state = tl_arena_allocate(unit->arena, 1, sizeof *state);
    if (!state)
        return TL_ERROR_MEMORY;
    unit->method = "tensor cores";
    *state = (banded_state){
        {[TL_ROWS_PACKED] = packed, [TL_ROWS_PLANAR] = lay_out(unit->facts, stage, 1)},
        parameters_of(stage)};
    share_table(unit);
    tl_filter_reserve(unit, unit->from);
    TL_TRY(declare(unit, &state->layouts[TL_ROWS_PACKED], false, false));
    if (!tl_filter_only_copies(unit->after))
        return TL_OK;
    if (stage->in.pixel.channels > 1 && form_of(stage) != TL_FORM_WEIGHTED_BOX)
        TL_TRY(declare(unit, &state->layouts[TL_ROWS_PLANAR], true, true));
    return declare(unit, &state->layouts[TL_ROWS_PACKED], false, true);
}

static tl_status run(tl_gpu_session *session, const tl_gpu_unit *unit, const tl_view *from,
                     const tl_view *to) {
    const banded_state *state = unit->state;
    const bool is_planar = state->layouts[TL_ROWS_PLANAR].kernels[true][false] &&
                           tl_filter_row_layout(from, to) == TL_ROWS_PLANAR;
    const banded_layout *layout = &state->layouts[is_planar ? TL_ROWS_PLANAR : TL_ROWS_PACKED];
    tl_view packed;
    if (!is_planar && !tl_view_has_packed_rows(from)) {
        TL_TRY(tl_gpu_scratch(session, unit->from, from->slices, &packed));
        TL_TRY(tl_gpu_copy(session, from, &packed));
        from = &packed;
    }
    const bool flushes_bytes =
        is_planar || (layout->kernels[true][false] && tl_view_has_packed_rows(to));
    const int planes = from->pixel.channels / layout->pixel_bytes;
    tl_banded_parameters parameters = state->parameters;
    parameters.weights = is_planar ? 0 : (int64_t)tl_banded_bytes(unit->own.first, 1);
    const tl_gpu_launch launch = {
        .kernel = layout->kernels[flushes_bytes][tl_gpu_alignment(from) >= TL_ROW_PIECE],
        .from = from,
        .to = to,
        .groups_x = tl_divide_up(to->width * layout->pixel_bytes, TL_BANDED_WIDTH),
        .groups_y = tl_divide_up(to->height, layout->slabs * TL_SLAB) * planes,
        .shared_bytes = layout->shared_bytes,
        .parameters = &parameters,
        .parameter_bytes = sizeof parameters};
    return tl_gpu_enqueue(session, &launch);
}

const tl_gpu_family tl_gpu_banded_family = {.prepare = prepare, .run = run};
