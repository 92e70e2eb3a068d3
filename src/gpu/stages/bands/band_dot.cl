/* Resamples many 8-bit bands by byte dot products, on the walk of dot.cl. Staging gathers a square
 * of four rows and four pixels for each band. In the first pass a thread makes one sample of all
 * the chunk's rows, and in the second bands no longer matter. */
#include "gpu/stages/bands/bands.clh"
#include "gpu/stages/resample/dot_sums.clh"

enum {
    WORDS = TL_BAND_DOT_WORDS,
    CHUNK_ROWS = TL_BAND_DOT_CHUNK,
    SQUARE_BYTES = TL_QUAD * TL_QUAD
};

typedef struct tile {
    int32_t x, y, columns, rows;      /* of the output */
    int32_t left, top, right, bottom; /* of the source; the last two are past the end */
} tile;

TL_FUNCTION uint2 span_of(const tl_call *call, const tl_axis_tables *axis, int32_t output) {
    return tl_read(TL_TABLE(call, uint2, axis->spans) + output);
}

TL_FUNCTION void copy_weights(const tl_call *call, const tl_axis_tables *axis, int32_t first,
                              int32_t count, int32_t at) {
    TL_GLOBAL const uint4 *weights = TL_TABLE(call, uint4, axis->weights) + first * axis->size;
    NO_UNROLL
    for (int32_t i = call->thread; i < count * axis->size; i += TL_THREADS)
        ((TL_LOCAL uint4 *)(call->shared + at))[i] = tl_read(weights + i);
}

/* Of the four rows and pixels from `corner` on, only so many are in the image. */
TL_FUNCTION uint4 read_square(const tl_call *call, const tl_band_dot_parameters *p,
                              TL_GLOBAL const uint8_t *corner, int32_t rows, int32_t pixels) {
    uint32_t quads[TL_QUAD];
    UNROLL
    for (int y = 0; y < TL_QUAD; y++) {
        uint32_t samples[TL_QUAD];
        UNROLL
        for (int x = 0; x < TL_QUAD; x++) {
            const uint32_t at = min(x, pixels - 1) * p->bands.count * TL_FROM_SAMPLE;
            samples[x] = admit(call, tl_read_sample(corner + at, TL_FROM_SAMPLE));
        }
        quads[y] = tl_pack_bytes(samples[0], samples[1], samples[2], samples[3], 0);
        corner += y + 1 < rows ? call->from.y_stride : 0;
    }
    return make_uint4(quads[0], quads[1], quads[2], quads[3]);
}

/* A quarter of the threads takes each quad of rows. */
TL_FUNCTION void stage_chunk(const tl_call *call, const tl_band_dot_parameters *p, const tile *t,
                             int32_t top) {
    enum { LANES = TL_THREADS / WORDS };
    const int32_t quad = (uint32_t)call->thread / LANES, y = top + quad * TL_QUAD;
    const int32_t squares = y < t->bottom ? (t->right - t->left + TL_QUAD - 1) >> 2 : 0;
    TL_GLOBAL const uint8_t *row = tl_row(&call->from, y) + t->left * call->from.x_stride;
    TL_LOCAL uint4 *in = (TL_LOCAL uint4 *)(call->shared + p->in.at + quad * p->in.pitch);
    const int32_t rows = call->from.height - y;
    NO_UNROLL
    for (int32_t i = (uint32_t)call->thread % LANES; i < squares * p->bands.count; i += LANES) {
        const int32_t square = pixel_of(p->bands, i);
        const int32_t pixels = call->from.width - t->left - square * TL_QUAD;
        TL_GLOBAL const uint8_t *corner =
            row + (uint32_t)(i + (TL_QUAD - 1) * square * p->bands.count) * TL_FROM_SAMPLE;
        if (min(rows, pixels) >= TL_QUAD)
            in[i] = read_square(call, p, corner, TL_QUAD, TL_QUAD);
        else
            in[i] = read_square(call, p, corner, rows, pixels);
    }
}

TL_FUNCTION void filter_across(const tl_call *call, const tl_band_dot_parameters *p, const tile *t,
                               int32_t top) {
    const int32_t bands = p->bands.count, pitch = p->columns * bands;
    const uint32_t stack_bytes = bands * SQUARE_BYTES;
    TL_LOCAL uint32_t *results = (TL_LOCAL uint32_t *)call->shared + ((top - t->top) >> 2) * pitch;
    NO_UNROLL
    for (int32_t sample = call->thread; sample < t->columns * bands; sample += TL_THREADS) {
        const int32_t column = pixel_of(p->bands, sample), band = sample - column * bands;
        TL_LOCAL const uint4 *weights =
            (TL_LOCAL const uint4 *)(call->shared + p->across_at) + column * p->x.size;
        /* The product wraps TL_LAST_QUAD away. */
        const int32_t at = (weights->w - (t->left >> 2)) * stack_bytes + band * SQUARE_BYTES;
        const tl_words words =
            weigh(weights, call->shared + p->in.at + at, p->in.pitch, stack_bytes, WORDS);
        UNROLL
        for (int word = 0; word < WORDS; word++)
            results[word * pitch + sample] = words.c[word];
    }
}

/* Writes so many of a word's samples. */
TL_FUNCTION void write_word(const tl_call *call, TL_GLOBAL uint8_t *to, int32_t samples,
                            uint32_t word) {
    UNROLL
    for (int i = 0; i < 4; i++)
        if (i < samples)
            tl_write_sample(to + i * TL_TO_SAMPLE, TL_TO_SAMPLE,
                            finish(call, word >> (8 * i) & 0xFF));
}

TL_FUNCTION void filter_down(const tl_call *call, const tl_band_dot_parameters *p, const tile *t) {
    const int32_t spacing = 4 * p->lanes.count, samples = t->columns * p->bands.count;
    const uint32_t pitch = spacing * WORDS * TL_QUAD;
    const bool is_direct = !TL_HAS_AFTER && call->to.alignment >= 4 && t->columns == p->columns;
    TL_GLOBAL uint8_t *corner = tl_row(&call->to, t->y) + t->x * call->to.x_stride;
    NO_UNROLL
    for (int32_t i = call->thread; i < t->rows * p->lanes.count; i += TL_THREADS) {
        const uint32_t row = pixel_of(p->lanes, i), sample = 4 * (i - row * p->lanes.count);
        TL_LOCAL const uint4 *weights =
            (TL_LOCAL const uint4 *)(call->shared + p->down_at) + row * p->y.size;
        const int32_t at = (weights->w - (t->top >> 2)) * pitch + sample * TL_QUAD;
        const tl_words words = weigh(weights, call->shared + at, spacing * TL_QUAD, pitch, WORDS);
        TL_GLOBAL uint8_t *to = corner + row * call->to.y_stride + sample * TL_TO_SAMPLE;
        if (is_direct) {
            UNROLL
            for (int word = 0; word < WORDS; word++)
                *(TL_GLOBAL uint32_t *)(to + (uint32_t)(word * spacing)) = words.c[word];
            continue;
        }
        UNROLL
        for (int word = 0; word < WORDS; word++)
            write_word(call, to + word * spacing * TL_TO_SAMPLE, samples - sample - word * spacing,
                       words.c[word]);
    }
}

TL_KERNEL(band_dot, tl_band_dot_parameters) {
    tl_settle_source(call);
    const tl_band_dot_parameters *p = parameters;
    tile t;
    t.x = call->group_x * p->columns, t.columns = min(p->columns, call->to.width - t.x);
    t.y = call->group_y * p->rows, t.rows = min(p->rows, call->to.height - t.y);
    t.left = span_of(call, &p->x, t.x).x & -TL_QUAD;
    t.right = span_of(call, &p->x, t.x + t.columns - 1).y;
    t.top = span_of(call, &p->y, t.y).x & -TL_QUAD;
    t.bottom = span_of(call, &p->y, t.y + t.rows - 1).y;
    foresee_rows(call, t.left, t.right, t.top, min((int32_t)CHUNK_ROWS, t.bottom - t.top));
    copy_weights(call, &p->x, t.x, t.columns, p->across_at);
    copy_weights(call, &p->y, t.y, t.rows, p->down_at);
    tl_await_earlier_kernels();
    NO_UNROLL
    for (int32_t top = t.top; top < t.bottom; top += CHUNK_ROWS) {
        const int32_t next = top + CHUNK_ROWS;
        foresee_rows(call, t.left, t.right, next, min((int32_t)CHUNK_ROWS, t.bottom - next));
        stage_chunk(call, p, &t, top);
        tl_barrier();
        filter_across(call, p, &t, top);
        tl_barrier();
    }
    filter_down(call, p, &t);
}
