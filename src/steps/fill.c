#include "steps/fill.h"

static bool numbers_have_8_bits(const tl_flow *flow) {
    return flow->numbers_are_colours || tl_facts_of(flow->shape.format)->is_packed;
}

static tl_format whole_format(const tl_flow *flow) {
    return tl_format_complete(TL_FORMAT(flow->bands, 0), flow->shape.format);
}

/* Number `index` as a share of white. */
static double share_of(const tl_flow *flow, const tl_fill *fill, size_t index) {
    const double number = fill->numbers[index];
    if (flow->shape.meaning & TL_IMAGE_BOOLEAN)
        return number != 0;
    return number / (numbers_have_8_bits(flow) ? UINT8_MAX : tl_facts_of(flow->shape.format)->full);
}

tl_status tl_check_fill(const tl_flow *flow, const tl_fill *fill) {
    const tl_format format = whole_format(flow);
    const tl_type_facts *type = tl_facts_of(numbers_have_8_bits(flow) ? TL_TYPE_UNORM8 : format);
    const size_t channels = tl_format_channels(format);
    const bool is_colour = (fill->count == 3 || fill->count == 4) &&
                           !(TL_FORMAT_BANDS(format) && tl_format_is_gray(format));
    if (fill->count > 1 && fill->count != channels && !is_colour)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the fill has %zu numbers, and the image %zu channels",
                       fill->count, channels);
    for (size_t i = 0; i < fill->count && !type->is_float; i++)
        if (!(fill->numbers[i] >= type->lowest && fill->numbers[i] <= type->full))
            return TL_FAIL(
                TL_ERROR_ARGUMENT, "the fill's %.10g is not from %.10g to %.10g, as %s are",
                fill->numbers[i], type->lowest, type->full,
                numbers_have_8_bits(flow) ? "a picture's colours" : "the image's samples");
    return TL_OK;
}

tl_colour tl_fill_colour(const tl_flow *flow, const tl_fill *fill) {
    if (!fill->count)
        return fill->colour;
    const tl_format format = whole_format(flow);
    const double first = share_of(flow, fill, 0), last = share_of(flow, fill, fill->count - 1);
    if (fill->count >= 3)
        return (tl_colour){first, share_of(flow, fill, 1), share_of(flow, fill, 2),
                           fill->count == 4 ? last : 1};
    if (fill->count == 2 && !tl_format_has_alpha(format))
        return (tl_colour){first, last, 0, 1};
    return (tl_colour){first, first, first,
                       fill->count == 2 || TL_FORMAT_ORDER(format) == TL_ORDER_A ? last : 1};
}

/* A picture's palette has been given the colour. Labels take numbers as they are. */
static tl_status find_index(const tl_flow *flow, const tl_fill *fill, tl_colour *colour) {
    if (!flow->palette || (!flow->numbers_are_colours && (fill->count == 1 || !fill->is_given)))
        return TL_OK;
    const int index = tl_palette_find(flow->palette, *colour);
    if (index < 0 && !flow->numbers_are_colours)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the palette lacks the fill's colour: give an index");
    const double level = (double)tl_max(index, 0) / UINT8_MAX;
    *colour = (tl_colour){level, level, level, 1};
    return TL_OK;
}

/* A colour gives the picture's bands their parts of it, and the others its grey. */
static double band_code(const tl_flow *flow, const tl_fill *fill, const tl_colour *colour,
                        size_t band) {
    const char *letters = tl_order_facts_of(flow->bands)->channels;
    const bool is_in_picture = band < strlen(letters);
    const bool is_plain_alpha = is_in_picture && letters[band] == 'a' &&
                                !(flow->shape.meaning & (TL_IMAGE_DATA | TL_IMAGE_LABELS));
    if (fill->count == (size_t)tl_band_count(flow) || (fill->count == 1 && !is_plain_alpha))
        return share_of(flow, fill, band % fill->count) * tl_facts_of(flow->shape.format)->full;
    return tl_colour_code(colour, &flow->shape, is_in_picture ? letters[band] : 'l', 0);
}

tl_status tl_fill_stage(tl_builder *builder, const tl_flow *flow, const tl_fill *fill,
                        bool is_working, uint32_t *words, tl_stage *stage) {
    TL_TRY(tl_check_fill(flow, fill));
    tl_colour colour = tl_fill_colour(flow, fill);
    TL_TRY(find_index(flow, fill, &colour));
    const size_t bands = (size_t)tl_band_count(flow);
    tl_colour_words(&colour, &flow->shape, is_working, words);
    if (bands == 1)
        return TL_OK;
    uint32_t *each = tl_builder_table(builder, bands, sizeof *each);
    if (!each)
        return TL_ERROR_MEMORY;
    for (size_t band = 0; band < bands; band++) {
        each[band] = tl_word_of_code(band_code(flow, fill, &colour, band), flow->shape.format, 0,
                                     is_working);
        stage->band_fills = each[band] != each[0] ? each : stage->band_fills;
    }
    words[0] = each[0];
    return TL_OK;
}
