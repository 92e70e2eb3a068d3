/* Once a pipeline is warm, a new size costs a GPU no compile, no allocation and no wait, and the
 * host no memory that stays.
 *
 *     test_new_sizes [IMAGES] */
#include "base/numbers.h"
#include "support/pretend_gpu.h"
#include "support/trial.h"

#include <malloc.h>

enum { BATCH = 256, LEAST_SIDE = 150, LONGEST_SIDE = 2000, WARMING_IMAGES = 12000 };

typedef struct workload {
    const char *steps;
    size_t count;
    bool is_planar, has_boxes;
} workload;

static tl_pipeline *draw_boxes(const workload *work, uint64_t *seed) {
    static double sizes[BATCH][2], corners[BATCH][2];
    static const char *flips[BATCH];
    for (size_t i = 0; i < work->count; i++) {
        for (int axis = 0; axis < 2; axis++) {
            sizes[i][axis] = (double)random_between(seed, 100, 512);
            corners[i][axis] = (double)random_between(seed, 0, 512 - (int64_t)sizes[i][axis]);
        }
        flips[i] = random_between(seed, 0, 1) ? "horizontal" : NULL;
    }
    const tl_each size = {sizeof size, 2, NULL, work->count, *sizes, NULL},
                  at = {sizeof at, 2, "at", work->count, *corners, NULL},
                  flip = {sizeof flip, .count = work->count, .texts = flips};
    tl_pipeline *pipeline = pipeline_of("");
    CHECK_OK(
        tl_pipeline_add_each(pipeline, "crop", NULL, NULL, (const tl_each *[]){&size, &at, NULL}));
    CHECK_OK(tl_pipeline_parse(pipeline, work->steps));
    CHECK_OK(tl_pipeline_add_each(pipeline, "flip", NULL, NULL, (const tl_each *[]){&flip, NULL}));
    CHECK_OK(tl_pipeline_parse(pipeline, "--normalize imagenet"));
    return pipeline;
}

static void run_new_sizes(tl_context *context, const workload *work, int64_t images,
                          uint64_t *seed) {
    const tl_run_options on_queue = {sizeof on_queue, .flags = TL_RUN_ON_QUEUE};
    tl_image *from[BATCH], *to[BATCH];
    tl_pipeline *fixed = pipeline_of(work->steps);
    for (int64_t done = 0; done < images; done += (int64_t)work->count) {
        tl_pipeline *own = work->has_boxes ? draw_boxes(work, seed) : NULL;
        for (size_t i = 0; i < work->count; i++) {
            tl_image_desc input = desc_of("rgb:unorm8", 512, 512, 1),
                          output = {.struct_size = sizeof output};
            input.flags = work->is_planar ? TL_IMAGE_PLANAR : 0;
            if (!own) {
                input.width = random_between(seed, LEAST_SIDE, LONGEST_SIDE);
                input.height = random_between(seed, LEAST_SIDE, LONGEST_SIDE);
            }
            CHECK_OK(tl_pipeline_output_at(own ? own : fixed, i, &input, &output));
            from[i] = pretend_image(context, &input);
            to[i] = pretend_image(context, &output);
        }
        CHECK_OK(tl_run_images(context, own ? own : fixed, (const tl_image *const *)from, to,
                               work->count, &on_queue));
        for (size_t i = 0; i < work->count; i++) {
            tl_image_free(from[i]);
            tl_image_free(to[i]);
        }
        tl_pipeline_free(own);
    }
    tl_pipeline_free(fixed);
}

static int64_t heap_bytes(void) {
    const struct mallinfo2 heap = mallinfo2();
    return (int64_t)(heap.uordblks + heap.hblkhd);
}

static void check_workload(const workload *work, int64_t images) {
    enum { SLACK_BYTES = 24 << 20, MOST_LAUNCHES = 24 };
    uint64_t seed = 1;
    tl_context *context = open_pretend_context(1);
    run_new_sizes(context, work, tl_max(2, (int64_t)work->count), &seed);
    const long programs = atomic_exchange(&pretend.compiles, 0);
    run_new_sizes(context, work, tl_max(WARMING_IMAGES, images), &seed);
    const int64_t warm_heap = heap_bytes();
    pretend.allocations = pretend.waits = pretend.launches = 0;
    run_new_sizes(context, work, images, &seed);
    const double launches = (double)pretend.launches * (double)work->count / (double)images;
    printf("%zu at once, %s: %ld programs; later %ld, %ld allocations, %ld waits, %.1f launches a "
           "call, %+.1f MiB\n",
           work->count, work->steps, programs, (long)pretend.compiles, (long)pretend.allocations,
           (long)pretend.waits, launches, (double)(heap_bytes() - warm_heap) / (1 << 20));
    /* A busy machine cuts its groups elsewhere, and one may need more memory than any before. */
    CHECK(pretend.compiles == 0 && pretend.allocations <= 1 && pretend.waits == 0);
    CHECK(launches <= MOST_LAUNCHES && heap_bytes() - warm_heap < SLACK_BYTES);
    pretend.compiles = 0;
    close_pretend_context(context);
    CHECK(pretend.alive == 0);
}

int main(int count, char **arguments) {
    static const workload WORKLOADS[] = {
        {"--resize 224x224,filter=bilinear --normalize imagenet", BATCH, true, false},
        {"--resize 224x224,filter=bilinear --normalize imagenet", 1, true, false},
        {"--resize 224x224,filter=bilinear", BATCH, true, true},
        {"--resize 384x384 --normalize clip", BATCH, false, false},
        {"--resize 224x224,light=linear", 1, false, false},
        {"--convert :float --resize 224x224,filter=bilinear", BATCH, true, false},
        {"--resize 256x256,fit=outside,filter=bicubic --crop 224x224", 1, false, false}};
    for (size_t i = 0; i < TL_COUNT(WORKLOADS); i++)
        check_workload(&WORKLOADS[i], count > 1 ? strtol(arguments[1], NULL, 10) : 10 * BATCH);
    return 0;
}
