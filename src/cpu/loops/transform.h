/* TL_STAGE_TRANSFORM. Places are found for a strip of outputs at once. A pixel's channels then go
 * through the interpolation together. */
#ifndef TL_CPU_LOOPS_TRANSFORM_H
#define TL_CPU_LOOPS_TRANSFORM_H

#include "cpu/loops/common.h"

enum { PLACES = 128 };

typedef double double_pixel __attribute__((vector_size(TL_MAX_CHANNELS * sizeof(double))));

typedef struct places {
    int32_t column[PLACES], row[PLACES]; /* of the first tap; INT32_MIN for a column outside */
    double across[PLACES], down[PLACES];
} places;

INLINE void locate(const tl_stage *stage, bool divides, int64_t first, int64_t row, int count,
                   places *found) {
    const tl_transform map = stage->transform;
    const double start = (double)(map.left + first) + 0.5, y = (double)(map.top + row) + 0.5;
    const double width = (double)stage->in.width, height = (double)stage->in.height;
    const double shift = map.taps > 1 ? 0.5 : 0;
    const int32_t lead = map.taps / 4;
    for (int i = 0; i < count; i++) {
        const double x = start + i, depth = map.g * x + map.h * y + 1;
        double u = map.a * x + map.b * y + map.c, v = map.d * x + map.e * y + map.f;
        if (divides)
            u /= depth, v /= depth;
        const bool is_inside = (u >= 0) & (u < width) & (v >= 0) & (v < height);
        u = is_inside ? u - shift : 0, v = is_inside ? v - shift : 0;
        const double left = floor(u), top = floor(v);
        found->column[i] = is_inside ? (int32_t)left - lead : INT32_MIN;
        found->row[i] = (int32_t)top - lead;
        found->across[i] = u - left, found->down[i] = v - top;
    }
}

/* `is_roomy`: the bytes of four channels may be read. */
INLINE void load_pixel(tl_pixel pixel, const uint8_t *at, bool is_roomy, double_pixel *loaded) {
    if (pixel.sample == TL_U8 && is_roomy) {
        const whole_pixel levels = {at[0], at[1], at[2], at[3]};
        *loaded = (double_pixel){levels[0], levels[1], levels[2], levels[3]};
        return;
    }
    *loaded = (double_pixel){0};
    for (int c = 0; c < pixel.channels; c++)
        (*loaded)[c] = tl_load(tl_word_at(at, pixel.sample, c), pixel.sample);
}

INLINE void interpolate(const tl_view *whole, tl_pixel pixel, int taps, bool is_roomy,
                        const places *found, int i, double_pixel *result) {
    double_pixel rows[4], p[4];
    const double across = found->across[i], down = found->down[i];
#pragma GCC unroll 4
    for (int j = 0; j < taps; j++) {
        const int64_t y = found->row[i] + j;
        const uint8_t *row =
            tl_view_row(whole, is_roomy ? y : tl_clamp(y, 0, whole->height - 1), 0);
#pragma GCC unroll 4
        for (int k = 0; k < taps; k++) {
            const int64_t x = found->column[i] + k;
            const int64_t inside = is_roomy ? x : tl_clamp(x, 0, whole->width - 1);
            load_pixel(pixel, row + inside * tl_pixel_bytes(pixel), is_roomy, &p[k]);
        }
        rows[j] =
            taps == 2 ? TL_LINEAR(p[0], p[1], across) : TL_CUBIC(p[0], p[1], p[2], p[3], across);
    }
    *result = taps == 2 ? TL_LINEAR(rows[0], rows[1], down)
                        : TL_CUBIC(rows[0], rows[1], rows[2], rows[3], down);
}

INLINE void store_pixel(tl_pixel pixel, const double_pixel *value, uint8_t *out) {
    if (pixel.sample == TL_U8) {
        whole_pixel levels = __builtin_convertvector(*value, whole_pixel);
        levels = (levels & (levels > 0)) | (levels > 255);
        for (int c = 0; c < pixel.channels; c++)
            out[c] = (uint8_t)levels[c];
        return;
    }
    for (int c = 0; c < pixel.channels; c++)
        tl_set_word(out, pixel.sample, c, tl_store((float)(*value)[c], pixel.sample));
}

INLINE void make_strip(const tl_view *whole, tl_pixel pixel, int taps, const uint8_t *fill,
                       const places *found, int count, uint8_t *out) {
    const size_t bytes = (size_t)tl_pixel_bytes(pixel);
    const tl_view image = *whole;
    const int64_t last_column = image.width - taps - (pixel.channels < 4 ? 4 / pixel.channels : 0);
    for (int i = 0; i < count; i++, out += bytes) {
        const int32_t x = found->column[i], y = found->row[i];
        double_pixel value;
        if (x == INT32_MIN || taps == 1) {
            memcpy(out, x == INT32_MIN ? fill : tl_view_row(&image, y, 0) + x * (int64_t)bytes,
                   bytes);
            continue;
        }
        if (x >= 0 && x <= last_column && y >= 0 && y <= image.height - taps)
            interpolate(&image, pixel, taps, true, found, i, &value);
        else
            interpolate(&image, pixel, taps, false, found, i, &value);
        store_pixel(pixel, &value, out);
    }
}

INLINE void make_strip_of(int taps, const tl_view *whole, const uint8_t *fill, const places *found,
                          int count, uint8_t *out) {
    const tl_pixel pixel = whole->pixel;
    if (pixel.sample == TL_U8 && pixel.channels == 3)
        make_strip(whole, (tl_pixel){TL_U8, 3}, taps, fill, found, count, out);
    else if (pixel.sample == TL_U8)
        make_strip(whole, (tl_pixel){TL_U8, pixel.channels}, taps, fill, found, count, out);
    else
        make_strip(whole, pixel, taps, fill, found, count, out);
}

static void transform(const tl_stage *stage, const tl_view *whole, int64_t y, uint8_t *out) {
    const tl_transform *map = &stage->transform;
    uint8_t fill[TL_MAX_CHANNELS * sizeof(float)];
    places found;
    for (int c = 0; c < whole->pixel.channels; c++)
        tl_set_word(fill, whole->pixel.sample, c, map->fill[c]);
    for (int64_t first = 0; first < stage->out.width; first += PLACES) {
        const int count = (int)tl_min(PLACES, stage->out.width - first);
        uint8_t *strip = out + first * tl_pixel_bytes(whole->pixel);
        if (map->g != 0 || map->h != 0)
            locate(stage, true, first, y, count, &found);
        else
            locate(stage, false, first, y, count, &found);
        if (map->taps == 1)
            make_strip_of(1, whole, fill, &found, count, strip);
        else if (map->taps == 2)
            make_strip_of(2, whole, fill, &found, count, strip);
        else
            make_strip_of(4, whole, fill, &found, count, strip);
    }
}

#endif
