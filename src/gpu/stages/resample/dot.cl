/* Resamples 8-bit pixels by byte dot products, four taps at a time: see tile.clh and quads.clh.
 *
 * An output's weights are padded with zeros to whole quads of inputs. A uint4 for each quad holds
 * their low, middle and high bytes, and then its first input, plus TL_LAST_QUAD in the last. */
#include "gpu/stages/resample/flush.clh"
#include "gpu/stages/resample/quads.clh"

enum {
    COLUMN_LANES = 8, /* threads along an output row */
    COLUMN_WORDS = 2  /* that each of those makes at once */
};

typedef struct limb_sums {
    int32_t low, middle, high;
} limb_sums;

TL_FUNCTION limb_sums start_sums(void) {
    limb_sums sums;
    sums.low = TL_FIXED_HALF;
    sums.middle = sums.high = 0;
    return sums;
}

TL_FUNCTION void add_quad(limb_sums *sums, uint32_t quad, uint4 weights) {
    sums->low = tl_dot4(quad, weights.x, sums->low);
    sums->middle = tl_dot4(quad, weights.y, sums->middle);
    sums->high = tl_dot4(quad, weights.z, sums->high);
}

TL_FUNCTION uint32_t pack_four(const limb_sums *sums) {
    tl_words whole;
    UNROLL
    for (int i = 0; i < 4; i++)
        whole.c[i] = join_limbs(sums[i].low, sums[i].middle, sums[i].high);
    return pack_quad(whole);
}

/* ---- Staging -------------------------------------------------------------------------------- */

/* Reads `count` words from any address. It may touch 3 bytes before them and 4 after. */
TL_FUNCTION void read_shifted(TL_GLOBAL const uint8_t *place, int count,
                              TL_MEMBER uint32_t *words) {
    const uint32_t skew = (uint32_t)(size_t)place & 3;
    TL_GLOBAL const uint32_t *aligned = (TL_GLOBAL const uint32_t *)(place - skew);
    UNROLL
    for (int i = 0; i < count; i++)
        words[i] = tl_funnel(tl_read(aligned + i), tl_read(aligned + i + 1), 8 * skew);
}

/* How four pixels can be read. */
typedef enum reading { ALIGNED, SHIFTED, PLANES, SAMPLES } reading;

TL_FUNCTION reading how_to_read(const tl_pixels *from, int32_t x) {
    if (TL_FROM_SAMPLE != 1 || x + TL_QUAD > from->width)
        return SAMPLES;
    if (tl_has_runs(from, TL_LAYOUT_PACKED, TL_QUAD, 1, TL_FROM_CHANNELS))
        return ALIGNED;
    if (x == 0 || x + 2 * TL_QUAD > from->width || from->layout == TL_LAYOUT_STRIDED)
        return SAMPLES;
    return from->layout == TL_LAYOUT_PACKED ? SHIFTED : PLANES;
}

TL_FUNCTION tl_words read_quads(const tl_call *call, reading how, int32_t x, int32_t y) {
    const tl_pixels *from = &call->from;
    if (how == SAMPLES) {
        tl_words pixels[TL_QUAD];
        UNROLL
        for (int i = 0; i < TL_QUAD; i++)
            tl_read_run_as(from, TL_LAYOUT_STRIDED, min(x + i, from->width - 1), y, 1,
                           TL_FROM_SAMPLE, TL_FROM_CHANNELS, pixels + i);
        return quads_of_pixels(call, pixels);
    }
    tl_words raw = {{0, 0, 0, 0}};
    if (how == ALIGNED) {
        tl_read_bytes(tl_row(from, y) + x * TL_FROM_CHANNELS, 4 * TL_FROM_CHANNELS, raw.c);
    } else if (how == SHIFTED) {
        read_shifted(tl_row(from, y) + x * TL_FROM_CHANNELS, TL_FROM_CHANNELS, raw.c);
    } else {
        UNROLL
        for (int c = 0; c < TL_FROM_CHANNELS; c++)
            read_shifted(tl_row(from, y) + c * from->channel_stride + x, 1, raw.c + c);
    }
    return quads_of_words(call, raw, how == PLANES);
}

/* Four rows of four pixels. They are all read before any is stored, so their latencies overlap. */
TL_FUNCTION void stage_square(const tl_call *call, const tile *t, reading how, int32_t x, int32_t y,
                              int32_t slot, int32_t row_bytes) {
    tl_words quads[TL_QUAD];
    UNROLL
    for (int row = 0; row < TL_QUAD; row++)
        quads[row] = read_quads(call, how, x, min(y + row, t->bottom - 1));
    UNROLL
    for (int row = 0; row < TL_QUAD; row++)
        write_shared(call, slot + row * row_bytes, CHANNELS, quads[row]);
}

#if TL_YUV
TL_FUNCTION void put_from_frame(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                                int32_t column, int32_t row, tl_words pixel) {
    const int32_t slots = (t->right - t->left + TL_QUAD - 1) / TL_QUAD;
    const int32_t slot = p->in.at + row / TL_QUAD * p->in.pitch +
                         (row % TL_QUAD * slots + column / TL_QUAD) * SLOT_BYTES;
    pixel = tl_before(call, pixel);
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        *SHARED(call, uint8_t, slot + c * TL_QUAD + column % TL_QUAD) = (uint8_t)pixel.c[c];
}

#include "gpu/stages/resample/frame.clh"
#endif

/* A row of p->in is four rows of the source, one after the other, each of `slots`. */
TL_FUNCTION void stage_chunk(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             int32_t top, int32_t slots) {
#if TL_YUV
    stage_frame(call, p, t, top, min((int32_t)TL_CHUNK_ROWS, t->bottom - top));
#else
    const int32_t quads = min((int32_t)TL_CHUNK_QUADS, (t->bottom - top + TL_QUAD - 1) / TL_QUAD);
    for (uint32_t i = call->thread; i < (uint32_t)(quads * slots); i += TL_THREADS) {
        const int32_t quad = i / (uint32_t)slots, column = i - quad * slots;
        const int32_t x = t->left + column * TL_QUAD, y = top + quad * TL_QUAD;
        const int32_t slot = p->in.at + quad * p->in.pitch + column * SLOT_BYTES;
        const reading how = how_to_read(&call->from, x);
        if (how == ALIGNED)
            stage_square(call, t, ALIGNED, x, y, slot, slots * SLOT_BYTES);
        else if (how == SHIFTED)
            stage_square(call, t, SHIFTED, x, y, slot, slots * SLOT_BYTES);
        else if (how == PLANES && TL_FROM_CHANNELS > 1)
            stage_square(call, t, PLANES, x, y, slot, slots * SLOT_BYTES);
        else
            stage_square(call, t, SAMPLES, x, y, slot, slots * SLOT_BYTES);
    }
#endif
}

/* ---- The two passes ------------------------------------------------------------------------- */

/* A thread makes four rows of a column. Neighbouring threads take different rows, which keeps
 * them in different banks of shared memory at every ratio. */
TL_FUNCTION void filter_across(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                               front chunk, int32_t slots) {
    const int32_t quad = (uint32_t)call->thread % TL_CHUNK_QUADS;
    if (chunk.row + quad * TL_QUAD >= t->bottom)
        return;
    for (int32_t column = (uint32_t)call->thread / TL_CHUNK_QUADS; column < t->columns;
         column += TL_THREADS / TL_CHUNK_QUADS) {
        TL_LOCAL const uint4 *weights = SHARED(call, uint4, p->across_at) + column * p->x.size;
        int32_t at = p->in.at + quad * p->in.pitch + (weights->w - t->left) / TL_QUAD * SLOT_BYTES;
        limb_sums sums[CHANNELS][TL_QUAD];
        UNROLL
        for (int i = 0; i < CHANNELS * TL_QUAD; i++)
            sums[i / TL_QUAD][i % TL_QUAD] = start_sums();
        NO_UNROLL
        for (bool is_last = false; !is_last; at += SLOT_BYTES) {
            const uint4 four = *weights++;
            is_last = four.w & TL_LAST_QUAD;
            UNROLL
            for (int row = 0; row < TL_QUAD; row++) {
                const tl_words quads = read_shared(call, at + row * slots * SLOT_BYTES, CHANNELS);
                UNROLL
                for (int c = 0; c < CHANNELS; c++)
                    add_quad(&sums[c][row], quads.c[c], four);
            }
        }
        TL_LOCAL uint32_t *ring =
            SHARED(call, uint32_t, p->ring.at + ring_after(p, chunk.place, quad));
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            ring[column * CHANNELS + c] = pack_four(sums[c]);
    }
}

/* Into the image if the word can go as it is, else into shared memory for flush_rows. */
TL_FUNCTION void put_word(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                          row_range rows, int32_t y, int32_t at, uint32_t word) {
    if (at >= t->columns * CHANNELS)
        return;
    if (TL_HAS_AFTER || p->out.pitch)
        *SHARED(call, uint32_t, p->out.at + (y - rows.first) * p->out.pitch + at) = word;
    else
        *(TL_GLOBAL uint32_t *)(tl_row(&call->to, y) + (t->x * CHANNELS + at)) = word;
}

/* Channels no longer matter: a thread makes words of four neighbouring samples. */
TL_FUNCTION void filter_down(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             front reached, row_range rows) {
    const int32_t stride = 4 * COLUMN_LANES; /* samples between a thread's words */
    for (int32_t y = rows.first + (uint32_t)call->thread / COLUMN_LANES; y < rows.end;
         y += TL_THREADS / COLUMN_LANES) {
        TL_LOCAL const uint4 *own = SHARED(call, uint4, p->down_at) + (y - t->y) * p->y.size;
        const uint32_t top = own->w & ~TL_LAST_QUAD;
        const uint32_t first = ring_before(p, reached.place, (reached.row - top) / TL_QUAD);
        for (int32_t sample = (uint32_t)call->thread % COLUMN_LANES * 4;
             sample < t->columns * CHANNELS; sample += COLUMN_WORDS * stride) {
            TL_LOCAL const uint4 *weights = own;
            limb_sums sums[COLUMN_WORDS][4];
            UNROLL
            for (int i = 0; i < COLUMN_WORDS * 4; i++)
                sums[i / 4][i % 4] = start_sums();
            uint32_t place = first;
            NO_UNROLL
            for (bool is_last = false; !is_last;) {
                const uint4 four = *weights++;
                is_last = four.w & TL_LAST_QUAD;
                UNROLL
                for (int word = 0; word < COLUMN_WORDS; word++) {
                    const tl_words quads =
                        read_shared(call, p->ring.at + place + 4 * (sample + word * stride), 4);
                    UNROLL
                    for (int i = 0; i < 4; i++)
                        add_quad(&sums[word][i], quads.c[i], four);
                }
                place = ring_after(p, place, 1);
            }
            UNROLL
            for (int word = 0; word < COLUMN_WORDS; word++)
                put_word(call, p, t, rows, y, sample + word * stride, pack_four(sums[word]));
        }
    }
}

TL_FUNCTION void flush_rows(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                            row_range rows) {
    NO_UNROLL
    for (int32_t y = rows.first + (uint32_t)call->thread / FLUSH_LANES;
         p->out.pitch && y < rows.end; y += TL_THREADS / FLUSH_LANES)
        flush_row(call, t, TL_DOT_WIDEST(CHANNELS), p->out.at + (y - rows.first) * p->out.pitch, y);
}

TL_KERNEL(resample_dot, tl_tile_parameters) {
    const tile t = place_tile(call, parameters, TL_QUAD);
    const int32_t slots = (t.right - t.left + TL_QUAD - 1) / TL_QUAD;
    foresee_chunk(call, parameters, &t, t.top);
    copy_weights(call, parameters, &t, 1);
    tl_await_earlier_kernels();
    row_range rows = {t.y, t.y};
    front reached = {t.top, 0};
    /* One round more than there are chunks, to flush the last rows. */
    for (;;) {
        const int32_t finished =
            finished_rows(call, parameters, &t, rows.end, reached.row + TL_CHUNK_ROWS, 1);
        if (reached.row < t.bottom)
            stage_chunk(call, parameters, &t, reached.row, slots);
        foresee_chunk(call, parameters, &t, reached.row + TL_CHUNK_ROWS);
        tl_barrier();
        flush_rows(call, parameters, &t, rows);
        if (reached.row >= t.bottom)
            break;
        rows.first = rows.end, rows.end = finished;
        filter_across(call, parameters, &t, reached, slots);
        reached.row += TL_CHUNK_ROWS;
        reached.place = ring_after(parameters, reached.place, TL_CHUNK_QUADS);
        tl_barrier();
        filter_down(call, parameters, &t, reached, rows);
    }
}
