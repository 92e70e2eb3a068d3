/* How 8-bit pixels enter and leave a tile.
 *
 * Both passes multiply quads: four samples of one channel in a word. The horizontal pass takes
 * quads along a row. It packs its results into quads down a column, so a row of the ring is four
 * rows of the image, with a word for each sample. */
#include "gpu/kernels/dots.h"
#include "gpu/kernels/resample/tile.h"

enum { ROW_LANES = 16, SECTOR_WORDS = 8 };

/* From the words that hold four interleaved pixels to a quad for each channel. */
TL_FUNCTION tl_words split_channels(tl_words raw, int channels) {
    const uint32_t *v = raw.c;
    tl_words quads = raw;
    if (channels == 2) {
        quads.c[0] = tl_permute(v[0], v[1], 0x6420);
        quads.c[1] = tl_permute(v[0], v[1], 0x7531);
    } else if (channels == 3) {
        const uint32_t early = tl_permute(v[0], v[1], 0x5421);
        const uint32_t late = tl_permute(v[1], v[2], 0x6532);
        quads.c[0] = tl_permute(v[0], late, 0x6430);
        quads.c[1] = tl_permute(early, late, 0x7520);
        quads.c[2] = tl_permute(early, v[2], 0x7431);
    } else if (channels == 4) {
        UNROLL
        for (int c = 0; c < 4; c += 2) {
            const uint32_t early = tl_permute(v[0], v[1], c ? 0x7362 : 0x5140);
            const uint32_t late = tl_permute(v[2], v[3], c ? 0x7362 : 0x5140);
            quads.c[c] = tl_permute(early, late, 0x5410);
            quads.c[c + 1] = tl_permute(early, late, 0x7632);
        }
    }
    return quads;
}

/* The quads of four pixels, after the point stages that are fused into the load. */
TL_FUNCTION tl_words quads_of_pixels(const tl_call *call, const tl_words *pixels) {
    tl_words quads;
    UNROLL
    for (int i = 0; i < TL_QUAD; i++) {
        const tl_words pixel = tl_before(call, pixels[i]);
        UNROLL
        for (int c = 0; c < 4; c++)
            quads.c[c] = i ? quads.c[c] | pixel.c[c] << (8 * i) : pixel.c[c];
    }
    return quads;
}

/* The same from 8-bit words as they lie in memory, interleaved or one from each plane. */
TL_FUNCTION tl_words quads_of_words(const tl_call *call, tl_words raw, bool planar) {
    if (!TL_HAS_BEFORE)
        return planar ? raw : split_channels(raw, TL_FROM_CHANNELS);
    tl_words pixels[TL_QUAD];
    UNROLL
    for (int i = 0; i < TL_QUAD; i++) {
        UNROLL
        for (int c = 0; c < 4; c++) {
            const int index = planar ? c * TL_QUAD + i : i * TL_FROM_CHANNELS + c;
            pixels[i].c[c] = c < TL_FROM_CHANNELS ? tl_take_sample(raw.c, index, 1) : 0;
        }
    }
    return quads_of_pixels(call, pixels);
}

/* A sum from the sums of its weights' three limbs. */
TL_FUNCTION uint32_t join_limbs(uint32_t low, uint32_t middle, uint32_t high) {
    return (high * 256 + middle) * 256 + low;
}

/* Four whole sums, as samples. */
TL_FUNCTION uint32_t pack_quad(tl_words sums) {
    return tl_pack_clamped((int32_t)sums.c[0] >> TL_FIXED_BITS, (int32_t)sums.c[1] >> TL_FIXED_BITS,
                           (int32_t)sums.c[2] >> TL_FIXED_BITS,
                           (int32_t)sums.c[3] >> TL_FIXED_BITS);
}

/* The offset in shared memory of the ring's row for a quad of source rows. */
TL_FUNCTION int32_t ring_row(const tl_tile_parameters *p, int32_t quad) {
    return p->ring.at + (quad & p->ring_mask) * p->ring.pitch;
}

/* Puts one or two words of results at byte `at` of the tile's row y: into the image if they can
 * go as they are, else into shared memory for flush_rows. */
TL_FUNCTION void put_results(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             row_range rows, int32_t y, int32_t at, int count, tl_words words) {
    const int32_t room = t->columns * CHANNELS - at;
    if (room <= 0)
        return;
    if (TL_HAS_AFTER || p->out.pitch) {
        write_shared(call, p->out.at + (y - rows.first) * p->out.pitch + at, count, words);
        return;
    }
    TL_GLOBAL uint8_t *place = tl_row(&call->to, y) + (t->x * CHANNELS + at);
    if (room >= 4 * count) {
        tl_write_bytes(place, 4 * count, words.c);
        return;
    }
    NO_UNROLL
    for (int i = 0; i < room; i++)
        place[i] = (uint8_t)((i < 4 ? words.c[0] : words.c[count - 1]) >> (8 * (i & 3)));
}

/* Copies a row to any address in aligned words, with a few lanes for the bytes at its ends. */
TL_FUNCTION void flush_bytes(TL_LOCAL const uint8_t *from, TL_GLOBAL uint8_t *to, int32_t bytes,
                             int32_t lane) {
    const uint32_t address = (uint32_t)(size_t)to;
    const int32_t head = min((int32_t)(-address & 3), bytes), words = (bytes - head) >> 2;
    TL_LOCAL const uint32_t *source = (TL_LOCAL const uint32_t *)from;
    TL_GLOBAL uint32_t *target = (TL_GLOBAL uint32_t *)(to + head);
    /* Lanes keep step with memory's sectors, so that no store cuts one in two. */
    NO_UNROLL
    for (int32_t i = lane - (int32_t)((address + 3) / 4 % SECTOR_WORDS); i < words; i += ROW_LANES)
        if (i >= 0)
            target[i] = tl_funnel(source[i], source[i + 1], 8 * head);
    const int32_t edge = lane < head ? lane : lane + 4 * words;
    if (edge < bytes)
        to[edge] = from[edge];
}

TL_FUNCTION void flush_runs(const tl_call *call, const tile *t, int32_t from, int32_t y,
                            int32_t lane) {
    NO_UNROLL
    for (int32_t x = lane * TL_QUAD; x < t->columns; x += ROW_LANES * TL_QUAD) {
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
    for (int32_t x = lane; x < t->columns; x += ROW_LANES) {
        tl_words pixel;
        UNROLL
        for (int c = 0; c < 4; c++)
            pixel.c[c] = c < CHANNELS ? *SHARED(call, uint8_t, from + x * CHANNELS + c) : 0;
        tl_deliver(call, t->x + x, y, pixel);
    }
}

/* Sends the rows that put_results left in shared memory to the image. */
TL_FUNCTION void flush_rows(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                            row_range rows) {
    if (!p->out.pitch)
        return;
    const tl_pixels *to = &call->to;
    const bool has_runs =
        tl_has_runs(to, TL_LAYOUT_PACKED, TL_QUAD, TL_TO_SAMPLE, TL_TO_CHANNELS) ||
        tl_has_runs(to, TL_LAYOUT_PLANAR, TL_QUAD, TL_TO_SAMPLE, TL_TO_CHANNELS);
    const int32_t lane = (uint32_t)call->thread % ROW_LANES;
    NO_UNROLL
    for (int32_t y = rows.first + (uint32_t)call->thread / ROW_LANES; y < rows.end;
         y += TL_THREADS / ROW_LANES) {
        const int32_t from = p->out.at + (y - rows.first) * p->out.pitch;
        if (!TL_HAS_AFTER && to->layout == TL_LAYOUT_PACKED)
            flush_bytes(SHARED(call, uint8_t, from), tl_row(to, y) + t->x * CHANNELS,
                        t->columns * CHANNELS, lane);
        else if (has_runs)
            flush_runs(call, t, from, y, lane);
        else
            flush_pixels(call, t, from, y, lane);
    }
}
