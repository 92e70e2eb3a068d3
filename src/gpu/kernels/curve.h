/* A number that rounds to the same 8-bit code as tl_curve does, once both are multiplied by 255.
 *
 * NVIDIA's approximate powers take three instructions in place of thirty. With exponents from 0.2
 * to 5, they and tl_curve are each within 0.001 of a code from the truth, so the two can round
 * differently only nearer than DOUBT to halfway between codes. There tl_curve decides. */
TL_FUNCTION float tl_curve_for_byte(float value, float knee, float slope, float gain, float lift,
                                    float exponent, float scale, float shift) {
#if TL_PTX
    const float DOUBT = 0.004f, ROUNDER = 12582912.0f; /* 1.5 * 2^23 leaves no fraction */
    float logarithm, power;
    asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(logarithm) : "f"(tl_fma(value, gain, lift)));
    asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(power) : "f"(logarithm * exponent));
    const float rough = value > knee ? tl_fma(power, scale, shift) : value * slope;
    const float off = tl_fma(rough, 255.0f, ROUNDER - tl_fma(rough, 255.0f, ROUNDER));
    if (fabs(off) < 0.5f - DOUBT)
        return rough;
#endif
    return tl_curve(value, knee, slope, gain, lift, exponent, scale, shift);
}
