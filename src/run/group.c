#include "run/group.h"

#include "base/numbers.h"

#include <stdio.h>
#include <string.h>

enum { MOST_ITEMS = 4096, ROW_ALIGNMENT = 16, CARGO_ALIGNMENT = 128 };

/* ---- Filling -------------------------------------------------------------------------------- */

static tl_view with_aligned_rows(tl_pixel pixel, int64_t width, int64_t height, int64_t slices) {
    return tl_view_of_rows(TL_MEMORY_PINNED, NULL, pixel, width, height, slices,
                           tl_round_up(width * tl_pixel_bytes(pixel), ROW_ALIGNMENT));
}

/* A decoder gives whole rows. */
static tl_view decoded_rows(const tl_item *item) {
    const tl_view *window = &item->work.from;
    return with_aligned_rows(window->pixel, item->work.plan->input.width, window->height,
                             window->slices);
}

static tl_view rows_to_encode(const tl_item *item) {
    const tl_view *to = &item->work.to;
    return with_aligned_rows(to->pixel, to->width, to->height, to->slices);
}

static size_t room_for(tl_view rows) {
    return (size_t)tl_round_up(rows.slice_stride * rows.slices, CARGO_ALIGNMENT);
}

tl_cargo tl_cargo_of(const tl_item *item) {
    const tl_job *job = item->job;
    tl_cargo cargo = {.upload = job && !job->reader.image ? room_for(decoded_rows(item)) : 0,
                      .download = job && job->writer.codec ? room_for(rows_to_encode(item)) : 0};
    cargo.kind = cargo.upload || cargo.download ? TL_GROUP_OF_FILES : TL_GROUP_OF_IMAGES;
    return cargo;
}

tl_status tl_group_create(tl_feed *feed, tl_gpu *gpu, tl_cargo first, size_t most,
                          tl_group **made) {
    tl_group *group = *made = TL_NEW(tl_group);
    if (!group)
        return TL_ERROR_MEMORY;
    *group = (tl_group){feed, gpu, first.kind, .executor = tl_feed_executor(feed, gpu, true)};
    const size_t bytes = first.upload + first.download;
    const tl_status status =
        bytes ? tl_buffer_reserve(&group->block, gpu, bytes > most ? bytes : most) : TL_OK;
    if (status != TL_OK)
        tl_free(group);
    return status;
}

bool tl_group_has_room(const tl_group *group, tl_cargo cargo, size_t most) {
    return group->items.count < MOST_ITEMS && group->weight < 1 &&
           group->upload_bytes + group->download_bytes + cargo.upload + cargo.download <= most;
}

static size_t downloads_start(const tl_group *group) {
    return group->block.size / CARGO_ALIGNMENT * CARGO_ALIGNMENT - group->download_bytes;
}

static tl_view in_block(const tl_group *group, tl_view rows, size_t offset) {
    rows.memory = tl_buffer_memory(&group->block);
    rows.base = group->block.base;
    rows.offset = (int64_t)offset;
    return rows;
}

tl_status tl_group_seat(tl_group *group, tl_item *item, tl_cargo cargo, size_t *seat) {
    *seat = group->items.count;
    tl_item *empty = tl_array_add(&group->items, sizeof *empty);
    if (!empty)
        return TL_ERROR_MEMORY;
    empty->work.plan = NULL;
    group->weight += tl_weight_of(item);
    if (cargo.upload)
        item->work.from = in_block(group, decoded_rows(item), group->upload_bytes);
    group->upload_bytes += cargo.upload;
    group->download_bytes += cargo.download;
    if (cargo.download)
        item->work.to = in_block(group, rows_to_encode(item), downloads_start(group));
    return TL_OK;
}

tl_status tl_load_cargo(tl_item *item) {
    tl_job *job = item->job;
    tl_work *work = &item->work;
    if (!job)
        return TL_OK;
    if (!job->reader.image) {
        const tl_rect window = work->plan->window;
        TL_TRY(tl_reader_read_window(&job->reader, window, &work->from));
        work->from = tl_view_crop(&work->from, (tl_rect){window.x, 0, window.width, window.height});
    }
    tl_reader_let_go(&job->reader);
    return job->writer.codec ? TL_OK : tl_job_begin_image(job, &work->to);
}

/* ---- On the device -------------------------------------------------------------------------- */

static tl_view bytes_of_block(const tl_group *group, size_t start, size_t count) {
    return in_block(
        group,
        tl_view_of_rows(TL_MEMORY_PINNED, NULL, (tl_pixel){TL_U8, 1}, (int64_t)count, 1, 1, 0),
        start);
}

static tl_status make_copy(tl_group *group, const tl_view *host, tl_view *device) {
    *device = (tl_view){0};
    group->executor.held += (size_t)host->width;
    return host->width ? tl_gpu_scratch_like(group->executor.session, host, true, device) : TL_OK;
}

static void move_to_copy(const tl_view *host, const tl_view *device, tl_view *view) {
    if (!host->width || view->base != host->base)
        return;
    view->memory = device->memory;
    view->is_pointer = device->is_pointer;
    view->base = device->base;
    view->offset += device->offset - host->offset;
}

static double share_of(const tl_group *group, const tl_item *item) {
    return item->job ? item->job->reader.share : 1 / (double)group->feed->count;
}

static tl_status enqueue(tl_group *group, tl_work *work) {
    tl_gpu_session *session = group->executor.session;
    const tl_item *items = group->items.items;
    const tl_view uploads = bytes_of_block(group, 0, group->upload_bytes),
                  downloads = bytes_of_block(group, downloads_start(group), group->download_bytes);
    tl_view inputs, outputs;
    TL_TRY(make_copy(group, &uploads, &inputs));
    TL_TRY(make_copy(group, &downloads, &outputs));
    if (uploads.width)
        TL_TRY(tl_gpu_copy(session, &uploads, &inputs));
    double share = 0;
    for (size_t i = 0; i < group->items.count; i++) {
        work[i] = items[i].work;
        move_to_copy(&uploads, &inputs, &work[i].from);
        move_to_copy(&downloads, &outputs, &work[i].to);
        share += share_of(group, &items[i]);
    }
    TL_TRY(tl_executor_run(&group->executor, work, group->items.count, share));
    return downloads.width ? tl_gpu_copy(session, &outputs, &downloads) : TL_OK;
}

/* ---- Ending --------------------------------------------------------------------------------- */

static tl_status deliver(void *argument, size_t index) {
    const tl_group *group = argument;
    tl_item *item = (tl_item *)group->items.items + index;
    tl_item_end(group->feed, item, item->job ? tl_job_deliver(item->job, &item->work.to) : TL_OK);
    return TL_OK;
}

/* One item may be to blame, or only their number. But a kernel that does not build, or a device
 * that is lost, would fail for each in the same slow way. */
static void try_each_alone(tl_group *group, tl_status failure) {
    enum { MOST_REPEATS = 4 };
    tl_feed *feed = group->feed;
    char cause[TL_MESSAGE_BYTES];
    snprintf(cause, sizeof cause, "%s", tl_error_message());
    int repeats = group->items.count == 1 || failure == TL_ERROR_CANCELLED ? MOST_REPEATS : 0;
    for (size_t i = 0; i < group->items.count; i++) {
        tl_item *item = (tl_item *)group->items.items + i;
        tl_status status = TL_FAIL(failure, "%s", cause);
        if (repeats < MOST_REPEATS) {
            status = tl_execute(feed->context, group->gpu, &item->work, &feed->monitor, 0);
            const bool is_same = status == failure && status != TL_ERROR_MEMORY &&
                                 strcmp(cause, tl_error_message()) == 0;
            repeats = is_same ? repeats + 1 : 0;
        }
        if (status == TL_OK)
            deliver(group, i);
        else
            tl_item_end(feed, item, tl_source_blame(item->source, status));
    }
}

static void conclude(tl_group *group, tl_status status) {
    if (status == TL_OK)
        tl_parallel(group->download_bytes ? group->feed->context->pool : NULL, NULL,
                    group->items.count, deliver, group);
    else
        try_each_alone(group, status);
    tl_buffer_free(&group->block);
    tl_free(group->items.items);
    tl_free(group);
}

static void drop_failed(tl_array *list) {
    tl_item *items = list->items;
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (items[i].work.plan && kept++ < i)
            items[kept - 1] = items[i];
    list->count = kept;
}

bool tl_group_launch(tl_group *group) {
    drop_failed(&group->items);
    const bool travels = group->kind != TL_GROUP_OF_IMAGES;
    tl_status status = TL_OK;
    if (group->items.count && (status = tl_executor_begin(&group->executor, travels)) == TL_OK) {
        tl_work *work = tl_reallocate(NULL, group->items.count, sizeof *work);
        status = work ? enqueue(group, work) : TL_ERROR_MEMORY;
        tl_free(work);
        if (travels && status == TL_OK && (status = tl_gpu_pause(group->executor.session)) == TL_OK)
            return true;
        status = tl_executor_end(&group->executor, status);
    }
    conclude(group, status);
    return false;
}

void tl_group_land(tl_group *group) {
    conclude(group, tl_executor_end(&group->executor, TL_OK));
}
