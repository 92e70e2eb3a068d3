/* How a page goes through its plan with little memory. It is cut into segments at the
 * whole images that its passes need, and a segment that touches a codec moves in bands of rows. */
#ifndef TL_RUN_STREAM_PLAN_H
#define TL_RUN_STREAM_PLAN_H

#include "api/context.h"

typedef struct tl_segment {
    tl_plan *plan;
    bool from_decoder, to_encoder; /* rows stream at that end; otherwise it is a whole image */
    /* Output rows a band. 0 if neither end streams, or if a band's input would be so large that
     * the rows go one at a time. */
    int64_t band_rows;
    int64_t window_rows; /* the most input rows that a band holds */
} tl_segment;

enum { TL_MAX_SEGMENTS = 3 };

typedef struct tl_stream_plan {
    tl_segment segments[TL_MAX_SEGMENTS];
    size_t count;
    size_t memory; /* bytes of host pixels that it holds at most */
} tl_stream_plan;

typedef struct tl_stream_request {
    tl_plan *plan;
    bool decodes, encodes; /* that end is a file, not an image */
    bool on_gpu;
    bool in_batch; /* other files keep the threads busy, so overlapping this one gains nothing */
    int threads;
} tl_stream_request;

/* Free it after a failure too. */
tl_status tl_stream_plan_make(const tl_stream_request *request, tl_stream_plan *streaming);
void tl_stream_plan_free(tl_stream_plan *streaming);
static inline bool tl_goes_in_one_piece(const tl_stream_plan *streaming) {
    return streaming->count == 1 && !streaming->segments->from_decoder &&
           !streaming->segments->to_encoder;
}
/* Appends whole lines for --explain. */
void tl_stream_plan_explain(const tl_stream_plan *streaming, const tl_stream_request *request,
                            tl_text *text);

/* What a segment makes, as a whole image. */
tl_frame tl_segment_result(const tl_segment *segment, int64_t *slices);
int64_t tl_segment_bands(const tl_segment *segment);
/* The part of the segment's result that is its band `index`. */
tl_rect tl_segment_band(const tl_segment *segment, int64_t index);

#endif
