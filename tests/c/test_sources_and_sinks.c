/* Each kind of source and sink, the callbacks of a run, and batches. Files are PGM, which a test
 * can write and read by itself. */
#include "support/check.h"
#include "support/system.h"

#include "base/numbers.h"

#include <stdatomic.h>
#include <string.h>

enum { WIDTH = 5, HEIGHT = 3, PIXELS = WIDTH * HEIGHT, JOBS = 24 };

static const char HEADER[] = "P5\n5 3\n255\n";
enum { FILE_BYTES = sizeof HEADER - 1 + PIXELS };

typedef struct file {
    uint8_t bytes[FILE_BYTES];
    size_t position;
} file;

static file draw_file(int first_level) {
    file drawn = {0};
    memcpy(drawn.bytes, HEADER, sizeof HEADER - 1);
    for (int i = 0; i < PIXELS; i++)
        drawn.bytes[FILE_BYTES - PIXELS + i] = (uint8_t)(first_level + i);
    return drawn;
}

static bool is_mirrored(const uint8_t *pixels, int first_level) {
    for (int i = 0; i < PIXELS; i++)
        if (pixels[i] != first_level + i / WIDTH * WIDTH + (WIDTH - 1 - i % WIDTH))
            return false;
    return true;
}

static int64_t read_a_little(void *user, void *bytes, size_t capacity) {
    file *from = user;
    const int64_t size = tl_min(tl_min(2, (int64_t)capacity), FILE_BYTES - (int64_t)from->position);
    memcpy(bytes, from->bytes + from->position, (size_t)size);
    from->position += (size_t)size;
    return size;
}

static int64_t write_a_little(void *user, const void *bytes, size_t size) {
    file *to = user;
    if (size == 0 || to->position == FILE_BYTES)
        return -1;
    to->bytes[to->position++] = *(const uint8_t *)bytes;
    return 1;
}

static tl_image *new_gray(tl_context *context, tl_memory memory, int64_t width, int64_t slices) {
    const tl_image_desc desc = {.struct_size = sizeof desc,
                                .format = TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8),
                                .kind = slices > 1 ? TL_KIND_2D_ARRAY : TL_KIND_2D,
                                .width = width,
                                .height = HEIGHT,
                                .slices = slices};
    tl_image *image;
    CHECK_OK(tl_image_create(context, &desc, memory, &image));
    return image;
}

/* Frees both ends. */
static tl_status run_once(tl_context *context, const tl_pipeline *steps, tl_source *source,
                          tl_sink *sink, const tl_run_options *options) {
    const tl_status status = tl_run(context, steps, source, sink, options);
    tl_source_free(source);
    tl_sink_free(sink);
    return status;
}

static void test_callbacks_at_both_ends(tl_context *context, const tl_pipeline *mirror) {
    file in = draw_file(10), out = {0};
    tl_source *source;
    tl_sink *sink;
    const tl_source_info *info;
    CHECK_OK(tl_source_from_callback(read_a_little, &in, &source));
    for (int again = 0; again < 2; again++) {
        CHECK_OK(tl_source_inspect(context, source, &info));
        CHECK(info->image->width == WIDTH && info->image->height == HEIGHT && info->pages == 1);
        CHECK(strcmp(info->file_format, "pnm") == 0 && !info->profile_name);
    }
    CHECK_OK(tl_sink_to_callback(write_a_little, &out, &sink));
    CHECK_OK(tl_sink_set(sink, "format", "pgm"));
    CHECK_OK(tl_run(context, mirror, source, sink, NULL));
    CHECK(out.position == FILE_BYTES && is_mirrored(out.bytes + FILE_BYTES - PIXELS, 10));
    CHECK_FAILS(tl_run(context, mirror, source, sink, NULL), TL_ERROR_ARGUMENT, "one run");
    tl_sink_free(sink);
    CHECK_OK(tl_sink_to_new_image(TL_MEMORY_HOST, &sink));
    CHECK_FAILS(run_once(context, mirror, source, sink, NULL), TL_ERROR_ARGUMENT, "one run");
}

static void test_images_in_any_memory(tl_context *context, const tl_pipeline *mirror) {
    for (tl_memory memory = TL_MEMORY_HOST; memory <= TL_MEMORY_DEVICE; memory++) {
        const file in = draw_file(40);
        tl_source *source;
        tl_sink *sink;
        tl_image *image;
        CHECK_OK(tl_source_from_memory(in.bytes, FILE_BYTES, &source));
        CHECK_OK(tl_sink_to_new_image(memory, &sink));
        CHECK_FAILS(tl_sink_take_image(sink, &image), TL_ERROR_ARGUMENT, "no image");
        CHECK_OK(tl_run(context, NULL, source, sink, NULL));
        CHECK_OK(tl_sink_take_image(sink, &image));
        tl_source_free(source);
        tl_sink_free(sink);

        void *bytes;
        size_t size;
        CHECK_OK(tl_source_from_image(image, &source));
        CHECK_OK(tl_sink_to_memory(&sink));
        CHECK_OK(tl_sink_set(sink, "format", "raw"));
        CHECK_OK(tl_run(context, mirror, source, sink, NULL));
        CHECK_OK(tl_sink_take_bytes(sink, &bytes, &size));
        CHECK(size == PIXELS && is_mirrored(bytes, 40));
        tl_free(bytes);
        tl_sink_free(sink);

        CHECK_OK(tl_sink_to_image(image, &sink));
        CHECK_FAILS(run_once(context, mirror, source, sink, NULL), TL_ERROR_ARGUMENT, "overlap");
        tl_image_free(image);
    }
}

static void test_refusals(tl_context *context) {
    const file in = draw_file(0);
    tl_source *source;
    tl_sink *sink;
    tl_image *narrow = new_gray(context, TL_MEMORY_HOST, WIDTH - 1, 1);
    CHECK_OK(tl_source_from_memory(in.bytes, FILE_BYTES, &source));
    CHECK_FAILS(tl_source_set(source, "colour", "1"), TL_ERROR_ARGUMENT, "no key 'colour'");
    CHECK_FAILS(tl_source_set(source, "page", NULL), TL_ERROR_ARGUMENT, "NULL");
    CHECK_OK(tl_sink_to_image(narrow, &sink));
    CHECK_FAILS(run_once(context, NULL, source, sink, NULL), TL_ERROR_ARGUMENT,
                "is 4x3 gray:unorm8, but the result is 5x3 gray:unorm8");
    tl_image_free(narrow);

    void *bytes;
    size_t size;
    CHECK_OK(tl_source_from_memory(in.bytes, FILE_BYTES - 1, &source));
    CHECK_OK(tl_source_set(source, "name", "cut"));
    CHECK_OK(tl_sink_to_memory(&sink));
    CHECK_OK(tl_sink_set(sink, "format", "png"));
    CHECK_FAILS(tl_run(context, NULL, source, sink, NULL), TL_ERROR_DATA, "cut: ");
    CHECK_FAILS(tl_sink_take_bytes(sink, &bytes, &size), TL_ERROR_ARGUMENT, "no bytes");
    tl_source_free(source);
    tl_sink_free(sink);

    CHECK_OK(tl_source_from_memory(NULL, 0, &source));
    CHECK_OK(tl_sink_to_new_image(TL_MEMORY_HOST, &sink));
    CHECK_FAILS(run_once(context, NULL, source, sink, NULL), TL_ERROR_DATA, "empty");
    CHECK_FAILS(tl_source_from_path(NULL, &source), TL_ERROR_ARGUMENT, "NULL");
    CHECK(!source);
}

/* ---- Progress ----------------------------------------------------------------------------- */

static int64_t read_zeros_slowly(void *user, void *bytes, size_t capacity) {
    (void)user;
    const size_t size = capacity < 65536 ? capacity : 65536;
    pause_briefly();
    memset(bytes, 0, size);
    return (int64_t)size;
}

static int stop_once_begun(void *user, double done) {
    double *last = user;
    CHECK(done >= *last && done <= 1);
    *last = done;
    return done > 0;
}

static int64_t discard(void *user, const void *bytes, size_t size) {
    (void)user;
    (void)bytes;
    return (int64_t)size;
}

static void test_cancelling(tl_context *context) {
    double done = 0;
    const tl_run_options options = {
        .struct_size = sizeof options, .user = &done, .progress = stop_once_begun};
    tl_source *source;
    tl_sink *sink;
    CHECK_OK(tl_source_from_callback(read_zeros_slowly, NULL, &source));
    CHECK_OK(tl_source_set(source, "raw", "4000x100000,pixel=gray:unorm8"));
    CHECK_OK(tl_sink_to_callback(discard, NULL, &sink));
    CHECK_OK(tl_sink_set(sink, "format", "pgm"));
    CHECK_FAILS(run_once(context, NULL, source, sink, &options), TL_ERROR_CANCELLED, "cancelled");
    CHECK(done > 0 && done < 1);
}

/* ---- Batches ------------------------------------------------------------------------------ */

enum { SKIPPED_JOB = 3, CUT_JOB = 5, UNSTARTED_JOB = 8 };

typedef struct batch_log {
    file files[JOBS];
    tl_image *stack, *views[JOBS];
    int begun, ended;
    uint64_t stop_at;
    tl_status statuses[JOBS];
    atomic_int in_callback;
} batch_log;

static tl_status begin_job(void *user, uint64_t index, tl_source **source, tl_sink **sink) {
    batch_log *log = user;
    CHECK(++log->in_callback == 1 && index == (uint64_t)log->begun++);
    if (index != SKIPPED_JOB && index != UNSTARTED_JOB) {
        const tl_region slice = {0, 0, (int64_t)index, WIDTH, HEIGHT, 1};
        log->files[index] = draw_file((int)index * 7);
        CHECK_OK(tl_source_from_memory(log->files[index].bytes, FILE_BYTES - (index == CUT_JOB),
                                       source));
        CHECK_OK(tl_image_view(log->stack, &slice, &log->views[index]));
        CHECK_OK(tl_sink_to_image(log->views[index], sink));
    }
    log->in_callback--;
    return index == UNSTARTED_JOB ? TL_ERROR_IO : TL_OK;
}

static int end_job(void *user, uint64_t index, tl_source *source, tl_sink *sink, tl_status status,
                   const char *message) {
    batch_log *log = user;
    CHECK(++log->in_callback == 1 && (status == TL_OK) == (*message == '\0'));
    log->statuses[index] = status;
    log->ended++;
    tl_source_free(source);
    tl_sink_free(sink);
    tl_image_free(log->views[index]);
    log->in_callback--;
    return index >= log->stop_at;
}

static void test_batch_into_one_image(tl_context *context, const tl_pipeline *mirror,
                                      uint64_t max_memory) {
    batch_log log = {.stack = new_gray(context, TL_MEMORY_DEVICE, WIDTH, JOBS), .stop_at = JOBS};
    const tl_batch batch = {.struct_size = sizeof batch,
                            .count = JOBS,
                            .max_memory = max_memory,
                            .user = &log,
                            .begin = begin_job,
                            .end = end_job};
    CHECK_OK(tl_run_batch(context, mirror, &batch, NULL));
    CHECK(log.begun == JOBS && log.ended == JOBS);
    uint8_t pixels[JOBS][PIXELS];
    CHECK_OK(tl_image_read(log.stack, NULL, pixels, 0));
    for (int job = 0; job < JOBS; job++) {
        CHECK(log.statuses[job] == (job == CUT_JOB         ? TL_ERROR_DATA
                                    : job == UNSTARTED_JOB ? TL_ERROR_IO
                                                           : TL_OK));
        CHECK(log.statuses[job] != TL_OK || job == SKIPPED_JOB ||
              is_mirrored(pixels[job], job * 7));
    }

    log = (batch_log){.stack = log.stack, .stop_at = 2};
    CHECK_FAILS(tl_run_batch(context, mirror, &batch, NULL), TL_ERROR_CANCELLED, "cancelled");
    CHECK(log.begun == log.ended && log.begun < JOBS);
    tl_image_free(log.stack);
}

int main(void) {
    tl_pipeline *mirror;
    CHECK_OK(tl_pipeline_create(&mirror));
    CHECK_OK(tl_pipeline_add(mirror, "flip", "horizontal"));
    for (size_t i = 0; test_device(i); i++) {
        const tl_context_options options = {
            .struct_size = sizeof options, .threads = 4, .device = test_device(i)};
        tl_context *context;
        CHECK_OK(tl_context_create(&options, &context));
        test_callbacks_at_both_ends(context, mirror);
        test_images_in_any_memory(context, mirror);
        test_refusals(context);
        test_cancelling(context);
        test_batch_into_one_image(context, mirror, 0);
        test_batch_into_one_image(context, mirror, 1); /* every job is over the bound */
        tl_context_free(context);
    }
    tl_pipeline_free(mirror);
    return 0;
}
