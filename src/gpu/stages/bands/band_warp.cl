/* An affine map of many bands, in square tiles. A group first notes where each pixel's taps start,
 * and their weights. Then a thread makes one sample at a time, so that neighbouring threads read
 * and write neighbouring bytes. */
#include "gpu/stages/bands/bands.clh"

enum {
    SIDE = TL_BAND_WARP_SIDE,
    LEAD = TAPS == 1 ? 0 : TAPS / 2 - 1 /* taps before floor(u) */
};

typedef struct tap_place {
    int32_t left, top;
    int64_t offset;
    float across[TAPS], down[TAPS];
} __attribute__((aligned(16))) tap_place;

TL_FUNCTION float weight_of(const tl_call *call, const tl_band_warp_parameters *p, int64_t position,
                            int tap) {
    const uint32_t fraction = tl_warp_fraction(position);
    TL_GLOBAL const float *row = TL_TABLE(call, float, p->weights) + tl_warp_phase(fraction) * TAPS;
    return tl_warp_weight(tl_read(row + tap), tl_read(row + TAPS + tap), fraction);
}

TL_FUNCTION void find_places(const tl_call *call, const tl_band_warp_parameters *p) {
    NO_UNROLL
    for (int32_t i = call->thread; i < SIDE * SIDE; i += TL_THREADS) {
        const int32_t x = min(call->group_x * SIDE + i % SIDE, call->to.width - 1);
        const int32_t y = min(call->group_y * SIDE + i / SIDE, call->to.height - 1);
        const int64_t u = p->u0 + x * p->u_per_x + y * p->u_per_y;
        const int64_t v = p->v0 + x * p->v_per_x + y * p->v_per_y;
        const int32_t left = tl_warp_floor(u) - LEAD, top = tl_warp_floor(v) - LEAD;
        TL_LOCAL tap_place *place = (TL_LOCAL tap_place *)call->shared + i;
        place->left = left;
        place->top = top;
        place->offset = (int64_t)((uint64_t)top * call->from.y_stride + left * call->from.x_stride);
        UNROLL
        for (int tap = 0; TAPS > 1 && tap < TAPS; tap++) {
            place->across[tap] = weight_of(call, p, u, tap);
            place->down[tap] = weight_of(call, p, v, tap);
        }
    }
}

TL_FUNCTION uint32_t read_tap(const tl_call *call, const tl_band_warp_parameters *p, int32_t left,
                              int32_t top, int32_t band) {
    const int32_t x = tl_edge_index(left, call->from.width, (tl_edge)p->edge);
    const int32_t y = tl_edge_index(top, call->from.height, (tl_edge)p->edge);
    if (x < 0 || y < 0)
        return tl_read(TL_TABLE(call, uint32_t, p->fill) + band);
    return admit(call, tl_read_sample(tl_row(&call->from, y) + x * call->from.x_stride +
                                          band * TL_FROM_SAMPLE,
                                      TL_FROM_SAMPLE));
}

TL_FUNCTION uint32_t sum_inside(const tl_call *call, TL_LOCAL const tap_place *place,
                                int32_t band) {
    TL_GLOBAL const uint8_t *row = call->from.base + place->offset + band * TL_FROM_SAMPLE;
    const int32_t pixel_bytes = (int32_t)call->from.x_stride;
    if (TAPS == 1)
        return admit(call, tl_read_sample(row, TL_FROM_SAMPLE));
    float sum = 0.0f;
    GPU_UNROLL
    for (int j = 0; j < TAPS; j++, row += call->from.y_stride) {
        float row_sum = 0.0f;
        GPU_UNROLL
        for (int i = 0; i < TAPS; i++) {
            const uint32_t tap =
                admit(call, tl_read_sample(row + (uint32_t)(i * pixel_bytes), TL_FROM_SAMPLE));
            row_sum = tl_fma(place->across[i], tl_load(tap, (tl_sample)TL_IN_SAMPLE), row_sum);
        }
        sum = tl_fma(place->down[j], row_sum, sum);
    }
    return tl_store(sum, (tl_sample)TL_IN_SAMPLE);
}

TL_FUNCTION uint32_t sum_at_edge(const tl_call *call, const tl_band_warp_parameters *p,
                                 TL_LOCAL const tap_place *place, int32_t band) {
    const bool misses =
        p->edge == TL_EDGE_ZERO && (tl_warp_misses(place->left, TAPS, call->from.width) ||
                                    tl_warp_misses(place->top, TAPS, call->from.height));
    const uint32_t fill = tl_read(TL_TABLE(call, uint32_t, p->fill) + band);
    if (TAPS == 1)
        return read_tap(call, p, place->left, place->top, band);
    if (misses && (TL_IN_SAMPLE == TL_F32 || !fill))
        return fill;
    float sum = 0.0f;
    NO_UNROLL
    for (int j = 0; j < TAPS; j++) {
        float row_sum = 0.0f;
        GPU_UNROLL
        for (int i = 0; i < TAPS; i++) {
            const uint32_t tap =
                misses ? fill : read_tap(call, p, place->left + i, place->top + j, band);
            row_sum = tl_fma(place->across[i], tl_load(tap, (tl_sample)TL_IN_SAMPLE), row_sum);
        }
        sum = tl_fma(place->down[j], row_sum, sum);
    }
    return tl_store(sum, (tl_sample)TL_IN_SAMPLE);
}

TL_KERNEL(band_warp, tl_band_warp_parameters) {
    tl_settle_source(call);
    find_places(call, parameters);
    tl_await_earlier_kernels();
    tl_barrier();
    const int32_t left = call->group_x * SIDE, top = call->group_y * SIDE;
    const int32_t bands = parameters->bands.count;
    const int32_t samples = min((int32_t)SIDE, call->to.height - top) * SIDE * bands;
    TL_GLOBAL uint8_t *corner = tl_row(&call->to, top) + left * call->to.x_stride;
    NO_UNROLL
    for (int32_t i = call->thread; i < samples; i += TL_THREADS) {
        const uint32_t pixel = pixel_of(parameters->bands, i), band = i - pixel * bands;
        if (left + (int32_t)(pixel % SIDE) >= call->to.width)
            continue;
        TL_LOCAL const tap_place *place = (TL_LOCAL const tap_place *)call->shared + pixel;
        const bool is_inside = place->left >= 0 && place->left <= call->from.width - TAPS &&
                               place->top >= 0 && place->top <= call->from.height - TAPS;
        const uint32_t word =
            is_inside ? sum_inside(call, place, band) : sum_at_edge(call, parameters, place, band);
        tl_write_sample(corner + pixel / SIDE * call->to.y_stride +
                            (pixel % SIDE * bands + band) * TL_TO_SAMPLE,
                        TL_TO_SAMPLE, finish(call, word));
    }
}
