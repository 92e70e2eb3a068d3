#include "cpu/tap_pairs.h"

#include <stdlib.h>

enum { MOST_TAPS = 1 << 15 };
/* Two bytes times high limbs that add up to no more than this fit 16 bits. */
enum { LARGEST_HIGH_SUM = 128, LARGEST_WEIGHT = 127 << 16 };

/* Chooses the origin and spacing that take the least work. */
static void choose_pairing(const tl_resampler *self, tl_pair_ring ring, tl_paired_axis *paired) {
    const tl_axis *axis = self->axis;
    const int64_t start = axis->first[0], last = self->outputs - 1;
    int64_t unpadded = 0, padded[2] = {0, 0};
    for (int64_t i = 0; i <= last; i++) {
        const int64_t is_odd = (axis->first[i] - start) & 1;
        unpadded += (axis->count[i] + 1) / 2;
        padded[0] += (axis->count[i] + 1 + is_odd) / 2;
        padded[1] += (axis->count[i] + 2 - is_odd) / 2;
    }
    const int lead = padded[1] < padded[0];
    const int64_t inputs = axis->first[last] + axis->count[last] - start;
    paired->spacing = (double)(padded[lead] - unpadded) > ring.effort * (double)inputs / 2 ? 1 : 2;
    paired->origin = paired->spacing == 1 ? start : start - lead;
}

static int32_t high_limb(int32_t weight) {
    return (weight + 0x8000) >> 16;
}

/* False if a product could saturate. */
static bool pair_output(const tl_axis *axis, int64_t i, const tl_paired_axis *paired,
                        uint32_t pair_bytes, tl_pair_span *span, tl_tap_pair *pairs) {
    const int32_t *weights = axis->fixed + i * axis->taps;
    const int32_t taps = axis->count[i], start = (int32_t)(axis->first[i] - paired->origin);
    const int32_t pad = paired->spacing == 2 ? start & 1 : 0, count = (taps + pad + 1) / 2;
    const int32_t first = paired->spacing == 2 ? start / 2 : start;
    const int32_t hop = paired->spacing == 2 ? 1 : 2;
    const uint32_t ring_bytes = (uint32_t)paired->ring_pairs * pair_bytes;
    uint32_t place = (uint32_t)first % (uint32_t)paired->ring_pairs * pair_bytes;
    int32_t full = 0, small = count, largest_sum = 0;
    for (int32_t j = -pad; j < taps; j += 2) {
        const int32_t a = j >= 0 ? weights[j] : 0, b = j + 1 < taps ? weights[j + 1] : 0;
        const int32_t high_a = high_limb(a), high_b = high_limb(b);
        const uint32_t high = (uint8_t)high_a | (uint32_t)(uint8_t)high_b << 8;
        largest_sum |= abs(high_a + high_b) > LARGEST_HIGH_SUM;
        pairs[high ? full : small - 1] =
            (tl_tap_pair){(uint16_t)a | (uint32_t)b << 16, high * 0x10001u, place};
        full += high != 0;
        small -= high == 0;
        place += (uint32_t)hop * pair_bytes;
        place -= place >= ring_bytes ? ring_bytes : 0;
    }
    *span =
        (tl_pair_span){first + (count - 1) * hop + 1, (uint16_t)(full ? full : 1), (uint16_t)count};
    return !largest_sum;
}

tl_status tl_pair_taps(tl_cpu_setup *setup, tl_resampler *self, tl_pair_ring ring) {
    const tl_axis *axis = self->axis;
    if (axis->largest > LARGEST_WEIGHT || axis->taps > MOST_TAPS)
        return TL_OK;
    const size_t outputs = (size_t)self->outputs, stride = (size_t)axis->taps / 2 + 1;
    tl_paired_axis *paired = tl_arena_allocate(
        setup->arena, 1,
        sizeof *paired + outputs * (sizeof(tl_pair_span) + stride * sizeof(tl_tap_pair)));
    if (!paired)
        return TL_ERROR_MEMORY;
    tl_pair_span *spans = (tl_pair_span *)(paired + 1);
    tl_tap_pair *pairs = (tl_tap_pair *)(spans + outputs);
    *paired = (tl_paired_axis){.stride = (int64_t)stride, .spans = spans, .pairs = pairs};
    choose_pairing(self, ring, paired);
    paired->ring_pairs =
        tl_round_up(paired->stride * (2 / paired->spacing) + ring.step - 1, ring.step);
    for (size_t i = 0; i < outputs; i++)
        if (!pair_output(axis, (int64_t)i, paired, (uint32_t)ring.pair_bytes, &spans[i],
                         pairs + i * stride))
            return TL_OK;
    self->weights = paired;
    self->scratch = tl_cpu_reserve(setup, (size_t)paired->ring_pairs, (size_t)ring.pair_bytes);
    return TL_OK;
}
