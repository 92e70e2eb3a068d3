#include "steps/step.h"

enum { MAX_WINDOW = 4001 };

typedef enum method { FIXED, PERCENT, OTSU, SAUVOLA } method;

typedef struct thresholding {
    method method;
    double limit, k;
    int window;
    bool inverts;
} thresholding;

static const tl_key_info KEYS[] = {
    {"window", "PIXELS", "25", "sauvola: the odd side of the square around each pixel"},
    {"k", "NUMBER", "0.2", "sauvola: how far below the local mean ink must be"},
    {"invert", "yes|no", "no", "swap black and white"},
};

static void read_method(tl_arguments *arguments, thresholding *rule) {
    const char *cursor = arguments->value;
    const int named = tl_find_choice("otsu|sauvola", cursor);
    if (named >= 0)
        rule->method = named == 0 ? OTSU : SAUVOLA;
    else if (!tl_scan_number(&cursor, &rule->limit) || (*cursor && strcmp(cursor, "%") != 0))
        tl_reject(arguments, "'%s' is not a number, N%%, otsu or sauvola", arguments->value);
    else if (*cursor && (rule->limit < 0 || rule->limit > 100))
        tl_reject(arguments, "a percentage must be from 0 to 100, not %s", arguments->value);
    else
        rule->method = *cursor ? PERCENT : FIXED;
}

static tl_status parse(tl_arguments *arguments, void *settings) {
    thresholding *rule = settings;
    read_method(arguments, rule);
    if (rule->method != SAUVOLA &&
        (tl_key_given(arguments, "window") || tl_key_given(arguments, "k")))
        tl_reject(arguments, "window and k go with sauvola only");
    rule->window =
        (int)tl_read_integer(arguments, "window", tl_key_text(arguments, "window"), 1, MAX_WINDOW);
    if (rule->window % 2 == 0)
        tl_reject(arguments, "window must be odd, not %d", rule->window);
    rule->k = tl_key_number(arguments, "k", -10, 10);
    rule->inverts = tl_key_is_yes(arguments, "invert");
    return TL_OK;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    (void)settings;
    flow->effects.chose_channels = flow->effects.chose_type = true;
    flow->shape = tl_gray_shape(&flow->shape);
    flow->shape.bilevel = !tl_format_has_alpha(flow->shape.format);
    return TL_OK;
}

/* The word, in the samples now at hand, for the side of the limit that `is_above` says. */
static uint32_t outcome(const thresholding *rule, const tl_builder *builder, bool is_above,
                        double black, double white) {
    return tl_store((float)(is_above != rule->inverts ? white : black),
                    builder->frame.pixel.sample);
}

/* Integers are compared as they are stored, so that 32-bit ones stay exact. */
static void add_fixed(tl_builder *builder, const thresholding *rule, tl_format format) {
    const tl_type_facts *type = tl_facts_of(format);
    const double limit = rule->method == PERCENT ? rule->limit * type->full / 100 : rule->limit;
    tl_point op = {.kind = TL_POINT_THRESHOLD};
    if (type->is_float) {
        tl_add_unpack(builder, format);
        op.threshold.is_float = true;
        op.threshold.real_limit = (float)fmin(fmax(limit, -3e38), 3e38);
        op.threshold.below = outcome(rule, builder, false, 0, 1);
        op.threshold.above = outcome(rule, builder, true, 0, 1);
        tl_add_point(builder, op);
        tl_add_pack(builder, format);
        return;
    }
    const uint32_t white = (uint32_t)type->full;
    op.threshold.flip = (uint32_t)-type->lowest;
    op.threshold.limit = (uint32_t)(fmin(fmax(ceil(limit), type->lowest), white) - type->lowest);
    op.threshold.below = rule->inverts ? white : 0;
    op.threshold.above = limit > white ? op.threshold.below : white - op.threshold.below;
    tl_add_unpack_words(builder, format);
    tl_add_point(builder, op);
    tl_add_pack_words(builder, format);
}

static void add_otsu(tl_builder *builder, const thresholding *rule, tl_format format) {
    const bool is_exact = tl_fits_unsigned(format);
    const double black = is_exact ? -tl_facts_of(format)->lowest : 0;
    const double white = black + tl_facts_of(format)->full;
    (is_exact ? tl_add_unpack_unsigned : tl_add_unpack)(builder, format);
    tl_add_stage(builder, (tl_stage){.kind = TL_STAGE_OTSU,
                                     .otsu = {(float)((black + white) / 2),
                                              outcome(rule, builder, false, black, white),
                                              outcome(rule, builder, true, black, white)}});
    (is_exact ? tl_add_pack_unsigned : tl_add_pack)(builder, format);
}

static void add_sauvola(tl_builder *builder, const thresholding *rule, tl_format format) {
    const double white = tl_facts_of(format)->full;
    tl_add_unpack(builder, format);
    const double top_level = builder->frame.pixel.sample == TL_U8 ? UINT8_MAX : UINT16_MAX;
    const tl_stage stage = {
        .kind = TL_STAGE_SAUVOLA,
        .window = {rule->window / 2, rule->window / 2, TL_EDGE_MIRROR, tl_alpha_kept(format), 0},
        .sauvola = {.to_level = (float)(top_level / white),
                    .inverse_count = (float)(1.0 / rule->window / rule->window),
                    .keep = (float)(1 - rule->k),
                    .gain = (float)(rule->k / (128 * top_level / UINT8_MAX)),
                    .below = outcome(rule, builder, false, 0, white),
                    .above = outcome(rule, builder, true, 0, white)}};
    tl_add_stage(builder, stage);
    tl_add_pack(builder, format);
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    const thresholding *rule = settings;
    tl_shape straight = *out;
    straight.premultiplied = false;
    tl_add_conversion(builder, &in->shape, &straight, TL_GRAY_BT601);
    if (rule->method == OTSU)
        add_otsu(builder, rule, out->format);
    else if (rule->method == SAUVOLA)
        add_sauvola(builder, rule, out->format);
    else
        add_fixed(builder, rule, out->format);
    tl_add_conversion(builder, &straight, out, TL_GRAY_BT601);
    return TL_OK;
}

const tl_step_type tl_step_threshold = {
    .info = {.name = "threshold",
             .value = "T | N% | otsu | sauvola",
             .help = "Make black and white: under T is black; colour goes to grey first",
             .example = "sauvola,window=41",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(thresholding),
    .parse = parse,
    .needs_picture = tl_always,
    .shape = shape,
    .lower = lower,
};
