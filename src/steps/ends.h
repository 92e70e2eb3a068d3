/* The two steps that no user names: they begin and end every plan, and their settings are the
 * tl_plan_request. */
#ifndef TL_STEPS_ENDS_H
#define TL_STEPS_ENDS_H

#include "steps/step.h"

/* Turns a decoder's rows upright. */
extern const tl_step_type tl_step_orient;
/* Fits the result to a file's format. */
extern const tl_step_type tl_step_store;

/* What the first of them makes, without a copy. */
tl_view tl_view_upright(tl_view stored, int orientation);

#endif
