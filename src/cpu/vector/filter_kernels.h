/* This instruction set's table of kernels for the filters and warps. */
#ifndef TL_CPU_VECTOR_FILTER_KERNELS_H
#define TL_CPU_VECTOR_FILTER_KERNELS_H

#include "cpu/vector/fixed_blur.h"
#include "cpu/vector/flat_sums.h"
#include "cpu/vector/float_box.h"
#include "cpu/vector/float_sums.h"
#include "cpu/vector/running_sums.h"
#include "cpu/vector/warp_bands.h"

static void copy_alpha(const uint8_t *in, tl_pixel pixel, uint8_t *out, int64_t pixels) {
    const int bytes = tl_pixel_bytes(pixel);
    int64_t done = 0;
    if (pixel.channels != 3) {
        const u8v place = (u8v)(word_numbers() * 0x04040404u + 0x03020100u) & (uint8_t)(bytes - 1);
        const i32v is_alpha = (i32v)(place >= (uint8_t)(bytes - (int)pixel.sample));
        for (; done + VECTOR_BYTES <= pixels * bytes; done += VECTOR_BYTES)
            store(out + done, (u8v)choose(is_alpha, (u32v)load(in + done), (u32v)load(out + done)));
    }
    tl_filter_kernels_c.copy_alpha(in + done, pixel, out + done, pixels - done / bytes);
}

static void split(const uint8_t *in, tl_sample sample, uint32_t threshold, uint32_t below,
                  uint32_t above, uint8_t *out, int64_t count) {
    const uint32_t repeat = sample == TL_U8 ? 0x01010101u : 0x00010001u;
    const u32v limit = repeat_word(threshold * repeat);
    for (int64_t i = 0; i < count * sample; i += VECTOR_BYTES) {
        const u8v v = load(in + i);
        const i32v is_under =
            sample == TL_U8 ? (i32v)(v < (u8v)limit) : (i32v)((u16v)v < (u16v)limit);
        store_up_to(out + i,
                    (u8v)choose(is_under, repeat_word(below * repeat), repeat_word(above * repeat)),
                    VECTOR_BYTES, count * sample - i);
    }
}

const tl_filter_kernels FOR_THIS_ISA(tl_filter_kernels) = {
    .copy_alpha = copy_alpha,
    .load_floats = load_floats,
    .sum_floats = sum_floats,
    .sum_floats_along = sum_floats_along,
    .sum_float_rows = sum_float_rows,
    .store_floats = store_floats,
    .sharpen_floats = sharpen_floats,
    .load_fixed = load_fixed,
    .sum_fixed = sum_fixed,
    .finish_fixed = finish_fixed,
    .box = {{sizeof(uint32_t), slide_box_narrow, accumulate_narrow, finish_box_narrow},
            {sizeof(uint64_t), slide_box_wide, accumulate_wide, finish_box_wide}},
    .sauvola = {{sizeof(uint32_t), slide_sauvola_narrow, accumulate_narrow, finish_sauvola_narrow},
                {sizeof(uint64_t), slide_sauvola_wide, accumulate_wide, finish_sauvola_wide}},
    .window_rows = WORDS,
    .sum_windows = sum_windows,
    .add_floats = add_floats,
    .mean_floats = mean_floats,
    .split = split,
    .load_shorts = load_shorts,
    .sum_whole = {[TL_BYTE_PAIRS] = sum_byte_pairs,
                  [TL_BYTE_GROUPS] = sum_byte_groups,
                  [TL_SHORT_PAIRS] = sum_short_pairs,
                  [TL_SHORTS] = sum_shorts,
                  [TL_INTEGERS] = sum_integers},
    .slide_bytes = slide_bytes,
    .finish_flat = finish_flat,
    .warp = {warp_nearest, warp_turn, warp_fixed, warp_real},
    .warp_bands = {warp_bands_nearest, warp_bands_nearest, warp_bands_fixed, warp_bands_real},
};

#endif
