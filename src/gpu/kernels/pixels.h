/* Reading and writing pixels. `sample`, `channels` and `count` must be constants. A program has
 *
 *     TL_FROM_SAMPLE, TL_FROM_CHANNELS    the pixel of call->from: bytes a sample, and channels
 *     tl_share_lookup(call)               first, in a kernel that `shares_lookup`
 *     tl_before(call, words)              the point stages fused into the load, if TL_HAS_BEFORE
 *     TL_IN_SAMPLE, TL_IN_CHANNELS        what they give
 *     TL_OUT_SAMPLE, TL_OUT_CHANNELS      what the point stages fused into the store take
 *     tl_after(call, words)               those stages, if TL_HAS_AFTER
 *     TL_TO_SAMPLE, TL_TO_CHANNELS        the pixel of call->to
 *     tl_between(call, i, words)          claimed stage i, a constant, if it is a point stage
 *
 * Each of those functions changes nothing where it has no stage. */

enum {
    TL_FROM_BYTES = TL_FROM_SAMPLE * TL_FROM_CHANNELS,
    TL_TO_BYTES = TL_TO_SAMPLE * TL_TO_CHANNELS,
    TL_MAX_RUN_WORDS = 64
};

TL_FUNCTION TL_GLOBAL uint8_t *tl_row(const tl_pixels *pixels, int32_t y) {
    return pixels->base + y * pixels->y_stride;
}

TL_FUNCTION uint32_t tl_read_sample(TL_GLOBAL const uint8_t *place, int sample) {
#if TL_CUDA && !TL_STARTS_EARLY /* __ldg would mask the byte once more */
    uint32_t byte;
    if (sample == 1) {
        asm volatile("ld.global.nc.u8 %0, [%1];" : "=r"(byte) : "l"(place));
        return byte;
    }
#endif
    if (sample == 1)
        return tl_read(place);
    if (sample == 2)
        return tl_read((TL_GLOBAL const uint16_t *)place);
    return tl_read((TL_GLOBAL const uint32_t *)place);
}

TL_FUNCTION void tl_write_sample(TL_GLOBAL uint8_t *place, int sample, uint32_t word) {
    if (sample == 1)
        *place = (uint8_t)word;
    else if (sample == 2)
        *(TL_GLOBAL uint16_t *)place = (uint16_t)word;
    else
        *(TL_GLOBAL uint32_t *)place = word;
}

/* ---- Runs of bytes, in the widest pieces that divide them ----------------------------------- */

/* That piece, which is the alignment that the run needs. */
TL_FUNCTION int tl_piece_of(int bytes) {
    return bytes % 16 == 0 ? 16 : bytes & -bytes;
}

TL_FUNCTION void tl_read_bytes(TL_GLOBAL const uint8_t *place, int bytes, TL_MEMBER uint32_t *raw) {
    const int piece = tl_piece_of(bytes);
    UNROLL
    for (int at = 0; at < bytes; at += piece) {
        if (piece == 16) {
            const uint4 four = tl_read((TL_GLOBAL const uint4 *)(place + at));
            raw[at / 4] = four.x, raw[at / 4 + 1] = four.y;
            raw[at / 4 + 2] = four.z, raw[at / 4 + 3] = four.w;
        } else if (piece == 8) {
            const uint2 two = tl_read((TL_GLOBAL const uint2 *)(place + at));
            raw[at / 4] = two.x, raw[at / 4 + 1] = two.y;
        } else {
            const uint32_t word = tl_read_sample(place + at, piece);
            raw[at / 4] = at % 4 ? raw[at / 4] | word << (8 * (at % 4)) : word;
        }
    }
}

TL_FUNCTION void tl_write_bytes(TL_GLOBAL uint8_t *place, int bytes, const uint32_t *raw) {
    const int piece = tl_piece_of(bytes);
    UNROLL
    for (int at = 0; at < bytes; at += piece) {
        const uint32_t *word = raw + at / 4;
        if (piece == 16)
            *(TL_GLOBAL uint4 *)(place + at) = make_uint4(word[0], word[1], word[2], word[3]);
        else if (piece == 8)
            *(TL_GLOBAL uint2 *)(place + at) = make_uint2(word[0], word[1]);
        else
            tl_write_sample(place + at, piece, word[0] >> (8 * (at % 4)));
    }
}

/* Whole words of `sample`s, to a place that is aligned only to those. */
TL_FUNCTION void tl_write_skewed(TL_GLOBAL uint8_t *place, int bytes, int sample,
                                 const uint32_t *raw) {
    const uint32_t lead = -(uint32_t)(size_t)place & (4 - sample), odd = lead & 1, tail = 4 - lead;
    if (odd)
        tl_write_sample(place, 1, raw[0]);
    if (lead & 2)
        tl_write_sample(place + odd, 2, raw[0] >> 8 * odd);
    place += lead;
    UNROLL
    for (int i = 1; i < bytes / 4; i++, place += 4)
        tl_write_sample(place, 4, tl_funnel(raw[i - 1], raw[i], 8 * lead));
    const uint32_t last = raw[bytes / 4 - 1] >> 8 * lead;
    if (!lead)
        tl_write_sample(place, 4, last);
    if (tail & 2)
        tl_write_sample(place, 2, last);
    if (odd)
        tl_write_sample(place + (tail & 2), 1, last >> 8 * (tail & 2));
}

/* Sample `index` of such a run. Samples are put in ascending order. */
TL_FUNCTION uint32_t tl_take_sample(const uint32_t *raw, int index, int sample) {
    const int at = index * sample;
    return sample == 4 ? raw[index] : raw[at / 4] >> (8 * (at % 4)) & (sample == 1 ? 0xFF : 0xFFFF);
}

TL_FUNCTION void tl_put_sample(TL_MEMBER uint32_t *raw, int index, int sample, uint32_t word) {
    const int at = index * sample;
    raw[at / 4] = at % 4 ? raw[at / 4] | word << (8 * (at % 4)) : word;
}

/* ---- Runs of pixels: `count` from (x, y) on, where x is a multiple of `count` --------------- */

/* Whether a view lets runs be moved in whole pieces, in that layout. */
TL_FUNCTION bool tl_has_runs(const tl_pixels *pixels, int layout, int count, int sample,
                             int channels) {
    const int bytes = count * sample * (layout == TL_LAYOUT_PACKED ? channels : 1);
    return pixels->layout == layout && pixels->alignment >= tl_piece_of(bytes);
}

/* For a constant `layout` that tl_has_runs allows; TL_LAYOUT_STRIDED suits every view. */
TL_FUNCTION void tl_read_run_as(const tl_pixels *pixels, int layout, int32_t x, int32_t y,
                                int count, int sample, int channels, tl_words *run) {
    TL_GLOBAL const uint8_t *row = tl_row(pixels, y);
    uint32_t raw[TL_MAX_RUN_WORDS];
    if (layout == TL_LAYOUT_PACKED)
        tl_read_bytes(row + x * sample * channels, count * sample * channels, raw);
    UNROLL
    for (int c = 0; c < 4; c++) {
        TL_GLOBAL const uint8_t *plane = row + c * pixels->channel_stride;
        if (layout == TL_LAYOUT_PLANAR && c < channels)
            tl_read_bytes(plane + x * sample, count * sample, raw);
        UNROLL
        for (int i = 0; i < count; i++) {
            if (c >= channels)
                run[i].c[c] = 0;
            else if (layout == TL_LAYOUT_STRIDED)
                run[i].c[c] = tl_read_sample(plane + (x + i) * pixels->x_stride, sample);
            else
                run[i].c[c] =
                    tl_take_sample(raw, layout == TL_LAYOUT_PACKED ? i * channels + c : i, sample);
        }
    }
}

TL_FUNCTION void tl_write_run_as(const tl_pixels *pixels, int layout, int32_t x, int32_t y,
                                 int count, int sample, int channels, const tl_words *run) {
#if TL_PATCHES
    const tl_patch_layout *patches = &pixels->patches->layout;
    UNROLL
    for (int i = 0; i < count; i++) {
        TL_GLOBAL uint8_t *place =
            pixels->base +
            tl_patch_offset(patches, pixels->patches->x + x + i, pixels->patches->y + y);
        NO_UNROLL
        for (uint32_t copy = 0; copy < patches->copies; copy++, place += patches->copy_stride) {
            UNROLL
            for (int c = 0; c < channels; c++)
                tl_write_sample(place + c * patches->channel_stride, sample, run[i].c[c]);
        }
    }
    return;
#endif
    TL_GLOBAL uint8_t *row = tl_row(pixels, y);
    uint32_t raw[TL_MAX_RUN_WORDS];
    if (layout == TL_LAYOUT_PACKED) {
        UNROLL
        for (int i = 0; i < count * channels; i++)
            tl_put_sample(raw, i, sample, run[i / channels].c[i % channels]);
        tl_write_bytes(row + x * sample * channels, count * sample * channels, raw);
        return;
    }
    UNROLL
    for (int c = 0; c < channels; c++) {
        TL_GLOBAL uint8_t *plane = row + c * pixels->channel_stride;
        UNROLL
        for (int i = 0; i < count; i++) {
            if (layout == TL_LAYOUT_PLANAR)
                tl_put_sample(raw, i, sample, run[i].c[c]);
            else
                tl_write_sample(plane + (x + i) * pixels->x_stride, sample, run[i].c[c]);
        }
        if (layout == TL_LAYOUT_PLANAR)
            tl_write_bytes(plane + x * sample, count * sample, raw);
    }
}

/* A run in so many `planes`, 1 or `channels`, where rows are too ill aligned for whole pieces. */
TL_FUNCTION void tl_write_skewed_run(const tl_pixels *pixels, int planes, int32_t x, int32_t y,
                                     int count, int sample, int channels, const tl_words *run) {
    const int each = channels / planes;
    UNROLL
    for (int plane = 0; plane < planes; plane++) {
        uint32_t raw[TL_MAX_RUN_WORDS];
        UNROLL
        for (int i = 0; i < count * each; i++)
            tl_put_sample(raw, i, sample, run[i / each].c[plane + i % each]);
        tl_write_skewed(tl_row(pixels, y) + plane * pixels->channel_stride + x * sample * each,
                        count * sample * each, sample, raw);
    }
}

/* These choose the layout at run time, the same way in every thread. */
TL_FUNCTION void tl_read_run(const tl_pixels *pixels, int32_t x, int32_t y, int count, int sample,
                             int channels, tl_words *run) {
    if (tl_has_runs(pixels, TL_LAYOUT_PACKED, count, sample, channels))
        tl_read_run_as(pixels, TL_LAYOUT_PACKED, x, y, count, sample, channels, run);
    else if (count > 1 && channels > 1 &&
             tl_has_runs(pixels, TL_LAYOUT_PLANAR, count, sample, channels))
        tl_read_run_as(pixels, TL_LAYOUT_PLANAR, x, y, count, sample, channels, run);
    else
        tl_read_run_as(pixels, TL_LAYOUT_STRIDED, x, y, count, sample, channels, run);
}

TL_FUNCTION void tl_write_run(const tl_pixels *pixels, int32_t x, int32_t y, int count, int sample,
                              int channels, const tl_words *run) {
    const bool can_skew = !TL_PATCHES & (sample < 4) & (count % 4 == 0) & (sample * channels > 1);
    if (tl_has_runs(pixels, TL_LAYOUT_PACKED, count, sample, channels))
        tl_write_run_as(pixels, TL_LAYOUT_PACKED, x, y, count, sample, channels, run);
    else if (count > 1 && channels > 1 &&
             tl_has_runs(pixels, TL_LAYOUT_PLANAR, count, sample, channels))
        tl_write_run_as(pixels, TL_LAYOUT_PLANAR, x, y, count, sample, channels, run);
    else if (can_skew && pixels->layout == TL_LAYOUT_PACKED)
        tl_write_skewed_run(pixels, 1, x, y, count, sample, channels, run);
    else if (can_skew && channels > 1 && pixels->layout == TL_LAYOUT_PLANAR)
        tl_write_skewed_run(pixels, channels, x, y, count, sample, channels, run);
    else
        tl_write_run_as(pixels, TL_LAYOUT_STRIDED, x, y, count, sample, channels, run);
}

/* ---- Single pixels, of any view ------------------------------------------------------------- */

TL_FUNCTION tl_words tl_read_pixel(const tl_pixels *pixels, int32_t x, int32_t y, int sample,
                                   int channels) {
    tl_words words;
    if (channels % 2 == 0)
        tl_read_run(pixels, x, y, 1, sample, channels, &words);
    else
        tl_read_run_as(pixels, TL_LAYOUT_STRIDED, x, y, 1, sample, channels, &words);
    return words;
}

TL_FUNCTION void tl_write_pixel(const tl_pixels *pixels, int32_t x, int32_t y, int sample,
                                int channels, tl_words words) {
    if (channels % 2 == 0)
        tl_write_run(pixels, x, y, 1, sample, channels, &words);
    else
        tl_write_run_as(pixels, TL_LAYOUT_STRIDED, x, y, 1, sample, channels, &words);
}

/* A pixel of call->from, through the point stages before. */
TL_FUNCTION tl_words tl_fetch(const tl_call *call, int32_t x, int32_t y) {
    return tl_before(call, tl_read_pixel(&call->from, x, y, TL_FROM_SAMPLE, TL_FROM_CHANNELS));
}

/* A pixel through the point stages after, to call->to. */
TL_FUNCTION void tl_deliver(const tl_call *call, int32_t x, int32_t y, tl_words words) {
    tl_write_pixel(&call->to, x, y, TL_TO_SAMPLE, TL_TO_CHANNELS, tl_after(call, words));
}

/* The same for a run, which it changes. Pixels past the end of the row are left out. */
TL_FUNCTION void tl_deliver_run(const tl_call *call, int32_t x, int32_t y, int count,
                                tl_words *run) {
    UNROLL
    for (int i = 0; i < count; i++)
        run[i] = tl_after(call, run[i]);
    if (x + count <= call->to.width) {
        tl_write_run(&call->to, x, y, count, TL_TO_SAMPLE, TL_TO_CHANNELS, run);
        return;
    }
    UNROLL
    for (int i = 0; i < count - 1; i++)
        if (x + i < call->to.width)
            tl_write_run_as(&call->to, TL_LAYOUT_STRIDED, x + i, y, 1, TL_TO_SAMPLE, TL_TO_CHANNELS,
                            run + i);
}
