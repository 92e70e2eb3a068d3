#include "run/groups.h"

#include "base/numbers.h"
#include "base/system.h"

enum {
    MOST_FLIGHTS = 8,
    /* Beyond this, a launch of its own is as nothing beside a codec, and the others would wait. */
    LARGEST_CODED = 2 << 20
};
static const double PATIENCE = 0.05;

bool tl_suits_group(const tl_feed *feed, const tl_item *item) {
    if (item->job && item->job->page.jpeg)
        return true;
    /* What runs in place could not be tried again if its group failed. */
    if (feed->count == 1 || (item->work.from.base && item->work.to.base &&
                             tl_views_overlap(&item->work.from, &item->work.to)))
        return false;
    if (!item->job)
        return true;
    const tl_cargo cargo = tl_cargo_of(feed, item);
    const size_t bytes = tl_size_sum(cargo.upload, cargo.download);
    return item->gpu && tl_job_is_one_piece(item->job) && bytes <= LARGEST_CODED &&
           bytes <= tl_group_capacity(feed->context);
}

/* ---- In flight ------------------------------------------------------------------------------ */

static void expect_attention(tl_groups *groups) {
    if (!groups->due)
        groups->due = tl_seconds() + PATIENCE;
}

static void add_flight(tl_groups *groups, tl_group *group, bool is_oldest) {
    tl_lock(&groups->lock);
    tl_group **link = &groups->in_flight;
    while (!is_oldest && *link)
        link = &(*link)->next;
    group->next = *link;
    *link = group;
    groups->flights++;
    expect_attention(groups);
    tl_unlock(&groups->lock);
}

/* Lands flights until no more than `most` are left; and those that are done, whose memory the next
 * groups can use. */
static void land_beyond(tl_groups *groups, size_t most) {
    for (;;) {
        tl_lock(&groups->lock);
        tl_group *oldest = groups->in_flight;
        const bool must_land = groups->flights > most;
        if (oldest) {
            groups->in_flight = oldest->next;
            groups->flights--;
        }
        tl_unlock(&groups->lock);
        if (!oldest)
            return;
        if (!must_land && !tl_gpu_is_done(oldest->executor.session)) {
            add_flight(groups, oldest, true);
            return;
        }
        tl_group_land(oldest);
    }
}

static void launch(tl_groups *groups, tl_group *group) {
    if (!group || !tl_group_launch(group))
        return;
    add_flight(groups, group, false);
    groups->has_new_flight = true;
}

void tl_groups_land(tl_groups *groups) {
    land_beyond(groups, 0);
}

/* ---- Open ----------------------------------------------------------------------------------- */

/* Needs the lock. Gives the group if the caller must launch it. */
static tl_group *close_group(tl_group **link) {
    tl_group *group = *link;
    *link = group->next;
    group->is_closed = true;
    return group->filling ? NULL : group;
}

void tl_groups_close(tl_groups *groups) {
    for (bool found = true; found;) {
        tl_lock(&groups->lock);
        tl_group *ready = (found = groups->open != NULL) ? close_group(&groups->open) : NULL;
        tl_unlock(&groups->lock);
        launch(groups, ready);
    }
}

void tl_groups_tend(tl_groups *groups) {
    if (groups->has_new_flight && atomic_exchange(&groups->has_new_flight, false))
        land_beyond(groups, MOST_FLIGHTS);
    const double due = groups->due;
    if (!due || tl_seconds() < due || !atomic_exchange(&groups->due, 0))
        return;
    tl_groups_close(groups);
    tl_groups_land(groups);
}

/* Needs the lock. `found` gets its group if it has yet to be loaded, and `full` one that had to
 * make way, if that is ready. */
static tl_status find_seat(tl_groups *groups, tl_item *item, tl_cargo cargo, tl_group **found,
                           size_t *seat, tl_group **full) {
    tl_group **link = &groups->open;
    while (*link && ((*link)->gpu != item->gpu || (*link)->kind != cargo.kind))
        link = &(*link)->next;
    if (*link && !tl_group_has_room(*link, cargo))
        *full = close_group(link);
    if (!*link || (*link)->gpu != item->gpu || (*link)->kind != cargo.kind) {
        tl_group *made;
        TL_TRY(tl_group_create(groups->feed, item->gpu, cargo, &made));
        made->next = *link;
        *link = made;
        expect_attention(groups);
    }
    TL_TRY(tl_group_seat(*link, item, cargo, seat));
    if (item->job)
        (*found = *link)->filling++;
    else
        ((tl_item *)(*link)->items.items)[*seat] = *item;
    return TL_OK;
}

bool tl_groups_add(tl_groups *groups, tl_item *item) {
    tl_group *group = NULL, *full = NULL;
    size_t seat = 0;
    const bool was_jpeg = item->job && item->job->page.jpeg;
    if (item->gpu && !item->job)
        tl_record_work(tl_feed_executor(groups->feed, item->gpu, true), &item->work,
                       groups->feed->count < TL_MOST_GROUPED ? groups->feed->count
                                                             : TL_MOST_GROUPED);
    if (item->gpu)
        tl_prepare_work(item->gpu, &item->work);
    const tl_cargo cargo = tl_cargo_of(groups->feed, item);
    tl_lock(&groups->lock);
    tl_status status = find_seat(groups, item, cargo, &group, &seat, &full);
    tl_unlock(&groups->lock);
    if (group)
        status = tl_group_load(group, item);
    const bool is_refused = status == TL_OK && was_jpeg && !item->job->page.jpeg;
    if (status != TL_OK)
        tl_item_end(groups->feed, item, status);
    bool is_ready = false;
    if (group) {
        tl_lock(&groups->lock);
        if (status == TL_OK && !is_refused)
            ((tl_item *)group->items.items)[seat] = *item;
        is_ready = --group->filling == 0 && group->is_closed;
        tl_unlock(&groups->lock);
    }
    launch(groups, full);
    launch(groups, is_ready ? group : NULL);
    return !is_refused;
}
