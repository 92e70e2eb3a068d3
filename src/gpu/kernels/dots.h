/* Dot products of unsigned bytes with signed weights, and packing: one instruction each on most
 * GPUs. */
#ifndef TL_GPU_KERNELS_DOTS_H
#define TL_GPU_KERNELS_DOTS_H

/* `sum` plus four bytes times four 8-bit weights. */
TL_FUNCTION int32_t tl_dot4(uint32_t bytes, uint32_t weights, int32_t sum) {
#if TL_PTX >= 61
    asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(sum) : "r"(bytes), "r"(weights));
#elif TL_INTEGER_DOT && defined(__opencl_c_integer_dot_product_input_4x8bit_packed)
    sum += dot_4x8packed_us_int(bytes, weights);
#else
    UNROLL
    for (int i = 0; i < 4; i++)
        sum += (int32_t)(bytes >> (8 * i) & 0xFF) * (int8_t)(weights >> (8 * i));
#endif
    return sum;
}

/* `sum` plus two bytes times two 16-bit weights. `pair` is a constant: 0 for the low two bytes,
 * 1 for the high two. */
TL_FUNCTION int32_t tl_dot2(uint32_t bytes, int pair, uint32_t weights, int32_t sum) {
#if TL_PTX >= 61
    if (pair)
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    else
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
#else
    UNROLL
    for (int i = 0; i < 2; i++)
        sum += (int32_t)(bytes >> (16 * pair + 8 * i) & 0xFF) * (int16_t)(weights >> (16 * i));
#endif
    return sum;
}

/* Byte `place` of a word, a constant, times a 16-bit weight with no sign. */
TL_FUNCTION int32_t tl_weigh_byte(uint32_t bytes, int place, uint32_t weight) {
#if TL_PTX >= 61
    int32_t product;
    weight <<= place % 2 * 16;
    if (place / 2)
        asm("dp2a.hi.u32.u32 %0, %1, %2, 0;" : "=r"(product) : "r"(weight), "r"(bytes));
    else
        asm("dp2a.lo.u32.u32 %0, %1, %2, 0;" : "=r"(product) : "r"(weight), "r"(bytes));
    return product;
#else
    return (int32_t)((bytes >> (8 * place) & 0xFF) * weight);
#endif
}

/* Byte `place` of each of four words, the first lowest. */
TL_FUNCTION uint32_t tl_pack_bytes(uint32_t a, uint32_t b, uint32_t c, uint32_t d, int place) {
    const uint32_t selector = 0x40 + 0x11 * place;
    return tl_permute(tl_permute(a, b, selector), tl_permute(c, d, selector), 0x5410);
}

/* Four numbers, each clamped to 0 .. 255, the first lowest. */
TL_FUNCTION uint32_t tl_pack_clamped(int32_t a, int32_t b, int32_t c, int32_t d) {
#if TL_PTX >= 75
    uint32_t high, bytes;
    asm("cvt.pack.sat.u8.s32.b32 %0, %2, %1, 0;" : "=r"(high) : "r"(c), "r"(d));
    asm("cvt.pack.sat.u8.s32.b32 %0, %2, %1, %3;" : "=r"(bytes) : "r"(a), "r"(b), "r"(high));
    return bytes;
#else
    return (uint32_t)tl_clamp(a, 0, 255) | (uint32_t)tl_clamp(b, 0, 255) << 8 |
           (uint32_t)tl_clamp(c, 0, 255) << 16 | (uint32_t)tl_clamp(d, 0, 255) << 24;
#endif
}

#endif
