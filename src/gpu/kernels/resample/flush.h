/* Sends a row of a tile's 8-bit results from shared memory to the image, where they could not be
 * stored as they were made. FLUSH_LANES neighbouring threads do that together. */
#include "gpu/kernels/resample/tile.h"

enum { FLUSH_LANES = 4 };

/* The word that starts at any byte of a row. */
TL_FUNCTION uint32_t word_from(TL_LOCAL const uint8_t *row, int32_t at) {
    TL_LOCAL const uint32_t *words = (TL_LOCAL const uint32_t *)(row + (at & -4));
    return tl_funnel(words[0], words[1], 8 * (at & 3));
}

/* To any address: bytes and then words up to a whole piece, pieces, and words and bytes again. */
TL_FUNCTION void flush_bytes(TL_LOCAL const uint8_t *from, TL_GLOBAL uint8_t *to, int32_t bytes,
                             int most, int32_t lane) {
    const uint32_t address = (uint32_t)(size_t)to;
    const int32_t lead = min((int32_t)(-address % 4), bytes);
    const int32_t head = min((int32_t)(-address % TL_PIECE_BYTES), bytes);
    const int32_t tail = head + ((bytes - head) & -TL_PIECE_BYTES);
    const int32_t first_word = lead + 4 * lane, last_word = tail + 4 * lane;
    const int32_t last_byte = lead + ((bytes - lead) & -4) + lane;
    if (lane < lead)
        to[lane] = from[lane];
    if (first_word + 4 <= head)
        *(TL_GLOBAL uint32_t *)(to + first_word) = word_from(from, first_word);
    if (last_word + 4 <= bytes)
        *(TL_GLOBAL uint32_t *)(to + last_word) = word_from(from, last_word);
    if (last_byte < bytes)
        to[last_byte] = from[last_byte];

    /* Lanes keep step with memory's sectors of two pieces, so that no store cuts one in two. */
    const int32_t first = head + lane * TL_PIECE_BYTES - ((address + head) & TL_PIECE_BYTES);
    TL_LOCAL const uint32_t *words = (TL_LOCAL const uint32_t *)(from + (first & -4));
    UNROLL
    for (int at = 0; at < most; at += FLUSH_LANES * TL_PIECE_BYTES) {
        TL_LOCAL const uint32_t *w = words + at / 4;
        if ((first + at < tail) & (at > 0 || first >= 0))
            *(TL_GLOBAL uint4 *)(to + first + at) =
                make_uint4(tl_funnel(w[0], w[1], 8 * lead), tl_funnel(w[1], w[2], 8 * lead),
                           tl_funnel(w[2], w[3], 8 * lead), tl_funnel(w[3], w[4], 8 * lead));
    }
}

TL_FUNCTION void flush_runs(const tl_call *call, const tile *t, int32_t from, int32_t y,
                            int32_t lane) {
    NO_UNROLL
    for (int32_t x = lane * TL_QUAD; x < t->columns; x += FLUSH_LANES * TL_QUAD) {
        tl_words raw = read_shared(call, from + x * CHANNELS, CHANNELS == 3 ? 1 : CHANNELS);
        if (CHANNELS == 3) {
            raw.c[1] = *SHARED(call, uint32_t, from + x * CHANNELS + 4);
            raw.c[2] = *SHARED(call, uint32_t, from + x * CHANNELS + 8);
        }
        tl_words run[TL_QUAD];
        UNROLL
        for (int i = 0; i < 4 * TL_QUAD; i++)
            run[i / 4].c[i % 4] =
                i % 4 < CHANNELS ? tl_take_sample(raw.c, i / 4 * CHANNELS + i % 4, 1) : 0;
        tl_deliver_run(call, t->x + x, y, TL_QUAD, run);
    }
}

TL_FUNCTION void flush_pixels(const tl_call *call, const tile *t, int32_t from, int32_t y,
                              int32_t lane) {
    NO_UNROLL
    for (int32_t x = lane; x < t->columns; x += FLUSH_LANES) {
        tl_words pixel;
        UNROLL
        for (int c = 0; c < 4; c++)
            pixel.c[c] = c < CHANNELS ? *SHARED(call, uint8_t, from + x * CHANNELS + c) : 0;
        tl_deliver(call, t->x + x, y, pixel);
    }
}

/* `from` is the offset of row y in shared memory. No tile has more columns than `widest`, a
 * constant. */
TL_FUNCTION void flush_row(const tl_call *call, const tile *t, int widest, int32_t from,
                           int32_t y) {
    const tl_pixels *to = &call->to;
    const int32_t lane = (uint32_t)call->thread % FLUSH_LANES;
    if (!TL_HAS_AFTER && to->layout == TL_LAYOUT_PACKED)
        flush_bytes(SHARED(call, uint8_t, from), tl_row(to, y) + t->x * CHANNELS,
                    t->columns * CHANNELS, widest * CHANNELS + TL_PIECE_BYTES, lane);
    else if (tl_has_runs(to, TL_LAYOUT_PACKED, TL_QUAD, TL_TO_SAMPLE, TL_TO_CHANNELS) ||
             tl_has_runs(to, TL_LAYOUT_PLANAR, TL_QUAD, TL_TO_SAMPLE, TL_TO_CHANNELS))
        flush_runs(call, t, from, y, lane);
    else
        flush_pixels(call, t, from, y, lane);
}
