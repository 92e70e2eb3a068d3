/* Stages in words, for --explain. */
#include "plan/plan.h"

#include <inttypes.h>

static const char *const KINDS[TL_STAGE_KINDS] = {
    [TL_STAGE_POINT] = "point",
    [TL_STAGE_REMAP] = "remap",
    [TL_STAGE_RESAMPLE] = "resample",
    [TL_STAGE_STENCIL] = "stencil",
    [TL_STAGE_SEPARABLE] = "separable",
    [TL_STAGE_BOX] = "box",
    [TL_STAGE_SAUVOLA] = "sauvola",
    [TL_STAGE_OTSU] = "histogram",
    [TL_STAGE_WARP] = "warp",
    [TL_STAGE_HOST] = "host",
    [TL_STAGE_SURVEY] = "survey on the host",
    [TL_STAGE_USER] = "user kernel",
};

static const char *const OPERATIONS[] = {
    [TL_POINT_SWIZZLE] = "swizzle",         [TL_POINT_DECODE] = "decode",
    [TL_POINT_ENCODE] = "encode",           [TL_POINT_ADD] = "add",
    [TL_POINT_MULTIPLY] = "multiply",       [TL_POINT_DIVIDE] = "divide",
    [TL_POINT_LOOKUP] = "lookup",           [TL_POINT_GRAY] = "gray",
    [TL_POINT_PREMULTIPLY] = "premultiply", [TL_POINT_UNPREMULTIPLY] = "unpremultiply",
    [TL_POINT_FLATTEN] = "flatten",         [TL_POINT_CURVE] = "curve",
    [TL_POINT_THRESHOLD] = "threshold",
};

static void describe_frame(tl_frame frame, tl_text *text) {
    const char *sample = frame.pixel.sample == TL_U8    ? "u8"
                         : frame.pixel.sample == TL_U16 ? "u16"
                                                        : "f32";
    tl_text_print(text, "%" PRId64 "x%" PRId64 " %sx%d", frame.width, frame.height, sample,
                  frame.pixel.channels);
}

static void describe_work(const tl_stage *stage, tl_text *text) {
    const tl_window *window = &stage->window;
    if (window->radius_x || window->radius_y)
        tl_text_print(text, " %dx%d", 2 * window->radius_x + 1, 2 * window->radius_y + 1);
    switch (stage->kind) {
    case TL_STAGE_POINT:
        for (size_t i = 0; i < stage->points.count; i++)
            tl_text_print(text, "%s%s", i ? ", " : " ", OPERATIONS[stage->points.ops[i].kind]);
        break;
    case TL_STAGE_RESAMPLE:
        tl_text_print(text, " %d taps across, %d %s", stage->resample.x.taps,
                      stage->resample.y.taps, stage->along_depth ? "deep" : "down");
        break;
    case TL_STAGE_STENCIL:
        tl_text_print(text, " %s%s%s", stage->stencil.whole ? "exact" : "float",
                      stage->stencil.is_flat && !stage->stencil.middle ? ", constant"
                      : stage->stencil.is_flat ? ", constant but for its middle"
                                               : "",
                      stage->stencil.row ? ", separable" : "");
        break;
    case TL_STAGE_WARP: tl_text_print(text, " %dx%d", stage->warp.taps, stage->warp.taps); break;
    case TL_STAGE_USER: tl_text_print(text, " %s", stage->user.name); break;
    default: break;
    }
}

void tl_stage_explain(const tl_stage *stage, tl_text *text) {
    tl_text_print(text, "%s: %s", stage->name, KINDS[stage->kind]);
    describe_work(stage, text);
    tl_text_print(text, "; ");
    describe_frame(stage->in, text);
    tl_text_print(text, " -> ");
    describe_frame(stage->out, text);
}
