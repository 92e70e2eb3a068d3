/* Resamples 8-bit pixels on the integer tensor cores of sm_80 and later: see tile.h and quads.h.
 *
 * Each pass is a product of pixels with a band of weights for 8 outputs, in steps of 32 inputs. A
 * weight is three signed bytes, so three products give the exact sum. What lies outside a span
 * meets weights of zero, so it may be anything and is never cleared.
 *
 * Across, a warp keeps BANDS bands of up to SLABS half steps in registers, and several warps share
 * one that is longer. Channels are split as they are read from the stage. Down, warps take the
 * tile's bands in turn, while the next chunk is on its way.
 *
 * PLANAR tells the source's layout. STRAIGHT premultiplies four channels, and restores them. */
#include "gpu/kernels/resample/fetch.h"
#include "gpu/kernels/resample/flush.h"
#include "gpu/kernels/resample/quads.h"
#include "gpu/kernels/resample/straight.h"

enum {
    WIDEST = WARPS * BANDS * TL_BAND_OUTPUTS,
    SEGMENTS = (WIDEST * CHANNELS - 1) / TL_SEGMENT_SAMPLES + 1,
    /* A pixel that is a word needs no neighbours to be read, so a lane's quad is every fourth of
     * a slab. That keeps lanes in different banks. */
    SPREAD = PIXEL_BYTES == 4,
    /* A pixel is read several times, so where it stays a word it is changed once, in its place. */
    CHANGES_STAGE = (TL_HAS_BEFORE | STRAIGHT) & SPREAD & (CHANNELS == 4),
    STEPS = (SLABS + 1) / 2,
    SHARES_BANDS = STEPS > 1
};

/* A step of a band: [limb][slab]. */
typedef struct step_weights {
    uint32_t limb[TL_LIMBS][2];
} step_weights;

/* 16 x 8 sums, limb by limb. */
typedef struct product {
    int32_t limb[TL_LIMBS][4];
} product;

TL_FUNCTION int32_t slabs_of(tl_axis_tables axis) {
    return (uint32_t)axis.size / TL_SLAB_WORDS;
}

/* `words`, in any kind of memory, is this lane's first of the step. */
#define READ_STEP(step, words, slabs)                                                              \
    UNROLL                                                                                         \
    for (int i = 0; i < 2 * TL_LIMBS; i++)                                                         \
    (step).limb[i % TL_LIMBS][i / TL_LIMBS] =                                                      \
        i / TL_LIMBS < (slabs) ? (words)[i * TL_WARP_LANES] : 0

TL_FUNCTION product start_product(void) {
    const product start = {{{TL_FIXED_HALF, TL_FIXED_HALF, TL_FIXED_HALF, TL_FIXED_HALF}}};
    return start;
}

TL_FUNCTION void add_step(product *sums, const uint32_t *pixels, const step_weights *step,
                          int slabs) {
    UNROLL
    for (int limb = 0; limb < TL_LIMBS; limb++)
        multiply_add(sums->limb[limb], pixels, step->limb[limb], slabs);
}

TL_FUNCTION uint32_t sum_at(const product *sums, int place) {
    return join_limbs(sums->limb[0][place], sums->limb[1][place], sums->limb[2][place]);
}

/* ---- The horizontal pass -------------------------------------------------------------------- */

TL_FUNCTION uint32_t change_word(const tl_call *call, uint32_t word) {
    if (STRAIGHT)
        return premultiply_word(word);
    tl_words pixel;
    UNROLL
    for (int c = 0; c < 4; c++)
        pixel.c[c] = tl_take_sample(&word, c, 1);
    pixel = tl_before(call, pixel);
    return tl_pack_bytes(pixel.c[0], pixel.c[1], pixel.c[2], pixel.c[3], 0);
}

TL_FUNCTION void change_stage(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                              int32_t corner, int32_t warp, int32_t lane) {
    const int32_t row =
        (corner + staged_row(p, 0, lane % TL_CHUNK_QUADS, lane / TL_CHUNK_QUADS)) & -TL_PIECE_BYTES;
#pragma unroll 2
    for (int32_t at = warp * TL_PIECE_BYTES; at < staged_bytes(call, t);
         at += WARPS * TL_PIECE_BYTES) {
        tl_words piece = read_shared(call, row + at, 4);
        UNROLL
        for (int i = 0; i < 4; i++)
            piece.c[i] = change_word(call, piece.c[i]);
        write_shared(call, row + at, 4, piece);
    }
    yield_to_bulk_copies();
}

/* What a lane holds for the whole tile. */
typedef struct across {
    int32_t warp;
    int32_t column;       /* of the warp's first band, in the tile */
    int32_t steps;        /* of the warp's share of each band */
    int32_t start[BANDS]; /* bytes from the stage's corner to this lane's first pixel */
    step_weights weights[BANDS][STEPS];
} across;

TL_FUNCTION across read_horizontal_bands(const tl_call *call, const tl_tile_parameters *p,
                                         const tile *t, int32_t warp, int32_t lane) {
    const int32_t part_bits = SHARES_BANDS ? p->part_bits : 0, slabs = slabs_of(p->x);
    across a;
    a.column = (warp >> part_bits) * BANDS * TL_BAND_OUTPUTS;
    a.warp = warp;
    const int32_t part = warp & ((1 << part_bits) - 1);
    const int32_t first = part * (slabs / 2) >> part_bits, slab = 2 * first;
    a.steps = SHARES_BANDS ? ((part + 1) * (slabs / 2) >> part_bits) - first : 1;
    UNROLL
    for (int b = 0; b < BANDS; b++) {
        const uint32_t column = t->x + min(a.column + b * TL_BAND_OUTPUTS, t->columns - 1);
        TL_GLOBAL const uint32_t *header =
            TL_TABLE(call, uint32_t, p->x.weights) + column / TL_BAND_OUTPUTS * p->x.size;
        TL_GLOBAL const uint32_t *words =
            header + (TL_BAND_HEADER_WORDS + slab * TL_SLAB_WORDS + lane);
        UNROLL
        for (int step = 0; step < STEPS; step++) {
            READ_STEP(a.weights[b][step], words + step * 2 * TL_SLAB_WORDS,
                      SHARES_BANDS ? (step < a.steps ? 2 : 0) : SLABS);
        }
        a.start[b] = (header[TL_BAND_START] - t->left + slab * TL_SLAB_INPUTS +
                      lane % 4 * (SPREAD ? 1 : TL_QUAD)) *
                         PIXEL_BYTES +
                     staged_row(p, 0, lane / 4, 0);
    }
    return a;
}

/* This lane's quads of a slab, in one row of its quad of rows. A `shifted` row need not start at a
 * whole word. */
TL_FUNCTION tl_words read_quads(const tl_call *call, const tl_tile_parameters *p, int32_t corner,
                                int32_t start, int quad_row, int slab, bool shifted) {
    tl_words raw = {{0, 0, 0, 0}};
    UNROLL
    for (int i = 0; i < TL_FROM_CHANNELS; i++) {
        const int32_t row = corner + staged_row(p, PLANAR ? i : 0, 0, quad_row);
        TL_LOCAL const uint32_t *word = SHARED(call, uint32_t, start + (row & -4)) +
                                        slab * TL_SLAB_INPUTS / 4 * PIXEL_BYTES +
                                        (PLANAR   ? 0
                                         : SPREAD ? 4 * i
                                                  : i);
        raw.c[i] = shifted ? tl_funnel(word[0], word[1], 8 * row) : word[0];
    }
    return CHANGES_STAGE ? split_channels(raw, CHANNELS) : quads_of_words(call, raw, PLANAR);
}

/* Two rows of each quad of rows, the first being `row`, times `length` slabs of band b. */
TL_FUNCTION void multiply_rows(const tl_call *call, const tl_tile_parameters *p, const across *a,
                               int b, int32_t corner, int row, int length, bool shifted,
                               product *sums) {
    const int slabs = length == 1 ? 1 : 2;
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        sums[c] = start_product();
    UNROLL
    for (int step = 0; step < (length + 1) / 2; step++) {
        uint32_t pixels[CHANNELS][4];
        UNROLL
        for (int i = 0; i < 2 * slabs; i++) {
            const tl_words quads =
                read_quads(call, p, corner, a->start[b], row + i % 2, 2 * step + i / 2, shifted);
            UNROLL
            for (int c = 0; c < CHANNELS; c++)
                pixels[c][i] = quads.c[c];
        }
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            add_step(sums + c, pixels[c], &a->weights[b][step], slabs);
    }
}

/* Where a lane keeps its part of one of its samples of a band: the sums of two rows, from `row`. */
TL_FUNCTION int32_t partial_sums_at(const tl_tile_parameters *p, int32_t warp, int32_t sample,
                                    int row, int32_t lane) {
    return p->parts_at +
           (((warp * BANDS * 2 * CHANNELS + sample) * 2 + row / 2) * TL_WARP_LANES + lane) * 8;
}

/* Lane 4 g + t makes quad g of the chunk's rows, for columns 2 t and 2 t + 1 of each band. */
TL_FUNCTION void filter_across(const tl_call *call, const tl_tile_parameters *p, const across *a,
                               uint32_t place, int32_t corner, int32_t lane, int length,
                               bool shifted) {
    const int32_t quad = lane / 4, ring = p->ring.at + ring_after(p, place, quad);
    UNROLL
    for (int b = 0; b < BANDS; b++) {
        const int32_t sample = (a->column + b * TL_BAND_OUTPUTS + lane % 4 * 2) * CHANNELS;
        const bool is_partial = SHARES_BANDS && p->part_bits;
        tl_words quads[CHANNELS]; /* of the lane's samples, two by two */
        UNROLL
        for (int row = 2; row >= 0; row -= 2) {
            product sums[CHANNELS];
            multiply_rows(call, p, a, b, corner, row, length, shifted, sums);
            tl_words pairs[2 * CHANNELS];
            UNROLL
            for (int i = 0; i < 4 * CHANNELS; i++)
                pairs[i / 2].c[i % 2] =
                    sum_at(sums + i / 2 % CHANNELS, i % 2 * 2 + i / 2 / CHANNELS);
            if (is_partial) {
                UNROLL
                for (int i = 0; i < 2 * CHANNELS; i++)
                    write_shared(call, partial_sums_at(p, a->warp, b * 2 * CHANNELS + i, row, lane),
                                 2, pairs[i]);
                continue;
            }
            UNROLL
            for (int i = 0; i < 2 * CHANNELS; i++)
                quads[i / 2].c[i % 2] = push_two_bytes((int32_t)pairs[i].c[0] >> TL_FIXED_BITS,
                                                       (int32_t)pairs[i].c[1] >> TL_FIXED_BITS,
                                                       row ? 0 : quads[i / 2].c[i % 2]);
            UNROLL
            for (int i = 0; row == 0 && i < CHANNELS; i++)
                write_shared(call, ring + 4 * (sample + 2 * i), 2, quads[i]);
        }
    }
}

/* Each case is compiled by itself, so that no loop has to ask. */
TL_FUNCTION void filter_chunk_across(const tl_call *call, const tl_tile_parameters *p,
                                     const across *a, uint32_t place, int32_t corner, int32_t lane,
                                     bool shifted) {
    if (SHARES_BANDS && a->steps <= 2)
        filter_across(call, p, a, place, corner, lane, 4, shifted);
    else if (SHARES_BANDS && a->steps == 3)
        filter_across(call, p, a, place, corner, lane, 6, shifted);
    else
        filter_across(call, p, a, place, corner, lane, SLABS, shifted);
}

/* Lanes keep their samples, and warps share them out. */
TL_FUNCTION void add_parts(const tl_call *call, const tl_tile_parameters *p, uint32_t place,
                           int32_t warp, int32_t lane) {
    const uint32_t each = BANDS * 2 * CHANNELS; /* samples of a lane */
    const int32_t ring =
        p->ring.at + ring_after(p, place, lane / 4) + 4 * (lane % 4 * 2 * CHANNELS);
    NO_UNROLL
    for (uint32_t i = warp; i < each * WARPS >> p->part_bits; i += WARPS) {
        /* Every part has added the half that rounds. */
        const uint32_t excess = TL_FIXED_HALF - (TL_FIXED_HALF << p->part_bits);
        tl_words total = {{excess, excess, excess, excess}};
        UNROLL
        for (int part = 0; part < WARPS; part++) {
            UNROLL
            for (int row = 0; row < TL_QUAD && (part < 2 || p->part_bits > 1); row += 2) {
                const tl_words two = read_shared(
                    call,
                    partial_sums_at(p, (i / each << p->part_bits) + part, i % each, row, lane), 2);
                total.c[row] += two.c[0], total.c[row + 1] += two.c[1];
            }
        }
        const int32_t sample = i / (2 * CHANNELS) * TL_BAND_OUTPUTS * CHANNELS + i % (2 * CHANNELS);
        *SHARED(call, uint32_t, ring + 4 * sample) = pack_quad(total);
    }
}

/* ---- The vertical pass ---------------------------------------------------------------------- */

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
        if (SHARES_BANDS && segment > 0 && segment >= p->columns * CHANNELS)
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

TL_KERNEL(resample_tensor, tl_tile_parameters) {
    const tl_tile_parameters *p = parameters;
    const int32_t lane = (uint32_t)call->thread % TL_WARP_LANES;
    const int32_t warp = same_in_warp((uint32_t)call->thread / TL_WARP_LANES);
    const tile t = place_tile(call, p, SPREAD ? 1 : TL_QUAD);
    const uint32_t bands = (uint32_t)(t.end_y - t.y + TL_BAND_OUTPUTS - 1) / TL_BAND_OUTPUTS;
    fetch_table(call, p->down_at, p->y.weights + (uint32_t)t.y / TL_BAND_OUTPUTS * p->y.size * 4,
                bands * p->y.size * 4);
    if (STRAIGHT)
        fetch_table(call, p->restorers_at, p->restorers, TL_ALPHAS * 4);
    const int32_t corner = stage_corner(call, p, &t);
    const uint32_t mailbox = shared_address(call->shared) + p->mailbox_at;
    if (BULK) {
        if (call->thread == 0)
            open_mailbox(mailbox, WARPS);
        tl_barrier();
    }
    const across a = read_horizontal_bands(call, p, &t, warp, lane);
    tl_await_earlier_kernels();

    front reached = {t.top, 0};
    int32_t band = warp;
    NO_UNROLL
    for (uint32_t chunk = 0;; chunk++) {
        if (reached.row < t.bottom)
            fetch_chunk(call, p, &t, reached.row, corner, mailbox, warp);
        if (chunk > 0) {
            if (SHARES_BANDS && p->part_bits) {
                add_parts(call, p, ring_before(p, reached.place, TL_CHUNK_QUADS), warp, lane);
                tl_barrier();
            }
            band = finish_bands(call, p, &t, reached, band, warp, lane);
        }
        if (reached.row >= t.bottom)
            break;

        await_copies();
        await_mailbox(mailbox, chunk);
        tl_barrier();
        if (CHANGES_STAGE) {
            change_stage(call, p, &t, corner, warp, lane);
            tl_barrier();
        }
        if (a.column < t.columns && (SPREAD | (call->from.alignment >= 4)))
            filter_chunk_across(call, p, &a, reached.place, corner, lane, false);
        else if (a.column < t.columns)
            filter_chunk_across(call, p, &a, reached.place, corner, lane, true);
        tl_barrier();
        reached.row += TL_CHUNK_ROWS;
        reached.place = ring_after(p, reached.place, TL_CHUNK_QUADS);
    }
}
