/* Turns rows into columns, through two tiles in shared memory: one as it is read, and one as it is
 * written. Between them a thread transposes *blocks* in its registers, which are the smallest
 * squares of pixels whose rows are whole words. A tile is TILE_ROWS source rows of TILE_COLUMNS.
 *
 * A warp's blocks lie on a diagonal, and pitches are odd numbers of pieces, so that it meets
 * different banks in both tiles. */
#include "gpu/stages/window/pick.clh"
#include "gpu/stages/window/rows.clh"

enum {
    SIDE = PIXEL_BYTES % 4 ? 4 / (PIXEL_BYTES & -PIXEL_BYTES) : 1, /* of a block */
    WORDS = SIDE * PIXEL_BYTES / 4,                                /* in its rows */
    BLOCKS_ACROSS = TILE_COLUMNS / SIDE,
    BLOCKS_DOWN = TILE_ROWS / SIDE,
    IN_PIECES = TILE_COLUMNS * PIXEL_BYTES / PIECE + !READS_ALIGNED,
    OUT_START = TILE_ROWS * IN_PITCH
};

/* `count` words, from a multiple of four bytes plus `skew`. The word after them may be read too. */
TL_FUNCTION void read_skewed(TL_LOCAL const uint8_t *place, int32_t skew, int count,
                             uint32_t *words) {
    TL_LOCAL const uint32_t *first = (TL_LOCAL const uint32_t *)(place + (skew & -4));
    UNROLL
    for (int i = 0; i < count; i++)
        words[i] = READS_ALIGNED ? first[i] : tl_funnel(first[i], first[i + 1], 8 * (skew & 3));
}

/* Where a byte of the transposed block is in the block. */
TL_FUNCTION int source_byte(int row, int at) {
    return at / PIXEL_BYTES * 4 * WORDS + row * PIXEL_BYTES + at % PIXEL_BYTES;
}

TL_KERNEL(transpose, tl_no_parameters) {
    const int32_t plane = call->group_y % PLANES;
    const int32_t top = call->group_x * TILE_ROWS, left = call->group_y / PLANES * TILE_COLUMNS;
    const int32_t rows = min(call->from.height - top, TILE_ROWS);
    const int32_t columns = min(call->from.width - left, TILE_COLUMNS);
    run_place run;
    run.plane = plane;
    run.start = run.begin = left * PIXEL_BYTES;
    run.end = (left + columns) * PIXEL_BYTES;
    tl_await_earlier_kernels();
    if (are_inner(call, top, top + TILE_ROWS)) {
        fetch_inner_runs(call, run, top, TILE_ROWS, TILE_ROWS, TILE_ROWS, IN_PIECES, IN_PITCH,
                         call->shared);
    } else {
        NO_UNROLL
        for (int32_t row = first_row(call); row < rows; row += ROW_STEP)
            fetch_run(call, run, top + row, call->shared + row * IN_PITCH);
    }
    await_runs();

    TL_GLOBAL const uint8_t *from = row_of_plane(&call->from, plane, top) + run.start;
    TL_GLOBAL uint8_t *to = row_of_plane(&call->to, plane, left) + top * PIXEL_BYTES;
    GPU_UNROLL
    for (int done = 0; done < BLOCKS_ACROSS * BLOCKS_DOWN; done += TL_THREADS) {
        const uint32_t block = done + call->thread;
        const int32_t x = block % BLOCKS_ACROSS, y = (x + block / BLOCKS_ACROSS) % BLOCKS_DOWN;
        uint32_t words[SIDE * WORDS];
        UNROLL
        for (int i = 0; i < SIDE; i++) {
            const int32_t row = y * SIDE + i;
            read_skewed(call->shared + row * IN_PITCH + 4 * WORDS * x,
                        READS_ALIGNED ? 0 : skew_of(from + row * call->from.y_stride), WORDS,
                        words + i * WORDS);
        }
        UNROLL
        for (int i = 0; i < SIDE; i++) {
            const int32_t row = x * SIDE + i;
            TL_LOCAL uint32_t *run = outgoing_run(call->shared + OUT_START + row * OUT_PITCH,
                                                  skew_of(to + row * call->to.y_stride));
            UNROLL
            for (int k = 0; k < WORDS; k++)
                run[WORDS * y + k] =
                    SIDE == 1 ? words[k]
                              : pick_bytes(words, source_byte(i, 4 * k), source_byte(i, 4 * k + 1),
                                           source_byte(i, 4 * k + 2), source_byte(i, 4 * k + 3));
        }
    }
    tl_barrier();
    flush_runs(call, call->shared + OUT_START, OUT_PITCH, TILE_ROWS * PIXEL_BYTES, TILE_COLUMNS,
               rows * PIXEL_BYTES, columns, to);
}
