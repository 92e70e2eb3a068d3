/* How long a pass takes one thread with vector kernels, within a factor of two or three. That is
 * enough to choose a device and to weigh progress. */
#include "plan/plan.h"

static const double SECONDS_PER_BYTE_MOVED = 0.05e-9;
static const double SECONDS_PER_INTEGER_TAP = 0.025e-9;
static const double SECONDS_PER_FLOAT_TAP = 0.08e-9;

static double samples(tl_frame frame) {
    return (double)frame.width * (double)frame.height * frame.pixel.channels;
}

static double stencil_taps(const tl_stage *stage) {
    const double width = 2 * stage->window.radius_x + 1, height = 2 * stage->window.radius_y + 1;
    const bool by_axis =
        stage->kind == TL_STAGE_SEPARABLE || stage->stencil.row || stage->stencil.is_flat;
    return by_axis ? width + height : width * height;
}

/* Multiply-adds for each output sample, or what takes as long. */
static double taps(const tl_stage *stage) {
    switch (stage->kind) {
    case TL_STAGE_POINT: return 2.0 * (double)stage->points.count;
    case TL_STAGE_RESAMPLE:
        return stage->resample.x.taps * (double)stage->in.height / (double)stage->out.height +
               stage->resample.y.taps;
    case TL_STAGE_STENCIL:
    case TL_STAGE_SEPARABLE: return stencil_taps(stage);
    case TL_STAGE_BOX:
    case TL_STAGE_OTSU: return 20;
    case TL_STAGE_SAUVOLA: return 60;
    case TL_STAGE_WARP: return 15 + 4 * stage->warp.taps * stage->warp.taps;
    case TL_STAGE_HOST:
    case TL_STAGE_SURVEY: return 150;
    default: return 1;
    }
}

double tl_pass_cost(const tl_pass *pass) {
    double seconds = SECONDS_PER_BYTE_MOVED * (samples(pass->in) * pass->in.pixel.sample +
                                               samples(pass->out) * pass->out.pixel.sample);
    for (const tl_stage *stage = pass->stages; stage < pass->stages + pass->count; stage++)
        seconds +=
            samples(stage->out) * taps(stage) *
            (stage->in.pixel.sample == TL_U8 ? SECONDS_PER_INTEGER_TAP : SECONDS_PER_FLOAT_TAP);
    return seconds;
}
