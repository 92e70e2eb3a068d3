#include "steps/warp.h"

#include "plan/filters.h"
#include "steps/fill.h"

#include <stdlib.h>

enum { MAX_TAPS = 6, FIXED_ONE = 1 << 14 };

static const int64_t PIXEL = (int64_t)1 << TL_WARP_BITS;
static const double FARTHEST = 1 << 26; /* pixels; twice that overflows a position */

tl_warping tl_read_warping(tl_arguments *arguments) {
    static const tl_filter filters[] = {TL_FILTER_BICUBIC, TL_FILTER_NEAREST, TL_FILTER_BILINEAR,
                                        TL_FILTER_LANCZOS3, TL_FILTER_LANCZOS3};
    static const tl_edge edges[] = {TL_EDGE_ZERO, TL_EDGE_CLAMP, TL_EDGE_MIRROR};
    tl_warping warping = {.filter = filters[tl_key_choice(arguments, "filter")]};
    warping.names_filter = tl_key_given(arguments, "filter") != NULL;
    warping.edge = edges[tl_key_choice(arguments, "edge")];
    warping.fill = tl_key_fill(arguments, "fill");
    if (warping.edge != TL_EDGE_ZERO && tl_key_given(arguments, "fill"))
        tl_reject(arguments, "fill=COLOUR goes with edge=fill only");
    return warping;
}

static tl_status check_line(tl_line line, const tl_shape *out) {
    const double reach = fabs(line.origin) + fabs(line.per_x) * (double)out->width +
                         fabs(line.per_y) * (double)out->height;
    if (reach < FARTHEST)
        return TL_OK;
    return TL_FAIL(TL_ERROR_ARGUMENT, "the map reaches more than %d pixels from the image",
                   (int)FARTHEST);
}

void tl_note_scales(tl_effects *effects, tl_map map) {
    const tl_line u = map.u, v = map.v;
    const bool turns = fabs(v.per_x) > fabs(u.per_x);
    const double scale_x = turns ? effects->scale_y : effects->scale_x;
    const double scale_y = turns ? effects->scale_x : effects->scale_y;
    effects->scale_x = scale_x / hypot(u.per_x, v.per_x);
    effects->scale_y = scale_y / hypot(u.per_y, v.per_y);
    effects->transposed ^= turns;
}

static int64_t to_fixed(double pixels) {
    return llround(ldexp(pixels, TL_WARP_BITS));
}

/* The position of the first output pixel's centre. */
static int64_t fixed_origin(tl_line line) {
    return to_fixed(line.origin) + to_fixed((line.per_x + line.per_y) / 2);
}

static void weigh_phase(tl_filter filter, int taps, int phase, double *weight) {
    double sum = 0;
    for (int i = 0; i < taps; i++) {
        const int from_floor = i + 1 - taps / 2;
        sum += weight[i] =
            tl_filter_shape_of(filter)->weight(from_floor - (double)phase / TL_WARP_PHASES);
    }
    for (int i = 0; i < taps; i++)
        weight[i] /= sum;
}

static tl_status make_table(tl_builder *builder, tl_filter filter, tl_warp *warp) {
    const size_t entries = (size_t)(TL_WARP_PHASES + 1) * (size_t)warp->taps;
    const bool is_fixed = builder->frame.pixel.sample == TL_U8 && warp->alpha == TL_ALPHA_NONE;
    int16_t *fixed = is_fixed ? tl_builder_table(builder, entries, sizeof *fixed) : NULL;
    float *real = is_fixed ? NULL : tl_builder_table(builder, entries, sizeof *real);
    if (!fixed && !real)
        return TL_ERROR_MEMORY;
    for (int phase = 0, at = 0; phase <= TL_WARP_PHASES; phase++) {
        double weight[MAX_TAPS] = {0}, sum = 0;
        weigh_phase(filter, warp->taps, phase, weight);
        for (int i = 0; i < warp->taps; i++, at++) {
            /* Rounding the running sum makes each row add up exactly. */
            const long before = lround(sum * FIXED_ONE);
            sum += weight[i];
            if (fixed)
                fixed[at] = (int16_t)(lround(sum * FIXED_ONE) - before);
            else
                real[at] = (float)weight[i];
        }
    }
    warp->fixed = fixed;
    warp->real = real;
    return TL_OK;
}

tl_status tl_begin_interpolating(tl_builder *builder, tl_filter filter, const tl_shape *in,
                                 tl_warp *warp) {
    tl_add_unpack(builder, in->format);
    warp->taps = (int)(2 * tl_filter_shape_of(filter)->radius);
    warp->alpha = tl_has_straight_alpha(in) ? TL_ALPHA_WEIGHTED : TL_ALPHA_NONE;
    return make_table(builder, filter, warp);
}

/* Whether every output looks at the very centre of an input pixel. */
static bool lands_on_centres(const tl_warp *warp) {
    return ((warp->u0 - PIXEL / 2) | warp->u_per_x | warp->u_per_y | (warp->v0 - PIXEL / 2) |
            warp->v_per_x | warp->v_per_y) %
               PIXEL ==
           0;
}

static tl_warp fixed_map(const tl_warping *warping, tl_map map) {
    return (tl_warp){.u0 = fixed_origin(map.u),
                     .u_per_x = to_fixed(map.u.per_x),
                     .u_per_y = to_fixed(map.u.per_y),
                     .v0 = fixed_origin(map.v),
                     .v_per_x = to_fixed(map.v.per_x),
                     .v_per_y = to_fixed(map.v.per_y),
                     .taps = 1,
                     .edge = warping->edge};
}

static bool looks_outside(int64_t origin, int64_t per_x, int64_t per_y, const tl_shape *out,
                          int64_t side) {
    const int64_t across = (out->width - 1) * per_x, down = (out->height - 1) * per_y;
    return origin + tl_min(across, 0) + tl_min(down, 0) < 0 ||
           tl_warp_floor(origin + tl_max(across, 0) + tl_max(down, 0)) >= side;
}

static bool takes_nearest(const tl_warping *warping, const tl_shape *in, const tl_warp *warp) {
    return warping->filter == TL_FILTER_NEAREST || lands_on_centres(warp) ||
           (in->meaning & TL_IMAGE_LABELS && !warping->names_filter);
}

tl_status tl_note_warp(tl_flow *flow, const tl_warping *warping, tl_map map, const tl_shape *in) {
    const tl_shape *out = &flow->shape;
    TL_TRY(check_line(map.u, out));
    TL_TRY(check_line(map.v, out));
    const tl_warp warp = fixed_map(warping, map);
    const bool fills = warp.edge == TL_EDGE_ZERO &&
                       (looks_outside(warp.u0, warp.u_per_x, warp.u_per_y, out, in->width) ||
                        looks_outside(warp.v0, warp.v_per_x, warp.v_per_y, out, in->height));
    tl_note_scales(&flow->effects, map);
    tl_note_move(flow, map, takes_nearest(warping, in, &warp), fills ? &warping->fill : NULL);
    return TL_OK;
}

static bool stays_inside(const tl_remap_axis *axis, int64_t outputs, int64_t inputs) {
    const int64_t last = tl_remap_source(axis, outputs - 1);
    return tl_min(axis->origin, last) >= 0 && tl_max(axis->origin, last) < inputs;
}

/* Shifts and mirror images need no warp, and so can stream. */
static bool as_remap(const tl_warp *warp, const tl_shape *in, tl_stage *stage) {
    tl_remap remap = {.x = {.origin = tl_warp_floor(warp->u0), .step = warp->u_per_x / PIXEL},
                      .y = {.origin = tl_warp_floor(warp->v0), .step = warp->v_per_y / PIXEL}};
    memcpy(remap.fill, warp->fill, sizeof remap.fill);
    if (warp->u_per_y || warp->v_per_x || llabs(warp->u_per_x) != PIXEL ||
        llabs(warp->v_per_y) != PIXEL)
        return false;
    if (warp->edge != TL_EDGE_ZERO && !(stays_inside(&remap.x, stage->out.width, in->width) &&
                                        stays_inside(&remap.y, stage->out.height, in->height)))
        return false;
    stage->kind = TL_STAGE_REMAP;
    stage->remap = remap;
    return true;
}

tl_status tl_add_warp(tl_builder *builder, const tl_warping *warping, tl_map map,
                      const tl_flow *flow, const tl_shape *out) {
    const tl_shape *in = &flow->shape;
    tl_stage stage = {.kind = TL_STAGE_WARP, .out = {.width = out->width, .height = out->height}};
    tl_warp warp = fixed_map(warping, map);
    if (takes_nearest(warping, in, &warp)) {
        TL_TRY(tl_fill_stage(builder, flow, &warping->fill, false, warp.fill, &stage));
        if (!as_remap(&warp, in, &stage))
            stage.warp = warp;
        tl_add_stage(builder, stage);
        return TL_OK;
    }
    warp.u0 -= PIXEL / 2;
    warp.v0 -= PIXEL / 2;
    TL_TRY(tl_begin_interpolating(builder, warping->filter, in, &warp));
    TL_TRY(tl_fill_stage(builder, flow, &warping->fill, true, warp.fill, &stage));
    stage.warp = warp;
    tl_add_stage(builder, stage);
    tl_add_pack(builder, out->format);
    return TL_OK;
}
