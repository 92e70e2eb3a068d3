/* Short cuts for the last point operations, with the same results. */

/* tl_encode. NVIDIA's conversions clamp by themselves, and turn NaN into 0. */
TL_FUNCTION uint32_t tl_quick_encode(float value, tl_encoding encoding, int channel) {
#if TL_PTX
    uint32_t word;
    if (encoding == TL_ENCODING_U8) {
        asm("cvt.rni.u8.f32 %0, %1;" : "=r"(word) : "f"(value));
        return word;
    }
    if (encoding == TL_ENCODING_U16) {
        asm("cvt.rni.u16.f32 %0, %1;" : "=r"(word) : "f"(value));
        return word;
    }
#endif
    return tl_encode(value, encoding, channel);
}

/* From light to a byte: tl_curve with no gain or lift, which takes 1 to 1, then 255 times that,
 * rounded.
 *
 * NVIDIA's approximate powers take three instructions in place of thirty. Over all floats, with
 * sRGB and with exponents from 0.2 to 5, they come within 0.00013 of a code of tl_curve on sm_90,
 * and PTX's error bounds allow about 0.0005. So the two can round differently only within 2^-10 of
 * halfway between codes. There tl_exact_code must decide.
 *
 * A rough code is the bits of a float between 256 and 512, whose whole part is 256 more than the
 * byte, and whose fraction is under 2^-9 if that is in doubt. */
enum { TL_CODE_SHIFT = 15, TL_CODE_DOUBT_BITS = 0x1FF << (TL_CODE_SHIFT - 9) };

/* The last three terms are those of the curve times 255, and `offset` has `rounder` added. */
TL_FUNCTION uint32_t tl_rough_code(float light, float knee, float exponent, float rounder,
                                   float slope, float scale, float offset) {
#if TL_PTX
    float value, logarithm, power, code;
    asm("cvt.sat.f32.f32 %0, %1;" : "=f"(value) : "f"(light));
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(logarithm) : "f"(value));
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(logarithm * exponent));
    /* Given a branch, the compiler loads the terms of each side anew for every sample. */
    asm("{ .reg .pred p; setp.gt.f32 p, %1, %2; selp.f32 %0, %3, %4, p; }"
        : "=f"(code)
        : "f"(value), "f"(knee), "f"(tl_fma(power, scale, offset)),
          "f"(tl_fma(value, slope, rounder)));
    return tl_bits_of(code);
#else
    return 0;
#endif
}

TL_FUNCTION bool tl_is_doubtful(uint32_t code) {
    return (code & TL_CODE_DOUBT_BITS) == 0;
}

/* Under CUDA it is seldom run, and a copy for every sample would crowd the cache of instructions.
 */
#if TL_CUDA && TL_PTX
#define TL_SELDOM_RUN static __device__ __noinline__
#else
#define TL_SELDOM_RUN TL_FUNCTION
#endif

TL_SELDOM_RUN uint32_t tl_exact_code(float light, float knee, float exponent, float slope,
                                     float scale, float shift) {
    const float value = tl_curve(light, knee, slope, 1.0f, 0.0f, exponent, scale, shift);
    return tl_quick_encode(value * 255.0f, TL_ENCODING_U8, 0) << TL_CODE_SHIFT;
}
