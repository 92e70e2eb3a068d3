/* How across.h brings chunks into shared memory: as they are, in aligned pieces that pass through
 * no register. So every staged byte keeps its place within a piece, and the host chooses pitches
 * that agree with the image's strides in that. With BULK a row is one copy, and through a tensor
 * map every fourth row of the chunk is. */
#include "gpu/kernels/resample/bands.h"
#include "gpu/kernels/resample/sm90.h"

enum {
    PLANES = PLANAR ? TL_FROM_CHANNELS : 1,
    PIXEL_BYTES = PLANAR ? 1 : TL_FROM_CHANNELS,
    LINE_BYTES = 128, /* of the cache: neighbouring threads copy one together */
    FETCH_LANES = LINE_BYTES / TL_PIECE_BYTES,
    FETCH_ROWS =
        TL_THREADS / FETCH_LANES, /* a multiple of 16: rows so far apart are aligned alike */
    LINES_AT_ONCE = BULK     ? 1
                    : PLANAR ? 2
                             : 3,
    WARP_ROWS = TL_CHUNK_ROWS / WARPS,
    OVERRUN = 2 * TL_PIECE_BYTES /* whole pieces end less than this after a row of the tile */
};

TL_FUNCTION TL_GLOBAL const uint8_t *source_at(const tl_call *call, const tile *t, int plane,
                                               int32_t y) {
    return tl_row(&call->from, y) + plane * call->from.channel_stride + t->left * PIXEL_BYTES;
}

/* Where the stage has the tile's first byte. */
TL_FUNCTION int32_t stage_corner(const tl_call *call, const tl_tile_parameters *p, const tile *t) {
    return p->in.at + ((uint32_t)(size_t)source_at(call, t, 0, t->top) & p->skew_mask);
}

/* And the first of any row, from there. */
TL_FUNCTION int32_t staged_row(const tl_tile_parameters *p, int plane, int32_t quad, int32_t row) {
    return plane * p->plane_pitch + quad * p->quad_pitch + row * p->in.pitch;
}

/* The whole pieces that hold any row of the tile. */
TL_FUNCTION int32_t staged_bytes(const tl_call *call, const tile *t) {
    const int32_t skew = call->from.alignment < TL_PIECE_BYTES
                             ? TL_PIECE_BYTES - 1
                             : t->left * PIXEL_BYTES & (TL_PIECE_BYTES - 1);
    return (skew + (t->right - t->left) * PIXEL_BYTES + TL_PIECE_BYTES - 1) & -TL_PIECE_BYTES;
}

/* If `is_exact`, a constant, it leaves out the pieces that reach past the tile's right. */
TL_FUNCTION void fetch_pieces(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                              int32_t top, int32_t corner, bool is_exact) {
    const uint32_t row = (uint32_t)call->thread / FETCH_LANES;
    const int32_t rows = t->bottom - top - row, bytes = (t->right - t->left) * PIXEL_BYTES;
    const int32_t below = staged_row(p, 0, FETCH_ROWS / TL_QUAD, 0),
                  stride = LINES_AT_ONCE * LINE_BYTES;
    UNROLL
    for (int plane = 0; plane < PLANES; plane++) {
        TL_GLOBAL const uint8_t *upper = source_at(call, t, plane, top + row);
        const int32_t offset = (uint32_t)call->thread % FETCH_LANES * TL_PIECE_BYTES -
                               (uint32_t)(size_t)upper % LINE_BYTES;
        upper += offset;
        /* Past the bottom, the lower row is the upper one again. */
        TL_GLOBAL const uint8_t *lower =
            upper + (rows > FETCH_ROWS ? FETCH_ROWS * call->from.y_stride : 0);
        uint32_t to = shared_address(call->shared) + corner +
                      staged_row(p, plane, row / TL_QUAD, row % TL_QUAD) + offset;
        NO_UNROLL
        for (int32_t rest = rows > 0 ? bytes - offset : 0; rest > 0;
             rest -= stride, upper += stride, lower += stride, to += stride) {
            UNROLL
            for (int at = 0; at < stride; at += LINE_BYTES) {
                const bool is_needed = (rest > at) & (at > 0 || rest < bytes + TL_PIECE_BYTES);
                if (is_needed & (!is_exact || rest - at >= TL_PIECE_BYTES)) {
                    copy_piece(to + at, upper + at);
                    copy_piece(to + below + at, lower + at);
                }
            }
        }
    }
}

/* The bytes of those pieces, a few threads to a row. */
TL_FUNCTION void fetch_ends(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                            int32_t top, int32_t corner) {
    const int32_t row = (uint32_t)call->thread / WARPS, bytes = (t->right - t->left) * PIXEL_BYTES;
    NO_UNROLL
    for (int plane = 0; plane < PLANES && top + row < t->bottom; plane++) {
        TL_GLOBAL const uint8_t *from = source_at(call, t, plane, top + row);
        const int32_t end = (uint32_t)(size_t)(from + bytes) % TL_PIECE_BYTES;
        const int32_t to = corner + staged_row(p, plane, row / TL_QUAD, row % TL_QUAD);
        UNROLL
        for (int i = 0; i < TL_PIECE_BYTES; i += WARPS) {
            const int32_t at = bytes - 1 - i - (uint32_t)call->thread % WARPS;
            if (at >= max(bytes - end, 0))
                *SHARED(call, uint8_t, to + at) = from[at];
        }
    }
}

/* So many rows from `first` on, which starts a quad. */
TL_FUNCTION void copy_rows(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                           int32_t top, int32_t first, int32_t rows, int32_t corner,
                           uint32_t mailbox) {
    const int32_t bytes = staged_bytes(call, t);
    announce_bytes(mailbox, PLANES * rows * bytes);
    UNROLL
    for (int plane = 0; plane < PLANES; plane++) {
        TL_GLOBAL const uint8_t *from = source_at(call, t, plane, top + first);
        const uint32_t to = shared_address(call->shared) + corner +
                            staged_row(p, plane, (uint32_t)first / TL_QUAD, 0);
        UNROLL
        for (int row = 0; row < WARP_ROWS && row < rows; row++, from += call->from.y_stride)
            copy_bulk((to + staged_row(p, 0, row / TL_QUAD, row % TL_QUAD)) & -TL_PIECE_BYTES,
                      (size_t)from & -TL_PIECE_BYTES, bytes, mailbox);
    }
}

/* One lane of each warp asks for the warp's share of the chunk's first `rows`. */
TL_FUNCTION void fetch_rows(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                            int32_t top, int32_t rows, int32_t corner, uint32_t mailbox,
                            int32_t warp) {
    const int32_t first = warp * WARP_ROWS;
    if (!is_elected())
        return;
    if (rows >= first + WARP_ROWS)
        copy_rows(call, p, t, top, first, WARP_ROWS, corner, mailbox);
    else
        copy_rows(call, p, t, top, first, max(rows - first, 0), corner, mailbox);
}

TL_FUNCTION int32_t box_left(const tile *t) {
    return (uint32_t)(t->left * PIXEL_BYTES & -TL_PIECE_BYTES) / TL_MAP_ELEMENT_BYTES;
}

/* Each warp asks for one row of every quad. */
TL_FUNCTION void fetch_boxes(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             int32_t top, uint32_t mailbox, int32_t warp) {
    if (!is_elected())
        return;
    announce_bytes(mailbox, TL_CHUNK_QUADS * p->box_bytes);
    copy_box(call, shared_address(call->shared) + p->in.at + staged_row(p, 0, 0, warp), box_left(t),
             top + warp, mailbox);
}

/* Whether whole pieces might reach past the image's highest byte. */
TL_FUNCTION bool needs_exact_copies(const tl_call *call, const tile *t, int32_t top) {
    const bool has_whole_pieces = (call->from.alignment >= TL_PIECE_BYTES) &
                                  (call->from.width * PIXEL_BYTES % TL_PIECE_BYTES == 0);
    return !has_whole_pieces && t->right + OVERRUN > call->from.width &&
           (top + TL_CHUNK_ROWS >= call->from.height || call->from.y_stride < OVERRUN);
}

TL_FUNCTION void foresee_fetch(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                               int32_t top, int32_t warp) {
    if (!(TL_HAS_MAP && p->box_bytes))
        foresee_chunk(call, p, t, top);
    else if (is_elected())
        foresee_box(call, box_left(t), top + warp);
}

TL_FUNCTION void fetch_chunk(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             int32_t top, int32_t corner, uint32_t mailbox, int32_t warp) {
    if (TL_HAS_MAP && p->box_bytes) {
        fetch_boxes(call, p, t, top, mailbox, warp);
        return;
    }
    const bool is_exact = needs_exact_copies(call, t, top);
    if (is_exact) {
        fetch_pieces(call, p, t, top, corner, true);
        fetch_ends(call, p, t, top, corner);
    } else if (!BULK) {
        fetch_pieces(call, p, t, top, corner, false);
    }
    if (BULK)
        fetch_rows(call, p, t, top, is_exact ? 0 : t->bottom - top, corner, mailbox, warp);
}
