#include "cpu/c/warp.h"

#include "base/numbers.h"
#include "cpu/band.h"
#include "cpu/filter_kernels.h"

/* The words under one output pixel's taps, by row and column. */
typedef uint32_t footprint[TL_MAX_WARP_TAPS][TL_MAX_WARP_TAPS][TL_MOST_BANDS];

static void read_footprint(const tl_warp *warp, const uint32_t *fill, const tl_view *from,
                           int64_t u, int64_t v, footprint words) {
    const int32_t left = tl_warp_floor(u) - tl_warp_lead(warp->taps);
    const int32_t top = tl_warp_floor(v) - tl_warp_lead(warp->taps);
    const tl_pixel pixel = from->pixel;
    for (int j = 0; j < warp->taps; j++) {
        const int64_t y = tl_edge_index(top + j, (int32_t)from->height, warp->edge);
        for (int i = 0; i < warp->taps; i++) {
            const int64_t x = tl_edge_index(left + i, (int32_t)from->width, warp->edge);
            for (int c = 0; c < pixel.channels; c++)
                words[j][i][c] = x < 0 || y < 0 ? fill[c]
                                                : tl_word_at(tl_view_row(from, y, 0), pixel.sample,
                                                             x * pixel.channels + c);
        }
    }
}

static void blend_fixed(const tl_warp *warp, int channels, footprint words, int64_t u, int64_t v,
                        uint8_t *out) {
    const int16_t *across = warp->fixed + tl_warp_nearest_phase(tl_warp_fraction(u)) * warp->taps;
    const int16_t *down = warp->fixed + tl_warp_nearest_phase(tl_warp_fraction(v)) * warp->taps;
    for (int c = 0; c < channels; c++) {
        int32_t sum = 1 << (TL_WARP_COLUMN_SHIFT - 1);
        for (int j = 0; j < warp->taps; j++) {
            int32_t row = 1 << (TL_WARP_ROW_SHIFT - 1);
            for (int i = 0; i < warp->taps; i++)
                row += across[i] * (int32_t)words[j][i][c];
            sum += down[j] * (row >> TL_WARP_ROW_SHIFT);
        }
        out[c] = (uint8_t)tl_clamp(sum >> TL_WARP_COLUMN_SHIFT, 0, UINT8_MAX);
    }
}

static void real_weights(const tl_warp *warp, int64_t position, float *weights) {
    const uint32_t fraction = tl_warp_fraction(position);
    const float *here = warp->real + tl_warp_phase(fraction) * warp->taps;
    for (int i = 0; i < warp->taps; i++)
        weights[i] = tl_warp_weight(here[i], here[warp->taps + i], fraction);
}

static void blend_real(const tl_warp *warp, tl_pixel pixel, footprint words, int64_t u, int64_t v,
                       uint8_t *out) {
    float across[TL_MAX_WARP_TAPS], down[TL_MAX_WARP_TAPS], alpha = 0;
    real_weights(warp, u, across);
    real_weights(warp, v, down);
    const int last = pixel.channels - 1;
    for (int c = last; c >= 0; c--) {
        const bool is_weighted = warp->alpha == TL_ALPHA_WEIGHTED && c != last;
        float sum = 0;
        for (int j = 0; j < warp->taps; j++) {
            float row = 0;
            for (int i = 0; i < warp->taps; i++) {
                float value = tl_load(words[j][i][c], pixel.sample);
                if (is_weighted)
                    value *= tl_load(words[j][i][last], pixel.sample);
                row = tl_fma(across[i], value, row);
            }
            sum = tl_fma(down[j], row, sum);
        }
        if (c == last)
            alpha = sum;
        tl_set_word(out, pixel.sample, c,
                    tl_store(is_weighted ? tl_unpremultiply(sum, alpha) : sum, pixel.sample));
    }
}

void tl_warp_restore_fill(const tl_warp *warp, const uint32_t *fill, const tl_view *from, int64_t x,
                          int64_t y, int64_t count, uint8_t *row) {
    if (from->pixel.sample != TL_F32 || warp->edge != TL_EDGE_ZERO)
        return;
    const int32_t taps = warp->taps, lead = tl_warp_lead(taps);
    const int64_t bytes = tl_pixel_bytes(from->pixel);
    for (const int64_t end = x + count; x < end; x++)
        if (tl_warp_misses(tl_warp_floor(tl_warp_u(warp, x, y)) - lead, taps,
                           (int32_t)from->width) ||
            tl_warp_misses(tl_warp_floor(tl_warp_v(warp, x, y)) - lead, taps,
                           (int32_t)from->height))
            memcpy(row + x * bytes, fill, (size_t)bytes);
}

void tl_warp_plain(const tl_warp *warp, const uint32_t *fill, const tl_view *from, int64_t x,
                   int64_t y, int64_t count, uint8_t *row) {
    const tl_pixel pixel = from->pixel;
    footprint words = {{{0}}};
    for (const int64_t end = x + count; x < end; x++) {
        const int64_t u = tl_warp_u(warp, x, y), v = tl_warp_v(warp, x, y);
        uint8_t *out = row + x * tl_pixel_bytes(pixel);
        read_footprint(warp, fill, from, u, v, words);
        if (warp->taps == 1) {
            for (int c = 0; c < pixel.channels; c++)
                tl_set_word(out, pixel.sample, c, words[0][0][c]);
        } else if (warp->fixed) {
            blend_fixed(warp, pixel.channels, words, u, v, out);
        } else {
            blend_real(warp, pixel, words, u, v, out);
            tl_warp_restore_fill(warp, fill, from, x, y, 1, row);
        }
    }
}
