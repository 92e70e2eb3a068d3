/* The horizontal pass on tensor cores: from a chunk in the stage to quads in the ring. A warp keeps
 * BANDS bands of up to SLABS half steps in registers, and several warps share one that is longer.
 * Channels are split as they are read.
 *
 * PLANAR tells the source's layout. STRAIGHT premultiplies four channels. */
#include "gpu/kernels/resample/fetch.h"
#include "gpu/kernels/resample/straight.h"

enum {
    /* A pixel that is a word needs no neighbours to be read, so a lane's quad is every fourth of
     * a slab. That keeps lanes in different banks. */
    SPREAD = PIXEL_BYTES == 4,
    /* A pixel is read several times, so where it stays a word it is changed once, in its place. */
    CHANGES_STAGE = (TL_HAS_BEFORE | STRAIGHT) & SPREAD & (CHANNELS == 4),
    STEPS = (SLABS + 1) / 2,
    SHARES_BANDS = STEPS > 1
};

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
