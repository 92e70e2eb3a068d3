/* Bands: channels that are all alike, and have nothing to do with each other. Steps are lowered for
 * one, as a grey image, and the stages are then widened to all.
 *
 * Up to TL_MAX_CHANNELS, those are stages like any others. In a wider one, what is given for
 * channel 0 holds for all, unless there are `band_fills` or `band_operands`, with an entry for
 * each. A back end that has no kernel for it runs its pass on groups of channels. */
#ifndef TL_PLAN_BANDS_H
#define TL_PLAN_BANDS_H

#include "plan/plan.h"

/* A channel's word of a remap's or warp's `fill`. */
static inline uint32_t tl_fill_word(const tl_stage *stage, const uint32_t *fill, int channel) {
    return stage->band_fills ? stage->band_fills[channel]
                             : fill[stage->out.pixel.channels > TL_MAX_CHANNELS ? 0 : channel];
}

/* Makes a stage take `count` of the bands, from `first` on. False if memory ran out. */
bool tl_stage_take_bands(tl_arena *arena, tl_stage *stage, int first, int count);

/* Whether it is wider than all back ends take, or has a stage that goes `by_band`. */
bool tl_pass_needs_groups(const tl_pass *pass);

typedef struct tl_band_group {
    const tl_pass *pass;
    int first, count;
} tl_band_group;

/* They are made once, and last as long as the plan. A pass that needs none is its own one. */
tl_status tl_pass_group(const tl_pass *pass, size_t index, tl_band_group *group);
size_t tl_pass_group_count(const tl_pass *pass);

/* The part of a job that is a group's. */
tl_status tl_job_of_group(const tl_pass_job *whole, size_t index, tl_pass_job *part);

/* The same for one channel, where the pass treats all alike. */
tl_status tl_pass_of_plane(const tl_pass *pass, const tl_pass **plane);

#endif
