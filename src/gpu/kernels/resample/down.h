/* The vertical pass on tensor cores: from quads in the ring to the image. Warps take the tile's
 * bands in turn. The whole group waits for them, so where a chunk completes few bands, SHARERS
 * warps take a slice of each one's columns.
 *
 * No tile has more than WIDEST columns. STRAIGHT restores four channels that were premultiplied. */
#include "gpu/kernels/resample/bands.h"
#include "gpu/kernels/resample/flush.h"
#include "gpu/kernels/resample/straight.h"

enum {
    SLICE_COLUMNS = WIDEST / SHARERS,
    WORDS = (SLICE_COLUMNS * CHANNELS - 1) / TL_WORD_SAMPLES + 1 /* of a row, that a lane makes */
};

/* Channels no longer matter. Lane 4 g + t makes rows 2 t and 2 t + 1 of a band. */
typedef struct band_results {
    uint32_t of[2][WORDS];
} band_results;

/* A lane's words are neighbours two by two, but for an odd one at the end. */
TL_FUNCTION int words_together(int word) {
    return (word | 1) < WORDS ? 2 : 1;
}

/* A word's first sample in the slice is the sum of these two. Either way, 16 lanes read different
 * banks of the ring. */
TL_FUNCTION int32_t lane_start(int word, int32_t lane) {
    return words_together(word) == 2 ? lane / 4 * 8 : lane / 4 % 4 * 8 + lane / 16 * 4;
}

TL_FUNCTION int word_start(int word) {
    return word / 2 * TL_SEGMENT_SAMPLES + word % 2 * 4;
}

/* Adds a step to two products, which make a word of each of the lane's two rows. `slabs_at` is
 * where the lane's rows of the ring start, for the step's two slabs. */
TL_FUNCTION void add_ring_step(const tl_call *call, const int32_t *slabs_at, int32_t sample,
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

/* `origin` is the slice's in the ring's first row, and `place` the lane's first row. `slabs` is 1,
 * 2, or 0 for a longer band. */
TL_FUNCTION band_results filter_down(const tl_call *call, const tl_tile_parameters *p,
                                     TL_LOCAL const uint32_t *words, int32_t origin, uint32_t place,
                                     int32_t lane, int slabs) {
    const int first_slabs = slabs == 1 ? 1 : 2;
    const uint32_t second = ring_after(p, place, 4);
    const int32_t first_at[2] = {(int32_t)(origin + place), (int32_t)(origin + second)};
    step_weights first;
    READ_STEP(first, words, first_slabs);
    band_results results;
    UNROLL
    for (int word = 0; word < WORDS; word++) {
        const int32_t sample = lane_start(word, lane) + word_start(word);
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
            results.of[row][word] =
                STRAIGHT ? restore_word(made, SHARED(call, uint32_t, p->restorers_at)) : made;
        }
    }
    return results;
}

/* `to` starts the lane's first row. The slice has so many `bytes`, and `rows` from there. */
TL_FUNCTION void store_directly(const tl_call *call, const band_results *results,
                                TL_GLOBAL uint8_t *to, int32_t rows, int32_t bytes, int32_t lane) {
    UNROLL
    for (int row = 0; row < 2; row++, to += call->to.y_stride) {
        UNROLL
        for (int word = 0; word < WORDS; word += 2)
            if ((row < rows) & (word_start(word) < bytes - lane_start(word, lane)))
                tl_write_bytes(to + lane_start(word, lane) + word_start(word),
                               4 * words_together(word), results->of[row] + word);
    }
}

/* The band starts at row y. */
TL_FUNCTION void store_band(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                            const band_results *results, int32_t y, int32_t warp, int32_t lane) {
    const int32_t row = lane % 4 * 2, samples = t->columns * CHANNELS;
    if (!TL_HAS_AFTER && !p->out.pitch) {
        TL_GLOBAL uint8_t *to = call->to.base + (uint32_t)(y + row) * (uint64_t)call->to.y_stride +
                                (uint32_t)(t->x * CHANNELS);
        const int32_t whole = WORDS * TL_WORD_SAMPLES;
        if (samples == whole && y + TL_BAND_OUTPUTS <= t->end_y)
            store_directly(call, results, to, 2, whole, lane);
        else
            store_directly(call, results, to, t->end_y - y - row, samples, lane);
        return;
    }
    const int32_t own = p->out.at + warp * TL_BAND_OUTPUTS * p->out.pitch;
    UNROLL
    for (int i = 0; i < WORDS + WORDS % 2; i++) {
        const int word = i & -2, count = words_together(word);
        const tl_words made = {{results->of[i % 2][word], results->of[i % 2][word + count - 1]}};
        const int32_t start = own + row * p->out.pitch + lane_start(word, lane);
        if (word_start(word) < samples - lane_start(word, lane))
            write_shared(call, start + i % 2 * p->out.pitch + word_start(word), count, made);
    }
    warp_barrier();
    if (y + lane / FLUSH_LANES < t->end_y)
        flush_row(call, t, SLICE_COLUMNS, own + lane / FLUSH_LANES * p->out.pitch,
                  y + lane / FLUSH_LANES);
    warp_barrier();
}

TL_FUNCTION int32_t bands_of(const tile *t) {
    return (uint32_t)(t->end_y - t->y + TL_BAND_OUTPUTS - 1) / TL_BAND_OUTPUTS;
}

/* Makes those of the warp's bands that the ring completes, from its `turn` on, and gives the next.
 * Turns count the tile's bands from the top, or from the bottom if the walk `rises`. */
TL_FUNCTION int32_t finish_bands(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                                 front reached, bool rises, int32_t turn, int32_t warp,
                                 int32_t lane) {
    const int32_t column = (uint32_t)warp % SHARERS * SLICE_COLUMNS;
    const int32_t origin = p->ring.at + 4 * column * CHANNELS;
    tile slice = *t;
    if (SHARERS > 1) {
        slice.x += column;
        slice.columns = min(t->columns - column, (int32_t)SLICE_COLUMNS);
        if (slice.columns <= 0)
            return turn;
    }
    NO_UNROLL
    for (; t->y + turn * TL_BAND_OUTPUTS < t->end_y; turn += WARPS / SHARERS) {
        const int32_t band = rises ? bands_of(t) - 1 - turn : turn;
        TL_LOCAL const uint32_t *header = SHARED(call, uint32_t, p->down_at) + band * p->y.size;
        if (rises ? (int32_t)header[TL_BAND_START] < reached.row - TL_CHUNK_ROWS
                  : (int32_t)header[TL_BAND_END] > reached.row)
            break;
        TL_LOCAL const uint32_t *words = header + TL_BAND_HEADER_WORDS + lane;
        const int32_t quads_back = (reached.row - header[TL_BAND_START]) / TL_QUAD;
        const uint32_t place = ring_after(p, ring_before(p, reached.place, quads_back), lane % 4);
        band_results results;
        if (slabs_of(p->y) == 1)
            results = filter_down(call, p, words, origin, place, lane, 1);
        else if (slabs_of(p->y) == 2)
            results = filter_down(call, p, words, origin, place, lane, 2);
        else
            results = filter_down(call, p, words, origin, place, lane, 0);
        store_band(call, p, &slice, &results, t->y + band * TL_BAND_OUTPUTS, warp, lane);
    }
    return turn;
}

/* Starts to bring the tables that the tile's bands need. */
TL_FUNCTION void fetch_vertical_bands(const tl_call *call, const tl_tile_parameters *p,
                                      const tile *t) {
    fetch_table(call, p->down_at, p->y.weights + (uint32_t)t->y / TL_BAND_OUTPUTS * p->y.size * 4,
                bands_of(t) * p->y.size * 4);
    if (STRAIGHT)
        fetch_table(call, p->restorers_at, p->restorers, TL_ALPHAS * 4);
}
