/* Resampling floats. A vector spans outputs that have the same weights, never taps, so that each
 * sum is taken in the stated order: neighbours in a row going down, and the same sample of a batch
 * of rows going across. */
#ifndef TL_CPU_VECTOR_RESAMPLE_F32_H
#define TL_CPU_VECTOR_RESAMPLE_F32_H

#include "cpu/resample.h"
#include "cpu/vector/float_columns.h"
#include "cpu/vector/read_ahead.h"

/* ---- Across ------------------------------------------------------------------------------- */

/* Outputs are written CHUNK at a time. Two are summed at once, to hide the latency of a sum. */
enum { CHUNK = 16, TOGETHER = 2, SPARE_COLUMNS = 16384 / VECTOR_BYTES };

/* Samples are brought in LEAD ahead of need, and the cache is asked for some bytes after them. */
enum { LEAD = 48, FETCHED_BYTES = 320 };

/* Transposed input: a vector for each of the row's samples begin .. end - 1. */
typedef struct column_window {
    f32v *columns;
    int64_t capacity, begin, end, last; /* no sample from `last` on is needed */
    read_ahead ahead;
} column_window;

static int64_t window_capacity(const tl_resampler *self) {
    return (int64_t)2 * TOGETHER * self->axis->taps * self->channels + LEAD + MOST_SAMPLES_AT_ONCE +
           SPARE_COLUMNS;
}

NOT_INLINED int64_t make_group_of_columns(const tl_resampler *self, const uint8_t *const *in,
                                          int64_t begin, int64_t end, f32v *columns) {
    return make_columns(self->widening, in, begin, end, 1, columns);
}

NOT_INLINED void write_group_of_columns(const f32v *columns, int64_t begin, int64_t end,
                                        uint8_t *const *rows) {
    write_columns(columns, 1, begin, end, rows);
}

/* Makes it hold samples begin .. end - 1, and some more. */
NOT_INLINED void slide_window(const tl_resampler *self, column_window *window,
                              const uint8_t *const *in, int64_t begin, int64_t end) {
    if (end + LEAD + MOST_SAMPLES_AT_ONCE > window->begin + window->capacity) {
        window->end = tl_max(window->end, begin);
        if (window->end > begin)
            memmove(window->columns, window->columns + (begin - window->begin),
                    (size_t)(window->end - begin) * sizeof(f32v));
        window->begin = begin;
    }
    window->end = make_group_of_columns(self, in, window->end, tl_min(end + LEAD, window->last),
                                        window->columns + (window->end - window->begin));
    const int64_t read = window->end * widened_bytes(self->widening);
    fetch_until(&window->ahead, read, read + FETCHED_BYTES);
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
    column_window window = {(f32v *)rows->scratch,
                            window_capacity(self),
                            start,
                            start,
                            tl_span_end(&axis, outputs - 1) * channels,
                            {.in = rows->in, .rows = WORDS}};
    f32v results[CHUNK * TL_MOST_BANDS];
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
        write_group_of_columns(results, x * channels, (x + count) * channels, rows->out);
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

/* ---- Across, with a short filter ---------------------------------------------------------- */

enum { MOST_SHORT_TAPS = 6, SHORT_RUN = 48 };

/* Calls `body` with a last argument that is a constant: `taps` if they are usual, else 0. */
#define FOR_SHORT_TAPS(taps, body, ...)                                                            \
    ((taps) == 2   ? body(__VA_ARGS__, 2)                                                          \
     : (taps) == 4 ? body(__VA_ARGS__, 4)                                                          \
     : (taps) == 6 ? body(__VA_ARGS__, 6)                                                          \
                   : body(__VA_ARGS__, 0))

static int usual_taps(const tl_resampler *self) {
    return self->axis->count[self->outputs / 2];
}

INLINE void sum_short_run(const tl_axis *given, int64_t x, int64_t end, const f32v *columns,
                          f32v *results, int channels, int usual) {
    const tl_axis axis = *given;
    for (const int64_t origin = axis.first[x]; x < end; x++, results += channels) {
        tap_run run = {columns + (axis.first[x] - origin) * channels, axis.real + x * axis.taps,
                       axis.count[x], channels};
        PIN_POINTER(run.columns);
        f32v sums[TL_MAX_CHANNELS] = {0};
        if (__builtin_expect(run.count == usual, 1)) {
            UNROLL
            for (int j = 0; j < usual; j++)
                add_tap(sums, run, j, channels);
        } else {
            for (int j = 0; j < run.count; j++)
                add_tap(sums, run, j, channels);
        }
        UNROLL
        for (int c = 0; c < channels; c++)
            results[c] = sums[c];
    }
}

INLINE void sum_short_channels(const tl_resampler *self, int64_t x, int64_t end,
                               const f32v *columns, f32v *results, int channels) {
    FOR_SHORT_TAPS(usual_taps(self), sum_short_run, self->axis, x, end, columns, results, channels);
}

/* Its sums are so short that the processor overlaps them by itself, and runs share few columns. */
static void across_short(const tl_resampler *self, const tl_resample_rows *rows) {
    const tl_axis *axis = self->axis;
    const int64_t channels = self->channels, size = widened_bytes(self->widening);
    f32v *columns = (f32v *)rows->scratch, results[SHORT_RUN * TL_MAX_CHANNELS];
    read_ahead ahead = {.in = rows->in, .rows = WORDS};
    memset(results, 0, SHORT_RUN * (size_t)channels * sizeof *results);
    for (int64_t x = 0; x < self->outputs; x += SHORT_RUN) {
        const int64_t last = tl_min(x + SHORT_RUN, self->outputs) - 1,
                      begin = axis->first[x] * channels;
        const int64_t end = make_group_of_columns(self, rows->in, begin,
                                                  tl_span_end(axis, last) * channels, columns);
        fetch_until(&ahead, end * size, (2 * end - begin) * size);
        FOR_CHANNELS(channels, sum_short_channels, self, x, last + 1, columns, results);
        write_group_of_columns(results, x * channels, (last + 1) * channels, rows->out);
    }
}

static void prepare_across_f32(tl_cpu_setup *setup, tl_resampler *self) {
    if (!tl_spans_are_close(self->axis, self->outputs))
        return;
    const bool is_short = self->axis->taps <= MOST_SHORT_TAPS && self->channels <= TL_MAX_CHANNELS;
    const int64_t run_columns =
        (int64_t)2 * SHORT_RUN * self->axis->taps * self->channels + MOST_SAMPLES_AT_ONCE;
    self->kernel = is_short ? across_short : across_f32;
    self->scratch = tl_cpu_reserve(setup, (size_t)(is_short ? run_columns : window_capacity(self)),
                                   sizeof(f32v));
    setup->batch_rows = WORDS;
}

/* ---- Down --------------------------------------------------------------------------------- */

/* A strip has enough sums to hide their latency, and fits an input row's slack if it is short. */
enum { STRIP_VECTORS = VECTOR_BYTES == 64 ? 4 : 8, SHORT_STRIP_VECTORS = 2, DOWN_BATCH = 4 };

INLINE void add_row(f32v *sums, float tap, const uint8_t *from, int vectors) {
    const f32v weight = repeat_float(tap);
    PIN_POINTER(from);
    UNROLL
    for (int v = 0; v < vectors; v++)
        sums[v] = multiply_add(weight, (f32v)load(from + v * VECTOR_BYTES), sums[v]);
}

/* It is unrolled for `usual` taps. */
INLINE void block_down(const float *weights, const uint8_t *const *in, int taps, int usual,
                       int64_t offset, int vectors, f32v *sums) {
    UNROLL
    for (int v = 0; v < vectors; v++)
        sums[v] = (f32v){0};
    if (usual && __builtin_expect(taps == usual, 1)) {
        UNROLL
        for (int j = 0; j < usual; j++)
            add_row(sums, weights[j], in[j] + offset, vectors);
        return;
    }
    for (int j = 0; j < taps; j++)
        add_row(sums, weights[j], in[j] + offset, vectors);
}

/* The rows of a batch share most of their input, which the first brings into the L1 cache. */
INLINE void down_floats(const tl_resampler *self, const tl_resample_rows *batch, int vectors,
                        tl_sample sample, int usual) {
    const tl_axis axis = *self->axis;
    const tl_resample_rows rows = *batch;
    const int64_t samples = self->samples, strip = (int64_t)vectors * WORDS,
                  top = axis.first[rows.y];
    for (int64_t x = 0; x < samples; x += strip) {
        const int64_t at = tl_min(x, tl_max(0, samples - strip));
        for (int64_t i = 0, y = rows.y; i < rows.count; i++, y++) {
            f32v sums[STRIP_VECTORS];
            block_down(axis.real + y * axis.taps, rows.in + (axis.first[y] - top), axis.count[y],
                       usual, at * TL_F32, vectors, sums);
            uint8_t *to = rows.out[i] + at * sample;
            const int parts = TL_F32 / sample;
            UNROLL
            for (int v = 0; v < vectors; v += parts, to += VECTOR_BYTES) {
                if (v / parts * VECTOR_BYTES % TL_ALIGNMENT == 0)
                    fetch(to, 2 * strip * sample);
                store(to, sample == TL_U16 ? round_to_halves(sums[v], sums[v + 1]) : (u8v)sums[v]);
            }
        }
    }
}

INLINE void down_samples(const tl_resampler *self, const tl_resample_rows *rows, tl_sample sample) {
    if (self->samples >= STRIP_VECTORS * WORDS)
        FOR_SHORT_TAPS(usual_taps(self), down_floats, self, rows, STRIP_VECTORS, sample);
    else
        down_floats(self, rows, SHORT_STRIP_VECTORS, sample, 0);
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

#endif
