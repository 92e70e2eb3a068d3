#include "plan/weights.h"

#include "base/numbers.h"
#include "plan/filters.h"

#include <stdlib.h>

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

static void locate(taps *row, const tl_sampling *sampling, int64_t output) {
    row->centre = sampling->start + ((double)output + 0.5) * row->scale;
    int64_t end = (int64_t)floor(row->centre + row->support + 0.5);
    row->first = (int64_t)floor(row->centre - row->support + 0.5);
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

typedef struct turn {
    double sine, cosine;
} turn;

static turn turn_of(double angle) {
    return (turn){sin(angle), cos(angle)};
}

static turn add_turns(turn a, turn b) {
    return (turn){a.sine * b.cosine + a.cosine * b.sine, a.cosine * b.cosine - a.sine * b.sine};
}

/* Sines are most of the cost of a Lanczos table, so this steps them from tap to tap. That is off
 * by about 1e-13, and so it gives up if a weight comes near a tie of the 22-bit rounding. */
static bool weigh_lanczos_quickly(taps *row, turn step) {
    const double near_tie = 0.4999, near_zero = 0.01;
    const int lobes = (int)row->filter->radius;
    turn window = turn_of(distance(row, 0) * M_PI / lobes);
    for (int64_t j = 0; j < row->count; j++, window = add_turns(window, step)) {
        const double x = distance(row, j);
        turn wave = window;
        for (int lobe = 1; lobe < lobes; lobe++)
            wave = add_turns(wave, window);
        row->weight[j] = fabs(x) < near_zero || fabs(x) >= lobes
                             ? row->filter->weight(x)
                             : wave.sine * window.sine * (lobes / (M_PI * M_PI)) / (x * x);
    }
    normalize(row);
    bool is_sure = true;
    for (int64_t j = 0; j < row->count; j++) {
        const double scaled = fabs(row->weight[j]) * (1 << TL_WEIGHT_BITS);
        is_sure &= fabs(scaled - (double)(int64_t)(scaled + 0.5)) < near_tie;
    }
    return is_sure;
}

static int torchvision_bits(taps *row, const tl_sampling *sampling) {
    double largest = 0;
    for (int64_t output = 0; output < sampling->outputs; output++) {
        locate(row, sampling, output);
        weigh(row);
        for (int64_t j = 0; j < row->count; j++)
            largest = fmax(largest, row->weight[j]);
    }
    int bits = 0;
    while (bits < TL_WEIGHT_BITS && (int)(0.5 + largest * (2 << bits)) <= INT16_MAX)
        bits++;
    return bits;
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

static tl_status fill_tables(tl_arena *arena, const tl_sampling *sampling, taps *row,
                             tl_axis *axis) {
    const size_t outputs = (size_t)sampling->count, entries = outputs * (size_t)axis->taps;
    const bool is_float = sampling->form == TL_WEIGHTS_FLOAT;
    int32_t *first = tl_arena_allocate(arena, 2 * outputs, sizeof *first);
    float *real = is_float ? tl_arena_allocate(arena, entries, sizeof *real) : NULL;
    int32_t *fixed = is_float ? NULL : tl_arena_allocate(arena, entries, sizeof *fixed);
    if (!first || (!real && !fixed))
        return TL_ERROR_MEMORY;
    int32_t *count = first + outputs, largest = 0;

    const int bits =
        sampling->form == TL_WEIGHTS_TORCHVISION ? torchvision_bits(row, sampling) : TL_WEIGHT_BITS;
    const bool is_quick = row->filter->is_lanczos && sampling->form == TL_WEIGHTS_PILLOW;
    const turn step = turn_of(row->inverse * M_PI / row->filter->radius);
    for (size_t i = 0; i < outputs; i++) {
        locate(row, sampling, sampling->first + (int64_t)i);
        if (!is_quick || !weigh_lanczos_quickly(row, step))
            weigh(row);
        if (fixed)
            quantize(row, bits);
        const double *weight = fold(row, sampling);
        first[i] = (int32_t)row->first;
        count[i] = (int32_t)row->count;
        for (size_t j = 0, at = i * (size_t)axis->taps; j < (size_t)row->count; j++, at++)
            if (fixed) {
                fixed[at] = (int32_t)weight[j];
                largest = (int32_t)tl_max(largest, abs(fixed[at]));
            } else {
                real[at] = (float)weight[j];
            }
    }
    *axis = (tl_axis){axis->taps, largest, first, count, fixed, real};
    return TL_OK;
}

double tl_sampling_taps(const tl_sampling *sampling) {
    const double span = 2 * tl_filter_shape_of(sampling->filter)->radius;
    return fmin(span * fmax(scale_of(sampling), 1) + 1, (double)sampling->inputs);
}

tl_status tl_make_weights(tl_arena *arena, const tl_sampling *sampling, tl_axis *axis) {
    taps row = {.filter = tl_filter_shape_of(sampling->filter), .scale = scale_of(sampling)};
    row.inverse = 1 / fmax(row.scale, 1);
    row.support = row.filter->radius * fmax(row.scale, 1);
    int64_t most = 1;
    for (int64_t i = 0; i < sampling->count; i++) {
        locate(&row, sampling, sampling->first + i);
        most = tl_max(most, row.count);
    }
    axis->taps = (int32_t)tl_min(most, sampling->inputs);
    if (!(row.weight = tl_allocate((size_t)(2 * row.support) + 3, sizeof *row.weight)))
        return TL_ERROR_MEMORY;
    const tl_status status = fill_tables(arena, sampling, &row, axis);
    tl_free(row.weight);
    return status;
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
        const double at = sampling->form == TL_WEIGHTS_PILLOW
                              ? position
                              : (float)(((double)i + torch_shift) * torch_scale);
        if (i >= sampling->first)
            index[i - sampling->first] = (int32_t)tl_min((int64_t)at, sampling->inputs - 1);
        position += scale;
    }
    *axis = (tl_remap_axis){.index = index, .step = 1};
    return TL_OK;
}
