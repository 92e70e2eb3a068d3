/* A route: how a page goes through its plan with little memory. It is cut into legs at the whole
 * images that its passes need, and a leg that touches a codec moves in bands of rows. */
#ifndef TL_RUN_ROUTE_H
#define TL_RUN_ROUTE_H

#include "run/context.h"

typedef struct tl_leg {
    tl_plan *plan;
    bool from_decoder, to_encoder; /* rows stream at that end; otherwise it is a whole image */
    /* Output rows a band. 0 if neither end streams, or if a band's input would be so large that
     * the rows go one at a time. */
    int64_t band_rows;
    int64_t window_rows; /* the most input rows that a band holds */
} tl_leg;

enum { TL_MAX_LEGS = 3 };

typedef struct tl_route {
    tl_leg legs[TL_MAX_LEGS];
    size_t count;
    size_t memory; /* bytes of host pixels that it holds at most */
} tl_route;

typedef struct tl_route_request {
    tl_plan *plan;
    bool decodes, encodes; /* that end is a file, not an image */
    bool on_gpu;
    bool in_batch; /* other files keep the threads busy, so overlapping this one gains nothing */
    int threads;
} tl_route_request;

/* Free it after a failure too. */
tl_status tl_route_choose(const tl_route_request *request, tl_route *route);
void tl_route_free(tl_route *route);
/* Appends whole lines for --explain. */
void tl_route_explain(const tl_route *route, const tl_route_request *request, tl_text *text);

/* What a leg makes, as a whole image. */
tl_frame tl_leg_result(const tl_leg *leg, int64_t *slices);
int64_t tl_leg_bands(const tl_leg *leg);
/* The part of the leg's result that is its band `index`. */
tl_rect tl_leg_band(const tl_leg *leg, int64_t index);

#endif
