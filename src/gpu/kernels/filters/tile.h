/* Brings a rectangle of the source into shared memory, through the point stages before and with
 * its edges made up. What lies well inside the image comes in quads; the thin frame around that is
 * shared among all threads, a pixel each, so that no thread has a long wait of its own. */
#ifndef TL_GPU_KERNELS_FILTERS_TILE_H
#define TL_GPU_KERNELS_FILTERS_TILE_H

#include "gpu/kernels/filters/quads.h"

/* Columns left .. right - 1 of rows top .. bottom - 1. */
typedef struct area {
    int32_t left, top, right, bottom;
} area;

typedef struct tile {
    area place;    /* in the image; its sides are at multiples of four columns */
    int32_t quads; /* in a row: at most TL_THREADS */
    int32_t rows;
    int32_t pitch; /* for the two functions below */
} tile;

/* The kernel decides how a tile is laid out. Columns and rows count from its corner. */
TL_FUNCTION void put_quad(const tl_call *call, tile box, int32_t column, int32_t row, raw_quad raw);
TL_FUNCTION void put_pixel(const tl_call *call, tile box, int32_t column, int32_t row,
                           tl_words words);

TL_FUNCTION area area_of(int32_t left, int32_t top, int32_t right, int32_t bottom) {
    area made;
    made.left = left, made.top = top, made.right = right, made.bottom = bottom;
    return made;
}

TL_FUNCTION tile tile_of(int32_t left, int32_t top, int32_t quads, int32_t rows, int32_t pitch) {
    tile box;
    box.place = area_of(left, top, left + TL_QUAD * quads, top + rows);
    box.quads = quads, box.rows = rows, box.pitch = pitch;
    return box;
}

/* The image with a margin, which may be negative. */
TL_FUNCTION area image_area(const tl_call *call, int32_t margin_x, int32_t margin_y) {
    return area_of(-margin_x, -margin_y, call->from.width + margin_x, call->from.height + margin_y);
}

/* The part of `outer` that lies in `limit`. Even an empty one is inside `outer`. */
TL_FUNCTION area clip(area outer, area limit) {
    const int32_t left = tl_clamp(limit.left, outer.left, outer.right);
    const int32_t top = tl_clamp(limit.top, outer.top, outer.bottom);
    return area_of(left, top, tl_clamp(limit.right, left, outer.right),
                   tl_clamp(limit.bottom, top, outer.bottom));
}

TL_FUNCTION bool holds(area outer, area inner) {
    return inner.left >= outer.left && inner.top >= outer.top && inner.right <= outer.right &&
           inner.bottom <= outer.bottom;
}

/* ---- Frames: the pixels of an area that are not in another, clipped to it ------------------- */

TL_FUNCTION int32_t frame_size(area outer, area inner) {
    return (outer.right - outer.left) * (outer.bottom - outer.top) -
           (inner.right - inner.left) * (inner.bottom - inner.top);
}

/* The whole rows above and below come first, and then the two sides. */
TL_FUNCTION void frame_pixel(area outer, area inner, int32_t index, int32_t *x, int32_t *y) {
    const int32_t width = outer.right - outer.left;
    const int32_t hole_width = inner.right - inner.left, hole_height = inner.bottom - inner.top;
    const int32_t in_rows = width * (outer.bottom - outer.top - hole_height);
    const bool is_side = index >= in_rows;
    const uint32_t place = is_side ? index - in_rows : index;
    const uint32_t length = is_side ? width - hole_width : width;
    *x = outer.left + (int32_t)(place % length);
    *y = (is_side ? inner.top : outer.top) + (int32_t)(place / length);
    if (is_side && *x >= inner.left)
        *x += hole_width;
    if (!is_side && *y >= inner.top)
        *y += hole_height;
}

/* ---- Loading -------------------------------------------------------------------------------- */

enum { TILE_READS = TL_FROM_BYTES <= 4 ? 8 : TL_FROM_BYTES <= 8 ? 4 : 2 }; /* quads in flight */

/* A thread keeps to one column of quads. It leaves alone the rows outside `inner`, where
 * `is_whole`, a constant, does not say that there are none. */
TL_FUNCTION void load_quads(const tl_call *call, tile box, area inner, bool is_whole) {
    const int32_t step = TL_THREADS / box.quads, column = call->thread % box.quads * TL_QUAD;
    const int32_t x = box.place.left + column, first = call->thread / box.quads;
    const int32_t top = is_whole ? 0 : inner.top - box.place.top;
    const int32_t rows = is_whole ? box.rows : inner.bottom - inner.top;
    if (first >= step || (!is_whole && (x < inner.left || x >= inner.right)))
        return;
    TL_GLOBAL const uint8_t *place = quad_at(call, x, box.place.top + top + first);
    const int64_t stride = step * call->from.y_stride;
    NO_UNROLL
    for (int32_t done = 0; done < rows; done += TILE_READS * step) {
        raw_quad raw[TILE_READS];
        GPU_UNROLL
        for (int i = 0; i < TILE_READS; i++, place += stride)
            if (done + i * step + first < rows)
                raw[i] = read_quad(call, place);
        GPU_UNROLL
        for (int i = 0; i < TILE_READS; i++)
            if (done + i * step + first < rows)
                put_quad(call, box, column, top + done + i * step + first, raw[i]);
    }
}

/* Fills the part of the tile that lies in `needed`, at least. No barrier follows. */
TL_FUNCTION void load_tile(const tl_call *call, tile box, area needed, tl_edge edge,
                           tl_words outside) {
    area readable = image_area(call, -QUAD_MARGIN, 0);
    readable.right = has_quads(call, QUAD_MARGIN, 0) ? readable.right & -TL_QUAD : readable.left;
    if (TL_IS_GPU && holds(readable, box.place)) {
        load_quads(call, box, box.place, true);
        return;
    }
    const area quads = clip(box.place, readable);
    load_quads(call, box, quads, false);

    const area outer = clip(box.place, needed), inner = clip(outer, quads);
    const int32_t count = frame_size(outer, inner);
    NO_UNROLL
    for (int32_t i = call->thread; i < count; i += TL_THREADS) {
        int32_t x, y;
        frame_pixel(outer, inner, i, &x, &y);
        put_pixel(call, box, x - box.place.left, y - box.place.top,
                  fetch_or(call, tl_edge_index(x, call->from.width, edge),
                           tl_edge_index(y, call->from.height, edge), outside));
    }
}

#endif
