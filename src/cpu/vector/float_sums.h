/* Float sums: elements are neighbouring outputs, so each takes its taps in the stated order.
 *
 * A multiply-add that loads its own operand waits for the load. So several sets of outputs are
 * summed at once, whose windows are staggered by a few taps, and each load serves all the sets
 * that have that tap. */
#ifndef TL_CPU_VECTOR_FLOAT_SUMS_H
#define TL_CPU_VECTOR_FLOAT_SUMS_H

#include "base/memory.h"
#include "cpu/filter_kernels.h"
#include "cpu/vector/common.h"

enum { FLOAT_SUMS = 12 }; /* in flight, to hide a multiply-add's latency */

/* Constants: sets * vectors <= FLOAT_SUMS. A set's vectors lie in runs, with gaps between. */
typedef struct sum_shape {
    int sets, vectors, run, gap;
    bool fetches; /* the rows are far apart, and may have left the near caches */
} sum_shape;

INLINE int offset_of(sum_shape shape, int vector) {
    return (vector + vector / shape.run * shape.gap) * WORDS;
}

/* Rows `from` .. `to` - 1, for the sets `low` .. `high`. Set k's tap j reads row j + k * stagger.
 */
INLINE void add_rows(const tl_taps *taps, int64_t first, int64_t stagger, int64_t from, int64_t to,
                     int low, int high, sum_shape shape, f32v *block) {
    const float *weights = taps->weights;
    for (int64_t j = from; j < to; j++) {
        const float *row = (const float *)taps->rows[j] + first;
        f32v samples[FLOAT_SUMS], factors[FLOAT_SUMS];
        PIN_POINTER(row);
        const bool holds_samples = shape.vectors < shape.sets;
        UNROLL
        for (int i = 0; i < shape.sets * shape.vectors; i++) {
            const int k = holds_samples ? i / shape.vectors : i % shape.sets;
            const int v = holds_samples ? i % shape.vectors : i / shape.sets;
            if (k == low)
                samples[v] = (f32v)load_once(row + offset_of(shape, v));
            if (k < low || k > high)
                continue;
            if (v == 0)
                factors[k] = repeat_float(weights[j - k * stagger]);
            f32v *sum = &block[k * shape.vectors + v];
            *sum = multiply_add(factors[k], samples[v], *sum);
            PIN(*sum);
        }
        if (!shape.fetches)
            continue;
        UNROLL
        for (int line = 0; line < shape.vectors * VECTOR_BYTES; line += TL_ALIGNMENT)
            fetch_later((const uint8_t *)row, 2 * shape.vectors * VECTOR_BYTES + line);
    }
}

/* Taps `start` .. `end` - 1 of every set. As the rows go by, sets join and leave in order. */
INLINE void sum_block(const tl_taps *taps, int64_t first, int64_t stagger, int64_t start,
                      int64_t end, sum_shape shape, f32v *block) {
    UNROLL
    for (int i = 0; i < shape.sets * shape.vectors; i++)
        block[i] = (f32v){0};
    UNROLL
    for (int low = 0; low < shape.sets; low++) {
        UNROLL
        for (int high = low; high < shape.sets; high++) {
            const int64_t joined = start + high * stagger, left = end + (low - 1) * stagger;
            const int64_t to = high + 1 < shape.sets ? tl_min(joined, left) : left;
            add_rows(taps, first, stagger, low ? tl_max(joined, left) : joined, to + stagger, low,
                     high, shape, block);
        }
    }
}

/* Set k goes to `sums` + k * `set_stride`. */
INLINE void sum_sets(const tl_taps *taps, int64_t first, int64_t stagger, float *sums,
                     int64_t set_stride, sum_shape shape) {
    f32v block[FLOAT_SUMS], excess[FLOAT_SUMS];
    for (int64_t start = 0; start < taps->count; start += TL_SUM_BLOCK) {
        sum_block(taps, first, stagger, start, tl_min(start + TL_SUM_BLOCK, taps->count), shape,
                  block);
        if (start > 0) {
            UNROLL
            for (int i = 0; i < shape.sets * shape.vectors; i++) {
                f32v total = (f32v)load(sums + i / shape.vectors * set_stride +
                                        offset_of(shape, i % shape.vectors));
                f32v lost = start == TL_SUM_BLOCK ? (f32v){0} : excess[i];
                add_compensated(&total, &lost, block[i]);
                excess[i] = lost;
                block[i] = total;
            }
        }
        UNROLL
        for (int i = 0; i < shape.sets * shape.vectors; i++)
            store(sums + i / shape.vectors * set_stride + offset_of(shape, i % shape.vectors),
                  (u8v)block[i]);
    }
}

/* Without staggering, for what is left over. */
static void sum_floats(const tl_taps *given, int64_t first, float *sums, int64_t count) {
    enum { MANY = 8, FEW = 2 };
    const tl_taps taps = *given;
    int64_t i = 0;
    for (; count - i > (MANY - 1) * WORDS; i += MANY * WORDS)
        sum_sets(&taps, first + i, 0, sums + i, 0, (sum_shape){1, MANY, MANY, 0, false});
    for (; i < count; i += FEW * WORDS)
        sum_sets(&taps, first + i, 0, sums + i, 0, (sum_shape){1, FEW, FEW, 0, false});
}

/* The second set is the vectors that follow the first's, by a whole number of pixels. */
INLINE void sum_along_channels(const tl_taps *given, float *sums, int64_t count, int channels) {
    const tl_taps taps = *given;
    const int run = channels == 3 ? 3 : 1;
    const sum_shape shape = {2, FLOAT_SUMS / 2, run, run, false};
    int64_t i = 0;
    for (; count - i >= FLOAT_SUMS * WORDS; i += FLOAT_SUMS * WORDS)
        sum_sets(&taps, i, run * WORDS / channels, sums + i, (int64_t)run * WORDS, shape);
    sum_floats(&taps, i, sums + i, count - i);
}

static void sum_floats_along(const tl_taps *taps, int channels, float *sums, int64_t count) {
    if (channels > TL_MAX_CHANNELS)
        sum_floats(taps, 0, sums, count);
    else
        FOR_CHANNELS(channels, sum_along_channels, taps, sums, count);
}

INLINE void sum_rows_of(const tl_taps *given, int stagger, int64_t first, float *sums,
                        int64_t count, bool fetches) {
    enum { VECTORS = FLOAT_SUMS / TL_FLOAT_ROWS };
    const tl_taps taps = *given;
    const sum_shape shape = {TL_FLOAT_ROWS, VECTORS, VECTORS, 0, fetches};
    int64_t i = 0;
    for (; count - i > (VECTORS - 1) * WORDS; i += VECTORS * WORDS)
        sum_sets(&taps, first + i, stagger, sums + i, TL_FLOAT_ROW_SAMPLES, shape);
    for (int k = 0; k < TL_FLOAT_ROWS && i < count; k++)
        sum_floats(&(tl_taps){taps.rows + k * stagger, taps.weights, taps.count}, first + i,
                   sums + k * TL_FLOAT_ROW_SAMPLES + i, count - i);
}

static void sum_float_rows(const tl_taps *taps, int stagger, int64_t first, float *sums,
                           int64_t count) {
    if (stagger == 1)
        sum_rows_of(taps, 1, first, sums, count, true);
    else
        sum_rows_of(taps, stagger, first, sums, count, false);
}

#endif
