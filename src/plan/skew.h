/* Finding the angle of a page's lines of text, and the colour of its paper. */
#ifndef TL_PLAN_SKEW_H
#define TL_PLAN_SKEW_H

#include "plan/stage.h"

typedef struct tl_skew {
    double degrees; /* in hundredths, by which lines rise to the right; 0 if there are none */
    uint32_t paper[TL_MAX_CHANNELS];
} tl_skew;

/* `page` is one slice of packed rows. */
tl_status tl_find_skew(const tl_view *page, double most_degrees, tl_skew *skew);
/* Sets the map and the fill of an interpolating warp that turns the page level. */
void tl_undo_skew(const tl_skew *skew, const tl_view *page, tl_warp *warp);

#endif
