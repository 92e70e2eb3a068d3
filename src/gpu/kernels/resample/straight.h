/* tl_premultiply_u8 and tl_unpremultiply_u8 of a whole pixel in a word, with alpha highest. */
#include "gpu/kernels/dots.h"

/* A rounded c a / 255 is byte 2 of 257 (c a + 128), and 257 a is the byte a twice. */
TL_FUNCTION uint32_t premultiply_word(uint32_t pixel) {
    const uint32_t even = tl_permute(pixel, 0, 0x4433), odd = tl_permute(pixel, 0, 0x3344);
    uint32_t first = 257 * 128, second = first, third = first;
    asm("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(first) : "r"(even), "r"(pixel));
    asm("dp2a.lo.u32.u32 %0, %1, %2, %0;" : "+r"(second) : "r"(odd), "r"(pixel));
    asm("dp2a.hi.u32.u32 %0, %1, %2, %0;" : "+r"(third) : "r"(even), "r"(pixel));
    return tl_permute(tl_permute(first, second, 0x62), tl_permute(third, pixel, 0x72), 0x5410);
}

TL_FUNCTION uint32_t restore_word(uint32_t pixel, TL_LOCAL const uint32_t *restorers) {
    const uint32_t alpha = pixel >> 24, factor = restorers[alpha];
    return tl_pack_clamped((pixel & 0xFF) * factor >> 16,
                           tl_permute(pixel, 0, 0x4441) * factor >> 16,
                           tl_permute(pixel, 0, 0x4442) * factor >> 16, alpha);
}
