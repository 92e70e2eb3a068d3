/* The colours that the indices of a palette image stand for. */
#ifndef TL_IMAGE_PALETTE_H
#define TL_IMAGE_PALETTE_H

#include <stdbool.h>
#include <stdint.h>

enum { TL_PALETTE_COLOURS = 256 };

/* A straight sRGB colour, from 0 to 1. */
typedef struct tl_colour {
    double red, green, blue, alpha;
} tl_colour;

typedef struct tl_palette {
    int count;                               /* 0: the image has none */
    int bits;                                /* of a stored index: 1, 2, 4 or 8 */
    uint16_t colours[TL_PALETTE_COLOURS][3]; /* TIFF has 16 bits; other formats take the high 8 */
    uint8_t clearness[TL_PALETTE_COLOURS];   /* 255 less alpha, so that zero is opaque */
} tl_palette;

void tl_palette_append(tl_palette *palette, uint8_t red, uint8_t green, uint8_t blue);
bool tl_palette_has_alpha(const tl_palette *palette);
/* The first entry that shows as the colour would on this image, or -1. */
int tl_palette_find(const tl_palette *palette, tl_colour colour);
/* Adds the colour if it is not there. False if there is no room. */
bool tl_palette_include(tl_palette *palette, tl_colour colour);

static inline uint8_t tl_palette_byte(const tl_palette *palette, int index, int channel) {
    return (uint8_t)(palette->colours[index][channel] >> 8);
}

#endif
