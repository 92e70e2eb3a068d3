/* Resamples or blurs many bands in floats.
 *
 * A group goes down its tile's source a chunk of rows at a time. It stages the chunk, filters it
 * horizontally into a ring of rows, and filters vertically what the ring now completes. Both passes
 * are one loop, in which a thread makes a block of four outputs from each of the four words of a
 * uint4: four rows of one band in the first pass, and four neighbouring samples in the second. */
#include "gpu/stages/bands/bands.clh"

enum {
    LANES = TL_THREADS < TL_FILTER_LANES ? TL_THREADS : TL_FILTER_LANES,
    CHUNK_ROWS = 4 * TL_THREADS / LANES,
    AT_ONCE = 4 /* samples of each of its rows that a thread has on their way */
};

/* In blocks of the output, and in the axes' inputs. */
typedef struct tile {
    int32_t x, y, end_x, end_y;
    int32_t left, top, right, bottom;
} tile;

typedef struct sums {
    uint32_t of[4][4]; /* [output][word] */
} sums;

TL_FUNCTION TL_LOCAL uint4 *shared_at(const tl_call *call, int32_t at) {
    return (TL_LOCAL uint4 *)call->shared + at;
}

TL_FUNCTION int32_t first_input(tl_filter_axis axis, uint4 head, int32_t block) {
    return head.x + (axis.step ? 0 : 4 * block);
}

TL_FUNCTION uint32_t add_tap(uint32_t sum, uint32_t weight, uint32_t word) {
    if (IS_GUARDED && weight == TL_ABSENT_TAP)
        return sum;
    return tl_bits_of(tl_fma(tl_float_of(weight), tl_float_of(word), tl_float_of(sum)));
}

/* Adds `count` inputs, which lie `step` apart. */
TL_FUNCTION void weigh(TL_LOCAL const uint4 *weights, TL_LOCAL const uint4 *inputs, int32_t step,
                       int32_t count, sums *all) {
    NO_UNROLL
    for (int32_t tap = 0; tap < count; tap++, inputs += step) {
        const uint4 four = weights[tap], input = *inputs;
        const uint32_t weight[] = {four.x, four.y, four.z, four.w};
        const uint32_t word[] = {input.x, input.y, input.z, input.w};
        UNROLL
        for (int i = 0; i < 16; i++)
            all->of[i / 4][i % 4] = add_tap(all->of[i / 4][i % 4], weight[i / 4], word[i % 4]);
    }
}

TL_FUNCTION void start_sums(tl_filter_axis axis, sums *all) {
    UNROLL
    for (int i = 0; i < 16; i++)
        all->of[i / 4][i % 4] = axis.initial;
}

/* ---- Staging -------------------------------------------------------------------------------- */

TL_FUNCTION uint32_t as_input(const tl_call *call, uint32_t word) {
    return tl_bits_of(tl_load(admit(call, word), (tl_sample)TL_IN_SAMPLE));
}

/* The four rows from `top` on lie inside the image, as do the tile's columns. */
TL_FUNCTION void stage_inside(const tl_call *call, const tl_band_filter_parameters *p, int32_t left,
                              int32_t top, int32_t samples, TL_LOCAL uint4 *in) {
    const int32_t lane = call->thread % LANES;
    TL_GLOBAL const uint8_t *first =
        tl_row(&call->from, top) + left * call->from.x_stride + lane * TL_FROM_SAMPLE;
    NO_UNROLL
    for (int32_t at = lane; at < samples;
         at += AT_ONCE * LANES, first += AT_ONCE * LANES * TL_FROM_SAMPLE) {
        uint32_t words[AT_ONCE][4];
        TL_GLOBAL const uint8_t *row = first;
        UNROLL
        for (int j = 0; j < 4; j++, row += call->from.y_stride) {
            UNROLL
            for (int i = 0; i < AT_ONCE; i++)
                words[i][j] = at + i * LANES < samples
                                  ? tl_read_sample(row + i * LANES * TL_FROM_SAMPLE, TL_FROM_SAMPLE)
                                  : 0;
        }
        UNROLL
        for (int i = 0; i < AT_ONCE; i++)
            if (at + i * LANES < samples)
                in[at + i * LANES] =
                    make_uint4(as_input(call, words[i][0]), as_input(call, words[i][1]),
                               as_input(call, words[i][2]), as_input(call, words[i][3]));
    }
}

TL_FUNCTION void stage_at_edge(const tl_call *call, const tl_band_filter_parameters *p,
                               int32_t left, int32_t top, int32_t samples, TL_LOCAL uint4 *in) {
    int32_t rows[4];
    UNROLL
    for (int j = 0; j < 4; j++)
        rows[j] = tl_edge_index(top + j, call->from.height, (tl_edge)p->edge);
    NO_UNROLL
    for (int32_t at = call->thread % LANES; at < samples; at += LANES) {
        const int32_t column = pixel_of(p->bands, at), band = at - column * p->bands.count;
        const int32_t x = tl_edge_index(left + column, call->from.width, (tl_edge)p->edge);
        const int64_t offset = max(x, 0) * call->from.x_stride + band * TL_FROM_SAMPLE;
        uint32_t words[4];
        UNROLL
        for (int j = 0; j < 4; j++) {
            const uint32_t word =
                tl_read_sample(tl_row(&call->from, max(rows[j], 0)) + offset, TL_FROM_SAMPLE);
            words[j] = x < 0 || rows[j] < 0 ? 0 : as_input(call, word);
        }
        in[at] = make_uint4(words[0], words[1], words[2], words[3]);
    }
}

/* Asks the cache for the chunk that starts at `row`. */
TL_FUNCTION void foresee_chunk(const tl_call *call, const tl_band_filter_parameters *p,
                               const tile *t, int32_t row) {
    foresee_rows(call, t->left - p->x.lead, t->right - p->x.lead, row - p->y.lead,
                 min((int32_t)CHUNK_ROWS, t->bottom - row));
}

/* Brings the records of some blocks to shared memory. */
TL_FUNCTION void copy_records(const tl_call *call, tl_filter_axis axis, int32_t first, int32_t end,
                              int32_t at) {
    TL_GLOBAL const uint4 *records = TL_TABLE(call, uint4, axis.records) + first * axis.step;
    const int32_t count = first < end ? (end - first - 1) * axis.step + axis.size : 0;
    NO_UNROLL
    for (int32_t i = call->thread; i < count; i += TL_THREADS)
        *shared_at(call, at + i) = tl_read(records + i);
}

/* ---- The two passes ------------------------------------------------------------------------- */

/* A thread makes one band of a block, in four rows. They go to the ring from `place` on. */
TL_FUNCTION void filter_across(const tl_call *call, const tl_band_filter_parameters *p,
                               const tile *t, TL_LOCAL const uint4 *in, int32_t place) {
    const int32_t bands = p->bands.count, pitch = p->blocks_x * bands;
    NO_UNROLL
    for (int32_t lane = call->thread % LANES; lane < (t->end_x - t->x) * bands; lane += LANES) {
        const int32_t block = pixel_of(p->bands, lane), band = lane - block * bands;
        TL_LOCAL const uint4 *record = shared_at(call, p->across_at + block * p->x.step);
        const int32_t column = first_input(p->x, *record, t->x + block) - t->left;
        sums all;
        start_sums(p->x, &all);
        weigh(record + 1, in + column * bands + band, bands, record->y, &all);
        TL_LOCAL uint32_t *results =
            (TL_LOCAL uint32_t *)shared_at(call, p->ring_at + place + block * bands) + band;
        UNROLL
        for (int i = 0; i < 16; i++)
            results[i % 4 * 4 * pitch + i / 4 * bands] = all.of[i / 4][i % 4];
    }
}

TL_FUNCTION uint32_t result_of(const tl_call *call, const tl_band_filter_parameters *p,
                               uint32_t sum) {
    return finish(call,
                  IS_BLUR ? tl_store(tl_float_of(sum) + p->offset, (tl_sample)TL_IN_SAMPLE) : sum);
}

/* Writes so many of the four rows, and of their four samples. */
TL_FUNCTION void write_block(const tl_call *call, const tl_band_filter_parameters *p,
                             TL_GLOBAL uint8_t *to, int32_t rows, int32_t samples,
                             const sums *all) {
    uint32_t words[4][4];
    UNROLL
    for (int i = 0; i < 16; i++)
        words[i / 4][i % 4] = result_of(call, p, all->of[i / 4][i % 4]);
    if (rows >= 4 && samples >= 4 && call->to.alignment >= 4 * TL_TO_SAMPLE) {
        UNROLL
        for (int j = 0; j < 4; j++, to += call->to.y_stride) {
            uint32_t raw[4];
            UNROLL
            for (int i = 0; i < 4; i++)
                tl_put_sample(raw, i, TL_TO_SAMPLE, words[j][i]);
            tl_write_bytes(to, 4 * TL_TO_SAMPLE, raw);
        }
        return;
    }
    UNROLL
    for (int j = 0; j < 4; j++, to += call->to.y_stride) {
        UNROLL
        for (int i = 0; i < 4; i++)
            if (j < rows && i < samples)
                tl_write_sample(to + i * TL_TO_SAMPLE, TL_TO_SAMPLE, words[j][i]);
    }
}

/* Bands no longer matter: a thread makes a block of rows of four neighbouring samples. The source's
 * row `reached` would be at `place` in the ring. */
TL_FUNCTION void filter_down(const tl_call *call, const tl_band_filter_parameters *p, const tile *t,
                             int32_t first, int32_t end, int32_t records, int32_t reached,
                             int32_t place) {
    const int32_t pitch = p->blocks_x * p->bands.count;
    const int32_t start = 4 * t->x * p->bands.count, samples = call->to.width * p->bands.count;
    NO_UNROLL
    for (int32_t i = call->thread; i < (end - first) * pitch; i += TL_THREADS) {
        const int32_t block = tl_multiply_high(i, p->lanes_inverse), lane = i - block * pitch;
        const int32_t sample = start + 4 * lane, y = 4 * (first + block);
        if (sample >= samples)
            continue;
        TL_LOCAL const uint4 *record = shared_at(call, records + block * p->y.step);
        int32_t row = place - (reached - first_input(p->y, *record, first + block));
        row += row < 0 ? p->ring_rows : 0;
        sums all;
        start_sums(p->y, &all);
        /* Up to the ring's end, and then from its start. */
        NO_UNROLL
        for (int32_t done = 0, count = record->y; done < count; row = 0) {
            const int32_t some = min(count - done, p->ring_rows - row);
            weigh(record + 1 + done, shared_at(call, p->ring_at + row * pitch + lane), pitch, some,
                  &all);
            done += some;
        }
        write_block(call, p, tl_row(&call->to, y) + sample * TL_TO_SAMPLE, call->to.height - y,
                    samples - sample, &all);
    }
}

TL_FUNCTION int32_t end_input(const tl_call *call, tl_filter_axis axis, int32_t block) {
    const uint4 head = tl_read(TL_TABLE(call, uint4, axis.records) + block * axis.step);
    return first_input(axis, head, block) + head.y;
}

TL_FUNCTION int32_t start_input(const tl_call *call, tl_filter_axis axis, int32_t block) {
    return first_input(axis, tl_read(TL_TABLE(call, uint4, axis.records) + block * axis.step),
                       block);
}

TL_FUNCTION int32_t finished_blocks(const tl_call *call, const tl_band_filter_parameters *p,
                                    const tile *t, int32_t reached) {
    const int32_t blocks = tl_read(TL_TABLE(call, int32_t, p->finished) + min(reached, t->bottom));
    return tl_clamp(blocks, t->y, t->end_y);
}

TL_KERNEL(band_filter, tl_band_filter_parameters) {
    tl_settle_source(call);
    const tl_band_filter_parameters *p = parameters;
    tile t;
    t.x = call->group_x * p->blocks_x;
    t.y = call->group_y * p->blocks_y;
    t.end_x = min(t.x + p->blocks_x, (call->to.width + 3) / 4);
    t.end_y = min(t.y + p->blocks_y, (call->to.height + 3) / 4);
    t.left = start_input(call, p->x, t.x), t.right = end_input(call, p->x, t.end_x - 1);
    t.top = start_input(call, p->y, t.y), t.bottom = end_input(call, p->y, t.end_y - 1);
    foresee_chunk(call, p, &t, t.top);
    copy_records(call, p->x, t.x, t.end_x, p->across_at);
    int32_t done = t.y, finished = finished_blocks(call, p, &t, t.top + CHUNK_ROWS);
    tl_await_earlier_kernels();

    const int32_t own = call->thread / LANES * 4; /* the thread's first row in each chunk */
    const int32_t left = t.left - p->x.lead, samples = (t.right - t.left) * p->bands.count;
    TL_LOCAL uint4 *in = shared_at(call, call->thread / LANES * p->in_pitch);
    /* Records take turns in two places, as other threads may still use the last chunk's. */
    int32_t place = 0, turn = 0;
    NO_UNROLL
    for (int32_t row = t.top; row < t.bottom; row += CHUNK_ROWS, turn ^= p->down_size) {
        const int32_t top = row + own - p->y.lead;
        const int32_t next = finished_blocks(call, p, &t, row + 2 * CHUNK_ROWS);
        const bool is_needed = row + own < t.bottom;
        foresee_chunk(call, p, &t, row + CHUNK_ROWS);
        copy_records(call, p->y, done, finished, p->down_at + turn);
        if (is_needed && left >= 0 && t.right - p->x.lead <= call->from.width && top >= 0 &&
            top + 4 <= call->from.height)
            stage_inside(call, p, left, top, samples, in);
        else if (is_needed)
            stage_at_edge(call, p, left, top, samples, in);
        tl_barrier();
        const int32_t own_place = place + own - (place + own >= p->ring_rows ? p->ring_rows : 0);
        if (is_needed)
            filter_across(call, p, &t, in, own_place * p->blocks_x * p->bands.count);
        place += CHUNK_ROWS - (place + CHUNK_ROWS >= p->ring_rows ? p->ring_rows : 0);
        tl_barrier();
        filter_down(call, p, &t, done, finished, p->down_at + turn, row + CHUNK_ROWS, place);
        done = finished, finished = next;
    }
}
