/* Resampling floats. A vector spans outputs that have the same weights, never taps, so that each
 * sum is taken in the stated order: neighbours in a row going down, and the same sample of a batch
 * of rows going across. */
#ifndef TL_CPU_VECTOR_RESAMPLE_F32_H
#define TL_CPU_VECTOR_RESAMPLE_F32_H

#include "cpu/resample.h"
#include "cpu/vector/common.h"
#include "cpu/vector/transpose.h"

enum { LANE_FLOATS = LANE_BYTES / TL_F32 };

/* ---- Across ------------------------------------------------------------------------------- */

/* Outputs are written CHUNK at a time. Two are summed at once, to hide the latency of a sum. */
enum { CHUNK = 16, TOGETHER = 2, SPARE_COLUMNS = 16384 / VECTOR_BYTES };

/* Samples are brought in LEAD ahead of need; from a table, whole pixels at a time. */
enum { LEAD = 48, LOOKED_UP = 48 };

/* Transposed input: a vector for each of the row's samples begin .. end - 1. */
typedef struct column_window {
    f32v *columns;
    int64_t capacity, begin, end, last; /* no sample from `last` on is needed */
} column_window;

static int64_t window_capacity(const tl_resampler *self) {
    return (int64_t)2 * TOGETHER * self->axis->taps * self->channels + LEAD + LOOKED_UP +
           SPARE_COLUMNS;
}

/* A lane of each row, whose words hold one, two or four samples. */
INLINE void transpose_words(const uint8_t *const *in, int64_t offset, tl_sample sample,
                            f32v *columns) {
    const int parts = TL_F32 / sample, bits = 8 * (int)sample;
    u8v words[LANE_FLOATS];
    UNROLL
    for (int i = 0; i < LANE_FLOATS; i++)
        words[i] = load_lanes(in + i, LANE_FLOATS, offset);
    UNROLL
    for (int r = 0; r < LANES; r++)
        fetch(in[(uint64_t)offset / LANE_BYTES % 4 * LANES + r], offset + 256);
    zip_rounds(words, LANE_FLOATS, TL_F32, 2);
    UNROLL
    for (int i = 0; i < LANE_FLOATS * parts; i++) {
        const u32v word = (u32v)words[i / parts];
        columns[i] = parts == 1 ? (f32v)word
                                : to_floats(word >> bits * (i % parts) & UINT32_MAX >> (32 - bits));
    }
}

/* Looking up is a store for each sample anyway, so it transposes for free. */
INLINE void look_up_columns(const float *table, const uint8_t *const *in, int64_t offset,
                            int channels, f32v *columns) {
    enum { ROWS = WORDS < 8 ? WORDS : 8 }; /* whose stores share a cache line */
    for (int first = 0; first < WORDS; first += ROWS) {
        const uint8_t *rows[ROWS];
        UNROLL
        for (int r = 0; r < ROWS; r++)
            fetch(rows[r] = in[first + r] + offset, 256);
        for (int64_t pixel = 0; pixel < LOOKED_UP; pixel += channels) {
            uint8_t *to = (uint8_t *)(columns + pixel);
#pragma GCC unroll 32
            for (int i = 0; i < channels * ROWS; i++) {
                const int c = i / ROWS, r = i % ROWS;
                uint32_t word =
                    tl_word_at((const uint8_t *)(table + c * 256), TL_F32, rows[r][pixel + c]);
                PIN_POINTER(word); /* gathering these into a vector is slower */
                tl_set_word(to, TL_F32, c * WORDS + first + r, word);
            }
        }
    }
}

INLINE void transpose_until(column_window *window, const uint8_t *const *in, int64_t end,
                            tl_sample sample) {
    for (int64_t next = window->end; next < end; window->end = next += LANE_BYTES / sample)
        transpose_words(in, next * sample, sample, window->columns + (next - window->begin));
}

INLINE void look_up_until(column_window *window, const float *table, const uint8_t *const *in,
                          int64_t end, int channels) {
    for (int64_t next = window->end; next < end; window->end = next += LOOKED_UP)
        look_up_columns(table, in, next, channels, window->columns + (next - window->begin));
}

/* Makes it hold samples begin .. end - 1, and some more. */
NOT_INLINED void slide_window(const tl_resampler *self, column_window *window,
                              const uint8_t *const *in, int64_t begin, int64_t end) {
    const tl_point *op = self->widening;
    if (end + LEAD + LOOKED_UP > window->begin + window->capacity) {
        window->end = tl_max(window->end, begin);
        if (window->end > begin)
            memmove(window->columns, window->columns + (begin - window->begin),
                    (size_t)(window->end - begin) * sizeof(f32v));
        window->begin = begin;
    }
    end = tl_min(end + LEAD, window->last);
    if (!op)
        transpose_until(window, in, end, TL_F32);
    else if (op->kind == TL_POINT_LOOKUP)
        FOR_CHANNELS(self->channels, look_up_until, window, op->table, in, end);
    else if (op->in.sample == TL_U16)
        transpose_until(window, in, end, TL_U16);
    else
        transpose_until(window, in, end, TL_U8);
}

typedef struct tap_run {
    const f32v *columns;
    const float *weights;
    int64_t count, pixel; /* its taps, and the columns from one to the next */
} tap_run;

INLINE void add_tap(f32v *sums, tap_run run, int64_t j, int channels) {
    const f32v weight = repeat_float(run.weights[j]);
    UNROLL
    for (int c = 0; c < channels; c++)
        sums[c] = multiply_add(weight, run.columns[j * run.pixel + c], sums[c]);
}

/* Taps `from` .. `to` - 1 of two outputs, as far as each has them. */
INLINE void sum_blocks(tap_run a, tap_run b, int64_t from, int64_t to, int channels, f32v *result) {
    const int64_t a_end = tl_min(a.count, to), b_end = tl_min(b.count, to);
    f32v a_sums[TL_MAX_CHANNELS] = {0}, b_sums[TL_MAX_CHANNELS] = {0};
    int64_t j = from;
    for (; j < tl_min(a_end, b_end); j++) {
        add_tap(a_sums, a, j, channels);
        add_tap(b_sums, b, j, channels);
    }
    for (int64_t k = j; k < a_end; k++)
        add_tap(a_sums, a, k, channels);
    for (int64_t k = j; k < b_end; k++)
        add_tap(b_sums, b, k, channels);
    UNROLL
    for (int c = 0; c < channels; c++) {
        result[c] = a_sums[c];
        result[channels + c] = b_sums[c];
    }
}

INLINE void sum_outputs(tap_run a, tap_run b, int channels, f32v *result) {
    const int64_t longest = tl_max(a.count, b.count);
    if (longest <= TL_SUM_BLOCK) {
        sum_blocks(a, b, 0, TL_SUM_BLOCK, channels, result);
        return;
    }
    f32v block[TOGETHER * TL_MAX_CHANNELS], excess[TOGETHER * TL_MAX_CHANNELS];
    for (int i = 0; i < TOGETHER * channels; i++)
        result[i] = excess[i] = (f32v){0};
    for (int64_t from = 0; from < longest; from += TL_SUM_BLOCK) {
        sum_blocks(a, b, from, from + TL_SUM_BLOCK, channels, block);
        for (int i = 0; i < TOGETHER * channels; i++) {
            const int64_t count = i < channels ? a.count : b.count;
            if (from < count && count > TL_SUM_BLOCK)
                add_compensated(&result[i], &excess[i], block[i]);
            else if (from < count)
                result[i] = block[i];
        }
    }
}

/* Bands go four at a time, and the last four may overlap those before. */
INLINE void sum_bands(tap_run a, tap_run b, int bands, f32v *result) {
    for (int done = 0; done < bands; done += TL_MAX_CHANNELS) {
        const int first = (int)tl_min(done, bands - TL_MAX_CHANNELS);
        f32v sums[TOGETHER * TL_MAX_CHANNELS];
        sum_outputs((tap_run){a.columns + first, a.weights, a.count, bands},
                    (tap_run){b.columns + first, b.weights, b.count, bands}, TL_MAX_CHANNELS, sums);
        UNROLL
        for (int i = 0; i < TOGETHER * TL_MAX_CHANNELS; i++)
            result[i / TL_MAX_CHANNELS * bands + first + i % TL_MAX_CHANNELS] = sums[i];
    }
}

INLINE void across_floats(const tl_resampler *self, const tl_resample_rows *rows, int channels,
                          bool has_bands) {
    const tl_axis axis = *self->axis;
    const int64_t outputs = self->outputs, start = (int64_t)axis.first[0] * channels;
    column_window window = {(f32v *)rows->scratch, window_capacity(self), start, start,
                            (int64_t)(axis.first[outputs - 1] + axis.count[outputs - 1]) *
                                channels};
    f32v results[CHUNK * TL_MOST_BANDS];
    uint8_t *out[WORDS]; /* which no store can change */
    memcpy((void *)out, (const void *)rows->out, sizeof out);
    memset(results, 0, CHUNK * (size_t)channels * sizeof *results);
    for (int64_t x = 0; x < outputs; x += CHUNK) {
        const int64_t count = tl_min(CHUNK, outputs - x);
        for (int64_t a = x; a < x + count; a += TOGETHER) {
            const int64_t b = tl_min(a + 1, outputs - 1);
            const int64_t a_begin = (int64_t)axis.first[a] * channels;
            const int64_t b_begin = (int64_t)axis.first[b] * channels;
            if (b_begin + axis.count[b] * channels > window.end)
                slide_window(self, &window, rows->in, a_begin, b_begin + axis.count[b] * channels);
            const tap_run a_run = {window.columns + (a_begin - window.begin),
                                   axis.real + a * axis.taps, axis.count[a], channels};
            const tap_run b_run = {window.columns + (b_begin - window.begin),
                                   axis.real + b * axis.taps, axis.count[b], channels};
            if (has_bands)
                sum_bands(a_run, b_run, channels, results + (a - x) * channels);
            else
                sum_outputs(a_run, b_run, channels, results + (a - x) * channels);
        }
        for (int64_t i = 0; i < count * channels; i += LANE_FLOATS) {
            u8v samples[LANE_FLOATS];
            UNROLL
            for (int r = 0; r < LANE_FLOATS; r++)
                samples[r] = (u8v)results[i + r];
            zip_rounds(samples, LANE_FLOATS, TL_F32, 2);
            UNROLL
            for (int r = 0; r < LANE_FLOATS; r++)
                store_lanes(out + r, LANE_FLOATS, (x * channels + i) * TL_F32, samples[r]);
        }
    }
}

static void across_f32(const tl_resampler *self, const tl_resample_rows *rows) {
    switch (self->channels) {
    case 1: across_floats(self, rows, 1, false); break;
    case 2: across_floats(self, rows, 2, false); break;
    case 3: across_floats(self, rows, 3, false); break;
    case 4: across_floats(self, rows, 4, false); break;
    default: across_floats(self, rows, self->channels, true); break;
    }
}

static void prepare_across_f32(tl_cpu_setup *setup, tl_resampler *self) {
    if (!tl_spans_are_close(self->axis, self->outputs))
        return;
    self->kernel = across_f32;
    self->scratch = tl_cpu_reserve(setup, (size_t)window_capacity(self), sizeof(f32v));
    setup->batch_rows = WORDS;
}

/* ---- Down --------------------------------------------------------------------------------- */

/* A strip has enough sums to hide their latency, and fits an input row's slack if it is short. */
enum { STRIP_VECTORS = VECTOR_BYTES == 64 ? 4 : 8, SHORT_STRIP_VECTORS = 2, DOWN_BATCH = 4 };

INLINE void block_down(const float *weights, const uint8_t *const *in, int taps, int64_t offset,
                       int vectors, f32v *sums) {
    UNROLL
    for (int v = 0; v < vectors; v++)
        sums[v] = (f32v){0};
    for (int j = 0; j < taps; j++) {
        const f32v weight = repeat_float(weights[j]);
        const uint8_t *from = in[j] + offset;
        PIN_POINTER(from);
        UNROLL
        for (int v = 0; v < vectors; v++)
            sums[v] = multiply_add(weight, (f32v)load(from + v * VECTOR_BYTES), sums[v]);
    }
}

/* The rows of a batch share most of their input, which the first brings into the L1 cache. */
INLINE void down_floats(const tl_resampler *self, const tl_resample_rows *rows, int vectors,
                        tl_sample sample) {
    const tl_axis axis = *self->axis;
    const int64_t bytes = self->samples * TL_F32, strip = (int64_t)vectors * VECTOR_BYTES;
    for (int64_t x = 0; x < bytes; x += strip) {
        const int64_t at = tl_min(x, tl_max(0, bytes - strip));
        for (int64_t y = rows->y; y < rows->y + rows->count; y++) {
            f32v sums[STRIP_VECTORS];
            block_down(axis.real + y * axis.taps, rows->in + (axis.first[y] - axis.first[rows->y]),
                       axis.count[y], at, vectors, sums);
            uint8_t *to = rows->out[y - rows->y] + at / TL_F32 * sample;
            const int parts = TL_F32 / sample;
            UNROLL
            for (int v = 0; v < vectors; v += parts) {
                const i32v words[] = {(i32v)words_of(sums[v], sample),
                                      (i32v)words_of(sums[v + parts - 1], sample)};
                store(to + v / parts * VECTOR_BYTES, pack_words(words, sample));
            }
        }
    }
}

INLINE void down_samples(const tl_resampler *self, const tl_resample_rows *rows, tl_sample sample) {
    if (self->samples >= STRIP_VECTORS * WORDS)
        down_floats(self, rows, STRIP_VECTORS, sample);
    else
        down_floats(self, rows, SHORT_STRIP_VECTORS, sample);
}

static void down_f32(const tl_resampler *self, const tl_resample_rows *rows) {
    down_samples(self, rows, TL_F32);
}

static void down_to_u16(const tl_resampler *self, const tl_resample_rows *rows) {
    down_samples(self, rows, TL_U16);
}

static void prepare_down_f32(tl_cpu_setup *setup, tl_resampler *self) {
    self->kernel = setup->stage->out.pixel.sample == TL_U16 ? down_to_u16 : down_f32;
    setup->batch_rows = DOWN_BATCH;
    setup->spills = self->samples < SHORT_STRIP_VECTORS * WORDS;
}

static void add_block_f32(const tl_resampler *self, const uint8_t *const *in, int64_t weight,
                          int taps, const tl_row_sums *sums) {
    enum { VECTORS = TL_ROW_SLACK / VECTOR_BYTES };
    for (int64_t x = 0; x < self->samples; x += VECTORS * WORDS) {
        f32v block[VECTORS];
        block_down(self->axis->real + weight, in, taps, x * TL_F32, VECTORS, block);
        UNROLL
        for (int v = 0; v < VECTORS; v++)
            add_compensated((f32v *)(sums->total + x) + v, (f32v *)(sums->excess + x) + v,
                            block[v]);
    }
}

#endif
