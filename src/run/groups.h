/* Groups: items that go to a device together. All threads of a run fill them, and whichever is the
 * last to do so launches. Files travel in a group's block of pinned memory, with one upload and one
 * download, and the threads go on with the next group meanwhile. */
#ifndef TL_RUN_GROUPS_H
#define TL_RUN_GROUPS_H

#include "run/group.h"

/* Start it with its first two fields. */
typedef struct tl_groups {
    tl_feed *feed;
    tl_mutex lock;
    tl_group *open, *in_flight; /* lists; the oldest flight is the first */
    size_t flights;
    atomic_bool has_new_flight;
    _Atomic double due; /* when the oldest of them has waited long enough; 0 if there is none */
} tl_groups;

/* Whether a group would serve this open item better than running alone. */
bool tl_suits_group(const tl_feed *feed, const tl_item *item);
/* Takes such an item, which is ended sooner or later, whatever happens; or gives false, if it must
 * run alone after all. */
bool tl_groups_add(tl_groups *groups, tl_item *item);

/* Launches those that are still open. */
void tl_groups_close(tl_groups *groups);
/* Waits for those that are launched, and ends their items. */
void tl_groups_land(tl_groups *groups);
/* Call it between items. It keeps the flights few, and lets no group wait for long. */
void tl_groups_tend(tl_groups *groups);

#endif
