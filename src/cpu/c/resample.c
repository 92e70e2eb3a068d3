/* Resampling in plain C, as plan/stage.h states it. */
#include "cpu/resample.h"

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

/* One block of SUM, for those samples. */
static void block_down_f32(const float *weights, const uint8_t *const *in, int taps, int64_t x,
                           int64_t count, float *restrict block) {
    for (int64_t i = 0; i < count; i++)
        block[i] = 0;
    for (int j = 0; j < taps; j++)
        for (int64_t i = 0; i < count; i++)
            block[i] = tl_fma(weights[j], ((const float *)in[j])[x + i], block[i]);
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
        for (int64_t x = 0; x < self->samples; x += STRIP)
            block_down_f32(axis->real + y * axis->taps, in, axis->count[y], x,
                           tl_min(STRIP, self->samples - x), out + x);
    }
}

void tl_add_block_u8_c(const tl_resampler *self, const uint8_t *const *in, int64_t weight, int taps,
                       const tl_row_sums *sums) {
    for (int64_t x = 0; x < self->samples; x += STRIP)
        add_down_u8(self->axis->fixed + weight, in, taps, x, tl_min(STRIP, self->samples - x),
                    (uint32_t *)sums->whole + x);
}

void tl_add_block_f32_c(const tl_resampler *self, const uint8_t *const *in, int64_t weight,
                        int taps, const tl_row_sums *sums) {
    for (int64_t x = 0; x < self->samples; x += STRIP) {
        const int64_t count = tl_min(STRIP, self->samples - x);
        float block[STRIP];
        block_down_f32(self->axis->real + weight, in, taps, x, count, block);
        for (int64_t i = 0; i < count; i++) {
            const tl_sum sum =
                tl_sum_add((tl_sum){sums->total[x + i], sums->excess[x + i]}, block[i]);
            sums->total[x + i] = sum.total;
            sums->excess[x + i] = sum.excess;
        }
    }
}
