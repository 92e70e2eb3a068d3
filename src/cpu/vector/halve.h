/* Halving rows of three or four bytes a pixel. Away from the edges every output has the same
 * symmetric weights, so nothing is transposed: a lane walks along its own row, and the pairs of
 * pixels that an output reads stay in registers. They are folded and weighed as in tap_pairs.h. */
#ifndef TL_CPU_VECTOR_HALVE_H
#define TL_CPU_VECTOR_HALVE_H

#include "cpu/tap_pairs.h"
#include "cpu/vector/common.h"

enum {
    HALVING_TAPS = 12,   /* at most */
    HALVING_EDGE = 4,    /* outputs at each end that may have weights of their own */
    HALVING_OUTPUTS = 4, /* of a round: they fill a lane */
    HALVING_ROWS = 4,
    FEWEST_HALVED = 384 /* outputs: in a shorter row the edges cost what the rest saves */
};

typedef struct halving {
    int64_t begin, end; /* the outputs that have these weights */
    int folded;         /* a quarter of their taps */
    /* For a pair that is in order, and for one that is swapped. */
    i16v low[2][HALVING_TAPS / 4], high[2][HALVING_TAPS / 4];
} halving;

/* Widens the first pair of a lane's four pixels, or the second with its taps swapped. */
INLINE u8v widening_order(int pair, int channels) {
    const u32v c = word_numbers() % 4, first = c + (uint32_t)(3 * pair * channels);
    const u32v second = pair ? first - (uint32_t)channels : first + (uint32_t)channels;
    return (u8v)(first | second << 16 | NO_BYTE * 0x01000100u);
}

INLINE void load_pairs(const uint8_t *const *in, int64_t offset, int channels, u16v *pairs) {
    const u8v pixels = load_lanes(in, 1, offset);
    pairs[0] = (u16v)shuffle(pixels, widening_order(0, channels));
    pairs[1] = (u16v)shuffle(pixels, widening_order(1, channels));
}

/* The top half of the sum of the output whose first pair is pairs[first]. */
INLINE i32v halved_sum(const halving *plan, const u16v *pairs, int first, int folded) {
    u32v low = {0}, high = {0};
    UNROLL
    for (int j = 0; j < folded; j++) {
        const i16v both = (i16v)(pairs[first + j] + pairs[first + 2 * folded - 1 - j]);
        const int swapped = (first + j) % 2;
        low = j ? add_pairs(low, both, plan->low[swapped][j])
                : (u32v)multiply_pairs(both, plan->low[swapped][j]);
        high = j ? add_pairs(high, both, plan->high[swapped][j])
                 : (u32v)multiply_pairs(both, plan->high[swapped][j]);
        PIN(low);
        PIN(high);
    }
    return (i32v)high + ((i32v)low >> 16);
}

INLINE void halve_lanes(const halving *plan, const uint8_t *const *from, int64_t offset,
                        uint8_t *const *to, int folded, int channels) {
    const int kept = 2 * folded - 2, step = 4 * channels;
    const uint8_t *in[LANES];
    uint8_t *out[LANES];
    memcpy((void *)in, (const void *)from, sizeof in);
    memcpy((void *)out, (const void *)to, sizeof out);
    u16v pairs[HALVING_TAPS / 2 + HALVING_OUTPUTS];
    UNROLL
    for (int i = 0; i <= kept; i += 2, offset += step)
        load_pairs(in, offset, channels, pairs + i);
    for (int64_t x = plan->begin, end = plan->end; x < end; x += HALVING_OUTPUTS) {
        i16v levels[2];
        UNROLL
        for (int g = 0; g < LANES; g++)
            fetch(in[g], offset + 512);
        UNROLL
        for (int i = 0; i < HALVING_OUTPUTS; i += 2, offset += step) {
            const i32v even = halved_sum(plan, pairs, i, folded);
            load_pairs(in, offset, channels, pairs + kept + 2 + i);
            levels[i / 2] = SHIFT_ROUNDED(pack_halves(even, halved_sum(plan, pairs, i + 1, folded)),
                                          TL_HIGH_LIMB_BITS);
        }
        UNROLL
        for (int i = 0; i < kept + 2; i++)
            pairs[i] = pairs[i + HALVING_OUTPUTS];
        const u8v bytes = pack_bytes(levels[0], levels[1]);
        store_lanes(out, 1, x * channels, channels == 3 ? drop_fourth_bytes(bytes) : bytes);
    }
}

INLINE void halve_rows(const tl_resampler *self, const tl_resample_rows *rows, int folded) {
    const halving *plan = self->weights;
    const int64_t offset = (int64_t)self->axis->first[plan->begin] * self->channels;
    for (int y = 0; y < rows->count; y += LANES)
        if (self->channels == 3)
            halve_lanes(plan, rows->in + y, offset, rows->out + y, folded, 3);
        else
            halve_lanes(plan, rows->in + y, offset, rows->out + y, folded, 4);
}

/* Outputs begin .. end - 1, with whole weights and a pixel to a vector. */
static void sum_edge(const tl_resampler *self, const tl_resample_rows *rows, int64_t begin,
                     int64_t end) {
    const tl_axis axis = *self->axis;
    const int64_t channels = self->channels;
    for (int64_t x = begin; x < end; x++) {
        u32v sums[HALVING_ROWS] = {0};
        for (int64_t j = 0; j < axis.count[x]; j++) {
            UNROLL
            for (int y = 0; y < HALVING_ROWS; y++)
                sums[y] += load_u8_as_u32(rows->in[y] + (axis.first[x] + j) * channels) *
                           (uint32_t)axis.fixed[x * axis.taps + j];
        }
        for (int y = 0; y < rows->count; y++)
            for (int64_t c = 0; c < channels; c++)
                rows->out[y][x * channels + c] = tl_resampled_byte(sums[y][c]);
    }
}

static void halve_across(const tl_resampler *self, const tl_resample_rows *rows) {
    const halving *plan = self->weights;
    switch (plan->folded) {
    case 1: halve_rows(self, rows, 1); break;
    case 2: halve_rows(self, rows, 2); break;
    default: halve_rows(self, rows, 3); break;
    }
    sum_edge(self, rows, 0, plan->begin);
    sum_edge(self, rows, plan->end, self->outputs);
}

/* Whether output x is the middle one, moved by two pixels for each between them. */
static bool is_like_middle(const tl_axis *axis, int64_t x, int64_t middle) {
    return axis->first[x] - axis->first[middle] == 2 * (x - middle) &&
           axis->count[x] == axis->count[middle] &&
           !memcmp(axis->fixed + x * axis->taps, axis->fixed + middle * axis->taps,
                   (size_t)axis->count[x] * sizeof *axis->fixed);
}

/* Leaves the resampler as it is unless its axis halves. */
static tl_status prepare_halving(tl_cpu_setup *setup, tl_resampler *self) {
    const tl_axis *axis = self->axis;
    const int64_t middle = self->outputs / 2;
    const int32_t *weights = axis->fixed + middle * axis->taps, taps = axis->count[middle];
    if (self->channels < 3 || self->outputs < FEWEST_HALVED || taps > HALVING_TAPS ||
        !tl_taps_fold(axis, middle))
        return TL_OK;
    int64_t begin = middle, end = middle;
    while (begin > 0 && is_like_middle(axis, begin - 1, middle))
        begin--;
    while (end < self->outputs && is_like_middle(axis, end, middle))
        end++;
    if (begin > HALVING_EDGE || self->outputs - end > HALVING_EDGE)
        return TL_OK;
    halving *plan = tl_arena_allocate(setup->arena, 1, sizeof *plan);
    if (!plan)
        return TL_ERROR_MEMORY;
    *plan = (halving){.begin = begin, .end = end, .folded = taps / 4};
    for (int j = 0; j < plan->folded; j++)
        for (int swapped = 0; swapped < 2; swapped++) {
            const tl_tap_pair limbs =
                tl_limbs_of(weights[2 * j + swapped], weights[2 * j + !swapped], true);
            plan->low[swapped][j] = (i16v)repeat_word(limbs.low);
            plan->high[swapped][j] = (i16v)repeat_word(limbs.high);
        }
    self->weights = plan;
    self->kernel = halve_across;
    setup->batch_rows = HALVING_ROWS;
    return TL_OK;
}

#endif
