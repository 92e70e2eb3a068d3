/* How tensor.cl brings chunks into shared memory: as they are, in aligned pieces that pass through
 * no register. So each row is staged with a skew, which is its address within a piece. */
#include "gpu/kernels/resample/sm80.h"
#include "gpu/kernels/resample/tile.h"

enum {
    PLANES = PLANAR ? TL_FROM_CHANNELS : 1,
    PIXEL_BYTES = PLANAR ? 1 : TL_FROM_CHANNELS,
    LINE_BYTES = 128, /* of the cache: neighbouring threads copy one together */
    FETCH_LANES = LINE_BYTES / TL_PIECE_BYTES,
    FETCH_ROWS = TL_THREADS / FETCH_LANES, /* a multiple of 16: rows so far apart have one skew */
    LINES_AT_ONCE = PLANAR ? 2 : 3
};

/* Rows that a warp reads together are neighbours in a stage: the first of each quad, and so on. */
TL_FUNCTION int32_t staged_row(const tl_tile_parameters *p, int plane, int32_t quad, int32_t row) {
    return (plane * TL_CHUNK_ROWS + row * TL_CHUNK_QUADS + quad) * p->in.pitch;
}

TL_FUNCTION TL_GLOBAL const uint8_t *source_at(const tl_call *call, const tile *t, int plane,
                                               int32_t y) {
    return tl_row(&call->from, y) + plane * call->from.channel_stride + t->left * PIXEL_BYTES;
}

TL_FUNCTION int32_t skew_of(TL_GLOBAL const uint8_t *source) {
    return (uint32_t)(size_t)source % TL_PIECE_BYTES;
}

/* A thread's first piece of the next chunk, in each plane. */
typedef struct fetcher {
    TL_GLOBAL const uint8_t *from[PLANES];
    uint32_t to[PLANES];
    int32_t last[PLANES]; /* its last byte, counted from the tile's left */
    int32_t rows_left;
} fetcher;

TL_FUNCTION fetcher start_fetching(const tl_call *call, const tl_tile_parameters *p,
                                   const tile *t) {
    const uint32_t row = (uint32_t)call->thread / FETCH_LANES;
    fetcher f;
    f.rows_left = t->bottom - t->top - row;
    UNROLL
    for (int plane = 0; plane < PLANES; plane++) {
        TL_GLOBAL const uint8_t *first = source_at(call, t, plane, t->top + row);
        const int32_t offset = (uint32_t)call->thread % FETCH_LANES * TL_PIECE_BYTES -
                               (uint32_t)(size_t)first % LINE_BYTES;
        f.from[plane] = first + offset;
        f.to[plane] = shared_address(call->shared) + p->in.at + skew_of(first) + offset +
                      staged_row(p, plane, row / TL_QUAD, row % TL_QUAD);
        f.last[plane] = offset + TL_PIECE_BYTES - 1;
    }
    return f;
}

/* `stage` is bytes from the first one. */
TL_FUNCTION void fetch_rows(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                            const fetcher *f, int32_t stage, bool is_exact) {
    const int32_t bytes = (t->right - t->left) * PIXEL_BYTES, end = bytes + TL_PIECE_BYTES - 1;
    const int lines = is_exact ? 1 : LINES_AT_ONCE;
    int32_t done = 0;
    NO_UNROLL
    do {
        UNROLL
        for (int i = 0; i < PLANES * TL_CHUNK_ROWS; i += FETCH_ROWS) {
            const int plane = i / TL_CHUNK_ROWS, down = i % TL_CHUNK_ROWS;
            TL_GLOBAL const uint8_t *from = f->from[plane] + down * call->from.y_stride + done;
            const uint32_t to = f->to[plane] + stage + down / TL_QUAD * p->in.pitch + done;
            UNROLL
            for (int at = 0; at < lines * LINE_BYTES; at += LINE_BYTES) {
                const int32_t last = f->last[plane] + done + at;
                if (!((uint32_t)last < (uint32_t)end & down < f->rows_left))
                    continue;
                if (is_exact)
                    copy_part_of_piece(to + at, from + at,
                                       min(end - last, (int32_t)TL_PIECE_BYTES));
                else
                    copy_piece(to + at, from + at);
            }
        }
        done += lines * LINE_BYTES;
    } while (done < bytes + LINE_BYTES - 1);
}

/* Whether a whole piece might reach past the image's highest byte. */
TL_FUNCTION bool needs_exact_copies(const tl_call *call, const tile *t) {
    return t->right + TL_PIECE_BYTES > call->from.width &&
           (t->bottom + TL_PIECE_BYTES > call->from.height || call->from.y_stride <= 0);
}

TL_FUNCTION void fetch_chunk(const tl_call *call, const tl_tile_parameters *p, const tile *t,
                             fetcher *f, int32_t stage) {
    if (needs_exact_copies(call, t))
        fetch_rows(call, p, t, f, stage, true);
    else
        fetch_rows(call, p, t, f, stage, false);
    f->rows_left -= TL_CHUNK_ROWS;
    UNROLL
    for (int plane = 0; plane < PLANES; plane++)
        f->from[plane] += TL_CHUNK_ROWS * call->from.y_stride;
}

TL_FUNCTION void fetch_table(const tl_call *call, int32_t to, int64_t table, int32_t bytes) {
    NO_UNROLL
    for (int32_t at = call->thread * TL_PIECE_BYTES; at < bytes; at += TL_THREADS * TL_PIECE_BYTES)
        copy_piece(shared_address(call->shared) + to + at, TL_TABLE(call, uint8_t, table) + at);
}
