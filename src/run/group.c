#include "run/group.h"

#include "base/numbers.h"
#include "base/system.h"

#include <stdio.h>
#include <string.h>

enum {
    FULL_BYTES = 8 << 20, /* of a block: enough to fill a device, and to hide a launch */
    MOST_DECODED = 256 << 20,
    SHARE_OF_DEVICE = 48,
    ROW_ALIGNMENT = 16,
    CARGO_ALIGNMENT = 128,
    /* Ending an item is mostly waiting for what another core wrote, so threads share that. */
    ITEMS_A_SHARE = 16,
    FEWEST_SHARES = 3 /* that are worth waking them */
};

static const char REFUSED[] = "device decode: left to libjpeg";

static tl_device_jpeg *jpeg_of(const tl_item *item) {
    return item->job ? item->job->page.jpeg : NULL;
}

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

tl_cargo tl_cargo_of(const tl_feed *feed, const tl_item *item) {
    const tl_job *job = item->job;
    const tl_device_jpeg *jpeg = jpeg_of(item);
    tl_cargo cargo = {.download = job && job->writer.codec ? room_for(rows_to_encode(item)) : 0,
                      .weight = tl_weight_of(feed, item)};
    if (jpeg) /* its record and its verdict come at the launch */
        return (tl_cargo){TL_GROUP_OF_JPEGS,
                          jpeg->layout.upload_bytes,
                          cargo.download,
                          sizeof(tl_jpeg_file) + (size_t)2 * CARGO_ALIGNMENT,
                          jpeg->layout.device_bytes,
                          cargo.weight};
    cargo.upload = job && !job->reader.image ? room_for(decoded_rows(item)) : 0;
    cargo.kind = cargo.upload || cargo.download ? TL_GROUP_OF_FILES : TL_GROUP_OF_IMAGES;
    return cargo;
}

static size_t block_bytes(tl_cargo cargo) {
    return cargo.upload + cargo.download + cargo.at_launch;
}

/* The steps need room too. */
static size_t within_limit(const tl_context *context, size_t bytes) {
    const uint64_t limit = context->max_device_memory / 4;
    return context->max_device_memory && limit < bytes ? limit : bytes;
}

size_t tl_group_capacity(const tl_context *context) {
    return within_limit(context, FULL_BYTES);
}

/* Images come so quickly that threads would queue up behind a list that grows. */
static tl_status make_all_seats(tl_group *group) {
    const uint64_t count = group->feed->count;
    group->items.capacity = count < TL_MOST_GROUPED ? (size_t)count : TL_MOST_GROUPED;
    group->items.items = tl_reallocate(NULL, group->items.capacity, sizeof(tl_item));
    return group->items.items ? TL_OK : TL_ERROR_MEMORY;
}

tl_status tl_group_create(tl_feed *feed, tl_gpu *gpu, tl_cargo first, tl_group **made) {
    tl_group *group = *made = TL_NEW(tl_group);
    if (!group)
        return TL_ERROR_MEMORY;
    *group = (tl_group){feed, gpu, first.kind, .executor = tl_feed_executor(feed, gpu, true)};
    const int64_t bytes = (int64_t)block_bytes(first),
                  usual = (int64_t)tl_group_capacity(feed->context);
    const size_t size = (size_t)tl_round_up(tl_max(bytes, usual), CARGO_ALIGNMENT);
    const tl_status status =
        bytes ? tl_buffer_reserve(&group->block, gpu, size) : make_all_seats(group);
    if (status != TL_OK)
        tl_free(group);
    return status;
}

static size_t most_decoded(const tl_group *group) {
    const int64_t share = (int64_t)tl_gpu_info(group->gpu)->memory / SHARE_OF_DEVICE;
    return within_limit(group->feed->context, (size_t)tl_min(MOST_DECODED, share));
}

bool tl_group_has_room(const tl_group *group, tl_cargo cargo) {
    return group->items.count < TL_MOST_GROUPED && group->sum.weight < 1 &&
           block_bytes(group->sum) + block_bytes(cargo) <=
               tl_group_capacity(group->feed->context) &&
           (!cargo.device || group->sum.device + cargo.device <= most_decoded(group));
}

static size_t downloads_start(const tl_group *group) {
    return group->block.size - group->sum.download;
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
    group->sum.weight += cargo.weight;
    if (cargo.upload)
        item->work.from = in_block(group, decoded_rows(item), group->sum.upload);
    group->sum.upload += cargo.upload;
    group->sum.download += cargo.download;
    group->sum.at_launch += cargo.at_launch;
    group->sum.device += cargo.device;
    if (cargo.download)
        item->work.to = in_block(group, rows_to_encode(item), downloads_start(group));
    return TL_OK;
}

static bool load_scan(const tl_group *group, const tl_item *item, tl_device_jpeg *jpeg) {
    const double start = tl_seconds();
    const bool is_sound = tl_gpu_jpeg_load(&jpeg->layout, &jpeg->scan, group->block.base,
                                           (size_t)item->work.from.offset);
    tl_monitor_time(&group->feed->monitor, is_sound ? "device decode: load" : REFUSED,
                    tl_seconds() - start, jpeg->scan.bytes.size);
    return is_sound;
}

tl_status tl_group_load(const tl_group *group, tl_item *item) {
    tl_job *job = item->job;
    tl_work *work = &item->work;
    if (job->page.jpeg && !load_scan(group, item, job->page.jpeg)) {
        job->page.jpeg = NULL;
        *work = tl_job_work(job);
        return TL_OK;
    }
    if (!job->reader.image && !job->page.jpeg) {
        const tl_rect window = work->plan->window;
        TL_TRY(tl_reader_read_window(&job->reader, window, &work->from));
        work->from = tl_view_crop(&work->from, (tl_rect){window.x, 0, window.width, window.height});
    }
    tl_reader_let_go(&job->reader);
    return job->writer.codec ? TL_OK : tl_job_begin_image(job, &work->to);
}

/* ---- On the device -------------------------------------------------------------------------- */

static tl_view bytes_of_block(const tl_group *group, size_t start, size_t count) {
    return in_block(group, tl_view_of_bytes(NULL, count), start);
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

/* Gives the JPEGs their places on the device, and adds their records and verdicts to the block. One
 * that has no steps is decoded straight into its image, and its work loses its plan. */
static tl_status lay_out_jpegs(tl_group *group, tl_work *work, tl_gpu_jpeg_batch *batch) {
    const tl_item *items = group->items.items;
    const size_t count = group->items.count;
    tl_jpeg_file *files = (void *)((uint8_t *)group->block.base + group->sum.upload);
    *batch = (tl_gpu_jpeg_batch){files, count, .files_at = group->sum.upload};
    group->sum.upload += count * sizeof *files;
    group->sum.download +=
        (size_t)tl_round_up((int64_t)(count * sizeof(uint32_t)), CARGO_ALIGNMENT);
    group->verdicts = (void *)((uint8_t *)group->block.base + downloads_start(group));
    const tl_view needed = tl_view_of_bytes(NULL, group->sum.device);
    TL_TRY(make_copy(group, &needed, &batch->scratch));
    for (size_t i = 0, offset = 0; i < count; i++) {
        tl_gpu_jpeg *layout = &jpeg_of(&items[i])->layout;
        work[i].from = tl_gpu_jpeg_place(layout, &batch->scratch, offset);
        offset += layout->device_bytes;
        if (tl_plan_only_copies(work[i].plan) &&
            tl_gpu_jpeg_redirect(layout, &batch->scratch, &work[i].to))
            work[i].plan = NULL;
        files[i] = layout->file;
        files[i].verdict = (int64_t)(i * sizeof(uint32_t));
    }
    return TL_OK;
}

static tl_status enqueue(tl_group *group, tl_work *work) {
    tl_gpu_session *session = group->executor.session;
    const tl_item *items = group->items.items;
    tl_gpu_jpeg_batch jpegs = {0};
    double share = 0;
    for (size_t i = 0; i < group->items.count; i++) {
        work[i] = items[i].work;
        share += share_of(group, &items[i]);
    }
    if (group->kind == TL_GROUP_OF_JPEGS)
        TL_TRY(lay_out_jpegs(group, work, &jpegs));
    const tl_view uploads = bytes_of_block(group, 0, group->sum.upload),
                  downloads = bytes_of_block(group, downloads_start(group), group->sum.download);
    TL_TRY(make_copy(group, &uploads, &jpegs.uploads));
    TL_TRY(make_copy(group, &downloads, &jpegs.verdicts));
    const tl_view *inputs = &jpegs.uploads, *outputs = &jpegs.verdicts;
    if (uploads.width)
        TL_TRY(tl_gpu_copy(session, &uploads, inputs));
    if (jpegs.count)
        TL_TRY(tl_gpu_decode_jpegs(session, &jpegs));
    size_t count = 0;
    for (size_t i = 0; i < group->items.count; i++) {
        move_to_copy(&uploads, inputs, &work[i].from);
        move_to_copy(&downloads, outputs, &work[i].to);
        if (work[i].plan)
            work[count++] = work[i];
    }
    TL_TRY(tl_executor_run(&group->executor, work, count, share));
    return downloads.width ? tl_gpu_copy(session, outputs, &downloads) : TL_OK;
}

/* ---- Ending --------------------------------------------------------------------------------- */

/* Its memory is in the budget already. */
static tl_status run_with_libjpeg(tl_job *job) {
    tl_worker_memory memory = {0};
    tl_monitor_time(&job->feed->monitor, REFUSED, 0, job->page.jpeg->scan.bytes.size);
    job->page.jpeg = NULL;
    const tl_status status = tl_job_run(job, &memory);
    tl_worker_empty(&memory);
    return status;
}

static bool was_refused(const tl_group *group, size_t index) {
    return group->kind == TL_GROUP_OF_JPEGS && (!group->verdicts || group->verdicts[index]);
}

static tl_item *item_at(const tl_group *group, size_t index) {
    return (tl_item *)group->items.items + index;
}

static tl_status outcome_of(const tl_group *group, size_t index) {
    const tl_item *item = item_at(group, index);
    if (was_refused(group, index))
        return run_with_libjpeg(item->job);
    return item->job ? tl_job_deliver(item->job, &item->work.to) : TL_OK;
}

static tl_status deliver(void *argument, size_t index) {
    const tl_group *group = argument;
    tl_item_end(group->feed, item_at(group, index), outcome_of(group, index));
    return TL_OK;
}

/* For items that need no codec. Those in a row that succeed end together. */
static tl_status deliver_share(void *argument, size_t share) {
    const tl_group *group = argument;
    size_t first = share * ITEMS_A_SHARE;
    const size_t end =
        (size_t)tl_min((int64_t)(first + ITEMS_A_SHARE), (int64_t)group->items.count);
    for (size_t i = first; i < end; i++) {
        const tl_status status = outcome_of(group, i);
        if (status != TL_OK) {
            tl_item_end(group->feed, item_at(group, i), status);
            tl_items_succeed(group->feed, item_at(group, first), i - first);
            first = i + 1;
        }
    }
    tl_items_succeed(group->feed, item_at(group, first), end - first);
    return TL_OK;
}

/* One item may be to blame, or only their number. But a kernel that does not build, or a device
 * that is lost, would fail for each in the same slow way. */
static void try_each_alone(tl_group *group, tl_status failure) {
    enum { MOST_REPEATS = 4 };
    tl_feed *feed = group->feed;
    char cause[TL_MESSAGE_BYTES];
    snprintf(cause, sizeof cause, "%s", tl_error_message());
    if (group->kind == TL_GROUP_OF_JPEGS && failure != TL_ERROR_CANCELLED) {
        group->verdicts = NULL;
        tl_parallel(feed->context->pool, NULL, group->items.count, deliver, group);
        return;
    }
    int repeats = group->items.count == 1 || failure == TL_ERROR_CANCELLED ? MOST_REPEATS : 0;
    for (size_t i = 0; i < group->items.count; i++) {
        tl_item *item = item_at(group, i);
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
    bool has_codecs = false; /* that are worth other threads */
    for (size_t i = 0;
         status == TL_OK && group->kind != TL_GROUP_OF_IMAGES && i < group->items.count; i++)
        has_codecs |= was_refused(group, i) || item_at(group, i)->job->writer.codec;
    tl_pool *pool = group->feed->context->pool;
    const size_t shares = (size_t)tl_divide_up((int64_t)group->items.count, ITEMS_A_SHARE);
    if (status != TL_OK)
        try_each_alone(group, status);
    else if (has_codecs)
        tl_parallel(pool, NULL, group->items.count, deliver, group);
    else
        tl_parallel(shares < FEWEST_SHARES ? NULL : pool, NULL, shares, deliver_share, group);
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
