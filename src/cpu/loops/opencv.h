/* TL_STAGE_OPENCV. */
#ifndef TL_CPU_LOOPS_OPENCV_H
#define TL_CPU_LOOPS_OPENCV_H

#include "cpu/loops/common.h"

#ifdef VECTOR_BYTES

/* A lane takes one output's two pixels, as pairs of each channel. */
static void linear_across(tl_linear_taps taps, int channels, const uint8_t *in, int16_t *out,
                          int64_t pixels) {
    uint8_t pairing[LANE_BYTES], closing[LANE_BYTES];
    for (int i = 0; i < LANE_BYTES; i++) {
        pairing[i] = i % 2 ? NO_BYTE : (uint8_t)(i / 4 + i / 2 % 2 * channels);
        closing[i] = (uint8_t)((i < 2 * channels ? i : i - 2 * channels + 8) % LANE_BYTES);
    }
    const u8v pairs = repeat_lane(pairing), closed = repeat_lane(closing);
    for (int64_t x = 0; x < pixels; x += 2 * LANES) {
        const uint8_t *from[2 * LANES], *weights[2 * LANES];
        uint8_t *to[LANES];
        i32v sums[2];
        UNROLL
        for (int i = 0; i < 2 * LANES; i++) {
            from[i] = in + taps.starts[x + i];
            weights[i] = (const uint8_t *)(taps.weights + (x + i) * TL_LINEAR_WEIGHTS);
            to[i / 2] = (uint8_t *)(out + (x + i / 2 * 2) * channels);
        }
        UNROLL
        for (int i = 0; i < 2; i++)
            sums[i] = multiply_pairs((i16v)shuffle(load_lanes(from + i, 2, 0), pairs),
                                     (i16v)load_lanes(weights + i, 2, 0)) >>
                      TL_OPENCV_DROPPED_BITS;
        store_lanes(to, 1, 0, shuffle((u8v)pack_halves(sums[0], sums[1]), closed));
    }
}

#else

static void linear_across(tl_linear_taps taps, int channels, const uint8_t *in, int16_t *out,
                          int64_t pixels) {
    for (int64_t x = 0; x < pixels; x++)
        for (int c = 0; c < channels; c++) {
            const uint8_t *left = in + taps.starts[x] + c;
            const int16_t *weights = taps.weights + x * TL_LINEAR_WEIGHTS;
            *out++ = (int16_t)((left[0] * weights[0] + left[channels] * weights[1]) >>
                               TL_OPENCV_DROPPED_BITS);
        }
}

#endif

static void linear_down(const int16_t *restrict upper, const int16_t *restrict lower,
                        const int32_t *weights, uint8_t *restrict out, int64_t samples) {
    const int16_t upper_weight = (int16_t)weights[0], lower_weight = (int16_t)weights[1];
    for (int64_t i = 0; i < samples; i++)
        out[i] = (uint8_t)tl_opencv_down(upper[i], lower[i], upper_weight, lower_weight);
}

/* Samples are finite and weights past an output's last are 0, so all may take as many taps. */
INLINE void area_across(int taps, const tl_stage *stage, const float *in, float *out) {
    const tl_axis axis = stage->resample.x;
    const int64_t channels = stage->in.pixel.channels, width = stage->out.width;
    for (int64_t x = 0; x < width; x++) {
        const float *pixel = in + axis.first[x] * channels, *weights = axis.real + x * taps;
        float_pixel sum = *(const float_pixel *)pixel * weights[0];
        for (int tap = 1; tap < taps; tap++)
            sum += *(const float_pixel *)(pixel + tap * channels) * weights[tap];
        *(float_pixel *)(out + x * channels) = sum;
    }
}

static void add_area(const tl_stage *stage, const float *in, float weight, float *restrict spare,
                     float *restrict sums) {
    const int taps = stage->resample.x.taps;
    if (in && taps <= 4)
        WITH_CONSTANT(area_across, taps, stage, in, spare);
    else if (in)
        area_across(taps, stage, in, spare);
    const int64_t samples = stage->out.width * stage->out.pixel.channels;
    for (int64_t i = 0; i < samples; i++)
        sums[i] += spare[i] * weight;
}

static void store_area(const float *restrict sums, uint8_t *restrict out, int64_t samples) {
    for (int64_t i = 0; i < samples; i++)
        out[i] = (uint8_t)tl_store(sums[i], TL_U8);
}

static void add_block(const uint8_t *restrict in, bool is_first, int32_t *restrict sums,
                      int64_t samples) {
    for (int64_t i = 0; is_first && i < samples; i++)
        sums[i] = in[i];
    for (int64_t i = 0; !is_first && i < samples; i++)
        sums[i] += in[i];
}

INLINE void blocks_across(int taps, const tl_stage *stage, const int32_t *in, int32_t *out) {
    const int64_t channels = stage->in.pixel.channels, width = stage->out.width;
    in += stage->resample.x.first[0] * channels;
    for (int64_t x = 0; x < width; x++, in += taps * channels) {
        whole_pixel sum = *(const whole_pixel *)in;
        for (int tap = 1; tap < taps; tap++)
            sum += *(const whole_pixel *)(in + tap * channels);
        *(whole_pixel *)(out + x * channels) = sum;
    }
}

static void store_blocks(const tl_stage *stage, const int32_t *sums, int32_t *restrict spare,
                         uint8_t *restrict out) {
    const int taps = stage->resample.x.taps;
    if (taps <= 4)
        WITH_CONSTANT(blocks_across, taps, stage, sums, spare);
    else
        blocks_across(taps, stage, sums, spare);
    const int64_t samples = stage->out.width * stage->out.pixel.channels;
    const float scale = stage->resample.opencv.block_scale;
    for (int64_t i = 0; i < samples; i++)
        out[i] = (uint8_t)tl_opencv_mean(spare[i], scale);
}

#endif
