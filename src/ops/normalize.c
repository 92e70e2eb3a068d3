#include "ops/step.h"

#include <float.h>

typedef struct normalization {
    float mean[3], deviation[3];
    tl_type type;
    bool is_planar;
} normalization;

static const tl_key_info KEYS[] = {
    {"mean", "R:G:B", NULL, "of samples from 0 to 1; one number serves all channels; 0 if absent"},
    {"std", "R:G:B", NULL, "the deviation, likewise; 1 if absent"},
    {"type", "float|half|bfloat16", "float", "the output's samples"},
    {"layout", "chw|hwc", "chw", "one plane a channel, or interleaved"},
};

static void read_channels(tl_arguments *arguments, const char *key, const char *fallback,
                          float *channels) {
    const char *given = tl_key_given(arguments, key), *text = given ? given : fallback;
    double values[3] = {1, 1, 1};
    const size_t count = tl_scan_list(text, values, 3);
    if ((count != 1 && count != 3) ||
        fmax(fabs(values[0]), fmax(fabs(values[1]), fabs(values[2]))) > FLT_MAX) {
        tl_reject(arguments, "%s must be one number, or three as R:G:B, not '%s'", key, text);
        return;
    }
    for (size_t c = 0; c < 3; c++)
        channels[c] = (float)values[c % count];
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
    read_channels(arguments, "mean", means[preset], model->mean);
    read_channels(arguments, "std", deviations[preset], model->deviation);
    if (model->deviation[0] == 0 || model->deviation[1] == 0 || model->deviation[2] == 0)
        tl_reject(arguments, "std cannot be 0");
    model->type = types[tl_key_choice(arguments, "type")];
    model->is_planar = tl_key_choice(arguments, "layout") == 0;
    return TL_OK;
}

static tl_status shape(const void *settings, tl_flow *flow) {
    const normalization *model = settings;
    if (tl_format_has_alpha(flow->shape.format))
        return TL_FAIL(TL_ERROR_ARGUMENT, "the image has alpha: put --convert rgb (which drops it, "
                                          "as Pillow does) or --flatten before");
    flow->shape.format = TL_FORMAT(TL_ORDER_RGB, model->type);
    flow->effects.chose_channels = flow->effects.chose_type = true;
    flow->shape.planar = model->is_planar;
    return TL_OK;
}

static tl_status add_table(tl_builder *builder, const normalization *model) {
    const tl_type_facts *type = tl_type_facts_of(model->type);
    void *table = tl_builder_table(builder, (size_t)3 * 256, type->sample);
    if (!table)
        return TL_ERROR_MEMORY;
    for (int c = 0; c < 3; c++)
        for (int code = 0; code < 256; code++) {
            const float value = ((float)code / 255 - model->mean[c]) / model->deviation[c];
            if (type->sample == TL_F32)
                ((float *)table)[256 * c + code] = value;
            else
                ((uint16_t *)table)[256 * c + code] = (uint16_t)tl_encode(value, type->encoding, c);
        }
    tl_add_point(builder,
                 (tl_point){.kind = TL_POINT_LOOKUP, .out.sample = type->sample, .table = table});
    return TL_OK;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    const normalization *model = settings;
    const tl_format format = in->shape.format;
    const tl_working working = tl_working_of(format);
    tl_add_unpack_words(builder, format);
    if (!tl_facts_of(format)->is_packed)
        tl_add_swizzle(builder, working.colours == 1 ? "l" : working.letters, "rgb", 0);
    if (tl_facts_of(format)->encoding == TL_ENCODING_U8)
        return add_table(builder, model);
    const float *mean = model->mean, *deviation = model->deviation;
    tl_add_decode(builder, tl_facts_of(format)->encoding);
    tl_add_full_scale(builder, TL_POINT_DIVIDE, TL_FORMAT_TYPE(format), 3);
    tl_add_point(builder,
                 (tl_point){.kind = TL_POINT_ADD, .operand = {-mean[0], -mean[1], -mean[2]}});
    tl_add_point(builder, (tl_point){.kind = TL_POINT_DIVIDE,
                                     .operand = {deviation[0], deviation[1], deviation[2], 1}});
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
    .needs_picture = tl_always,
    .shape = shape,
    .lower = lower,
};
