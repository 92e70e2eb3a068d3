/* The vertical pass on tensor cores: from quads in the ring to the image. Warps take the tile's
 * bands in turn.
 *
 * No tile has more than WIDEST columns, and with NARROWS some have far fewer. STRAIGHT restores
 * four channels that were premultiplied. */
#include "gpu/kernels/resample/bands.h"
#include "gpu/kernels/resample/flush.h"
#include "gpu/kernels/resample/straight.h"

enum { SEGMENTS = (WIDEST * CHANNELS - 1) / TL_SEGMENT_SAMPLES + 1 };

/* Channels no longer matter. Lane 4 g + t makes samples 8 g to 8 g + 7 of each segment, in rows
 * 2 t and 2 t + 1 of a band. */
typedef struct band_results {
    tl_words of[SEGMENTS][2];
} band_results;

/* Adds a step to two products, which make a word of each of the lane's two rows. `slabs_at` is
 * where the lane's quads of the step's two slabs start. */
TL_FUNCTION void add_ring_step(const tl_call *call, const int32_t *slabs_at, int sample,
                               const step_weights *step, int slabs, product *sums) {
    UNROLL
    for (int pair = 0; pair < 2; pair++) {
        uint32_t pixels[4];
        UNROLL
        for (int slab = 0; slab < slabs; slab++) {
            const tl_words two = read_shared(call, slabs_at[slab] + 4 * (sample + 2 * pair), 2);
            pixels[2 * slab] = two.c[0], pixels[2 * slab + 1] = two.c[1];
        }
        add_step(sums + pair, pixels, step, slabs);
    }
}

/* `place` is the lane's first in the ring. `slabs` is 1, 2, or 0 for a longer band. */
TL_FUNCTION band_results filter_down(const tl_call *call, const tl_tile_parameters *p,
                                     TL_LOCAL const uint32_t *words, uint32_t place, int32_t lane,
                                     int slabs) {
    const int first_slabs = slabs == 1 ? 1 : 2;
    const int32_t origin = p->ring.at + lane / 4 * 8 * 4;
    const uint32_t second = ring_after(p, place, 4);
    const int32_t first_at[2] = {(int32_t)(origin + place), (int32_t)(origin + second)};
    step_weights first;
    READ_STEP(first, words, first_slabs);
    band_results results;
    UNROLL
    for (int word = 0; word < 2 * SEGMENTS; word++) {
        const int segment = word / 2 * TL_SEGMENT_SAMPLES, sample = segment + word % 2 * 4;
        if (NARROWS && segment > 0 && segment >= p->columns * CHANNELS)
            break;
        product sums[2] = {start_product(), start_product()};
        add_ring_step(call, first_at, sample, &first, first_slabs, sums);
        uint32_t later = second;
        NO_UNROLL
        for (int32_t slab = 2; !slabs && slab < slabs_of(p->y); slab += 2) {
            const uint32_t earlier = ring_after(p, later, 4);
            later = ring_after(p, earlier, 4);
            const int32_t slabs_at[2] = {(int32_t)(origin + earlier), (int32_t)(origin + later)};
            step_weights step;
            READ_STEP(step, words + slab * TL_SLAB_WORDS, 2);
            add_ring_step(call, slabs_at, sample, &step, 2, sums);
        }
        UNROLL
        for (int row = 0; row < 2; row++) {
            const tl_words four = {{sum_at(sums, row), sum_at(sums, 2 + row), sum_at(sums + 1, row),
                                    sum_at(sums + 1, 2 + row)}};
            const uint32_t made = pack_quad(four);
            results.of[word / 2][row].c[word % 2] =
                STRAIGHT ? restore_word(made, SHARED(call, uint32_t, p->restorers_at)) : made;
        }
    }
    return results;
}

/* `to` is the lane's first byte, and it has so many rows and bytes from there to the tile's end. */
TL_FUNCTION void store_directly(const tl_call *call, const band_results *results,
                                TL_GLOBAL uint8_t *to, int32_t rows, int32_t bytes) {
    UNROLL
    for (int row = 0; row < 2; row++, to += call->to.y_stride) {
        UNROLL
        for (int segment = 0; segment < SEGMENTS; segment++)
            if ((row < rows) & (segment * TL_SEGMENT_SAMPLES < bytes))
                tl_write_bytes(to + segment * TL_SEGMENT_SAMPLES, 8, results->of[segment][row].c);
    }
}

/* The band starts at row y. */
TL_FUNCTION void store_band(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                            const band_results *results, int32_t y, int32_t warp, int32_t lane) {
    const int32_t row = lane % 4 * 2, sample = lane / 4 * 8, samples = t->columns * CHANNELS;
    if (!TL_HAS_AFTER && !p->out.pitch) {
        TL_GLOBAL uint8_t *to = call->to.base + (uint32_t)(y + row) * (uint64_t)call->to.y_stride +
                                (uint32_t)(t->x * CHANNELS + sample);
        const int32_t whole = SEGMENTS * TL_SEGMENT_SAMPLES;
        if (samples == whole && y + TL_BAND_OUTPUTS <= t->end_y)
            store_directly(call, results, to, 2, whole);
        else
            store_directly(call, results, to, t->end_y - y - row, samples - sample);
        return;
    }
    const int32_t own = p->out.at + warp * TL_BAND_OUTPUTS * p->out.pitch;
    UNROLL
    for (int i = 0; i < 2 * SEGMENTS; i++) {
        const int32_t at = sample + i / 2 * TL_SEGMENT_SAMPLES;
        if (at < samples)
            write_shared(call, own + (row + i % 2) * p->out.pitch + at, 2,
                         results->of[i / 2][i % 2]);
    }
    warp_barrier();
    if (y + lane / FLUSH_LANES < t->end_y)
        flush_row(call, t, WIDEST, own + lane / FLUSH_LANES * p->out.pitch, y + lane / FLUSH_LANES);
    warp_barrier();
}

/* Makes those of the warp's bands, from the tile's `band` on, that the ring completes. Gives the
 * next one. */
TL_FUNCTION int32_t finish_bands(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                                 front reached, int32_t band, int32_t warp, int32_t lane) {
    NO_UNROLL
    for (; t->y + band * TL_BAND_OUTPUTS < t->end_y; band += WARPS) {
        TL_LOCAL const uint32_t *header = SHARED(call, uint32_t, p->down_at) + band * p->y.size;
        if ((int32_t)header[TL_BAND_END] > reached.row)
            break;
        TL_LOCAL const uint32_t *words = header + TL_BAND_HEADER_WORDS + lane;
        const int32_t quads_back = (reached.row - header[TL_BAND_START]) / TL_QUAD;
        const uint32_t place = ring_after(p, ring_before(p, reached.place, quads_back), lane % 4);
        band_results results;
        if (slabs_of(p->y) == 1)
            results = filter_down(call, p, words, place, lane, 1);
        else if (slabs_of(p->y) == 2)
            results = filter_down(call, p, words, place, lane, 2);
        else
            results = filter_down(call, p, words, place, lane, 0);
        store_band(call, p, t, &results, t->y + band * TL_BAND_OUTPUTS, warp, lane);
    }
    return band;
}

/* Starts to bring the tables that the tile's bands need. */
TL_FUNCTION void fetch_vertical_bands(const tl_call *call, const tl_tile_parameters *p,
                                      const tile *t) {
    const uint32_t bands = (uint32_t)(t->end_y - t->y + TL_BAND_OUTPUTS - 1) / TL_BAND_OUTPUTS;
    fetch_table(call, p->down_at, p->y.weights + (uint32_t)t->y / TL_BAND_OUTPUTS * p->y.size * 4,
                bands * p->y.size * 4);
    if (STRAIGHT)
        fetch_table(call, p->restorers_at, p->restorers, TL_ALPHAS * 4);
}
