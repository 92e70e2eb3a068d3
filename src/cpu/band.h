/* How a kind of stage runs on the CPU.
 *
 * A thread makes a band of a pass's output by pulling rows: it asks the last stage for them, which
 * asks the stage before it, and so on. Between two stages lies a ring of only as many rows as they
 * need, so fused stages meet in the cache.
 *
 * Every row is packed, interleaved, and aligned to its sample's size but perhaps no further.
 *   An input row: TL_ROW_SLACK bytes before it and after it may be read, and hold anything.
 *   An output row may be the caller's memory: write its samples and no other byte, unless the
 *   stage `spills`. It may be read back, and overlaps no input row. */
#ifndef TL_CPU_BAND_H
#define TL_CPU_BAND_H

#include "base/numbers.h"
#include "base/pool.h"
#include "cpu/ahead.h"
#include "cpu/isa.h"
#include "plan/plan.h"

enum { TL_ROW_SLACK = 128, TL_MAX_BATCH_ROWS = 64 };
/* The most channels of a stage that tl_cpu_takes_bands. More would overflow the L1 cache. */
enum { TL_MOST_BANDS = 32 };

/* One stage of a pass, made ready once. It lasts as long as the plan, and threads share it. */
typedef struct tl_cpu_setup {
    /* Given to `prepare`. */
    const tl_stage *stage;
    tl_isa isa;
    tl_arena *arena; /* for `tables` */
    /* For a resample that tl_cpu_can_widen: what makes floats of its input's samples. */
    const tl_point *widening;

    /* Set by `prepare`, where the default will not do. */
    const void *tables;   /* the kind's own: chosen kernels, packed weights, offsets in scratch */
    const char *method;   /* a few words for --explain */
    size_t scratch_bytes; /* for each band; see tl_cpu_reserve */
    size_t survey_bytes;  /* for each slice */
    /* (1) How many input rows are at hand: the highest asked for so far, and those just above it.
     * They may be asked for again, in any order, and their pointers stay good. */
    int64_t held_rows;
    int batch_rows; /* (1) the most rows that one call of `make` is asked for */
    /* (false) `make` may be asked to leave rows out, and never goes back to an input row that it
     * has itself passed over. */
    bool skips;
    /* (false) It may overwrite TL_ROW_SLACK bytes after an output row. The last stage of a pass
     * pays for that with a copy. */
    bool spills;
    /* (false) For a stage that tl_stage_needs_whole_input: the band has `whole`, and every input
     * row is at hand. */
    bool wants_whole;
    /* (false) It can write the planes of a pass's planar output itself: see `plane_stride`. */
    bool writes_planes;
} tl_cpu_setup;

/* One stage's part in one band, on one thread. */
typedef struct tl_cpu_band {
    const tl_stage *stage;
    const void *tables;
    uint8_t *scratch;    /* aligned to TL_ALIGNMENT; it holds anything when the band starts */
    const void *survey;  /* what `survey` found in this slice */
    int64_t top, bottom; /* it makes rows top .. bottom - 1 of its output, or stops sooner */
    /* It may ask for these input rows, which are all that its output depends on. A window's are
     * its own rows and radius_y more each way, inside the image. */
    int64_t input_top, input_bottom;
    /* With `wants_whole`: one slice, of packed and aligned rows. It has no slack: read only
     * within tl_view_extent. */
    const tl_view *whole;
    /* From one input row to the next if they are the caller's, which are all at hand; else 0. */
    int64_t input_stride;
    /* If not 0, an output row is that of the first plane, and the others follow at this distance.
     */
    int64_t plane_stride;
    /* Its output rows are long, and those of an image that no cache would hold. */
    bool writes_far;
} tl_cpu_band;

/* Input row y, which is inside the image: the stage deals with edges itself. It cannot fail.
 * Once a run has failed or been cancelled it gives rows of anything, and the output is dropped. */
const uint8_t *tl_cpu_input_row(tl_cpu_band *band, int64_t y);
/* A stage with a window leaves the memory idle while it sums. For each `part` of a row's `whole`
 * work it calls this, which gives its share of the pass's coming input, to ask the caches for. */
tl_cpu_ahead tl_cpu_read_ahead(tl_cpu_band *band, int64_t part, int64_t whole);
/* Whether the run has failed or been cancelled: for a `make` that may take long. */
bool tl_cpu_band_is_dropped(const tl_cpu_band *band);

typedef struct tl_cpu_kind {
    tl_status (*prepare)(tl_cpu_setup *setup);
    /* Optional, with `wants_whole`. Looks at a slice before any of its bands start, and fills
     * `survey_bytes` of `found`, which is aligned and not cleared. It may use tl_parallel; `pool`
     * is NULL where the slice is too small for threads. */
    tl_status (*survey)(const tl_cpu_setup *setup, const tl_view *whole, tl_pool *pool,
                        tl_monitor *monitor, void *found);
    /* Optional. Comes before a band's first `make`, and may pull input rows. */
    void (*start)(tl_cpu_band *band);
    /* Writes output rows y .. y + count - 1. Calls go down from `top`, without gaps unless the
     * stage `skips`. */
    void (*make)(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows);
} tl_cpu_kind;

/* The table is in kinds.c. NULL for a kind that the CPU cannot run. */
const tl_cpu_kind *tl_cpu_kind_of(const tl_stage *stage);

/* Adds an aligned array to each band's scratch, and gives its offset. TL_ROW_SLACK bytes after it
 * may be overwritten, and as many before it read. Sizes saturate, and then the run fails. */
static inline size_t tl_cpu_reserve(tl_cpu_setup *setup, size_t count, size_t size) {
    const size_t offset = setup->scratch_bytes ? setup->scratch_bytes : TL_ROW_SLACK;
    const size_t end = tl_size_sum(tl_size_sum(offset, tl_size_product(count, size)),
                                   TL_ROW_SLACK + TL_ALIGNMENT - 1);
    setup->scratch_bytes = end == SIZE_MAX ? end : end - end % TL_ALIGNMENT;
    return offset;
}

static inline int64_t tl_frame_row_bytes(const tl_frame *frame) {
    return frame->width * tl_pixel_bytes(frame->pixel);
}

#endif
