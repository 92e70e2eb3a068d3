#include "plan/weights.h"

#include "base/numbers.h"
#include "plan/quick_weights.h"

#include <stdlib.h>
#include <string.h>

/* One output's taps, before any are folded back into the image. */
typedef struct taps {
    const tl_filter_shape *filter;
    double scale, inverse, support;
    double centre;
    int64_t first, count;
    double *weight;
} taps;

bool tl_sampling_changes(const tl_sampling *sampling) {
    return sampling->outputs != sampling->inputs || sampling->start != 0 ||
           sampling->end != (float)sampling->inputs;
}

static double scale_of(const tl_sampling *sampling) {
    return (double)(sampling->end - sampling->start) / (double)sampling->outputs;
}

/* Without a call, which floor() is on a plain x86-64. */
static int64_t round_down(double value) {
    return (int64_t)value - (value < (double)(int64_t)value);
}

static void locate(taps *row, const tl_sampling *sampling, int64_t output) {
    row->centre = sampling->start + ((double)output + 0.5) * row->scale;
    if (sampling->form == TL_WEIGHTS_TORCH_FLOAT)
        row->centre = (float)(((double)output + 0.5) * (float)row->scale);
    int64_t end = round_down(row->centre + row->support + 0.5);
    row->first = round_down(row->centre - row->support + 0.5);
    if (sampling->edge == TL_EDGE_ZERO) {
        row->first = tl_clamp(row->first, 0, sampling->inputs - 1);
        end = tl_min(end, sampling->inputs);
    }
    row->count = tl_max(end - row->first, 1);
}

static double distance(const taps *row, int64_t tap) {
    return ((double)(tap + row->first) - row->centre + 0.5) * row->inverse;
}

static void normalize(taps *row) {
    double sum = 0;
    for (int64_t j = 0; j < row->count; j++)
        sum += row->weight[j];
    for (int64_t j = 0; sum != 0 && j < row->count; j++)
        row->weight[j] /= sum;
}

static void weigh(taps *row) {
    for (int64_t j = 0; j < row->count; j++)
        row->weight[j] = row->filter->weight(distance(row, j));
    normalize(row);
}

static bool is_inside(const taps *row, const tl_sampling *sampling) {
    return row->first > 0 && row->first + row->count < sampling->inputs;
}

/* Among every `step`th output. */
static double largest_weight(taps *row, const tl_sampling *sampling, const tl_quick_weigher *quick,
                             int64_t step) {
    double largest = 0;
    int32_t fixed[2 * TL_MOST_QUICK_PAIRS], largest_fixed = 0;
    for (int64_t output = 0; output < sampling->outputs; output += step) {
        locate(row, sampling, output);
        if (quick && is_inside(row, sampling) && row->count <= 2 * (int64_t)quick->pairs &&
            tl_weigh_quickly(quick, distance(row, 0), TL_WEIGHT_BITS, fixed)) {
            for (int j = 0; j < 2 * quick->pairs; j++)
                largest_fixed = (int32_t)tl_max(largest_fixed, fixed[j]);
            continue;
        }
        weigh(row);
        for (int64_t j = 0; j < row->count; j++)
            largest = fmax(largest, row->weight[j]);
    }
    return fmax(largest, ldexp(largest_fixed, -TL_WEIGHT_BITS));
}

static int bits_for(double largest) {
    int bits = 0;
    while (bits < TL_WEIGHT_BITS && (int)(0.5 + largest * (2 << bits)) <= INT16_MAX)
        bits++;
    return bits;
}

static int torchvision_bits(taps *row, const tl_sampling *sampling, const tl_quick_weigher *quick) {
    const double largest = largest_weight(row, sampling, quick, 1),
                 error = ldexp(1, -TL_WEIGHT_BITS);
    const bool is_doubtful = quick && bits_for(largest - error) != bits_for(largest + error);
    return bits_for(is_doubtful ? largest_weight(row, sampling, NULL, 1) : largest);
}

/* Fewer bits are stored shifted up to 22, which gives the same sums. */
static void quantize(taps *row, int bits) {
    const double one = 1 << bits, shift = 1 << (TL_WEIGHT_BITS - bits);
    for (int64_t j = 0; j < row->count; j++) {
        const double scaled = row->weight[j] * one;
        row->weight[j] = (int32_t)(scaled + copysign(0.5, scaled)) * shift;
    }
}

/* Adds the taps outside onto those that stand for them, which are all among the ones inside. */
static const double *fold(taps *row, const tl_sampling *sampling) {
    const int64_t first = tl_clamp(row->first, 0, sampling->inputs - 1);
    const int64_t end = tl_clamp(row->first + row->count, first + 1, sampling->inputs);
    for (int64_t j = 0; row->count != end - first && j < row->count; j++) {
        const int64_t at = row->first + j;
        if (at < first || at >= end) {
            const int64_t inside =
                tl_edge_index((int32_t)at, (int32_t)sampling->inputs, sampling->edge);
            row->weight[tl_clamp(inside, first, end - 1) - row->first] += row->weight[j];
        }
    }
    const double *kept = row->weight + tl_clamp(first - row->first, 0, row->count - 1);
    row->first = first;
    row->count = end - first;
    return kept;
}

/* Writes all of the axis's `taps`, and gives the largest fixed one. */
static int32_t weigh_exactly(taps *row, const tl_sampling *sampling, int bits, int32_t places,
                             void *weights) {
    int32_t largest = 0;
    weigh(row);
    if (sampling->form < TL_WEIGHTS_FLOAT)
        quantize(row, bits);
    const double *weight = fold(row, sampling);
    memset(weights, 0, (size_t)places * sizeof(int32_t));
    for (int64_t j = 0; j < row->count; j++)
        if (sampling->form >= TL_WEIGHTS_FLOAT)
            ((float *)weights)[j] = (float)weight[j];
        else
            largest = (int32_t)tl_max(largest, abs(((int32_t *)weights)[j] = (int32_t)weight[j]));
    return largest;
}

uint64_t tl_new_axis_serial(void) {
    static _Atomic uint64_t serials;
    return ++serials;
}

static void fill_tables(const tl_sampling *sampling, taps *row, tl_quick_weigher *quick, int bits,
                        int32_t *first, tl_axis *axis) {
    int32_t *count = first + sampling->count, *weights = count + sampling->count;
    const bool is_float = sampling->form >= TL_WEIGHTS_FLOAT;
    *axis = (tl_axis){axis->taps,
                      0,
                      first,
                      count,
                      is_float ? NULL : weights,
                      is_float ? (float *)weights : NULL,
                      .origin.serial = tl_new_axis_serial()};
    for (int64_t i = 0; i < sampling->count; i++, weights += axis->taps) {
        locate(row, sampling, sampling->first + i);
        int32_t largest = quick && is_inside(row, sampling)
                              ? tl_weigh_quickly(quick, distance(row, 0), bits, weights)
                              : 0;
        if (!largest)
            largest = weigh_exactly(row, sampling, bits, axis->taps, weights);
        axis->largest = (int32_t)tl_max(axis->largest, largest);
        first[i] = (int32_t)row->first;
        count[i] = (int32_t)row->count;
    }
}

static bool exceeds_16_bits(const tl_axis *axis, int64_t outputs, int bits) {
    int32_t largest = 0;
    for (int64_t i = 0; i < outputs * axis->taps; i++)
        largest = axis->fixed[i] > largest ? axis->fixed[i] : largest;
    return largest >> (TL_WEIGHT_BITS - bits) > INT16_MAX;
}

/* A whole axis shows for itself whether its precision is too high, so a few outputs can guess it.
 */
static void fill_in_own_precision(const tl_sampling *sampling, taps *row, tl_quick_weigher *quick,
                                  int32_t *first, tl_axis *axis) {
    enum { GUESSING_STEP = 31 };
    const bool is_torchvisions = sampling->form == TL_WEIGHTS_TORCHVISION;
    const bool guesses =
        is_torchvisions && sampling->count == sampling->outputs && sampling->edge == TL_EDGE_ZERO;
    int bits = guesses           ? bits_for(largest_weight(row, sampling, NULL, GUESSING_STEP))
               : is_torchvisions ? torchvision_bits(row, sampling, quick)
                                 : TL_WEIGHT_BITS;
    do
        fill_tables(sampling, row, quick, bits, first, axis);
    while (guesses && exceeds_16_bits(axis, sampling->count, bits--));
}

double tl_sampling_taps(const tl_sampling *sampling) {
    const double span = 2 * tl_filter_shape_of(sampling->filter)->radius;
    return fmin(span * fmax(scale_of(sampling), 1) + 1, (double)sampling->inputs);
}

tl_status tl_make_weights(const tl_sampling *sampling, tl_weights **made) {
    taps row = {.filter = tl_filter_shape_of(sampling->filter), .scale = scale_of(sampling)};
    row.inverse = 1 / fmax(row.scale, 1);
    row.support = row.filter->radius * fmax(row.scale, 1);
    int64_t most = 1;
    for (int64_t i = 0; i < sampling->count; i++) {
        locate(&row, sampling, sampling->first + i);
        most = tl_max(most, row.count);
    }
    const int32_t places = (int32_t)tl_min(most, sampling->inputs);
    const size_t words = tl_size_product((size_t)sampling->count, (size_t)places + 2);
    const size_t bytes =
        tl_size_sum(tl_size_product(words, sizeof(int32_t)), sizeof **made + TL_ALIGNMENT);
    const bool is_quick =
        (sampling->form == TL_WEIGHTS_PILLOW || sampling->form == TL_WEIGHTS_TORCHVISION) &&
        tl_can_weigh_quickly(sampling->filter, places);
    tl_quick_weigher quick;
    if (is_quick)
        tl_quick_weigher_start(&quick, sampling->filter, row.inverse, places);
    row.weight = tl_allocate((size_t)(2 * row.support) + 3, sizeof *row.weight);
    if ((*made = row.weight ? tl_reallocate(NULL, bytes, 1) : NULL)) {
        **made = (tl_weights){{.taps = places}, 1, bytes};
        fill_in_own_precision(sampling, &row, is_quick ? &quick : NULL, (int32_t *)(*made + 1),
                              &(*made)->axis);
    }
    tl_free(row.weight);
    return *made ? TL_OK : TL_ERROR_MEMORY;
}

static void retain(void *weights) {
    ((tl_weights *)weights)->references++;
}

void tl_weights_release(void *weights) {
    if (--((tl_weights *)weights)->references == 0)
        tl_free(weights);
}

/* Room for a Lanczos table from every side up to about 2,000 to one of a model's. */
const tl_lru_rules tl_weight_cache = {4096, 48 << 20, 4096, retain, tl_weights_release};

tl_status tl_add_weights(tl_builder *builder, const tl_sampling *sampling, tl_axis *axis) {
    const int64_t numbers[] = {sampling->inputs,
                               sampling->outputs,
                               sampling->first,
                               sampling->count,
                               (int64_t)tl_bits_of(sampling->start) << 32 |
                                   tl_bits_of(sampling->end),
                               sampling->filter | sampling->edge << 8 | sampling->form << 16};
    const tl_bytes key = {(const uint8_t *)numbers, sizeof numbers};
    tl_weights *weights = builder->weights ? tl_lru_find(builder->weights, key) : NULL;
    if (!weights) {
        TL_TRY(tl_make_weights(sampling, &weights));
        if (builder->weights)
            tl_lru_offer(builder->weights, key, weights, weights->bytes);
    }
    *axis = weights->axis;
    builder->plan->shared_bytes += weights->bytes;
    return tl_builder_own(builder, weights, tl_weights_release);
}

tl_status tl_make_nearest(tl_builder *builder, const tl_sampling *sampling, tl_remap_axis *axis) {
    *axis = (tl_remap_axis){.origin = sampling->first, .step = 1};
    if (!tl_sampling_changes(sampling))
        return TL_OK;
    int32_t *index = tl_builder_table(builder, (size_t)sampling->count, sizeof *index);
    if (!index)
        return TL_ERROR_MEMORY;
    /* Pillow's position gathers rounding errors as it goes, and so must ours. */
    const double scale = scale_of(sampling);
    const float torch_scale = (float)sampling->inputs / (float)sampling->outputs;
    const double torch_shift = sampling->form == TL_WEIGHTS_TORCH_EXACT ? 0.5 : 0;
    double position = sampling->start + scale * 0.5;
    for (int64_t i = 0; i < sampling->first + sampling->count; i++) {
        const double at =
            sampling->form == TL_WEIGHTS_PILLOW ? position
            : sampling->form == TL_WEIGHTS_OPENCV
                ? (double)i * (1 / ((double)sampling->outputs / (double)sampling->inputs))
                : (float)(((double)i + torch_shift) * torch_scale);
        if (i >= sampling->first)
            index[i - sampling->first] = (int32_t)tl_min((int64_t)at, sampling->inputs - 1);
        position += scale;
    }
    *axis = (tl_remap_axis){.index = index, .step = 1};
    return TL_OK;
}
