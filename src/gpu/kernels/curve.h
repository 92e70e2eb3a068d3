/* A short cut to tl_curve, for results that are multiplied by 255 and rounded.
 *
 * NVIDIA's approximate powers take three instructions in place of thirty. Over all floats, with
 * sRGB and with exponents from 0.2 to 5, they come within 0.00013 of a code of tl_curve on sm_90,
 * and PTX's error bounds allow about 0.0005. So the two can round differently only nearer than
 * DOUBT to halfway between codes. There tl_curve must decide. */
TL_FUNCTION float tl_rough_curve(float value, float knee, float slope, float gain, float lift,
                                 float exponent, float scale, float shift) {
#if TL_PTX
    float logarithm, power;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(logarithm) : "f"(tl_fma(value, gain, lift)));
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(logarithm * exponent));
    return value > knee ? tl_fma(power, scale, shift) : value * slope;
#else
    return tl_curve(value, knee, slope, gain, lift, exponent, scale, shift);
#endif
}

TL_FUNCTION bool tl_is_doubtful(float rough) {
    const float DOUBT = 0.001f, ROUNDER = 12582912.0f; /* 1.5 * 2^23 leaves no fraction */
    const float off = tl_fma(rough, 255.0f, ROUNDER - tl_fma(rough, 255.0f, ROUNDER));
    return (TL_PTX > 0) & !(fabs(off) < 0.5f - DOUBT);
}
