/* The stage of a convolution: exact if it can be, and as cheap as the mask's structure allows. */
#include "steps/convolve.h"

#include <stdlib.h>

static const double MAX_REACH = 4.5e18; /* under 2^62 */

static int tap_count(const tl_mask *mask) {
    return mask->width * mask->height;
}

/* Stages correlate, so the mask is read backwards. */
static double flipped(const tl_mask *mask, int tap) {
    return mask->values[tap_count(mask) - 1 - tap];
}

static int largest_tap(const tl_mask *mask) {
    int largest = 0;
    for (int i = 1; i < tap_count(mask); i++)
        if (fabs(flipped(mask, i)) > fabs(flipped(mask, largest)))
            largest = i;
    return largest;
}

static double total_magnitude(const tl_mask *mask) {
    double sum = 0;
    for (int i = 0; i < tap_count(mask); i++)
        sum += fabs(mask->values[i]);
    return sum;
}

/* ---- In integers -------------------------------------------------------------------------- */

static bool is_whole(double value) {
    return fabs(value - rint(value)) <= 1e-15 * fabs(value);
}

/* The least of a few round numbers that makes the mask and the divisor whole; or 0. */
static double find_whole_scale(const tl_convolution *convolution) {
    static const double scales[] = {1, 2, 4, 8, 10, 16, 32, 64, 100, 256, 1e3, 4096, 1e4, 1e5, 1e6};
    const tl_mask *mask = &convolution->mask;
    for (size_t s = 0; s < TL_COUNT(scales); s++) {
        bool all = is_whole(convolution->divisor * scales[s]);
        for (int i = 0; all && i < tap_count(mask); i++)
            all = is_whole(mask->values[i] * scales[s]);
        if (all)
            return scales[s];
    }
    return 0;
}

static int32_t common_divisor(int32_t a, int32_t b) {
    while (b) {
        const int32_t rest = a % b;
        a = b;
        b = rest;
    }
    return abs(a);
}

static void find_flatness(tl_stencil *stencil, int taps) {
    const int middle = taps / 2;
    stencil->is_flat = taps > 1 && stencil->whole[0] != 0;
    for (int i = 0; i < taps; i++)
        stencil->is_flat &= i == middle || stencil->whole[i] == stencil->whole[0];
    if (stencil->is_flat && llabs((int64_t)stencil->whole[middle] - stencil->whole[0]) > INT32_MAX)
        stencil->is_flat = false;
    if (stencil->is_flat) {
        stencil->flat = stencil->whole[0];
        stencil->middle = stencil->whole[middle] - stencil->flat;
    }
}

static void find_factors(tl_builder *builder, const tl_mask *mask, tl_stencil *stencil) {
    const int width = mask->width, pivot = largest_tap(mask), pivot_x = pivot % width;
    const int32_t *whole = stencil->whole, *pivot_row = whole + (pivot - pivot_x);
    int32_t *row = tl_builder_table(builder, (size_t)width + (size_t)mask->height, sizeof *row);
    if (!row || whole[pivot] == 0)
        return;
    int32_t *column = row + width, common = 0;
    for (int i = 0; i < width; i++)
        common = common_divisor(common, pivot_row[i]);
    for (int i = 0; common && i < width; i++)
        row[i] = pivot_row[i] / common;
    for (int j = 0; j < mask->height; j++) {
        column[j] = row[pivot_x] ? whole[j * width + pivot_x] / row[pivot_x] : 0;
        for (int i = 0; i < width; i++)
            if ((int64_t)column[j] * row[i] != whole[j * width + i])
                return;
    }
    stencil->row = row;
    stencil->column = column;
}

/* With the mask and the divisor times `scale`, if the sums then stay within `limit`. */
static bool try_integers(tl_builder *builder, const tl_convolution *convolution, tl_format format,
                         double scale, double limit, tl_stage *stage) {
    const tl_mask *mask = &convolution->mask;
    const double shift = -tl_facts_of(format)->lowest, top = tl_facts_of(format)->full * 2 + 1;
    const double divisor = rint(fabs(convolution->divisor) * scale);
    const double magnitude = total_magnitude(mask) * scale + tap_count(mask);
    if (divisor < 1 || fabs(flipped(mask, largest_tap(mask))) * scale > INT32_MAX ||
        magnitude * (tl_facts_of(format)->full + 2 * shift) +
                divisor * (fabs(convolution->offset) + shift + 1) >=
            limit ||
        divisor * top >= MAX_REACH)
        return false;
    int32_t *whole = tl_builder_table(builder, (size_t)tap_count(mask), sizeof *whole);
    if (!whole)
        return false;
    int64_t sum = 0, sum_of_magnitudes = 0;
    for (int i = 0; i < tap_count(mask); i++) {
        whole[i] = (int32_t)lrint(flipped(mask, i) * copysign(scale, convolution->divisor));
        sum += whole[i];
        sum_of_magnitudes += abs(whole[i]);
    }
    tl_stencil *stencil = &stage->stencil;
    *stencil = (tl_stencil){.whole = whole, .divisor = (int64_t)divisor};
    const double whole_offset = floor(convolution->offset);
    stencil->bias = (int64_t)whole_offset * stencil->divisor +
                    (int64_t)floor((convolution->offset - whole_offset + 0.5) * divisor + 1e-9) +
                    (int64_t)shift * (stencil->divisor - sum);
    const int64_t largest_sample = tl_facts_of(format)->full <= UINT8_MAX ? UINT8_MAX : UINT16_MAX;
    stencil->reach = sum_of_magnitudes * largest_sample + llabs(stencil->bias);
    stage->window.zero = (uint32_t)shift;
    find_flatness(stencil, tap_count(mask));
    find_factors(builder, mask, stencil);
    return true;
}

static bool choose_integers(tl_builder *builder, const tl_convolution *convolution,
                            tl_format format, tl_stage *stage) {
    const tl_mask *mask = &convolution->mask;
    const double scale = find_whole_scale(convolution);
    /* Decimals are worth making whole only while that is the faster way. */
    if (scale && try_integers(builder, convolution, format, scale,
                              convolution->is_integer ? MAX_REACH : INT32_MAX, stage))
        return true;
    /* Floats serve unless large weights cancel, so that their rounding nears a level. */
    const double divisor = fabs(convolution->divisor);
    if (total_magnitude(mask) / divisor * tl_facts_of(format)->full < 1e6)
        return false;
    const double room = INT32_MAX / fabs(flipped(mask, largest_tap(mask))) * divisor;
    return try_integers(builder, convolution, format, floor(room) / divisor, MAX_REACH, stage);
}

/* ---- In floats ---------------------------------------------------------------------------- */

/* Whether the mask is its largest tap's row times its column, to float's precision. */
static bool is_separable(const tl_mask *mask, int pivot) {
    const int width = mask->width, pivot_x = pivot % width;
    double residue = 0;
    if (width == 1 || mask->height == 1 || flipped(mask, pivot) == 0)
        return false;
    for (int i = 0; i < tap_count(mask); i++)
        residue += fabs(flipped(mask, i) - flipped(mask, pivot - pivot_x + i % width) *
                                               flipped(mask, i - i % width + pivot_x) /
                                               flipped(mask, pivot));
    return residue <= 1e-7 * total_magnitude(mask);
}

static tl_status use_floats(tl_builder *builder, const tl_convolution *convolution,
                            tl_stage *stage) {
    const tl_mask *mask = &convolution->mask;
    const int width = mask->width, pivot = largest_tap(mask), pivot_x = pivot % width;
    float *real = tl_builder_table(builder, (size_t)tap_count(mask), sizeof *real);
    if (!real)
        return TL_ERROR_MEMORY;
    if (!is_separable(mask, pivot)) {
        for (int i = 0; i < tap_count(mask); i++)
            real[i] = (float)(flipped(mask, i) / convolution->divisor);
        stage->stencil = (tl_stencil){.real = real, .offset = (float)convolution->offset};
        return TL_OK;
    }
    for (int i = 0; i < width; i++)
        real[i] = (float)(flipped(mask, pivot - pivot_x + i) / flipped(mask, pivot));
    for (int j = 0; j < mask->height; j++)
        real[width + j] = (float)(flipped(mask, j * width + pivot_x) / convolution->divisor);
    stage->kind = TL_STAGE_SEPARABLE;
    stage->separable = (tl_separable){
        .real_x = real, .real_y = real + width, .offset = (float)convolution->offset};
    return TL_OK;
}

tl_status tl_convolve_lower(const void *settings, const tl_flow *in, const tl_shape *out,
                            tl_builder *builder) {
    (void)in;
    const tl_convolution *convolution = settings;
    const tl_format format = out->format;
    tl_stage stage = {.kind = TL_STAGE_STENCIL,
                      .window = {convolution->mask.width / 2, convolution->mask.height / 2,
                                 convolution->edge, tl_alpha_kept(format), 0}};
    if (tl_working_of(format).colours == 0)
        return TL_OK;
    const bool is_exact =
        tl_fits_unsigned(format) && choose_integers(builder, convolution, format, &stage);
    if (!is_exact)
        TL_TRY(use_floats(builder, convolution, &stage));
    (is_exact ? tl_add_unpack_unsigned : tl_add_unpack)(builder, format);
    tl_add_stage(builder, stage);
    (is_exact ? tl_add_pack_unsigned : tl_add_pack)(builder, format);
    return TL_OK;
}
