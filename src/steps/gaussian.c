#include "steps/gaussian.h"

#include "steps/sharpen_precisely.h"
#include "steps/wide_gaussian.h"

enum {
    MAX_SIGMA = 500,
    SIGMAS_SUMMED = 8,     /* the rest of the curve is under 1e-15 */
    MAX_FIXED_RADIUS = 40, /* past this, the taps' own rounding is too much */
    FIXED_HALF = 1 << 15,
    MAX_FLOAT_AMOUNT = 10 /* a blur in floats is good to a thirtieth of a 16-bit level */
};

/* Of the one level that a result may be off by before rounding, what approximations may use. */
static const double FIXED_ERROR = 0.8, TAIL_ERROR = 0.1;

/* The true weights at distances 0 .. reach, which sum to 1 over both sides. */
typedef struct curve {
    double *weight;
    int reach;
} curve;

tl_gaussian tl_read_gaussian(tl_arguments *arguments) {
    tl_gaussian gaussian = {.sigma =
                                tl_read_number(arguments, "sigma", arguments->value, 0, MAX_SIGMA)};
    gaussian.edge = (tl_edge)tl_key_choice(arguments, "edge");
    return gaussian;
}

static bool make_curve(double sigma, curve *bell) {
    bell->reach = (int)ceil(SIGMAS_SUMMED * sigma);
    if (!(bell->weight = tl_allocate((size_t)bell->reach + 1, sizeof *bell->weight)))
        return false;
    double sum = bell->weight[0] = 1;
    for (int d = 1; d <= bell->reach; d++)
        sum += 2 * (bell->weight[d] = exp(-0.5 * (d / sigma) * (d / sigma)));
    for (int d = 0; d <= bell->reach; d++)
        bell->weight[d] /= sum;
    return true;
}

/* The weight that lies beyond `radius`, on both sides. */
static double tail(const curve *bell, int radius) {
    double sum = 0;
    for (int d = bell->reach; d > radius; d--)
        sum += 2 * bell->weight[d];
    return sum;
}

/* Fills `fixed`, and returns the most levels by which two passes of it can be off. */
static double quantize(const curve *bell, int radius, uint16_t *fixed) {
    const double outside = tail(bell, radius);
    double sum = 0, misplaced = outside;
    for (int d = radius; d >= 0; d--) {
        const long before = lround(sum);
        const double sides = d ? 2 : 1, share = bell->weight[d] * sides;
        sum += share / (1 - outside) * FIXED_HALF;
        if (d == 1) /* so that the middle tap fits a signed short */
            sum = fmax(sum, 1);
        fixed[d] = (uint16_t)((d ? lround(sum) : FIXED_HALF) - before);
        misplaced += fabs((double)fixed[d] / FIXED_HALF - share);
    }
    return UINT8_MAX * misplaced + 1.0 / (1 << TL_BLUR_BITS);
}

/* The shortest 16-bit taps that are good enough, if any are. */
static bool try_fixed(const curve *bell, double gain, tl_stage *stage, uint16_t *fixed) {
    for (int radius = 1; radius <= MAX_FIXED_RADIUS && radius <= bell->reach; radius++)
        if (quantize(bell, radius, fixed) * gain <= FIXED_ERROR) {
            stage->window.radius_x = stage->window.radius_y = radius;
            stage->separable.fixed = fixed;
            return true;
        }
    return false;
}

static tl_status use_floats(tl_builder *builder, const curve *bell, double allowed_tail,
                            tl_stage *stage) {
    int radius = bell->reach;
    double outside = 0;
    while (radius > 1 && outside + 2 * bell->weight[radius] <= allowed_tail)
        outside += 2 * bell->weight[radius--];
    float *taps = tl_builder_table(builder, 2 * (size_t)radius + 1, sizeof *taps);
    if (!taps)
        return TL_ERROR_MEMORY;
    for (int d = 0; d <= radius; d++)
        taps[radius - d] = taps[radius + d] = (float)(bell->weight[d] / (1 - outside));
    stage->window.radius_x = stage->window.radius_y = radius;
    stage->separable.real_x = stage->separable.real_y = taps;
    return TL_OK;
}

static tl_status choose_taps(tl_builder *builder, const tl_gaussian *gaussian, const curve *bell,
                             tl_stage *stage) {
    const double gain = gaussian->sharpens ? fmax(fabs(gaussian->amount), 1) : 1;
    const bool is_weighted = stage->window.alpha == TL_ALPHA_WEIGHTED;
    /* A threshold turns a small error in the blur into a jump, so it gets the most precision. */
    const bool is_coarse = builder->frame.pixel.sample == TL_U8 && gaussian->threshold == 0;
    if (is_coarse && !is_weighted && gaussian->amount >= 0 &&
        gaussian->amount < 1 << (15 - TL_AMOUNT_BITS)) {
        uint16_t *fixed = tl_builder_table(builder, MAX_FIXED_RADIUS + 1, sizeof *fixed);
        if (!fixed)
            return TL_ERROR_MEMORY;
        stage->separable.fixed_amount = (int32_t)(gaussian->amount * (1 << TL_AMOUNT_BITS));
        if (try_fixed(bell, gain, stage, fixed))
            return TL_OK;
    }
    /* Where alpha is faint, the far taps may be most of the colour. */
    const double levels = is_coarse ? UINT8_MAX : 2e5;
    return use_floats(builder, bell, TAIL_ERROR / (gain * levels * (is_weighted ? levels : 1)),
                      stage);
}

tl_status tl_gaussian_lower(const void *settings, const tl_flow *in, const tl_shape *out,
                            tl_builder *builder) {
    (void)in;
    const tl_gaussian *gaussian = settings;
    if (gaussian->sigma == 0 || (gaussian->sharpens && !tl_working_of(out->format).colours))
        return TL_OK;
    tl_stage stage = {.kind = TL_STAGE_SEPARABLE,
                      .window.edge = gaussian->edge,
                      .separable = {.sharpens = gaussian->sharpens,
                                    .amount = (float)gaussian->amount,
                                    .threshold = (float)gaussian->threshold}};
    if (gaussian->sharpens)
        stage.window.alpha = tl_alpha_kept(out->format);
    else if (tl_has_straight_alpha(out))
        stage.window.alpha = TL_ALPHA_WEIGHTED;
    tl_add_unpack(builder, out->format);
    /* Where alpha is faint, small errors in the far taps would be large ones in the colour. */
    if (stage.window.alpha == TL_ALPHA_NONE && tl_is_wide_gaussian(builder, gaussian)) {
        TL_TRY(tl_add_wide_gaussian(builder, gaussian));
        tl_add_pack(builder, out->format);
        return TL_OK;
    }
    curve bell;
    if (!make_curve(gaussian->sigma, &bell))
        return TL_ERROR_MEMORY;
    tl_status status = choose_taps(builder, gaussian, &bell, &stage);
    if (status == TL_OK && fabs(gaussian->amount) > MAX_FLOAT_AMOUNT &&
        builder->frame.pixel.sample != TL_U8)
        status = tl_add_precise_sharpening(builder, gaussian, bell.weight, stage.window.radius_x,
                                           stage.window.alpha);
    else
        tl_add_stage(builder, stage);
    tl_free(bell.weight);
    tl_add_pack(builder, out->format);
    return status;
}
