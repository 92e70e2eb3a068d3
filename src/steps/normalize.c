#include "steps/step.h"

#include <float.h>

enum { CODES = 256 };

typedef struct numbers {
    const double *each;
    size_t count; /* 1 serves all channels */
} numbers;

typedef struct normalization {
    numbers mean, deviation;
    tl_type type;
    bool is_planar;
    const void *table; /* what each code of each channel becomes */
} normalization;

static const tl_key_info KEYS[] = {
    {"mean", "R:G:B", NULL,
     "of samples from 0 to 1; one for each channel, or one for all; 0 if absent"},
    {"std", "R:G:B", NULL, "the deviation, likewise; 1 if absent"},
    {"type", "float|half|bfloat16", "float", "the output's samples"},
    {"layout", "chw|hwc", "chw", "one plane a channel, or interleaved"},
};

static float number_at(numbers list, size_t channel) {
    return (float)list.each[channel % list.count];
}

static size_t count_of(const normalization *model) {
    return model->mean.count > model->deviation.count ? model->mean.count : model->deviation.count;
}

static numbers read_numbers(tl_arguments *arguments, const char *key, const char *fallback) {
    const char *given = tl_key_given(arguments, key), *text = given ? given : fallback;
    numbers list;
    list.each = tl_read_list(arguments, text, &list.count);
    bool is_sound = list.each != NULL;
    for (size_t c = 0; is_sound && c < list.count; c++)
        is_sound = fabs(list.each[c]) <= FLT_MAX;
    if (!is_sound)
        tl_reject(arguments, "%s must be one number, or one for each channel as in R:G:B, not '%s'",
                  key, text);
    return list;
}

static tl_status make_table(tl_arena *arena, normalization *model) {
    const tl_type_facts *type = tl_type_facts_of(model->type);
    void *table = tl_arena_allocate(arena, (size_t)TL_MAX_CHANNELS * CODES, type->sample);
    for (size_t c = 0; table && c < TL_MAX_CHANNELS; c++) {
        const float mean = number_at(model->mean, c), deviation = number_at(model->deviation, c);
        for (int code = 0; code < CODES; code++) {
            const float value = ((float)code / 255 - mean) / deviation;
            if (type->sample == TL_F32)
                ((float *)table)[CODES * c + code] = value;
            else
                ((uint16_t *)table)[CODES * c + code] =
                    (uint16_t)tl_encode(value, type->encoding, 0);
        }
    }
    return (model->table = table) ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status parse(tl_arguments *arguments, void *settings) {
    static const char *const means[] = {"0", "0.485:0.456:0.406",
                                        "0.48145466:0.4578275:0.40821073"};
    static const char *const deviations[] = {"1", "0.229:0.224:0.225",
                                             "0.26862954:0.26130258:0.27577711"};
    static const tl_type types[] = {TL_TYPE_FLOAT, TL_TYPE_HALF, TL_TYPE_BFLOAT16};
    normalization *model = settings;
    const int preset = arguments->value ? 1 + tl_read_choice(arguments, "the model",
                                                             arguments->value, "imagenet|clip")
                                        : 0;
    if (!preset && !tl_key_given(arguments, "mean") && !tl_key_given(arguments, "std"))
        tl_reject(arguments, "it needs a value: %s", tl_step_normalize.info.value);
    model->mean = read_numbers(arguments, "mean", means[preset]);
    model->deviation = read_numbers(arguments, "std", deviations[preset]);
    for (size_t c = 0; arguments->status == TL_OK && c < model->deviation.count; c++)
        if (number_at(model->deviation, c) == 0)
            tl_reject(arguments, "std cannot be 0");
    if (model->mean.count > 1 && model->deviation.count > 1 &&
        model->mean.count != model->deviation.count)
        tl_reject(arguments, "mean has %zu numbers, and std %zu", model->mean.count,
                  model->deviation.count);
    model->type = types[tl_key_choice(arguments, "type")];
    model->is_planar = tl_key_choice(arguments, "layout") == 0;
    return arguments->status == TL_OK ? make_table(arguments->arena, model) : TL_OK;
}

/* Three numbers are for red, green and blue; so is one, unless the image is data. */
static bool needs_picture(const void *settings, const tl_shape *image) {
    const size_t count = count_of(settings), channels = tl_format_channels(image->format);
    const bool is_data = image->meaning & TL_IMAGE_DATA || TL_FORMAT_BANDS(image->format);
    if (count == 3 && is_data)
        return channels != 3 &&
               (!TL_FORMAT_BANDS(image->format) || !tl_format_is_gray(image->format));
    return !is_data;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    const normalization *model = settings;
    const size_t count = count_of(model), own = tl_format_channels(flow->shape.format);
    const bool takes_alpha =
        count == own && count % 2 == 0 && (size_t)tl_working_of(flow->shape.format).channels == own;
    const size_t channels = flow->bands ? (size_t)tl_band_count(flow) : takes_alpha ? own : 3;
    if (count > 1 && count != channels)
        return TL_FAIL(
            TL_ERROR_ARGUMENT,
            "the image has %zu channels, so mean and std need as many numbers, or one; not %zu",
            flow->bands ? channels : own, count);
    if (tl_format_has_alpha(flow->shape.format) && !takes_alpha)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the image has alpha: give a mean for each channel, or "
                                          "put --convert rgb (which drops it, "
                                          "as Pillow does) or --flatten before");
    const tl_order order = flow->bands     ? TL_ORDER_GRAY
                           : channels == 2 ? TL_ORDER_GRAYA
                           : channels == 4 ? TL_ORDER_RGBA
                                           : TL_ORDER_RGB;
    flow->shape.format = TL_FORMAT(order, model->type);
    flow->effects.chose_channels = flow->effects.chose_type = true;
    flow->shape.meaning |= takes_alpha ? TL_IMAGE_DATA : 0;
    flow->shape.premultiplied = false;
    flow->shape.planar = model->is_planar;
    return TL_OK;
}

static tl_status add_table(tl_builder *builder, const normalization *model, size_t channels) {
    const tl_sample sample = tl_type_facts_of(model->type)->sample;
    void *table = tl_builder_table(builder, channels * CODES, sample);
    if (!table)
        return TL_ERROR_MEMORY;
    memcpy(table, model->table, channels * CODES * sample);
    tl_add_point(builder,
                 (tl_point){.kind = TL_POINT_LOOKUP, .out.sample = sample, .table = table});
    return TL_OK;
}

static void add_arithmetic(tl_builder *builder, tl_point_kind kind, numbers list, float sign) {
    tl_point op = {.kind = kind};
    for (size_t c = 0; c < TL_MAX_CHANNELS; c++)
        op.operand[c] = sign * number_at(list, c);
    float *each = builder->bands && list.count > 1
                      ? tl_builder_table(builder, list.count, sizeof *each)
                      : NULL;
    for (size_t c = 0; each && c < list.count; c++)
        each[c] = sign * number_at(list, c);
    op.band_operands = each;
    tl_add_point(builder, op);
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    const normalization *model = settings;
    const tl_format format = in->shape.format;
    const tl_type_facts *type = tl_facts_of(format);
    const tl_working working = tl_working_of(format);
    const size_t channels = tl_format_channels(out->format);
    tl_add_unpack_words(builder, format);
    if (!type->is_packed && channels >= 3)
        tl_add_swizzle(builder, working.colours == 1 ? "l" : working.letters,
                       channels == 3 ? "rgb" : "rgba", 0);
    if (type->encoding == TL_ENCODING_U8 && !in->bands)
        return add_table(builder, model, channels);
    tl_add_decode(builder, type->encoding);
    if (!(in->shape.meaning & TL_IMAGE_WIDE)) /* such numbers have no white */
        tl_add_full_scale(builder, TL_POINT_DIVIDE, TL_FORMAT_TYPE(format), (int)channels);
    add_arithmetic(builder, TL_POINT_ADD, model->mean, -1);
    add_arithmetic(builder, TL_POINT_DIVIDE, model->deviation, 1);
    tl_add_pack(builder, out->format);
    return TL_OK;
}

const tl_step_type tl_step_normalize = {
    .info = {.name = "normalize",
             .value = "imagenet | clip | mean=R:G:B,std=R:G:B",
             .help = "Make a model's input: (v/255 - mean) / std, in RGB",
             .example = "imagenet,type=half",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .value_may_be_keys = true,
    .settings_size = sizeof(normalization),
    .parse = parse,
    .needs_picture = needs_picture,
    .shape = shape,
    .lower = lower,
};
