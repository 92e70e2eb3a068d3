/* Pushes a crop back through stages, so that each computes only the pixels that are kept. */
#include "plan/assemble.h"

#include "base/numbers.h"

/* A resize's input keeps the alignment of its rows, which the fast kernels like. */
enum { COLUMN_ALIGNMENT = 16 };

typedef struct span {
    int64_t start, length;
} span;

static span columns(tl_rect rect) {
    return (span){rect.x, rect.width};
}

static span rows(tl_rect rect) {
    return (span){rect.y, rect.height};
}

static tl_rect rect_of(span x, span y) {
    return (tl_rect){x.start, y.start, x.length, y.length};
}

/* From the lesser of a and b to the greater, inside 0 .. size - 1; never empty. */
static span clipped(int64_t a, int64_t b, int64_t size) {
    const int64_t first = tl_clamp(tl_min(a, b), 0, size - 1);
    return (span){first, tl_clamp(tl_max(a, b), 0, size - 1) - first + 1};
}

static span remap_needs(const tl_remap_axis *axis, span out, int64_t size) {
    const int64_t first = tl_remap_source(axis, out.start),
                  last = tl_remap_source(axis, out.start + out.length - 1);
    return clipped(first, last, size);
}

static span resample_needs(const tl_axis *axis, span out, int64_t alignment) {
    if (!axis->taps)
        return out;
    const int64_t last = out.start + out.length - 1;
    const int64_t first = axis->first[out.start] / alignment * alignment;
    return (span){first, tl_span_end(axis, last) - first};
}

/* Where taps leave the image, `folds` says that they may come back anywhere in it. */
static span reach(int64_t first, int64_t last, int64_t size, bool folds) {
    return folds && (first < 0 || last >= size) ? (span){0, size} : clipped(first, last, size);
}

static span window_needs(span out, int64_t radius, int64_t size, tl_edge edge) {
    return reach(out.start - radius, out.start + out.length - 1 + radius, size,
                 edge == TL_EDGE_WRAP);
}

static span warp_needs(const tl_warp *warp, int64_t origin, int64_t per_x, int64_t per_y,
                       tl_rect out, int64_t size) {
    const int64_t corner = origin + out.x * per_x + out.y * per_y;
    const int64_t across = (out.width - 1) * per_x, down = (out.height - 1) * per_y;
    return reach(tl_warp_floor(corner + tl_min(across, 0) + tl_min(down, 0)) - (warp->taps - 1) / 2,
                 tl_warp_floor(corner + tl_max(across, 0) + tl_max(down, 0)) + warp->taps / 2, size,
                 warp->edge == TL_EDGE_MIRROR);
}

tl_rect tl_stage_needs(const tl_stage *stage, tl_rect rect) {
    const int64_t width = stage->in.width, height = stage->in.height;
    const tl_warp *warp = &stage->warp;
    if (stage->along_depth)
        return rect;
    switch (tl_type_of(stage)->reach) {
    case TL_REACH_WINDOW:
        return rect_of(
            window_needs(columns(rect), stage->window.radius_x, width, stage->window.edge),
            window_needs(rows(rect), stage->window.radius_y, height, stage->window.edge));
    case TL_REACH_REMAP:
        return rect_of(remap_needs(&stage->remap.x, columns(rect), width),
                       remap_needs(&stage->remap.y, rows(rect), height));
    case TL_REACH_RESAMPLE:
        return rect_of(resample_needs(&stage->resample.x, columns(rect), COLUMN_ALIGNMENT),
                       resample_needs(&stage->resample.y, rows(rect), 1));
    case TL_REACH_WARP:
        return rect_of(warp_needs(warp, warp->u0, warp->u_per_x, warp->u_per_y, rect, width),
                       warp_needs(warp, warp->v0, warp->v_per_x, warp->v_per_y, rect, height));
    case TL_REACH_ANYWHERE:
    case TL_REACH_ALL_INPUT:
    case TL_REACH_ALL: break;
    }
    return (tl_rect){0, 0, width, height};
}

/* The entries of `out`, counted from the start of `in`. */
static const int32_t *rebase(tl_arena *arena, const int32_t *table, span out, span in) {
    if (in.start == 0)
        return table + out.start;
    int32_t *rebased = tl_arena_allocate(arena, (size_t)out.length, sizeof *rebased);
    for (int64_t i = 0; rebased && i < out.length; i++)
        rebased[i] = (int32_t)(table[out.start + i] - in.start);
    return rebased;
}

static bool narrow_remap(tl_arena *arena, tl_remap_axis *axis, span out, span in) {
    if (axis->index)
        return (axis->index = rebase(arena, axis->index, out, in)) != NULL;
    axis->origin = tl_remap_source(axis, out.start) - in.start;
    return true;
}

static bool narrow_resample(tl_arena *arena, tl_axis *axis, span out, span in) {
    if (!axis->taps)
        return true;
    axis->origin.lost_outputs += (int32_t)out.start;
    axis->origin.lost_inputs += (int32_t)in.start;
    axis->count += out.start;
    if (axis->fixed)
        axis->fixed += out.start * axis->taps;
    else if (axis->real)
        axis->real += out.start * axis->taps;
    return (axis->first = rebase(arena, axis->first, out, in)) != NULL;
}

static void narrow_warp(tl_warp *warp, tl_rect out, tl_rect in) {
    const int64_t one = (int64_t)1 << TL_WARP_BITS;
    warp->u0 += out.x * warp->u_per_x + out.y * warp->u_per_y - in.x * one;
    warp->v0 += out.x * warp->v_per_x + out.y * warp->v_per_y - in.y * one;
}

static void narrow_output(tl_stage *stage, tl_rect out) {
    if (stage->kind == TL_STAGE_GATHER) {
        stage->remap.x.index += out.x;
        stage->remap.y.index += out.y;
    } else {
        stage->transform.left += out.x;
        stage->transform.top += out.y;
    }
}

/* Makes the stage read `in`, and sets *out to what it then writes: no less than it was. */
static bool narrow_stage(tl_arena *arena, tl_stage *stage, tl_rect in, tl_rect *out) {
    bool done = true;
    if (stage->along_depth) {
        stage->in.width = stage->out.width = in.width;
        stage->slices = in.height;
        return true;
    }
    switch (tl_type_of(stage)->reach) {
    case TL_REACH_REMAP:
        done = narrow_remap(arena, &stage->remap.x, columns(*out), columns(in)) &&
               narrow_remap(arena, &stage->remap.y, rows(*out), rows(in));
        break;
    case TL_REACH_RESAMPLE:
        done = narrow_resample(arena, &stage->resample.x, columns(*out), columns(in)) &&
               narrow_resample(arena, &stage->resample.y, rows(*out), rows(in));
        break;
    case TL_REACH_WARP: narrow_warp(&stage->warp, *out, in); break;
    case TL_REACH_ANYWHERE: narrow_output(stage, *out); break;
    case TL_REACH_WINDOW: /* what a cut edge spoils lies in the margin, which is cropped off */
    case TL_REACH_ALL_INPUT: *out = in; break;
    case TL_REACH_ALL: *out = (tl_rect){0, 0, stage->out.width, stage->out.height};
    }
    if (stage->kind == TL_STAGE_BOX) {
        stage->box.anchor_x += in.x;
        stage->box.anchor_y += in.y;
    }
    stage->in = (tl_frame){in.width, in.height, stage->in.pixel};
    stage->out = (tl_frame){out->width, out->height, stage->out.pixel};
    return done;
}

static bool axis_is_unmoved(const tl_remap_axis *axis, int64_t in, int64_t out) {
    return !axis->index && axis->origin == 0 && in == out && (axis->step == 1 || in == 1);
}

static bool does_nothing(const tl_stage *stage) {
    return stage->kind == TL_STAGE_REMAP &&
           axis_is_unmoved(&stage->remap.x, stage->in.width, stage->out.width) &&
           axis_is_unmoved(&stage->remap.y, stage->in.height, stage->out.height);
}

static tl_stage crop_after(const tl_stage *stage, tl_rect made, tl_rect wanted) {
    return (tl_stage){.kind = TL_STAGE_REMAP,
                      .name = "crop",
                      .in = stage->out,
                      .out = {wanted.width, wanted.height, stage->out.pixel},
                      .slices = stage->slices,
                      .by_band = stage->by_band,
                      .remap = {.x = {.origin = wanted.x - made.x, .step = 1},
                                .y = {.origin = wanted.y - made.y, .step = 1}}};
}

tl_status tl_narrow(tl_arena *arena, const tl_stage **stages, size_t *count, tl_rect *rect) {
    /* Filled from its end; each stage may need a crop after it. */
    tl_stage *list = tl_arena_allocate(arena, 2 * *count, sizeof *list);
    if (!list)
        return TL_ERROR_MEMORY;
    tl_stage *const end = list + 2 * *count, *first = end;
    for (size_t i = *count; i-- > 0;) {
        tl_stage stage = (*stages)[i];
        const tl_rect wanted = *rect;
        tl_rect made = wanted;
        *rect = tl_stage_needs(&stage, wanted);
        if (!narrow_stage(arena, &stage, *rect, &made))
            return TL_ERROR_MEMORY;
        if (made.width != wanted.width || made.height != wanted.height)
            *--first = crop_after(&stage, made, wanted);
        if (!does_nothing(&stage))
            *--first = stage;
        else if (first != end)
            first->starts_pass |= stage.starts_pass;
    }
    *stages = first;
    *count = (size_t)(end - first);
    return TL_OK;
}
