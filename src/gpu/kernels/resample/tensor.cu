/* Resamples 8-bit pixels on the integer tensor cores of sm_80 and later: see tile.h and bytes.h.
 *
 * Each pass is a product of pixels with a band of weights for 8 outputs, in steps of 32 inputs. A
 * weight is three signed bytes, so three products give the exact sum. What lies outside a span
 * meets weights of zero, so it may be anything and is never cleared.
 *
 * Chunks are copied to shared memory as they are, a few ahead, and channels are split as they are
 * read from there. A warp keeps BANDS horizontal bands of up to STEPS steps in registers; several
 * warps share one that is longer. PLANAR tells the source's layout. */
#include "gpu/kernels/resample/bytes.h"
#include "gpu/kernels/resample/sm80.h"

enum {
    WARPS = TL_THREADS / TL_WARP_LANES,
    PLANES = PLANAR ? TL_FROM_CHANNELS : 1,
    PIXEL_BYTES = PLANAR ? 1 : TL_FROM_CHANNELS,
    /* A pixel that is a word needs no neighbours to be read, so a lane's quad is every fourth of
     * a slab. That keeps lanes in different banks. */
    SPREAD = PIXEL_BYTES == 4,
    FETCH_LANES = 8, /* threads along a row that is being copied */
    FETCH_ROWS = TL_THREADS / FETCH_LANES,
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
    return (axis.size - TL_BAND_HEADER_WORDS) / TL_SLAB_WORDS;
}

/* `words` is this lane's first of the step. */
TL_FUNCTION step_weights read_step(const uint32_t *words, int slabs) {
    step_weights step;
    UNROLL
    for (int i = 0; i < 2 * TL_LIMBS; i++)
        step.limb[i % TL_LIMBS][i / TL_LIMBS] = i / TL_LIMBS < slabs ? words[i * TL_WARP_LANES] : 0;
    return step;
}

TL_FUNCTION product start_product(int32_t bias) {
    const product start = {{{bias, bias, bias, bias}}};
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

/* ---- Staging -------------------------------------------------------------------------------- */

/* Rows that a warp reads together are neighbours in a stage: the first of each quad, and so on. */
TL_FUNCTION int32_t staged_row(const tl_tile_parameters *p, int plane, int32_t quad, int32_t row) {
    return (plane * TL_CHUNK_ROWS + row * TL_CHUNK_QUADS + quad) * p->in.pitch;
}

TL_FUNCTION const uint8_t *source_at(const tl_call *call, const tile *t, int plane, int32_t y) {
    return tl_row(&call->from, y) + plane * call->from.channel_stride + t->left * PIXEL_BYTES;
}

/* Copies are aligned, so a row starts this far into its first piece. Rows 16 apart agree. */
TL_FUNCTION int32_t skew_of(const uint8_t *source) {
    return (uint32_t)(size_t)source % PIECE_BYTES;
}

TL_FUNCTION void fetch_chunk(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             int32_t top, int32_t stage) {
    const uint32_t row = (uint32_t)call->thread / FETCH_LANES;
    const int32_t lead = (uint32_t)call->thread % FETCH_LANES * PIECE_BYTES;
    UNROLL
    for (int i = 0; i < PLANES * TL_CHUNK_ROWS; i += FETCH_ROWS) {
        const int plane = i / TL_CHUNK_ROWS, down = i % TL_CHUNK_ROWS;
        if (top + (int32_t)row + down >= t->bottom)
            continue;
        const uint8_t *first = source_at(call, t, plane, t->top + row);
        const int32_t offset = lead - skew_of(first);
        const uint8_t *from = first + offset + (top - t->top + down) * call->from.y_stride;
        uint8_t *to = call->shared + stage + lead +
                      staged_row(p, plane, (row + down) / TL_QUAD, row % TL_QUAD);
        const int32_t stride = FETCH_LANES * PIECE_BYTES;
        NO_UNROLL
        for (int32_t rest = (t->right - t->left) * PIXEL_BYTES - offset; rest > 0;
             rest -= 4 * stride, from += 4 * stride, to += 4 * stride) {
            UNROLL
            for (int at = 0; at < 4 * stride; at += stride)
                if (rest > at)
                    copy_piece(to + at, from + at, min(rest - at, (int32_t)PIECE_BYTES));
        }
    }
    close_copies();
}

TL_FUNCTION void fetch_vertical_bands(const tl_call *call, const tl_tile_parameters *p,
                                      const tile *t) {
    const int32_t first = t->y / TL_BAND_OUTPUTS, last = (t->end_y - 1) / TL_BAND_OUTPUTS;
    const uint8_t *from =
        (const uint8_t *)(TL_TABLE(call, uint32_t, p->y.weights) + first * p->y.size);
    NO_UNROLL
    for (int32_t at = call->thread * PIECE_BYTES; at < (last + 1 - first) * p->y.size * 4;
         at += TL_THREADS * PIECE_BYTES)
        copy_piece(call->shared + p->bands_at + at, from + at, PIECE_BYTES);
}

/* ---- The horizontal pass -------------------------------------------------------------------- */

/* What a lane holds for the whole tile. */
typedef struct across {
    int32_t column;       /* of the warp's first band, in the tile */
    int32_t part, steps;  /* which share of each band is this warp's, and its length */
    int32_t start[BANDS]; /* bytes from a staged row's first pixel to this lane's */
    step_weights weights[BANDS][STEPS];
} across;

TL_FUNCTION across read_horizontal_bands(const tl_call *call, const tl_tile_parameters *p,
                                         const tile *t, int32_t warp, int32_t lane) {
    const int32_t part_bits = SHARES_BANDS ? p->part_bits : 0, slabs = slabs_of(p->x);
    across a;
    a.column = (warp >> part_bits) * BANDS * TL_BAND_OUTPUTS;
    a.part = warp & ((1 << part_bits) - 1);
    a.steps = SHARES_BANDS ? slabs / 2 >> part_bits : 1;
    const int32_t slab = a.part * a.steps * 2;
    UNROLL
    for (int b = 0; b < BANDS; b++) {
        const int32_t band =
            (t->x + min(a.column + b * TL_BAND_OUTPUTS, t->columns - 1)) / TL_BAND_OUTPUTS;
        const uint32_t *header = TL_TABLE(call, uint32_t, p->x.weights) + band * p->x.size;
        const uint32_t *words = header + TL_BAND_HEADER_WORDS + slab * TL_SLAB_WORDS + lane;
        UNROLL
        for (int step = 0; step < STEPS; step++)
            a.weights[b][step] = read_step(words + step * 2 * TL_SLAB_WORDS,
                                           SHARES_BANDS ? (step < a.steps ? 2 : 0) : slabs);
        a.start[b] =
            (*header - t->left + slab * TL_SLAB_INPUTS + lane % 4 * (SPREAD ? 1 : TL_QUAD)) *
            PIXEL_BYTES;
    }
    return a;
}

/* This lane's quads of a slab, in a row whose planes start at `places`. */
TL_FUNCTION tl_words read_quads(const tl_call *call, const int32_t *places, int slab,
                                bool shifted) {
    tl_words raw = {{0, 0, 0, 0}};
    UNROLL
    for (int i = 0; i < TL_FROM_CHANNELS; i++) {
        const int32_t place = places[PLANAR ? i : 0];
        const uint32_t *word = SHARED(call, uint32_t, shifted ? place & -4 : place) +
                               slab * TL_SLAB_INPUTS / 4 * PIXEL_BYTES +
                               (PLANAR   ? 0
                                : SPREAD ? 4 * i
                                         : i);
        raw.c[i] = shifted ? tl_funnel(word[0], word[1], 8 * place) : word[0];
    }
    return quads_of_words(call, raw, PLANAR);
}

/* Two rows of each quad of rows, the first being `row`, times band b. */
TL_FUNCTION void multiply_rows(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                               const across *a, int b, int32_t stage, int32_t quad, int row,
                               int slabs, bool shifted, product *sums) {
    int32_t places[2][PLANES];
    UNROLL
    for (int i = 0; i < 2 * PLANES; i++) {
        const int32_t down = row + i % 2, plane = i / 2;
        const uint8_t *source = source_at(call, t, plane, t->top + quad * TL_QUAD + down);
        places[i % 2][plane] =
            stage + a->start[b] + (staged_row(p, plane, quad, down) + skew_of(source));
    }
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        sums[c] = start_product(a->part ? 0 : TL_FIXED_HALF);
    UNROLL
    for (int step = 0; step < STEPS; step++) {
        if (step > 0 && step >= a->steps)
            break;
        uint32_t pixels[CHANNELS][4];
        UNROLL
        for (int i = 0; i < 2 * slabs; i++) {
            const tl_words quads = read_quads(call, places[i % 2], 2 * step + i / 2, shifted);
            UNROLL
            for (int c = 0; c < CHANNELS; c++)
                pixels[c][i] = quads.c[c];
        }
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            add_step(sums + c, pixels[c], &a->weights[b][step], slabs);
    }
}

/* The offset of a lane's or a thread's partial sums: four rows of one sample. */
TL_FUNCTION int32_t partial_sums_at(const tl_tile_parameters *p, int32_t part, int32_t quad,
                                    int32_t sample) {
    return p->parts_at + ((part * p->columns * CHANNELS + sample) * TL_CHUNK_QUADS + quad) * 16;
}

/* Lane 4 g + t makes quad g of the chunk's rows, for columns 2 t and 2 t + 1 of each band. */
TL_FUNCTION void filter_across(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                               const across *a, int32_t top, int32_t stage, int32_t lane, int slabs,
                               bool shifted) {
    const int32_t quad = lane / 4;
    UNROLL
    for (int b = 0; b < BANDS; b++) {
        tl_words results[2 * CHANNELS]; /* the lane's samples, each with its four rows */
        UNROLL
        for (int row = 2; row >= 0; row -= 2) {
            product sums[CHANNELS];
            multiply_rows(call, p, t, a, b, stage, quad, row, slabs, shifted, sums);
            UNROLL
            for (int i = 0; i < 4 * CHANNELS; i++)
                results[i / 2].c[row + i % 2] =
                    sum_at(sums + i / 2 % CHANNELS, i % 2 * 2 + i / 2 / CHANNELS);
        }
        const int32_t sample = (a->column + b * TL_BAND_OUTPUTS + lane % 4 * 2) * CHANNELS;
        if (SHARES_BANDS && p->part_bits) {
            UNROLL
            for (int i = 0; i < 2 * CHANNELS; i++)
                write_shared(call, partial_sums_at(p, a->part, quad, sample + i), 4, results[i]);
            continue;
        }
        UNROLL
        for (int i = 0; i < 2 * CHANNELS; i += 2) {
            const tl_words two = {{pack_quad(results[i]), pack_quad(results[i + 1])}};
            write_shared(call, ring_row(p, (top >> 2) + quad) + 4 * (sample + i), 2, two);
        }
    }
}

TL_FUNCTION void add_parts(const tl_call *call, const tl_tile_parameters *p, int32_t top) {
    const int32_t quad = (uint32_t)call->thread % TL_CHUNK_QUADS;
    NO_UNROLL
    for (int32_t sample = (uint32_t)call->thread / TL_CHUNK_QUADS; sample < p->columns * CHANNELS;
         sample += TL_THREADS / TL_CHUNK_QUADS) {
        tl_words total = {{0, 0, 0, 0}};
        NO_UNROLL
        for (int32_t part = 0; part < 1 << p->part_bits; part += 2) {
            const tl_words one = read_shared(call, partial_sums_at(p, part, quad, sample), 4);
            const tl_words other = read_shared(call, partial_sums_at(p, part + 1, quad, sample), 4);
            UNROLL
            for (int row = 0; row < TL_QUAD; row++)
                total.c[row] += one.c[row] + other.c[row];
        }
        *SHARED(call, uint32_t, ring_row(p, (top >> 2) + quad) + 4 * sample) = pack_quad(total);
    }
}

/* ---- The vertical pass ---------------------------------------------------------------------- */

/* Adds a step to two products, which make a word of each of the lane's two rows. */
TL_FUNCTION void add_ring_step(const tl_call *call, const tl_tile_parameters *p, int32_t quad,
                               int32_t sample, const step_weights *step, int slabs, product *sums) {
    UNROLL
    for (int pair = 0; pair < 2; pair++) {
        uint32_t pixels[4];
        UNROLL
        for (int slab = 0; slab < slabs; slab++) {
            const tl_words two =
                read_shared(call, ring_row(p, quad + 4 * slab) + 4 * sample + 8 * pair, 2);
            pixels[2 * slab] = two.c[0], pixels[2 * slab + 1] = two.c[1];
        }
        add_step(sums + pair, pixels, step, slabs);
    }
}

/* Channels no longer matter. Lane 4 g + t makes samples 8 g to 8 g + 7 of a segment, in rows 2 t
 * and 2 t + 1 of a band. `slabs` is 1, 2, or 0 for a longer band. */
TL_FUNCTION void filter_down(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             row_range rows, int32_t warp, int32_t lane, int slabs) {
    const int32_t bits = p->segment_bits, first_slabs = slabs == 1 ? 1 : 2;
    NO_UNROLL
    for (int32_t band = (rows.first >> 3) + (warp >> bits); band * TL_BAND_OUTPUTS < rows.end;
         band += WARPS >> bits) {
        const uint32_t *header =
            SHARED(call, uint32_t, p->bands_at) + (band - (t->y >> 3)) * p->y.size;
        const uint32_t *words = header + TL_BAND_HEADER_WORDS + lane;
        const step_weights first = read_step(words, first_slabs);
        const int32_t quad = *header / TL_QUAD + lane % 4;
        const int32_t y = band * TL_BAND_OUTPUTS + lane % 4 * 2;
        NO_UNROLL
        for (int32_t segment = (warp & ((1 << bits) - 1)) * TL_SEGMENT_SAMPLES;
             segment < t->columns * CHANNELS; segment += TL_SEGMENT_SAMPLES << bits) {
            const int32_t sample = segment + lane / 4 * 8;
            tl_words results[2];
            UNROLL
            for (int word = 0; word < 2; word++) {
                product sums[2] = {start_product(TL_FIXED_HALF), start_product(TL_FIXED_HALF)};
                add_ring_step(call, p, quad, sample + 4 * word, &first, first_slabs, sums);
                NO_UNROLL
                for (int32_t slab = 2; !slabs && slab < slabs_of(p->y); slab += 2) {
                    const step_weights step = read_step(words + slab * TL_SLAB_WORDS, 2);
                    add_ring_step(call, p, quad + 4 * slab, sample + 4 * word, &step, 2, sums);
                }
                UNROLL
                for (int i = 0; i < 2; i++) {
                    const tl_words four = {{sum_at(sums, i), sum_at(sums, 2 + i),
                                            sum_at(sums + 1, i), sum_at(sums + 1, 2 + i)}};
                    results[i].c[word] = pack_quad(four);
                }
            }
            UNROLL
            for (int i = 0; i < 2; i++)
                if (y + i >= rows.first && y + i < rows.end)
                    put_results(call, p, t, rows, y + i, sample, 2, results[i]);
        }
    }
}

/* Each case is compiled by itself, so that no loop has to ask. */
TL_FUNCTION void filter_chunk_across(const tl_call *call, const tl_tile_parameters *p,
                                     const tile *t, const across *a, int32_t top, int32_t stage,
                                     int32_t lane) {
    const bool shifted = !SPREAD && call->from.alignment < 4;
    const bool is_short = !SHARES_BANDS && slabs_of(p->x) == 1;
    if (is_short && shifted)
        filter_across(call, p, t, a, top, stage, lane, 1, true);
    else if (is_short)
        filter_across(call, p, t, a, top, stage, lane, 1, false);
    else if (shifted)
        filter_across(call, p, t, a, top, stage, lane, 2, true);
    else
        filter_across(call, p, t, a, top, stage, lane, 2, false);
}

TL_KERNEL(resample_tensor, tl_tile_parameters) {
    const tl_tile_parameters *p = parameters;
    const int32_t lane = (uint32_t)call->thread % TL_WARP_LANES;
    /* The shuffle tells the compiler that a warp's lanes branch together. */
    const int32_t warp = __shfl_sync(~0u, (uint32_t)call->thread / TL_WARP_LANES, 0);
    const tile t = place_tile(call, p, SPREAD ? 1 : TL_QUAD);
    fetch_vertical_bands(call, p, &t);
    const across a = read_horizontal_bands(call, p, &t, warp, lane);
    NO_UNROLL
    for (int32_t i = 0; i < p->stages; i++)
        fetch_chunk(call, p, &t, t.top + i * TL_CHUNK_ROWS, p->in.at + i * p->stage_bytes);

    row_range rows = {t.y, t.y};
    int32_t turn = 0;
    NO_UNROLL
    for (int32_t top = t.top;; top += TL_CHUNK_ROWS) {
        const int32_t finished =
            finished_rows(call, p, &t, rows.end, top + TL_CHUNK_ROWS, TL_BAND_OUTPUTS);
        await_copies(p->stages - 1);
        tl_barrier();
        flush_rows(call, p, &t, rows);
        if (top >= t.bottom)
            break;
        rows.first = rows.end, rows.end = finished;

        const int32_t stage = p->in.at + turn * p->stage_bytes;
        turn = turn + 1 == p->stages ? 0 : turn + 1;
        if (a.column < t.columns)
            filter_chunk_across(call, p, &t, &a, top, stage, lane);
        tl_barrier();
        fetch_chunk(call, p, &t, top + p->stages * TL_CHUNK_ROWS, stage);
        const bool has_parts = SHARES_BANDS && p->part_bits;
        if (has_parts)
            add_parts(call, p, top);
        if (rows.first == rows.end)
            continue;
        if (has_parts)
            tl_barrier();

        if (slabs_of(p->y) == 1)
            filter_down(call, p, &t, rows, warp, lane, 1);
        else if (slabs_of(p->y) == 2)
            filter_down(call, p, &t, rows, warp, lane, 2);
        else
            filter_down(call, p, &t, rows, warp, lane, 0);
    }
}
