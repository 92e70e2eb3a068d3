/* Between planes and packed rows: loops that compilers vectorise once their shape is constant. */
#ifndef TL_CPU_VECTOR_PLANES_H
#define TL_CPU_VECTOR_PLANES_H

#include "cpu/vector/operations.h"
#include "cpu/words.h"

/* Each plane has a pointer of its own, to say that they do not overlap. */
INLINE void move_groups(uint8_t *restrict row, uint8_t *restrict a, uint8_t *restrict b,
                        uint8_t *restrict c, uint8_t *restrict d, tl_sample sample, int channels,
                        int64_t pixels, bool joins) {
    for (int64_t x = 0; x < pixels; x++) {
        UNROLL
        for (int i = 0; i < channels; i++) {
            uint8_t *plane = i == 0 ? a : i == 1 ? b : i == 2 ? c : d;
            if (joins)
                tl_set_word(row, sample, x * channels + i, tl_word_at(plane, sample, x));
            else
                tl_set_word(plane, sample, x, tl_word_at(row, sample, x * channels + i));
        }
    }
}

/* The row is at least a group wide. A last group overlaps the one before it. */
INLINE void move_row(uint8_t *row, uint8_t *planes, int64_t stride, int64_t width, tl_sample sample,
                     int channels, bool joins) {
    for (int64_t x = 0; x < width;) {
        const int64_t at = tl_min(x, width - VECTOR_BYTES), pixels = (width - at) & -VECTOR_BYTES;
        uint8_t *first = planes + at * sample;
        move_groups(row + at * sample * channels, first, first + stride,
                    channels > 2 ? first + 2 * stride : NULL,
                    channels > 3 ? first + 3 * stride : NULL, sample, channels, pixels, joins);
        x = at + pixels;
    }
}

INLINE void move_channels(uint8_t *row, uint8_t *planes, int64_t stride, int64_t width,
                          tl_sample sample, int channels, bool joins) {
    switch (channels) {
    case 2: move_row(row, planes, stride, width, sample, 2, joins); break;
    case 3: move_row(row, planes, stride, width, sample, 3, joins); break;
    default: move_row(row, planes, stride, width, sample, 4, joins); break;
    }
}

INLINE void move_planes(uint8_t *row, uint8_t *planes, int64_t stride, int64_t width,
                        tl_pixel pixel, bool joins) {
    switch (pixel.sample) {
    case TL_U8: move_channels(row, planes, stride, width, TL_U8, pixel.channels, joins); break;
    case TL_U16: move_channels(row, planes, stride, width, TL_U16, pixel.channels, joins); break;
    case TL_F32: move_channels(row, planes, stride, width, TL_F32, pixel.channels, joins); break;
    }
}

FLATTENED static void join_planes(const uint8_t *planes, int64_t stride, tl_pixel pixel,
                                  int64_t width, uint8_t *row) {
    move_planes(row, (uint8_t *)planes, stride, width, pixel, true);
}

FLATTENED static void split_planes(const uint8_t *row, tl_pixel pixel, int64_t width,
                                   uint8_t *planes, int64_t stride) {
    move_planes((uint8_t *)row, planes, stride, width, pixel, false);
}

#endif
