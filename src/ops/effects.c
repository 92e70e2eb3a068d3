/* What steps say of themselves, so that palettes, 1-bit images and metadata can follow them. */
#include "ops/step.h"

bool tl_always(const void *settings) {
    (void)settings;
    return true;
}

static bool is_black_or_white(const tl_colour *colour) {
    return colour->red == colour->green && colour->red == colour->blue &&
           (colour->red == 0 || colour->red == 1);
}

void tl_note_move(tl_flow *flow, tl_map map, bool is_exact, const tl_colour *fill) {
    tl_effects *effects = &flow->effects;
    effects->to_input = tl_map_through(effects->to_input, map);
    flow->shape.bilevel = flow->was_bilevel && is_exact && (!fill || is_black_or_white(fill));
    flow->only_moves = is_exact && (!fill || effects->fill_count < TL_MAX_FILLS);
    if (fill && flow->only_moves)
        effects->fills[effects->fill_count++] = *fill;
}

tl_colour tl_fill_for(const tl_flow *flow, tl_colour fill) {
    if (!flow->palette)
        return fill;
    const double level = (double)tl_max(tl_palette_find(flow->palette, fill), 0) / UINT8_MAX;
    return (tl_colour){level, level, level, 1};
}
