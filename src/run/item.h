/* An item's life, whether it runs alone or in a group. */
#ifndef TL_RUN_ITEM_H
#define TL_RUN_ITEM_H

#include "run/job.h"

/* Reads its header, if it has one, plans it and chooses its device. */
tl_status tl_item_open(tl_feed *feed, tl_item *item);
/* Builds ahead, on a GPU, what items of other sizes will need. */
void tl_item_foresee(tl_feed *feed, const tl_item *item, bool is_grouped);
tl_status tl_item_run_alone(tl_feed *feed, tl_item *item, tl_worker_memory *memory);
/* Frees all that it holds, and reports `status`. Every item that was taken ends so. */
void tl_item_end(tl_feed *feed, tl_item *item, tl_status status);
/* Ends several without a failure, and takes each lock once. */
void tl_items_succeed(tl_feed *feed, tl_item *items, size_t count);

#endif
