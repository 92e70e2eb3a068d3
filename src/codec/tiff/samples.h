/* Turns a TIFF's decompressed samples into pixels. */
#ifndef TL_CODEC_TIFF_SAMPLES_H
#define TL_CODEC_TIFF_SAMPLES_H

#include "image/profile.h"

typedef enum tl_tiff_colour {
    TL_TIFF_GRAY,
    TL_TIFF_INVERTED_GRAY,
    TL_TIFF_PALETTE,
    TL_TIFF_RGB,
    TL_TIFF_CMYK,
    TL_TIFF_LAB
} tl_tiff_colour;

typedef struct tl_tiff_samples {
    tl_tiff_colour colour;
    int bits, per_pixel;
    bool is_signed, is_float, is_planar;
    int alpha;                  /* which of a pixel's samples it is; 0 if there is none */
    const uint16_t *palette[3]; /* of 2^bits entries */
    int palette_shift;          /* brings an entry to 8 bits */
    bool gives_indices;
    const tl_srgb_transform *to_rgb; /* for Lab, and perhaps for CMYK */
} tl_tiff_samples;

/* How many of a pixel's samples make its colour. */
int tl_tiff_colour_samples(const tl_tiff_samples *samples);
/* How many are used: all, but where colours are converted, only alpha beside them. */
int tl_tiff_used_samples(const tl_tiff_samples *samples);
/* The place in a pixel of one that is used. */
int tl_tiff_sample_place(const tl_tiff_samples *samples, int used);
/* The format that holds them, or why there is none. */
tl_status tl_tiff_pixel_format(const tl_tiff_samples *samples, tl_format *format);
/* Converts a row. Planar samples come as one row for each that is used, `plane_stride` apart. */
void tl_tiff_unpack(const tl_tiff_samples *samples, tl_format format, const uint8_t *row,
                    size_t plane_stride, int64_t width, uint8_t *pixels);

#endif
