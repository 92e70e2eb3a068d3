#include "steps/tone.h"

tl_status tl_require_bytes(const tl_shape *image) {
    if (tl_facts_of(image->format)->encoding == TL_ENCODING_U8)
        return TL_OK;
    return TL_FAIL(TL_ERROR_ARGUMENT,
                   "it takes 8-bit samples, not %s: put --convert :unorm8 before",
                   tl_type_name(TL_FORMAT_TYPE(image->format)));
}

tl_status tl_tone_shape(const void *settings, tl_flow *flow) {
    (void)settings;
    const int colours = tl_working_of(flow->shape.format).colours;
    if (colours != 1 && colours != 3)
        return TL_FAIL(TL_ERROR_ARGUMENT, "it takes grey or RGB: put --convert rgb before");
    return tl_require_bytes(&flow->shape);
}

void tl_add_on_colours(tl_builder *builder, const tl_shape *image, tl_stage stage) {
    const tl_working working = tl_working_of(image->format);
    const bool has_alpha = working.channels > working.colours;
    const char *ordered = working.colours == 1 ? working.letters : has_alpha ? "rgba" : "rgb";
    tl_add_unpack_words(builder, image->format);
    if (has_alpha && image->premultiplied)
        tl_add_alpha_change(builder, TL_FORMAT_TYPE(image->format), false);
    tl_add_swizzle(builder, working.letters, ordered, 0);
    tl_add_stage(builder, stage);
    tl_add_swizzle(builder, ordered, working.letters, 0);
    if (has_alpha && image->premultiplied)
        tl_add_alpha_change(builder, TL_FORMAT_TYPE(image->format), true);
    tl_add_pack_words(builder, image->format);
}

tl_status tl_add_table(tl_builder *builder, const tl_shape *image, const uint8_t *levels,
                       size_t tables) {
    const size_t colours = (size_t)tl_working_of(image->format).colours;
    uint8_t *table = tl_builder_table(builder, colours, TL_LEVELS);
    if (!table)
        return TL_ERROR_MEMORY;
    for (size_t c = 0; c < colours; c++)
        memcpy(table + c * TL_LEVELS, levels + c % tables * TL_LEVELS, TL_LEVELS);
    tl_add_on_colours(builder, image,
                      (tl_stage){.kind = TL_STAGE_TONE, .tone = {TL_TONE_TABLE, .table = table}});
    return TL_OK;
}

tl_status tl_add_histogram(tl_builder *builder, const tl_shape *image, tl_tone tone) {
    if (image->width * image->height > UINT32_MAX)
        return TL_FAIL(TL_ERROR_LIMIT, "it counts fewer than 2^32 pixels");
    tl_add_on_colours(builder, image, (tl_stage){.kind = TL_STAGE_HISTOGRAM, .tone = tone});
    return TL_OK;
}
