/* --separable: torchvision's gaussian_blur, with whatever weights. */
#include "steps/tone.h"

enum { MOST_WEIGHTS = 255 };

typedef struct weights {
    const double *each;
    size_t count;
} weights;

static const tl_key_info KEYS[] = {
    {"down", "W0:W1:...", NULL, "the weights of a column, if they are not those of a row"}};

static weights read_weights(tl_arguments *arguments, const char *text) {
    weights list;
    list.each = tl_read_list(arguments, text, &list.count);
    bool is_sound = list.each && list.count % 2 && list.count <= MOST_WEIGHTS;
    for (size_t i = 0; is_sound && i < list.count; i++)
        is_sound = fabs(list.each[i]) <= 1e6;
    if (!is_sound)
        tl_reject(arguments, "'%s' is not an odd count of weights, up to %d, parted by colons",
                  text, MOST_WEIGHTS);
    return list;
}

static tl_status parse(tl_arguments *arguments, void *settings) {
    weights *axes = settings;
    const char *down = tl_key_given(arguments, "down");
    axes[0] = read_weights(arguments, arguments->value);
    axes[1] = down ? read_weights(arguments, down) : axes[0];
    return TL_OK;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    (void)settings;
    return tl_require_bytes(&flow->shape);
}

static const float *floats_of(tl_builder *builder, weights list) {
    float *table = tl_builder_table(builder, list.count, sizeof *table);
    for (size_t i = 0; table && i < list.count; i++)
        table[i] = (float)list.each[i];
    return table;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    (void)in;
    const weights *axes = settings;
    const tl_stage stage = {
        .kind = TL_STAGE_FILTER,
        .window = {.radius_x = (int32_t)axes[0].count / 2, .radius_y = (int32_t)axes[1].count / 2},
        .filter = {TL_OUTER_PRODUCT, .across = floats_of(builder, axes[0]),
                   .down = floats_of(builder, axes[1])}};
    if (!stage.filter.across || !stage.filter.down)
        return TL_ERROR_MEMORY;
    tl_add_unpack_words(builder, out->format);
    tl_add_stage(builder, stage);
    tl_add_pack_words(builder, out->format);
    return TL_OK;
}

const tl_step_type tl_step_separable = {
    .info = {.name = "separable",
             .value = "W0:W1:...",
             .help = "Filter by a row of weights times a column, as torchvision blurs",
             .example = "0.25:0.5:0.25",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = 2 * sizeof(weights),
    .parse = parse,
    .shape = shape,
    .lower = lower,
};
