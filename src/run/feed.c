#include "run/feed.h"

#include "api/image.h"

#include <stdio.h>

enum { FEWEST_TO_JOIN = 3 }; /* two launches cost no more than one that is joined */

static bool is_plain_image(const tl_source *source) {
    return source->image && source->page == TL_PAGE_UNSET && !source->profile.size &&
           !source->order && !source->is_data && !source->gives_indices;
}

static double weight_of(const tl_image *image, bool is_sliced) {
    enum { HOST_BYTES = 32 << 20, SHARE_OF_DEVICE = 32 };
    if (!image)
        return 0;
    const tl_view *view = &image->view;
    return (double)(tl_view_row_bytes(view) * view->height * (is_sliced ? 1 : view->slices)) /
           (tl_view_on_host(view) ? HOST_BYTES
                                  : (double)tl_gpu_info(image->gpu)->memory / SHARE_OF_DEVICE);
}

double tl_weight_of(const tl_feed *feed, const tl_item *item) {
    const tl_image *from = item->source ? item->source->image : item->from;
    const tl_image *to = item->sink        ? item->sink->image
                         : feed->sliced_to ? feed->sliced_to
                                           : item->to;
    return weight_of(from, feed->sliced_from) + weight_of(to, feed->sliced_to);
}

bool tl_feed_is_exhausted(const tl_feed *feed) {
    return feed->next == feed->count || feed->monitor.cancelled;
}

size_t tl_feed_take(tl_feed *feed, tl_item *items, size_t most) {
    size_t count = 0;
    tl_lock(&feed->lock);
    for (double weight = 0; count < most && weight < 1 && !tl_feed_is_exhausted(feed);) {
        tl_item *item = &items[count++];
        *item = (tl_item){.index = feed->next++};
        item->status = feed->begin(feed->user, item);
        tl_image *to =
            item->sink && item->sink->kind == TL_SINK_IMAGE ? item->sink->image : feed->sliced_to;
        if (item->source && to && is_plain_image(item->source)) {
            item->from = item->source->image;
            item->to = to;
        }
        if (item->status != TL_OK || !item->from)
            break;
        weight += tl_weight_of(feed, item);
    }
    tl_unlock(&feed->lock);
    return count;
}

void tl_feed_report(tl_feed *feed, const tl_item *item, tl_status status) {
    char message[TL_MESSAGE_BYTES]; /* the callback may call the library */
    *message = '\0';
    if (status != TL_OK)
        snprintf(message, sizeof message, "%s", tl_error_message());
    tl_lock(&feed->lock);
    if (feed->end(feed->user, item, status, message))
        feed->monitor.cancelled = true;
    tl_unlock(&feed->lock);
}

void tl_feed_report_all(tl_feed *feed, const tl_item *items, size_t count) {
    tl_lock(&feed->lock);
    for (size_t i = 0; i < count; i++)
        if (feed->end(feed->user, &items[i], TL_OK, ""))
            feed->monitor.cancelled = true;
    tl_unlock(&feed->lock);
}

tl_executor tl_feed_executor(tl_feed *feed, tl_gpu *gpu, bool is_grouped) {
    return (tl_executor){feed->context, gpu, &feed->monitor,
                         .is_batch = is_grouped && feed->count >= FEWEST_TO_JOIN,
                         .most_bytes = gpu ? 0 : feed->max_memory};
}
