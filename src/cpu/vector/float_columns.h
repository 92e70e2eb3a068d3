/* Between rows and columns of floats. A column is a vector: the same sample of WORDS rows, which
 * are a group. Where a batch has several groups, a sample's columns lie side by side. */
#ifndef TL_CPU_VECTOR_FLOAT_COLUMNS_H
#define TL_CPU_VECTOR_FLOAT_COLUMNS_H

#include "cpu/vector/common.h"
#include "cpu/vector/transpose.h"
#include "plan/point.h"

enum { LANE_FLOATS = LANE_BYTES / TL_F32 };
/* make_columns makes fewer than so many beyond those asked for. */
enum { MOST_SAMPLES_AT_ONCE = LANE_BYTES };

/* A lane of each row, whose words hold one, two or four samples. */
INLINE void transpose_words(const uint8_t *const *in, int64_t offset, tl_sample sample, int groups,
                            f32v *columns) {
    const int parts = TL_F32 / sample, bits = 8 * (int)sample;
    u8v words[LANE_FLOATS];
    UNROLL
    for (int i = 0; i < LANE_FLOATS; i++)
        words[i] = load_lanes(in + i, LANE_FLOATS, offset);
    zip_rounds(words, LANE_FLOATS, TL_F32, 2);
    UNROLL
    for (int i = 0; i < LANE_FLOATS * parts; i++) {
        const u32v word = (u32v)words[i / parts];
        columns[i * groups] =
            parts == 1 ? (f32v)word
                       : to_floats(word >> bits * (i % parts) & UINT32_MAX >> (32 - bits));
    }
}

INLINE int64_t transpose_samples(const uint8_t *const *in, int64_t begin, int64_t end, int groups,
                                 f32v *columns, tl_sample sample) {
    const int step = LANE_BYTES / sample;
    end = begin + tl_round_up(end - begin, step);
    for (int64_t at = begin * sample; at < end * sample;
         at += LANE_BYTES, columns += step * groups) {
        UNROLL
        for (int g = 0; g < groups; g++)
            transpose_words(in + g * WORDS, at, sample, groups, columns + g);
    }
    return end;
}

/* Looking up is a load for each sample anyway, so it transposes for free. A row's codes are loaded
 * together, since shifts cost less than loads. The pins keep a compiler to few registers. */
INLINE void look_up_columns(const float *table, const uint8_t *const *in, int64_t at, int count,
                            int channels, int groups, f32v *columns) {
    f32v levels[sizeof(uint64_t)];
    UNROLL
    for (int row = 0; row < WORDS; row++) {
        uint64_t codes;
        memcpy(&codes, in[row] + at, sizeof codes);
        UNROLL
        for (int i = 0; i < count; i++) {
            uint64_t code = codes >> i % 2 * 8 & UINT8_MAX;
            PIN_POINTER(code);
            const float *level = table + i % channels * 256 + code;
            levels[i] = row ? load_into(levels[i], row, level) : repeat_float(*level);
            PIN(levels[i]);
            if (i % 2 && i + 1 < count) {
                codes >>= 16;
                PIN_POINTER(codes);
            }
        }
    }
    UNROLL
    for (int i = 0; i < count; i++)
        columns[i * groups] = levels[i];
}

INLINE int64_t look_up_samples(const float *table, const uint8_t *const *in, int64_t begin,
                               int64_t end, int groups, f32v *columns, int channels) {
    const int step = channels == 3 ? 6 : 8;
    for (; begin < end; begin += step, columns += step * groups)
        for (int g = 0; g < groups; g++)
            look_up_columns(table, in + g * WORDS, begin, step, channels, groups, columns + g);
    return begin;
}

/* Of a sample of the rows. */
INLINE int widened_bytes(const tl_point *widening) {
    return widening ? (int)widening->in.sample : TL_F32;
}

/* Makes the columns of samples `begin` .. `end` - 1 and a few more, and gives the end of those.
 * `op` makes floats of them, or is NULL. */
INLINE int64_t make_columns(const tl_point *op, const uint8_t *const *in, int64_t begin,
                            int64_t end, int groups, f32v *columns) {
    if (op && op->kind == TL_POINT_LOOKUP)
        return FOR_CHANNELS(op->in.channels, look_up_samples, op->table, in, begin, end, groups,
                            columns);
    return FOR_SAMPLE(widened_bytes(op), transpose_samples, in, begin, end, groups, columns);
}

/* Of sums of widened samples, which are too small to need clamping. */
INLINE u8v round_to_halves(f32v first, f32v second) {
    const i32v words[] = {round_to_integers(first), round_to_integers(second)};
    return unzip_packed((u8v)pack_unsigned_halves(words[0], words[1]));
}

/* Writes one group's rows from sample `begin` on, in whole vectors. */
INLINE void write_columns(const f32v *columns, int groups, int64_t begin, int64_t end,
                          uint8_t *const *rows) {
    uint8_t *out[WORDS]; /* which no store can change */
    memcpy((void *)out, (const void *)rows, sizeof out);
    for (int64_t at = begin * TL_F32; at < end * TL_F32; at += VECTOR_BYTES) {
        const uint8_t *from[WORDS];
        UNROLL
        for (int i = 0; i < WORDS; i++, columns += groups)
            from[i] = (const uint8_t *)columns;
        UNROLL
        for (int lane = 0; lane < LANES; lane++) {
            u8v samples[LANE_FLOATS];
            UNROLL
            for (int r = 0; r < LANE_FLOATS; r++)
                samples[r] = load_lanes(from + r, LANE_FLOATS, lane * LANE_BYTES);
            zip_rounds(samples, LANE_FLOATS, TL_F32, 2);
            UNROLL
            for (int r = 0; r < LANE_FLOATS; r++)
                store(out[lane * LANE_FLOATS + r] + at, samples[r]);
        }
    }
}

#endif
