/* Pillow's ImageOps that are tables of levels, and a table of one's own. */
#include "steps/tone.h"

#include <float.h>

/* Each level becomes itself with the bits of `mask`; or from `inverted_from` on, its opposite. */
typedef struct simple_table {
    uint8_t mask;
    double inverted_from;
} simple_table;

static tl_status lower_simple(const void *settings, const tl_flow *in, const tl_shape *out,
                              tl_builder *builder) {
    (void)in;
    const simple_table *rule = settings;
    uint8_t levels[TL_LEVELS];
    for (int level = 0; level < TL_LEVELS; level++)
        levels[level] = (uint8_t)(level < rule->inverted_from ? level & rule->mask : 255 - level);
    return tl_add_table(builder, out, levels, 1);
}

static tl_status parse_bits(tl_arguments *arguments, void *settings) {
    const int64_t bits = tl_read_integer(arguments, "the bits", arguments->value, 0, 8);
    *(simple_table *)settings = (simple_table){(uint8_t)(0xFF00 >> bits), TL_LEVELS};
    return TL_OK;
}

const tl_step_type tl_step_posterize = {
    .info = {.name = "posterize",
             .value = "BITS",
             .help = "Keep only the highest bits of each colour",
             .example = "3"},
    .settings_size = sizeof(simple_table),
    .parse = parse_bits,
    .needs_picture = tl_always,
    .shape = tl_tone_shape,
    .lower = lower_simple,
};

static tl_status parse_level(tl_arguments *arguments, void *settings) {
    *(simple_table *)settings =
        (simple_table){0xFF, tl_read_number(arguments, "the level", arguments->value, -1e6, 1e6)};
    return TL_OK;
}

const tl_step_type tl_step_solarize = {
    .info = {.name = "solarize",
             .value = "LEVEL",
             .help = "Invert the colours that reach a level",
             .example = "128"},
    .settings_size = sizeof(simple_table),
    .parse = parse_level,
    .needs_picture = tl_always,
    .shape = tl_tone_shape,
    .lower = lower_simple,
};

static tl_status lower_invert(const void *settings, const tl_flow *in, const tl_shape *out,
                              tl_builder *builder) {
    (void)settings;
    const tl_working working = tl_working_of(out->format);
    const tl_type type = TL_FORMAT_TYPE(out->format);
    if (tl_facts_of(out->format)->encoding == TL_ENCODING_U8 && working.colours % 2)
        return lower_simple(&(simple_table){0}, in, out, builder);
    const bool is_weighted = out->premultiplied && working.channels > working.colours;
    tl_point negate = {.kind = TL_POINT_MULTIPLY}, lift = {.kind = TL_POINT_ADD};
    for (int c = 0; c < working.channels; c++) {
        negate.operand[c] = c < working.colours ? -1.0f : 1.0f;
        lift.operand[c] = c < working.colours ? (float)tl_type_full(type, c) : 0;
    }
    tl_add_unpack_floats(builder, out->format);
    if (is_weighted && working.colours)
        tl_add_alpha_change(builder, type, false);
    tl_add_point(builder, negate);
    tl_add_point(builder, lift);
    if (is_weighted && working.colours)
        tl_add_alpha_change(builder, type, true);
    tl_add_pack(builder, out->format);
    return TL_OK;
}

const tl_step_type tl_step_invert = {
    .info = {.name = "invert", .help = "Make a negative: white less each colour"},
    .needs_picture = tl_always,
    .lower = lower_invert,
};

static tl_status lower_equalize(const void *settings, const tl_flow *in, const tl_shape *out,
                                tl_builder *builder) {
    (void)settings, (void)in;
    return tl_add_histogram(builder, out, (tl_tone){.rule = TL_TONE_EQUALIZE});
}

const tl_step_type tl_step_equalize = {
    .info = {.name = "equalize", .help = "Flatten each colour's histogram, as Pillow does"},
    .needs_picture = tl_always,
    .shape = tl_tone_shape,
    .lower = lower_equalize,
};

static tl_status lower_autocontrast(const void *settings, const tl_flow *in, const tl_shape *out,
                                    tl_builder *builder) {
    (void)settings, (void)in;
    return tl_add_histogram(builder, out, (tl_tone){.rule = TL_TONE_AUTOCONTRAST});
}

const tl_step_type tl_step_autocontrast = {
    .info = {.name = "autocontrast",
             .help = "Stretch each colour by itself to 0..255, as Pillow does"},
    .needs_picture = tl_always,
    .shape = tl_tone_shape,
    .lower = lower_autocontrast,
};

/* ---- --table -------------------------------------------------------------------------------- */

typedef struct own_table {
    tl_type type;
    size_t count;       /* of tables */
    const void *levels; /* for three colours, in that type */
} own_table;

static const tl_key_info KEYS[] = {
    {"type", "unorm8|float|half|bfloat16", "unorm8", "the output's samples"}};

static tl_status parse_table(tl_arguments *arguments, void *settings) {
    static const tl_type TYPES[] = {TL_TYPE_UNORM8, TL_TYPE_FLOAT, TL_TYPE_HALF, TL_TYPE_BFLOAT16};
    own_table *table = settings;
    size_t count;
    const double *numbers = tl_read_list(arguments, arguments->value, &count);
    table->type = TYPES[tl_key_choice(arguments, "type")];
    table->count = count / TL_LEVELS;
    if (!numbers || (count != TL_LEVELS && count != 3 * (size_t)TL_LEVELS))
        return TL_FAIL(TL_ERROR_ARGUMENT, "it needs 256 numbers parted by colons, or 768");
    const tl_type_facts *type = tl_type_facts_of(table->type);
    uint8_t *levels = tl_arena_allocate(arguments->arena, 3 * (size_t)TL_LEVELS, type->sample);
    for (size_t i = 0; levels && i < 3 * (size_t)TL_LEVELS; i++) {
        const float number = (float)fmax(fmin(numbers[i % count], FLT_MAX), -FLT_MAX);
        const uint32_t word =
            type->sample == TL_F32 ? tl_bits_of(number) : tl_encode(number, type->encoding, 0);
        memcpy(levels + i * type->sample, &word, type->sample);
    }
    /* Every image's plan is looked up by this, and the text is long. */
    static _Atomic uint64_t serials;
    const uint64_t serial = ++serials;
    arguments->identity->length = sizeof "table";
    tl_text_append(arguments->identity, &serial, sizeof serial);
    return (table->levels = levels) ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status shape_table(const void *settings, tl_flow *flow) {
    const own_table *table = settings;
    const tl_working working = tl_working_of(flow->shape.format);
    TL_TRY(tl_tone_shape(NULL, flow));
    if (table->count > (size_t)working.colours)
        return TL_FAIL(TL_ERROR_ARGUMENT, "three tables need RGB: put --convert rgb before");
    if (table->type == TL_TYPE_UNORM8)
        return TL_OK;
    if (working.channels > working.colours)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "the image has alpha: put --convert rgb or --flatten before");
    flow->shape.format =
        TL_FORMAT(working.colours == 1 ? TL_ORDER_GRAY : TL_ORDER_RGB, table->type);
    flow->effects.chose_type = true;
    return TL_OK;
}

static tl_status lower_table(const void *settings, const tl_flow *in, const tl_shape *out,
                             tl_builder *builder) {
    const own_table *table = settings;
    if (table->type == TL_TYPE_UNORM8)
        return tl_add_table(builder, out, table->levels, table->count);
    const tl_working working = tl_working_of(in->shape.format);
    const tl_sample sample = tl_type_facts_of(table->type)->sample;
    void *levels = tl_builder_table(builder, (size_t)working.colours * TL_LEVELS, sample);
    if (!levels)
        return TL_ERROR_MEMORY;
    memcpy(levels, table->levels, (size_t)working.colours * TL_LEVELS * sample);
    tl_add_unpack_words(builder, in->shape.format);
    if (working.colours == 3)
        tl_add_swizzle(builder, working.letters, "rgb", 0);
    tl_add_point(builder,
                 (tl_point){.kind = TL_POINT_LOOKUP, .out.sample = sample, .table = levels});
    return TL_OK;
}

const tl_step_type tl_step_table = {
    .info = {.name = "table",
             .value = "V0:V1:...:V255",
             .help = "Look each colour up in a table; 768 numbers are red's, green's and blue's",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(own_table),
    .parse = parse_table,
    .needs_picture = tl_always,
    .shape = shape_table,
    .lower = lower_table,
};
