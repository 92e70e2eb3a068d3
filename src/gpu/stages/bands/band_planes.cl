/* Sorts a part of a row of many bands into planes if TO_PLANES, or else back. Shared memory holds
 * that part as it lies among the interleaved pixels, so both sides move whole words in order. */
#include "gpu/stages/bands/bands.clh"

enum {
    SAMPLE = TL_FROM_SAMPLE,
    RUN = 4 / SAMPLE, /* samples in a word */
    AT_ONCE = 8       /* words that a thread has on their way */
};

/* The interleaved bytes, counted from the aligned word where they start. */
typedef struct part {
    TL_GLOBAL uint8_t *words;
    int32_t first, end;
} part;

/* Neighbouring threads' samples lie a word for each band apart. If those are even, a word of
 * padding now and then spreads them over the banks. */
TL_FUNCTION TL_LOCAL uint8_t *staged(const tl_call *call, const tl_planes_parameters *p,
                                     uint32_t at) {
    return call->shared + at + (at >> 5 & (p->bands % 2 ? 0 : ~3u));
}

TL_FUNCTION uint32_t read_staged(TL_LOCAL const uint8_t *place) {
    return SAMPLE == 1   ? *place
           : SAMPLE == 2 ? *(TL_LOCAL const uint16_t *)place
                         : *(TL_LOCAL const uint32_t *)place;
}

TL_FUNCTION void write_staged(TL_LOCAL uint8_t *place, uint32_t word) {
    if (SAMPLE == 1)
        *place = (uint8_t)word;
    else if (SAMPLE == 2)
        *(TL_LOCAL uint16_t *)place = (uint16_t)word;
    else
        *(TL_LOCAL uint32_t *)place = word;
}

TL_FUNCTION void move_sample(TL_GLOBAL uint8_t *far, TL_LOCAL uint8_t *near, bool is_read) {
    if (is_read)
        write_staged(near, tl_read_sample(far, SAMPLE));
    else
        tl_write_sample(far, SAMPLE, read_staged(near));
}

TL_FUNCTION void move_interleaved(const tl_call *call, const tl_planes_parameters *p, part bytes) {
    const int32_t head = (bytes.first + 3) & -4, tail = bytes.end & -4;
    NO_UNROLL
    for (int32_t start = head + 4 * call->thread; start < tail; start += AT_ONCE * 4 * TL_THREADS) {
        TL_GLOBAL uint32_t *far = (TL_GLOBAL uint32_t *)(bytes.words + start);
        uint32_t words[AT_ONCE];
        UNROLL
        for (int i = 0; TO_PLANES && i < AT_ONCE; i++)
            words[i] = start + i * 4 * TL_THREADS < tail ? tl_read(far + i * TL_THREADS) : 0;
        UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            const int32_t at = start + i * 4 * TL_THREADS;
            TL_LOCAL uint32_t *near = (TL_LOCAL uint32_t *)staged(call, p, at);
            if (at < tail && TO_PLANES)
                *near = words[i];
            else if (at < tail)
                far[i * TL_THREADS] = *near;
        }
    }
    /* A pixel is longer than a word, so the two ends are in different ones. */
    const int32_t early = bytes.first + call->thread * SAMPLE, late = tail + call->thread * SAMPLE;
    if (SAMPLE < 4 && early < head)
        move_sample(bytes.words + early, staged(call, p, early), TO_PLANES);
    if (SAMPLE < 4 && late < bytes.end)
        move_sample(bytes.words + late, staged(call, p, late), TO_PLANES);
}

/* A thread takes the same word of several planes. `row` is where the part starts in the first. */
TL_FUNCTION void move_planar(const tl_call *call, const tl_planes_parameters *p, part bytes,
                             TL_GLOBAL uint8_t *row, int64_t plane_stride, int32_t pixels) {
    const int32_t x = (call->thread & ((1 << p->cell_bits) - 1)) * RUN;
    const int32_t step = TL_THREADS >> p->cell_bits, pixel_bytes = p->bands * SAMPLE;
    const int32_t start = bytes.first + x * pixel_bytes;
    int32_t band = call->thread >> p->cell_bits;
    TL_GLOBAL uint8_t *far = row + band * plane_stride + x * SAMPLE;
    NO_UNROLL
    for (; x + RUN <= pixels && band < p->bands; band += AT_ONCE * step) {
        uint32_t words[AT_ONCE];
        UNROLL
        for (int i = 0; !TO_PLANES && i < AT_ONCE; i++, far += step * plane_stride)
            words[i] = band + i * step < p->bands ? tl_read((TL_GLOBAL const uint32_t *)far) : 0;
        UNROLL
        for (int i = 0; i < AT_ONCE; i++) {
            if (band + i * step >= p->bands)
                break;
            UNROLL
            for (int j = 0; j < RUN; j++) {
                TL_LOCAL uint8_t *near =
                    staged(call, p, start + j * pixel_bytes + (band + i * step) * SAMPLE);
                if (TO_PLANES)
                    tl_put_sample(words + i, j, SAMPLE, read_staged(near));
                else
                    write_staged(near, words[i] >> (8 * SAMPLE * j));
            }
            if (TO_PLANES) {
                *(TL_GLOBAL uint32_t *)far = words[i];
                far += step * plane_stride;
            }
        }
    }
    /* The last pixels of a row may not fill a word. */
    NO_UNROLL
    for (int32_t last = pixels & -RUN; last < pixels; last++)
        for (band = call->thread; band < p->bands; band += TL_THREADS)
            move_sample(row + band * plane_stride + last * SAMPLE,
                        staged(call, p, bytes.first + last * pixel_bytes + band * SAMPLE),
                        !TO_PLANES);
}

TL_KERNEL(band_planes, tl_planes_parameters) {
    tl_settle_source(call);
    const tl_pixels *packed = TO_PLANES ? &call->from : &call->to;
    const tl_pixels *planes = TO_PLANES ? &call->to : &call->from;
    const int32_t most = RUN << parameters->cell_bits, x = call->group_x * most;
    const int32_t pixels = min(most, packed->width - x);
    part bytes;
    bytes.words = tl_row(packed, call->group_y) + x * packed->x_stride;
    bytes.first = (int32_t)((size_t)bytes.words % 4);
    bytes.end = bytes.first + pixels * parameters->bands * SAMPLE;
    bytes.words -= bytes.first;
    tl_await_earlier_kernels();
    if (TO_PLANES) {
        move_interleaved(call, parameters, bytes);
        tl_barrier();
    }
    move_planar(call, parameters, bytes, tl_row(planes, call->group_y) + x * SAMPLE,
                planes->channel_stride, pixels);
    if (!TO_PLANES) {
        tl_barrier();
        move_interleaved(call, parameters, bytes);
    }
}
