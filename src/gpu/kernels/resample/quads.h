/* Quads, which byte dot products and tensor cores multiply: four samples of one channel in a word.
 * The horizontal pass takes quads along a row. It packs its results into quads down a column, so a
 * row of the ring is four rows of the image, with a word for each sample. */
#include "gpu/kernels/dots.h"
#include "gpu/kernels/resample/tile.h"

/* From the words that hold four interleaved pixels to a quad for each channel. */
TL_FUNCTION tl_words split_channels(tl_words raw, int channels) {
    const uint32_t *v = raw.c;
    tl_words quads = raw;
    if (channels == 2) {
        quads.c[0] = tl_permute(v[0], v[1], 0x6420);
        quads.c[1] = tl_permute(v[0], v[1], 0x7531);
    } else if (channels == 3) {
        const uint32_t early = tl_permute(v[0], v[1], 0x5421);
        const uint32_t late = tl_permute(v[1], v[2], 0x6532);
        quads.c[0] = tl_permute(v[0], late, 0x6430);
        quads.c[1] = tl_permute(early, late, 0x7520);
        quads.c[2] = tl_permute(early, v[2], 0x7431);
    } else if (channels == 4) {
        UNROLL
        for (int c = 0; c < 4; c += 2) {
            const uint32_t early = tl_permute(v[0], v[1], c ? 0x7362 : 0x5140);
            const uint32_t late = tl_permute(v[2], v[3], c ? 0x7362 : 0x5140);
            quads.c[c] = tl_permute(early, late, 0x5410);
            quads.c[c + 1] = tl_permute(early, late, 0x7632);
        }
    }
    return quads;
}

/* The quads of four pixels, after the point stages that are fused into the load. */
TL_FUNCTION tl_words quads_of_pixels(const tl_call *call, const tl_words *pixels) {
    tl_words quads;
    UNROLL
    for (int i = 0; i < TL_QUAD; i++) {
        const tl_words pixel = tl_before(call, pixels[i]);
        UNROLL
        for (int c = 0; c < 4; c++)
            quads.c[c] = i ? quads.c[c] | pixel.c[c] << (8 * i) : pixel.c[c];
    }
    return quads;
}

/* The same from 8-bit words as they lie in memory, interleaved or one from each plane. */
TL_FUNCTION tl_words quads_of_words(const tl_call *call, tl_words raw, bool planar) {
    if (!TL_HAS_BEFORE)
        return planar ? raw : split_channels(raw, TL_FROM_CHANNELS);
    tl_words pixels[TL_QUAD];
    UNROLL
    for (int i = 0; i < TL_QUAD; i++) {
        UNROLL
        for (int c = 0; c < 4; c++) {
            const int index = planar ? c * TL_QUAD + i : i * TL_FROM_CHANNELS + c;
            pixels[i].c[c] = c < TL_FROM_CHANNELS ? tl_take_sample(raw.c, index, 1) : 0;
        }
    }
    return quads_of_pixels(call, pixels);
}

/* A sum from the sums of its weights' three limbs. */
TL_FUNCTION uint32_t join_limbs(uint32_t low, uint32_t middle, uint32_t high) {
    return (high * 256 + middle) * 256 + low;
}

/* Four whole sums, as samples. */
TL_FUNCTION uint32_t pack_quad(tl_words sums) {
    return tl_pack_clamped((int32_t)sums.c[0] >> TL_FIXED_BITS, (int32_t)sums.c[1] >> TL_FIXED_BITS,
                           (int32_t)sums.c[2] >> TL_FIXED_BITS,
                           (int32_t)sums.c[3] >> TL_FIXED_BITS);
}
