/* One group, from its first item to its last result. */
#ifndef TL_RUN_GROUP_H
#define TL_RUN_GROUP_H

#include "run/item.h"

enum { TL_MOST_GROUPED = 4096 };

/* Items wait for all others of their group, so those of a kind go together. */
typedef enum tl_group_kind {
    TL_GROUP_OF_IMAGES,
    TL_GROUP_OF_FILES,
    TL_GROUP_OF_JPEGS
} tl_group_kind;

/* What an item takes of its group's block, and of the device's memory to be decoded. */
typedef struct tl_cargo {
    tl_group_kind kind;
    size_t upload, download, at_launch, device;
    double weight; /* as from tl_weight_of */
} tl_cargo;

typedef struct tl_group {
    tl_feed *feed;
    tl_gpu *gpu;
    tl_group_kind kind;
    tl_array items;  /* one with no plan has failed */
    tl_buffer block; /* uploads fill it from its start, and downloads from its end */
    tl_cargo sum;
    const uint32_t *verdicts; /* in the block: on each JPEG, 0 if the device decoded it */
    tl_executor executor;

    /* For groups.c. */
    int filling; /* threads that are loading their items' cargo */
    bool is_closed;
    struct tl_group *next;
} tl_group;

tl_cargo tl_cargo_of(const tl_feed *feed, const tl_item *item);
/* The bytes at which a block is full. */
size_t tl_group_capacity(const tl_context *context);
/* With room for `first` in any case. */
tl_status tl_group_create(tl_feed *feed, tl_gpu *gpu, tl_cargo first, tl_group **made);
bool tl_group_has_room(const tl_group *group, tl_cargo cargo);
/* Points the item's views into the block, and keeps an empty place for it among the items. */
tl_status tl_group_seat(tl_group *group, tl_item *item, tl_cargo cargo, size_t *seat);
/* Brings a job that has its seat into the block; threads do so at once. If a JPEG proves to be
 * none for the device, its page no longer has `jpeg`. */
tl_status tl_group_load(const tl_group *group, tl_item *item);

/* True if the group is now in flight, and must be landed. Otherwise it is done, and freed. */
bool tl_group_launch(tl_group *group);
/* On any thread. It frees the group. */
void tl_group_land(tl_group *group);

#endif
