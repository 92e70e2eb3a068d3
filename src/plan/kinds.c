/* The table of the kinds of stage: what each reaches, what it costs, and its words for --explain.
 */
#include "plan/plan.h"

#include <inttypes.h>

static const char *const OPERATIONS[] = {
    [TL_POINT_SWIZZLE] = "swizzle",         [TL_POINT_DECODE] = "decode",
    [TL_POINT_ENCODE] = "encode",           [TL_POINT_ADD] = "add",
    [TL_POINT_MULTIPLY] = "multiply",       [TL_POINT_DIVIDE] = "divide",
    [TL_POINT_LOOKUP] = "lookup",           [TL_POINT_GRAY] = "gray",
    [TL_POINT_PREMULTIPLY] = "premultiply", [TL_POINT_UNPREMULTIPLY] = "unpremultiply",
    [TL_POINT_FLATTEN] = "flatten",         [TL_POINT_CURVE] = "curve",
    [TL_POINT_THRESHOLD] = "threshold",
};

static void describe_points(const tl_stage *stage, tl_text *text) {
    for (size_t i = 0; i < stage->points.count; i++)
        tl_text_print(text, "%s%s", i ? ", " : " ", OPERATIONS[stage->points.ops[i].kind]);
}

static void describe_resample(const tl_stage *stage, tl_text *text) {
    tl_text_print(text, " %d taps across, %d %s", stage->resample.x.taps, stage->resample.y.taps,
                  stage->along_depth ? "deep" : "down");
}

static void describe_stencil(const tl_stage *stage, tl_text *text) {
    const tl_stencil *mask = &stage->stencil;
    tl_text_print(text, " %s%s%s", mask->whole ? "exact" : "float",
                  !mask->is_flat ? ""
                  : mask->middle ? ", constant but for its middle"
                                 : ", constant",
                  mask->row ? ", separable" : "");
}

static void describe_warp(const tl_stage *stage, tl_text *text) {
    tl_text_print(text, " %dx%d", stage->warp.taps, stage->warp.taps);
}

static void describe_user(const tl_stage *stage, tl_text *text) {
    tl_text_print(text, " %s", stage->user.name);
}

static double point_taps(const tl_stage *stage) {
    return 2.0 * (double)stage->points.count;
}

static double resample_taps(const tl_stage *stage) {
    return stage->resample.x.taps * (double)stage->in.height / (double)stage->out.height +
           stage->resample.y.taps;
}

static double separable_taps(const tl_stage *stage) {
    return 2.0 * (stage->window.radius_x + stage->window.radius_y + 1);
}

static double stencil_taps(const tl_stage *stage) {
    return stage->stencil.row || stage->stencil.is_flat
               ? separable_taps(stage)
               : (2.0 * stage->window.radius_x + 1) * (2.0 * stage->window.radius_y + 1);
}

static double warp_taps(const tl_stage *stage) {
    return 4.0 * stage->warp.taps * stage->warp.taps;
}

static double filter_taps(const tl_stage *stage) {
    return (2.0 * stage->window.radius_x + 1) * (2.0 * stage->window.radius_y + 1);
}

static double transform_taps(const tl_stage *stage) {
    return 10.0 * stage->transform.taps * stage->transform.taps;
}

const tl_stage_type tl_stage_types[TL_STAGE_KINDS] = {
    [TL_STAGE_POINT] = {"point", TL_REACH_WINDOW, 0, point_taps, .describe = describe_points},
    [TL_STAGE_REMAP] = {"remap", TL_REACH_REMAP, .taps = 1},
    [TL_STAGE_RESAMPLE] = {"resample", TL_REACH_RESAMPLE, 0, resample_taps,
                           .describe = describe_resample},
    [TL_STAGE_STENCIL] = {"stencil", TL_REACH_WINDOW, 0, stencil_taps, describe_stencil,
                          .reads_ahead = true},
    [TL_STAGE_SEPARABLE] = {"separable", TL_REACH_WINDOW, 0, separable_taps, .reads_ahead = true},
    [TL_STAGE_BOX] = {"box", TL_REACH_WINDOW, 20, .reads_ahead = true, .takes_few_bands = true},
    [TL_STAGE_SAUVOLA] = {"sauvola", TL_REACH_WINDOW, .taps = 60},
    [TL_STAGE_OTSU] = {"histogram", TL_REACH_ALL_INPUT, .taps = 20},
    [TL_STAGE_WARP] = {"warp", TL_REACH_WARP, 15, warp_taps, .describe = describe_warp},
    [TL_STAGE_GATHER] = {"gather", TL_REACH_ANYWHERE, .taps = 8},
    [TL_STAGE_TONE] = {"tone", TL_REACH_WINDOW, 15, .takes_few_bands = true},
    [TL_STAGE_HISTOGRAM] = {"tone by histogram", TL_REACH_ALL_INPUT, 30, .takes_few_bands = true},
    [TL_STAGE_FILTER] = {"filter", TL_REACH_WINDOW, 4, filter_taps, .takes_few_bands = true},
    [TL_STAGE_TRANSFORM] = {"warp in doubles", TL_REACH_ANYWHERE, 20, transform_taps,
                            .takes_few_bands = true},
    [TL_STAGE_OPENCV] = {"OpenCV's resize", TL_REACH_RESAMPLE, 0, resample_taps, describe_resample,
                         .takes_few_bands = true},
    [TL_STAGE_MEDIAN] = {"median", TL_REACH_WINDOW, 0, filter_taps, .reads_ahead = true,
                         .takes_few_bands = true},
    [TL_STAGE_DESKEW] = {"deskew on the host", TL_REACH_ALL, 90, .needs_host = true,
                         .takes_few_bands = true},
    [TL_STAGE_HOST] = {"host", TL_REACH_WINDOW, 150, .needs_host = true},
    [TL_STAGE_SURVEY] = {"survey on the host", TL_REACH_ALL, 150, .needs_host = true,
                         .takes_one_band = true},
    [TL_STAGE_USER] = {"user kernel", TL_REACH_ALL, 1, .describe = describe_user,
                       .takes_one_band = true, .runs_alone = true},
};

bool tl_stage_needs_whole_input(const tl_stage *stage) {
    const tl_reach reach = tl_type_of(stage)->reach;
    if (reach == TL_REACH_REMAP)
        return !stage->remap.y.index && stage->remap.y.step < 0;
    return reach >= TL_REACH_WARP ||
           (stage->window.edge == TL_EDGE_WRAP && stage->window.radius_y > 0);
}

static double samples(tl_frame frame) {
    return (double)frame.width * (double)frame.height * frame.pixel.channels;
}

/* It is within a factor of two or three, which is enough to choose a device and weigh progress. */
double tl_pass_cost(const tl_pass *pass) {
    const double byte_moved = 0.05e-9, integer_tap = 0.025e-9, float_tap = 0.08e-9;
    double seconds = byte_moved * (samples(pass->in) * pass->in.pixel.sample +
                                   samples(pass->out) * pass->out.pixel.sample);
    for (const tl_stage *stage = pass->stages; stage < pass->stages + pass->count; stage++) {
        const tl_stage_type *type = tl_type_of(stage);
        const double taps = type->taps + (type->count_taps ? type->count_taps(stage) : 0);
        seconds += samples(stage->out) * taps *
                   (stage->in.pixel.sample == TL_U8 ? integer_tap : float_tap);
    }
    return seconds;
}

static void describe_frame(tl_frame frame, tl_text *text) {
    const char *sample = frame.pixel.sample == TL_U8    ? "u8"
                         : frame.pixel.sample == TL_U16 ? "u16"
                                                        : "f32";
    tl_text_print(text, "%" PRId64 "x%" PRId64 " %sx%d", frame.width, frame.height, sample,
                  frame.pixel.channels);
}

void tl_stage_explain(const tl_stage *stage, tl_text *text) {
    const tl_window *window = &stage->window;
    tl_text_print(text, "%s: %s", stage->name, tl_type_of(stage)->name);
    if (window->radius_x || window->radius_y)
        tl_text_print(text, " %dx%d", 2 * window->radius_x + 1, 2 * window->radius_y + 1);
    if (tl_type_of(stage)->describe)
        tl_type_of(stage)->describe(stage, text);
    tl_text_print(text, "; ");
    describe_frame(stage->in, text);
    tl_text_print(text, " -> ");
    describe_frame(stage->out, text);
}
