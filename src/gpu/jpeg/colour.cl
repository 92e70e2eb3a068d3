/* Planes to pixels, with libjpeg's "fancy" upsampling: a thread makes a run of a row. Cb and Cr go
 * through the sums together, as the halves of a word. At an edge the last real sample repeats, and
 * not what pads the MCU. */
#include "gpu/jpeg/huffman.clh"
#include "gpu/kernels/dots.h"

enum { RUN = TL_JPEG_RUN, BOTH = 0x10001 };

TL_FUNCTION uint32_t pair_at(TL_GLOBAL const uint8_t *cb, TL_GLOBAL const uint8_t *cr, int32_t at) {
    return tl_read(cb + at) | (uint32_t)tl_read(cr + at) << 16;
}

/* Four neighbours, each three times the near row plus the far one. */
TL_FUNCTION void blend_four(TL_GLOBAL const uint8_t *cb, TL_GLOBAL const uint8_t *cr, int32_t near,
                            int32_t far, uint32_t *sums) {
    const uint32_t near_cb = tl_read((TL_GLOBAL const uint32_t *)(cb + near)),
                   near_cr = tl_read((TL_GLOBAL const uint32_t *)(cr + near)),
                   far_cb = tl_read((TL_GLOBAL const uint32_t *)(cb + far)),
                   far_cr = tl_read((TL_GLOBAL const uint32_t *)(cr + far));
    UNROLL
    for (int i = 0; i < 4; i++) {
        const uint32_t selector = 0x0400 + 0x0101 * i;
        sums[i] = 3 * (tl_permute(near_cb, near_cr, selector) & 0xFF * BOTH) +
                  (tl_permute(far_cb, far_cr, selector) & 0xFF * BOTH);
    }
}

/* x and y count from the planes' corner. Roundings alternate, so that they cancel. */
TL_FUNCTION void upsample(const tl_call *call, TL_GLOBAL const tl_jpeg_file *file, int32_t x,
                          int32_t y, uint32_t *chroma) {
    TL_GLOBAL const uint8_t *cb = MADE(call, const uint8_t, file->planes[1]),
                            *cr = MADE(call, const uint8_t, file->planes[2]);
    const int32_t pitch = 8 * file->columns, down = file->down_shift;
    const int32_t near = (y >> down) * pitch;
    const int32_t far =
        tl_clamp((y >> down) + (y % 2 ? down : -down), 0, file->last_chroma_y) * pitch;
    if (!file->across_shift) {
        blend_four(cb, cr, near + x, far + x, chroma);
        blend_four(cb, cr, near + x + 4, far + x + 4, chroma + 4);
        UNROLL
        for (int i = 0; i < RUN; i++)
            chroma[i] = (chroma[i] + (1 + y % 2) * BOTH) >> 2;
        return;
    }
    const int32_t last = file->last_chroma_x, left = max(x / 2 - 1, 0),
                  right = min(x / 2 + 4, last);
    uint32_t sums[RUN / 2 + 2];
    sums[0] = 3 * pair_at(cb, cr, near + left) + pair_at(cb, cr, far + left);
    blend_four(cb, cr, near + x / 2, far + x / 2, sums + 1);
    sums[5] = 3 * pair_at(cb, cr, near + right) + pair_at(cb, cr, far + right);
    UNROLL
    for (int i = 1; i < RUN / 2; i++)
        sums[i + 1] = x / 2 + i > last ? sums[5] : sums[i + 1];
    const uint32_t even = (down ? 8 : 4) * BOTH, odd = (down ? 7 : 8) * BOTH;
    UNROLL
    for (int i = 0; i < RUN; i++)
        chroma[i] = (3 * sums[i / 2 + 1] + sums[i / 2 + i % 2 * 2] + (i % 2 ? odd : even)) >> 4;
}

/* The first `count` of a run's bytes. */
TL_FUNCTION void store(TL_GLOBAL uint8_t *to, const uint32_t *words, int bytes, int32_t count) {
    const uint32_t flaws = (uint32_t)(size_t)to % 8 | (count < bytes);
    UNROLL
    for (int i = 0; flaws == 0 && i < bytes / 8; i++)
        ((TL_GLOBAL uint2 *)to)[i] = make_uint2(words[2 * i], words[2 * i + 1]);
    UNROLL
    for (int i = 0; flaws == 4 && i < bytes / 4; i++)
        ((TL_GLOBAL uint32_t *)to)[i] = words[i];
    if (flaws % 4 == 0)
        return;
    UNROLL
    for (int i = 0; i < bytes; i++)
        if (i < count)
            to[i] = (uint8_t)(words[i / 4] >> (8 * (i % 4)));
}

/* x and y count from the first pixel that is made. */
TL_FUNCTION void make_run(const tl_call *call, TL_GLOBAL const tl_jpeg_file *file, int32_t x,
                          int32_t y) {
    const int32_t plane_x = file->x + x - (8 * file->left << file->across_shift),
                  plane_y = file->y + y - (8 * file->top << file->down_shift);
    const uint2 eight = tl_read(MADE(call, const uint2, file->planes[0]) +
                                (plane_y * (file->columns << file->across_shift) + plane_x / 8));
    const uint32_t luma[2] = {eight.x, eight.y};
    const int32_t count = min(file->width - x, (int32_t)RUN);
    const int64_t channel_stride = file->channel_stride;
    TL_GLOBAL uint8_t *row = MADE(call, uint8_t, file->pixels + y * file->y_stride);
    if (file->components == 1) {
        store(row + x, luma, RUN, count);
        return;
    }
    uint32_t chroma[RUN], words[6];
    int32_t rgb[3 * RUN];
    upsample(call, file, plane_x, plane_y, chroma);
    UNROLL
    for (int i = 0; i < RUN; i++) { /* libjpeg's factors, with 16 bits of fraction */
        const int32_t level = (int32_t)((luma[i / 4] >> (8 * (i % 4)) & 255) << 16) + 0x8000;
        const int32_t cb = (int32_t)(chroma[i] & 255) - 128,
                      cr = (int32_t)(chroma[i] >> 16 & 255) - 128;
        rgb[3 * i] = (level + 91881 * cr) >> 16;
        rgb[3 * i + 1] = (level - 22554 * cb - 46802 * cr) >> 16;
        rgb[3 * i + 2] = (level + 116130 * cb) >> 16;
    }
    if (channel_stride == 1) {
        UNROLL
        for (int i = 0; i < 6; i++)
            words[i] = tl_pack_clamped(rgb[4 * i], rgb[4 * i + 1], rgb[4 * i + 2], rgb[4 * i + 3]);
        store(row + 3 * x, words, 3 * RUN, 3 * count);
        return;
    }
    UNROLL
    for (int c = 0; c < 3; c++) {
        words[0] = tl_pack_clamped(rgb[c], rgb[c + 3], rgb[c + 6], rgb[c + 9]);
        words[1] = tl_pack_clamped(rgb[c + 12], rgb[c + 15], rgb[c + 18], rgb[c + 21]);
        store(row + c * channel_stride + x, words, RUN, count);
    }
}

TL_KERNEL(jpeg_colour, tl_jpeg_parameters) {
    TL_GLOBAL const tl_jpeg_file *file = file_of(call, parameters);
    const bool is_refused = was_refused(file, TL_JPEG_JUDGES);
    const uint32_t first = call->group_x * TL_THREADS + call->thread;
    const uint32_t runs = (file->width + RUN - 1) / RUN,
                   count = is_refused ? 0 : runs * file->height;
    if (first == 0)
        *(TL_GLOBAL uint32_t *)(call->extra.base + file->verdict) = is_refused;
    NO_UNROLL
    for (uint32_t index = first; index < count; index += call->groups_x * TL_THREADS)
        make_run(call, file, index % runs * RUN, index / runs);
}
