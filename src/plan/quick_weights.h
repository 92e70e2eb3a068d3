/* Pillow's 22-bit weights by a shorter way, two taps at a time. It is off by about 1e-12, so it
 * gives up where a weight comes near a tie of the rounding. */
#ifndef TL_PLAN_QUICK_WEIGHTS_H
#define TL_PLAN_QUICK_WEIGHTS_H

#include "plan/filters.h"

enum { TL_MOST_QUICK_PAIRS = 256 };

typedef double tl_double_pair __attribute__((vector_size(2 * sizeof(double))));

typedef struct tl_quick_weigher {
    tl_filter filter;
    double radius, step; /* from one tap's distance to the next */
    int pairs;
    /* For Lanczos: the sine and cosine of the angle from the first tap to each, in the window and
     * in the wave. */
    tl_double_pair turns[TL_MOST_QUICK_PAIRS][4];
} tl_quick_weigher;

bool tl_can_weigh_quickly(tl_filter filter, int32_t taps);
void tl_quick_weigher_start(tl_quick_weigher *weigher, tl_filter filter, double step, int32_t taps);
/* For an output whose taps all lie inside the image, from the first one's distance: weights of
 * `bits`, shifted up to 22. It writes up to one weight more than `taps`, and gives a bound on their
 * magnitude; or 0 if it gave up. */
int32_t tl_weigh_quickly(const tl_quick_weigher *weigher, double distance, int bits,
                         int32_t *weights);

#endif
