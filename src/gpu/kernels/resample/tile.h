/* The walk that all fused resampling kernels take. A group makes one tile of the output. It goes
 * down the tile's source a chunk of rows at a time: it stages the chunk in shared memory, filters
 * it horizontally into a ring of rows, and filters vertically the output rows that the ring now
 * completes. So the image between the two passes never leaves the chip. */
#include "gpu/kernels/resample/parameters.h"

/* A slot of shared memory has a word for each channel, and is moved in one piece. */
enum { CHANNELS = TL_IN_CHANNELS, SLOT_BYTES = TL_SLOT_BYTES(CHANNELS) };

typedef struct tile {
    int32_t x, y, columns, end_y;     /* of the output */
    int32_t left, top, right, bottom; /* of the source; the last two are past the end */
} tile;

/* Output rows from `first` up to `end`. */
typedef struct row_range {
    int32_t first, end;
} row_range;

#define SHARED(call, type, offset) ((TL_LOCAL type *)((call)->shared + (offset)))

/* The slot of `count` words, a constant, at offset `at`. */
TL_FUNCTION tl_words read_shared(const tl_call *call, int32_t at, int count) {
    tl_words words = {{0, 0, 0, 0}};
    if (count > 2) {
        const uint4 four = *SHARED(call, uint4, at);
        words.c[0] = four.x, words.c[1] = four.y, words.c[2] = four.z, words.c[3] = four.w;
    } else if (count == 2) {
        const uint2 two = *SHARED(call, uint2, at);
        words.c[0] = two.x, words.c[1] = two.y;
    } else {
        words.c[0] = *SHARED(call, uint32_t, at);
    }
    return words;
}

TL_FUNCTION void write_shared(const tl_call *call, int32_t at, int count, tl_words words) {
    if (count > 2)
        *SHARED(call, uint4, at) = make_uint4(words.c[0], words.c[1], words.c[2], words.c[3]);
    else if (count == 2)
        *SHARED(call, uint2, at) = make_uint2(words.c[0], words.c[1]);
    else
        *SHARED(call, uint32_t, at) = words.c[0];
}

TL_FUNCTION uint2 span_of(const tl_call *call, tl_axis_tables axis, int32_t output) {
    return tl_read(TL_TABLE(call, uint2, axis.spans) + output);
}

/* A tile with no rows. The source's left is a multiple of `alignment`. */
TL_FUNCTION tile place_columns(const tl_call *call, const tl_tile_parameters *p, int alignment) {
    tile t = {0};
    t.x = call->group_x * p->columns;
    t.columns = min(p->columns, call->to.width - t.x);
    t.left = span_of(call, p->x, t.x).x & -alignment;
    t.right = span_of(call, p->x, t.x + t.columns - 1).y;
    return t;
}

/* The source's top is a multiple of TL_QUAD. */
TL_FUNCTION tile place_tile(const tl_call *call, const tl_tile_parameters *p, int alignment) {
    tile t = place_columns(call, p, alignment);
    t.y = call->group_y * p->rows;
    t.end_y = min(t.y + p->rows, call->to.height);
    t.top = (int32_t)span_of(call, p->y, t.y).x & -TL_QUAD;
    t.bottom = span_of(call, p->y, t.end_y - 1).y;
    return t;
}

TL_FUNCTION void copy_axis_weights(const tl_call *call, tl_axis_tables axis, uint32_t first,
                                   uint32_t end, int together, int32_t to) {
    TL_GLOBAL const uint4 *from =
        TL_TABLE(call, uint4, axis.weights) + first / together * axis.size;
    const int32_t count = (end - first + together - 1) / together * axis.size;
    NO_UNROLL
    for (int32_t i = call->thread; i < count; i += TL_THREADS)
        SHARED(call, uint4, to)[i] = tl_read(from + i);
}

/* Brings the tile's weights to shared memory, where an axis's `size` counts the uint4s that so many
 * outputs have `together`. */
TL_FUNCTION void copy_weights(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                              int together) {
    copy_axis_weights(call, p->x, t->x, t->x + t->columns, together, p->across_at);
    copy_axis_weights(call, p->y, t->y, t->end_y, together, p->down_at);
}

/* Asks the cache for the chunk that starts at row `top`. That may come before
 * tl_await_earlier_kernels, since their writes go through the same cache. */
TL_FUNCTION void foresee_chunk(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                               int32_t top) {
#if TL_PTX
    enum { STEP_BYTES = 64, LANES = 4 };
    const int32_t row = (uint32_t)call->thread / LANES;
    if (row >= min(p->chunk_rows, t->bottom - top) || call->from.layout != TL_LAYOUT_PACKED)
        return;
    TL_GLOBAL const uint8_t *first = tl_row(&call->from, top + row) + t->left * TL_FROM_BYTES;
    NO_UNROLL
    for (int32_t at = (uint32_t)call->thread % LANES * STEP_BYTES;
         at < (t->right - t->left) * TL_FROM_BYTES; at += LANES * STEP_BYTES)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(first + at));
#endif
}

/* A place in the ring, so many of its rows on or back: at most all of them. */
TL_FUNCTION uint32_t ring_after(const tl_tile_parameters *p, uint32_t place, int32_t rows) {
    place += rows * p->ring.pitch;
    return min(place, place - p->ring_bytes);
}

TL_FUNCTION uint32_t ring_before(const tl_tile_parameters *p, uint32_t place, int32_t rows) {
    place -= rows * p->ring.pitch;
    return min(place, place + p->ring_bytes);
}

/* How far the walk has come: the source row after the chunk, and its place in the ring. */
typedef struct front {
    int32_t row;
    uint32_t place;
} front;

/* Where the output rows end that need no source row from `reached` on: at `done` or later, and
 * before the tile's last at a multiple of `step`. */
TL_FUNCTION int32_t finished_rows(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                                  int32_t done, int32_t reached, int step) {
    if (reached >= t->bottom)
        return t->end_y;
    return max(tl_read(TL_TABLE(call, int32_t, p->finished) + (reached >> 2)) & -step, done);
}
