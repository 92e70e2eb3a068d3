/* Moves pixels of many bands, where each axis of the output follows one of the source: crop, pad,
 * flip, nearest and quarter turns. A thread finds the samples of one aligned word of the output
 * once, and gathers that word in several rows. */
#include "gpu/stages/bands/bands.clh"

enum {
    RUN = 4 / TL_TO_SAMPLE, /* samples in a word */
    ROWS = TL_MOVE_ROWS / TL_MOVE_PHASES
};

/* Where a thread's samples come from, but for the part that depends on the row. */
typedef struct origins {
    TL_GLOBAL const uint8_t *place[RUN];
    int32_t band[RUN];
    uint32_t outside; /* a bit for each */
} origins;

TL_FUNCTION int32_t source_of(const tl_call *call, tl_move_line line, int32_t i) {
    if (line.table >= 0)
        return tl_read(TL_TABLE(call, int32_t, line.table) + i);
    return line.origin + line.step * i;
}

TL_FUNCTION void find_origins(const tl_call *call, const tl_move_parameters *p, int32_t first,
                              origins *found) {
    found->outside = 0;
    UNROLL
    for (int i = 0; i < RUN; i++) {
        const int32_t sample = tl_clamp(first + i, 0, call->to.width * p->bands.count - 1);
        const int32_t x = pixel_of(p->bands, sample), index = source_of(call, p->x, x);
        found->band[i] = sample - x * p->bands.count;
        found->place[i] =
            call->from.base + (int64_t)index * p->x.stride + found->band[i] * TL_FROM_SAMPLE;
        found->outside |= ((uint32_t)index >= p->x.size) << i;
    }
}

TL_FUNCTION uint32_t read_origin(const tl_call *call, const tl_move_parameters *p,
                                 const origins *from, int i, int32_t line) {
    return admit(call,
                 tl_read_sample(from->place[i] + (int64_t)line * p->y.stride, TL_FROM_SAMPLE));
}

/* Makes all the thread's words, unless one of them is not wholly inside both images. */
TL_FUNCTION bool move_words(const tl_call *call, const tl_move_parameters *p, const origins *from,
                            int32_t top, TL_GLOBAL uint8_t *to) {
    if (from->outside || top + (ROWS - 1) * TL_MOVE_PHASES >= call->to.height)
        return false;
    uint32_t lines[ROWS], furthest = 0, words[ROWS][RUN];
    UNROLL
    for (int row = 0; row < ROWS; row++) {
        lines[row] = source_of(call, p->y, top + row * TL_MOVE_PHASES);
        furthest = max(furthest, lines[row]);
    }
    if (furthest >= p->y.size)
        return false;
    UNROLL
    for (int j = 0; j < ROWS * RUN; j++)
        words[j / RUN][j % RUN] = read_origin(call, p, from, j % RUN, lines[j / RUN]);
    UNROLL
    for (int row = 0; row < ROWS; row++, to += TL_MOVE_PHASES * call->to.y_stride) {
        uint32_t word;
        UNROLL
        for (int i = 0; i < RUN; i++)
            tl_put_sample(&word, i, TL_TO_SAMPLE, finish(call, words[row][i]));
        *(TL_GLOBAL uint32_t *)to = word;
    }
    return true;
}

/* Of the word, it makes the samples from `first` up to `end`. */
TL_FUNCTION void move_samples(const tl_call *call, const tl_move_parameters *p, const origins *from,
                              int32_t top, TL_GLOBAL uint8_t *to, int32_t first, int32_t end) {
    NO_UNROLL
    for (int32_t y = top; y < min(top + TL_MOVE_ROWS, call->to.height);
         y += TL_MOVE_PHASES, to += TL_MOVE_PHASES * call->to.y_stride) {
        const uint32_t line = source_of(call, p->y, y);
        uint32_t words[RUN];
        UNROLL
        for (int i = 0; i < RUN; i++)
            words[i] = line >= p->y.size || from->outside >> i & 1
                           ? tl_read(TL_TABLE(call, uint32_t, p->fill) + from->band[i])
                           : read_origin(call, p, from, i, line);
        UNROLL
        for (int i = 0; i < RUN; i++)
            if (i >= first && i < end)
                tl_write_sample(to + i * TL_TO_SAMPLE, TL_TO_SAMPLE, finish(call, words[i]));
    }
}

TL_KERNEL(band_move, tl_move_parameters) {
    tl_settle_source(call);
    const uint32_t thread = call->thread, lanes = (1 << parameters->lane_bits) - 1;
    const int32_t word = call->group_x * (TL_THREADS / TL_MOVE_PHASES) +
                         ((thread & lanes) | (thread / TL_MOVE_PHASES & ~lanes));
    const int32_t top =
        call->group_y * TL_MOVE_ROWS + (thread >> parameters->lane_bits) % TL_MOVE_PHASES;
    TL_GLOBAL uint8_t *to = tl_row(&call->to, top);
    const int32_t first = word * RUN - (int32_t)((size_t)to % 4 / TL_TO_SAMPLE);
    const int32_t left = call->to.width * parameters->bands.count - first;
    if (left <= 0)
        return;
    to += (int64_t)first * TL_TO_SAMPLE;
    origins from;
    find_origins(call, parameters, first, &from);
    tl_await_earlier_kernels();
    if (first < 0 || left < RUN || !move_words(call, parameters, &from, top, to))
        move_samples(call, parameters, &from, top, to, -first, left);
}
