/* Resamples 8-bit pixels by byte dot products, four taps at a time: see quads.clh and dot_sums.clh.
 *
 * A group makes one tile. It stages the tile's source a chunk of rows at a time, and filters each
 * chunk horizontally into p->ring, which here is tall enough for them all. Then it filters that
 * vertically. Its time follows the count of its instructions, so horizontal filters have classes:
 *
 *     SHORT_TAPS     None has more taps. A thread keeps its column's weights in registers, with no
 *                    zeros before them, and shifts the inputs to meet them. Or 0, for any filter.
 *     KEEPS_COLUMNS  There is no horizontal pass.
 *     COLUMN_BITS    Tiles have 2^COLUMN_BITS columns, which makes many offsets constants. Or 0. */
#include "gpu/kernels/settle.h"
#include "gpu/stages/resample/dot_stage.clh"
#include "gpu/stages/resample/dot_sums.clh"
#include "gpu/stages/resample/flush.clh"

enum {
    WORDS = TL_DOT_WORDS(CHANNELS),
    SHORT_QUADS = SHORT_TAPS ? (SHORT_TAPS + TL_QUAD - 1) / TL_QUAD : 1,
    FLUSHED_ROWS = TL_THREADS / FLUSH_LANES
};

TL_FUNCTION int32_t column_bits(const tl_dot_parameters *d) {
    return COLUMN_BITS ? COLUMN_BITS : d->column_bits;
}

/* ---- The horizontal pass -------------------------------------------------------------------- */

/* As `weigh`, for a word of a short filter, whose first input is `shift` bits into its quad. */
TL_FUNCTION uint32_t weigh_short(const uint4 *weights, TL_LOCAL const uint8_t *source,
                                 uint32_t shift) {
    uint32_t low[4], rest[4];
    tl_words here = quads_at(source);
    UNROLL
    for (int k = 0; k < SHORT_QUADS; k++) {
        const tl_words next = quads_at(source + (k + 1) * STACK_SQUARES * SQUARE_BYTES);
        UNROLL
        for (int i = 0; i < 4; i++) {
            const uint32_t quad = tl_funnel(here.c[i], next.c[i], shift);
            low[i] = tl_dot4(quad, weights[k].x, k ? low[i] : TL_FIXED_HALF);
            rest[i] = add_rest(quad, weights[k], k ? rest[i] : 0, TL_QUAD * k + 2 == SHORT_TAPS);
            here.c[i] = next.c[i];
        }
    }
    return pack_sums(low, rest);
}

/* A thread keeps to one column. In a strong shrink neighbouring columns read the same banks of
 * shared memory, so there neighbouring threads take different rows. */
typedef struct column_task {
    int32_t first_row; /* in each chunk */
    int32_t source, results, weights_at;
    uint32_t shift;
} column_task;

TL_FUNCTION void find_column(const tl_call *call, const tl_dot_parameters *d, const tile *t,
                             column_task *task, uint4 *weights) {
    const tl_tile_parameters *p = &d->tile;
    const uint32_t together = min(TL_THREADS >> column_bits(d), (int32_t)TL_CHUNK_QUADS);
    const int32_t quad =
        (call->thread & (together - 1)) | (call->thread >> column_bits(d) & -together);
    const int32_t column =
        call->thread >> (31 - tl_leading_zeros(together)) & ((1 << column_bits(d)) - 1);
    TL_GLOBAL const uint4 *own =
        TL_TABLE(call, uint4, p->x.weights) + (t->x + min(column, t->columns - 1)) * p->x.size;
    UNROLL
    for (int k = 0; k < SHORT_QUADS; k++)
        weights[k] = tl_read(own + k);
    const uint32_t first = SHORT_TAPS ? weights[0].w : weights[0].w * TL_QUAD;
    task->first_row = column < t->columns ? quad * TL_QUAD : NEVER;
    task->source = place_of_square(p, quad, (first - t->left) / TL_QUAD);
    task->results = quad * ring_pitch(p) + column * CHANNELS * TL_QUAD;
    task->weights_at = p->across_at + column * p->x.size * (int32_t)sizeof(uint4);
    task->shift = 8 * (first % TL_QUAD);
    TL_SETTLE(task->first_row);
    TL_SETTLE(task->source);
    TL_SETTLE(task->results);
    TL_SETTLE(task->shift);
}

/* Filters a chunk's first `rows`, and moves on to the next chunk. */
TL_FUNCTION void filter_across(const tl_call *call, const tl_dot_parameters *d, int32_t rows,
                               column_task *task, const uint4 *weights) {
    const tl_tile_parameters *p = &d->tile;
    const int32_t step = TL_THREADS >> column_bits(d);
    TL_LOCAL const uint8_t *source = call->shared + task->source;
    TL_LOCAL uint32_t *results = SHARED(call, uint32_t, task->results);
    task->results += (p->chunk_rows >> 2) * ring_pitch(p);
    NO_UNROLL
    for (int32_t row = task->first_row; row < rows; row += step * TL_QUAD) {
        tl_words words;
        if (!SHORT_TAPS)
            words = weigh(SHARED(call, uint4, task->weights_at), source, SQUARE_BYTES,
                          STACK_SQUARES * SQUARE_BYTES, CHANNELS);
        UNROLL
        for (int c = 0; SHORT_TAPS && c < CHANNELS; c++)
            words.c[c] = weigh_short(weights, source + c * SQUARE_BYTES, task->shift);
        if (CHANNELS == 4) {
            *(TL_LOCAL uint4 *)results = make_uint4(words.c[0], words.c[1], words.c[2], words.c[3]);
        } else {
            UNROLL
            for (int c = 0; c < CHANNELS; c++)
                results[c] = words.c[c];
        }
        source += step * p->in.pitch;
        results = (TL_LOCAL uint32_t *)((TL_LOCAL uint8_t *)results + step * ring_pitch(p));
    }
}

/* Fills the ring, for a constant `how`. It reads the next chunk while it filters the last. */
TL_FUNCTION void make_ring(const tl_call *call, const tl_dot_parameters *d, const tile *t,
                           reading how) {
    const tl_tile_parameters *p = &d->tile;
    column_task column;
    uint4 weights[SHORT_QUADS];
    if (!KEEPS_COLUMNS)
        find_column(call, d, t, &column, weights);
    share own;
    find_share(call, d, t, t->top, call->thread, &own);
    cargo raw;
    UNROLL
    for (int i = 0; i < SQUARES * TL_QUAD * 4; i++)
        raw.rows[i / 16][i / 4 % 4].c[i % 4] = 0;
    tl_await_earlier_kernels();
    int32_t top = t->top, rows = min(p->chunk_rows, t->bottom - top);
    if (how == NOT_AHEAD)
        foresee_chunk(call, p, t, top);
    else
        fetch_share(call, d, how, rows, &own, &raw);
    if (!SHORT_TAPS && !KEEPS_COLUMNS)
        copy_axis_weights(call, p->x, t->x, t->x + t->columns, 1, p->across_at);
    copy_axis_weights(call, p->y, t->y, t->end_y, 1, p->down_at);
    NO_UNROLL
    while (rows > 0) {
        if (how == NOT_AHEAD)
            stage_any(call, d, t, top, rows);
        else
            stage_fetched(call, d, t, how, top, rows, &own, &raw);
        tl_barrier();
        if (KEEPS_COLUMNS) /* its one chunk is the whole tile */
            break;
        top += p->chunk_rows;
        const int32_t next = min(p->chunk_rows, t->bottom - top);
        if (how == NOT_AHEAD)
            foresee_chunk(call, p, t, top);
        else
            fetch_share(call, d, how, next, &own, &raw);
        filter_across(call, d, rows, &column, weights);
        tl_barrier();
        rows = next;
    }
}

/* ---- The vertical pass ---------------------------------------------------------------------- */

/* Channels no longer matter: a thread makes words of four neighbouring samples. They go into the
 * image if they can as they are, else into shared memory for flush_row. */
TL_FUNCTION void filter_down(const tl_call *call, const tl_dot_parameters *d, const tile *t,
                             int32_t top, int32_t bottom, bool is_direct, bool is_left_alone) {
    const tl_tile_parameters *p = &d->tile;
    const int32_t lane_bits = column_bits(d) - (CHANNELS == 1 ? 3 : 2);
    const int32_t spacing = 4 << lane_bits, sample = 4 * call->thread & (spacing - 1);
    const int32_t left = t->columns * CHANNELS - sample;
    const int32_t first = top + (call->thread >> lane_bits), step = TL_THREADS >> lane_bits;
    /* The pitch is even, so a product with it wraps TL_LAST_QUAD away. */
    const uint32_t pitch = ring_pitch(p);
    const uint32_t ring = sample * TL_QUAD - (uint32_t)t->top / TL_QUAD * pitch;
    TL_LOCAL const uint8_t *row_weights =
        call->shared + p->down_at + (first - t->y) * p->y.size * (int32_t)sizeof(uint4);
    TL_LOCAL uint8_t *out = call->shared + p->out.at + (first - top) * p->out.pitch + sample;
    TL_GLOBAL uint8_t *to = tl_row(&call->to, first) + (t->x * CHANNELS + sample);
    NO_UNROLL
    for (int32_t y = first; y < bottom; y += step) {
        TL_LOCAL const uint4 *weights = (TL_LOCAL const uint4 *)row_weights;
        TL_LOCAL const uint8_t *source =
            call->shared +
            (int32_t)(ring + (is_left_alone ? (uint32_t)y / TL_QUAD : weights->w) * pitch);
        tl_words words;
        if (!is_left_alone)
            words = weigh(weights, source, spacing * TL_QUAD, ring_pitch(p), WORDS);
        UNROLL
        for (int word = 0; word < WORDS; word++) {
            if (is_left_alone) {
                const tl_words quads = quads_at(source + word * spacing * TL_QUAD);
                words.c[word] =
                    tl_pack_bytes(quads.c[0], quads.c[1], quads.c[2], quads.c[3], y & 3);
            }
            if (!is_direct)
                *(TL_LOCAL uint32_t *)(out + word * spacing) = words.c[word];
            else if (word * spacing < left)
                *(TL_GLOBAL uint32_t *)(to + word * spacing) = words.c[word];
        }
        row_weights += d->weight_step;
        out += step * p->out.pitch;
        to += d->row_step;
    }
}

TL_FUNCTION void make_rows(const tl_call *call, const tl_dot_parameters *d, const tile *t,
                           int32_t top, int32_t bottom, bool is_direct) {
    if (d->tile.y.size)
        filter_down(call, d, t, top, bottom, is_direct, false);
    else
        filter_down(call, d, t, top, bottom, is_direct, true);
}

TL_KERNEL(resample_dot, tl_dot_parameters) {
    const tl_tile_parameters *p = &parameters->tile;
    tl_settle_source(call);
    const tile t = place_tile(call, p, TL_QUAD);
    const reading how = how_to_read(call, &t);
    if (how == ALIGNED)
        make_ring(call, parameters, &t, ALIGNED);
    else if (how == SKEWED)
        make_ring(call, parameters, &t, SKEWED);
    else if (how == PLANES)
        make_ring(call, parameters, &t, PLANES);
    else
        make_ring(call, parameters, &t, NOT_AHEAD);
    if (!TL_HAS_AFTER && !p->out.pitch) {
        make_rows(call, parameters, &t, t.y, t.end_y, true);
        return;
    }
    NO_UNROLL
    for (int32_t y = t.y; y < t.end_y; y += FLUSHED_ROWS) {
        make_rows(call, parameters, &t, y, min(y + FLUSHED_ROWS, t.end_y), false);
        tl_barrier();
        const int32_t row = (uint32_t)call->thread / FLUSH_LANES;
        if (y + row < t.end_y)
            flush_row(call, &t, 1 << (COLUMN_BITS ? COLUMN_BITS : TL_DOT_WIDEST_BITS),
                      p->out.at + row * p->out.pitch, y + row);
        tl_barrier();
    }
}
