#include "image/palette.h"

#include <math.h>

void tl_palette_append(tl_palette *palette, uint8_t red, uint8_t green, uint8_t blue) {
    uint16_t *entry = palette->colours[palette->count++];
    entry[0] = red * 0x101, entry[1] = green * 0x101, entry[2] = blue * 0x101;
    while (palette->count > 1 << palette->bits || !palette->bits)
        palette->bits = palette->bits ? 2 * palette->bits : 1;
}

bool tl_palette_has_alpha(const tl_palette *palette) {
    for (int index = 0; index < palette->count; index++)
        if (palette->clearness[index])
            return true;
    return false;
}

static uint8_t byte_of(double share) {
    return (uint8_t)lround(share * UINT8_MAX);
}

/* An opaque image has no use for a colour's alpha. */
static uint8_t clearness_of(const tl_palette *palette, tl_colour colour) {
    return tl_palette_has_alpha(palette) ? UINT8_MAX - byte_of(colour.alpha) : 0;
}

int tl_palette_find(const tl_palette *palette, tl_colour colour) {
    const uint8_t clearness = clearness_of(palette, colour);
    for (int index = 0; index < palette->count; index++)
        if (palette->clearness[index] == clearness &&
            (clearness == UINT8_MAX ||
             (tl_palette_byte(palette, index, 0) == byte_of(colour.red) &&
              tl_palette_byte(palette, index, 1) == byte_of(colour.green) &&
              tl_palette_byte(palette, index, 2) == byte_of(colour.blue))))
            return index;
    return -1;
}

bool tl_palette_include(tl_palette *palette, tl_colour colour) {
    if (tl_palette_find(palette, colour) >= 0)
        return true;
    if (palette->count == TL_PALETTE_COLOURS)
        return false;
    palette->clearness[palette->count] = clearness_of(palette, colour);
    tl_palette_append(palette, byte_of(colour.red), byte_of(colour.green), byte_of(colour.blue));
    return true;
}
