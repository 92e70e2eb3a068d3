/* What steps say of themselves, so that palettes, 1-bit images and metadata can follow them. */
#include "steps/fill.h"

bool tl_always(const void *settings, const tl_shape *image) {
    (void)settings, (void)image;
    return true;
}

static bool is_black_or_white(const tl_colour *colour) {
    return colour->red == colour->green && colour->red == colour->blue &&
           (colour->red == 0 || colour->red == 1);
}

void tl_note_move(tl_flow *flow, tl_map map, bool is_exact, const tl_fill *fill) {
    tl_effects *effects = &flow->effects;
    const tl_colour colour = fill ? tl_fill_colour(flow, fill) : (tl_colour){0};
    effects->to_input = tl_map_through(effects->to_input, map);
    flow->shape.bilevel = flow->was_bilevel && is_exact && is_black_or_white(&colour);
    flow->only_moves = is_exact && (!fill || effects->fill_count < TL_MAX_FILLS);
    if (fill && flow->only_moves)
        effects->fills[effects->fill_count++] = colour;
}
