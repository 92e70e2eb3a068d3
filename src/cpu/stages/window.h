/* What the stages that read a neighbourhood share: edges, a ring of rows, and kept alpha. */
#ifndef TL_CPU_STAGES_WINDOW_H
#define TL_CPU_STAGES_WINDOW_H

#include "cpu/band.h"
#include "cpu/filter_kernels.h"

/* Rows are worked on in strips of this many samples, so that sums stay in the first cache. */
enum { TL_STRIP_SAMPLES = 1024 };

static inline int64_t tl_frame_row_samples(const tl_frame *frame) {
    return frame->width * frame->pixel.channels;
}

static inline int64_t tl_window_side(int32_t radius) {
    return 2 * (int64_t)radius + 1;
}

/* With slack, and an odd number of cache lines, which spreads a column over the cache's sets. */
static inline size_t tl_row_stride(int64_t bytes) {
    return (size_t)tl_round_up(bytes + TL_ROW_SLACK, TL_ALIGNMENT) | TL_ALIGNMENT;
}

/* Writes `radius` pixels before and after the `width` at `row`, as `edge` says. Where it says
 * zero, each sample is the word `zero`. */
void tl_pad_row(void *row, int64_t width, int64_t radius, int sample_bytes, int channels,
                tl_edge edge, uint32_t zero);

/* Asks the executor for a window's input: `rows` of it at hand, and enough for tl_finish_row. */
void tl_hold_rows(tl_cpu_setup *setup, int64_t rows);
/* Blanks what TL_EDGE_BLANK leaves out of output row y, and copies a kept alpha into it. */
void tl_finish_row(tl_cpu_band *band, const tl_filter_kernels *kernels, int64_t y, uint8_t *out);

/* A row of the input's size whose samples are all the window's `zero`. */
size_t tl_reserve_zero_row(tl_cpu_setup *setup);
void tl_clear_zero_row(tl_cpu_band *band, size_t zero_row);
/* Input row y, which may be outside the image. */
const uint8_t *tl_edge_row(tl_cpu_band *band, size_t zero_row, int64_t y);

/* For a kind with several ways to run, whose tables then each begin with one of these. */
typedef struct tl_method {
    void (*start)(tl_cpu_band *band);
    void (*make)(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows);
} tl_method;

void tl_start_by_method(tl_cpu_band *band);
void tl_make_by_method(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows);

/* Holds what `fill` makes of each input row, for as long as a window covers it. */
typedef struct tl_ring {
    /* Makes up to `group` slots at once. */
    void (*fill)(tl_cpu_band *band, const uint8_t *const *inputs, uint8_t *const *slots, int count);
    int group;
    int64_t count; /* one more slot, after these, is for the zero row */
    size_t stride;
    size_t slots, pointers, next, zero_row; /* in scratch */
} tl_ring;

enum { TL_MAX_RING_GROUP = 16 };

/* Set the ring's `fill` and `group`, and the setup's `batch_rows`, first. */
void tl_ring_reserve(tl_cpu_setup *setup, tl_ring *ring, int64_t slot_bytes);
void tl_ring_start(tl_cpu_band *band, const tl_ring *ring);
/* The slots for rows y - radius_y .. y + count - 1 + radius_y. */
const uint8_t *const *tl_ring_window(tl_cpu_band *band, const tl_ring *ring, int64_t y, int count);

#endif
