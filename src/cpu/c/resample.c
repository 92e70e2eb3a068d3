/* Resampling in plain C, as plan/stage.h states it. */
#include "cpu/resample.h"

#include "cpu/accumulate.h"

#include <string.h>

/* Vertical sums are taken for this many samples at a time, so that rows are read along. */
enum { STRIP = 256 };

void tl_across_u8_c(const tl_resampler *self, const tl_resample_rows *rows) {
    const tl_axis axis = *self->axis;
    const int64_t channels = self->channels, outputs = self->outputs;
    for (int i = 0; i < rows->count; i++) {
        const uint8_t *in = rows->in[i];
        uint8_t *out = rows->out[i];
        for (int64_t x = 0; x < outputs; x++)
            for (int64_t c = 0; c < channels; c++) {
                const int32_t *weights = axis.fixed + x * axis.taps;
                const uint8_t *p = in + axis.first[x] * channels + c;
                uint32_t sum = 0;
                for (int64_t j = 0; j < axis.count[x]; j++)
                    sum += (uint32_t)weights[j] * p[j * channels];
                out[x * channels + c] = tl_resampled_byte(sum);
            }
    }
}

void tl_across_f32_c(const tl_resampler *self, const tl_resample_rows *rows) {
    const tl_axis *axis = self->axis;
    const int64_t channels = self->channels;
    for (int i = 0; i < rows->count; i++) {
        const float *in = (const float *)rows->in[i];
        float *out = (float *)rows->out[i];
        for (int64_t x = 0; x < self->outputs; x++)
            for (int64_t c = 0; c < channels; c++)
                out[x * channels + c] =
                    tl_weighted_sum(axis->real + x * axis->taps, in + axis->first[x] * channels + c,
                                    axis->count[x], channels);
    }
}

/* Adds the taps to the sums of samples x .. x + count - 1. */
static void add_down_u8(const int32_t *weights, const uint8_t *const *in, int taps, int64_t x,
                        int64_t count, uint32_t *restrict sums) {
    for (int j = 0; j < taps; j++)
        for (int64_t i = 0; i < count; i++)
            sums[i] += (uint32_t)weights[j] * in[j][x + i];
}

/* Adds them to a whole row of sums. */
static void add_down_f32(const float *weights, const uint8_t *const *in, int taps, int64_t samples,
                         float *restrict sums) {
    for (int64_t x = 0; x < samples; x += STRIP) {
        const int64_t end = tl_min(x + STRIP, samples);
        for (int j = 0; j < taps; j++)
            for (int64_t i = x; i < end; i++)
                sums[i] = tl_fma(weights[j], ((const float *)in[j])[i], sums[i]);
    }
}

void tl_down_u8_c(const tl_resampler *self, const tl_resample_rows *rows) {
    const tl_axis *axis = self->axis;
    for (int64_t y = rows->y; y < rows->y + rows->count; y++) {
        const uint8_t *const *in = rows->in + (axis->first[y] - axis->first[rows->y]);
        uint8_t *out = rows->out[y - rows->y];
        for (int64_t x = 0; x < self->samples; x += STRIP) {
            const int64_t count = tl_min(STRIP, self->samples - x);
            uint32_t sums[STRIP] = {0};
            add_down_u8(axis->fixed + y * axis->taps, in, axis->count[y], x, count, sums);
            for (int64_t i = 0; i < count; i++)
                out[x + i] = tl_resampled_byte(sums[i]);
        }
    }
}

void tl_down_f32_c(const tl_resampler *self, const tl_resample_rows *rows) {
    const tl_axis *axis = self->axis;
    for (int64_t y = rows->y; y < rows->y + rows->count; y++) {
        const uint8_t *const *in = rows->in + (axis->first[y] - axis->first[rows->y]);
        float *out = (float *)rows->out[y - rows->y];
        memset(out, 0, (size_t)self->samples * sizeof *out);
        add_down_f32(axis->real + y * axis->taps, in, axis->count[y], self->samples, out);
    }
}

static void accumulate_bytes(const tl_accumulated_batch *batch) {
    const int64_t samples = batch->samples;
    for (const tl_share *share = batch->shares; share < batch->shares + batch->share_count;
         share++) {
        uint32_t *sums = (uint32_t *)share->sums;
        if (!share->resumes)
            memset(sums, 0, (size_t)samples * sizeof *sums);
        for (int64_t x = 0; x < samples; x += STRIP)
            add_down_u8(batch->axis->fixed + share->weight, batch->in + share->row, share->taps, x,
                        tl_min(STRIP, samples - x), sums + x);
        for (int64_t x = 0; share->out && x < samples; x++)
            share->out[x] = tl_resampled_byte(sums[x]);
    }
}

static void end_block(const tl_share *share, int64_t samples) {
    float *total = (float *)share->total, *excess = (float *)share->excess;
    for (int64_t x = 0; x < samples; x++) {
        const tl_sum before = share->has_total ? (tl_sum){total[x], excess[x]} : (tl_sum){0, 0};
        const tl_sum sum = tl_sum_add(before, ((const float *)share->sums)[x]);
        total[x] = sum.total;
        excess[x] = sum.excess;
    }
}

static void accumulate_floats(const tl_accumulated_batch *batch) {
    const int64_t samples = batch->samples;
    for (const tl_share *share = batch->shares; share < batch->shares + batch->share_count;
         share++) {
        float *sums = (float *)share->sums;
        if (!share->resumes)
            memset(sums, 0, (size_t)samples * sizeof *sums);
        add_down_f32(batch->axis->real + share->weight, batch->in + share->row, share->taps,
                     samples, sums);
        if (share->ends_block)
            end_block(share, samples);
        if (share->out)
            memcpy(share->out, share->ends_block ? share->total : share->sums,
                   (size_t)samples * sizeof *sums);
    }
}

const tl_accumulators tl_accumulators_c = {accumulate_bytes, accumulate_floats};
