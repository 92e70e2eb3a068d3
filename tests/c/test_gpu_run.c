/* The GPU executor: memories, strides, batches, threads, timings and cancelling. Most cases share
 * one kernel, because compiling is what takes the time. */
#include "base/numbers.h"
#include "base/system.h"
#include "base/thread.h"
#include "support/trial.h"

#define STEPS "--gray"
#define FORMAT "rgb:unorm8"

static void check_strides(tl_context *context, const tl_pipeline *pipeline, const char *format) {
    uint64_t seed = 1;
    for (int i = 0; i < 120; i++) {
        const tl_image_desc input = desc_of(format, random_between(&seed, 1, i % 3 ? 70 : 700),
                                            random_between(&seed, 1, 9), 1 + i % 5 / 3 * 2);
        trial one = trial_create(pipeline, input, i % 2 ? context : NULL, &seed);
        CHECK_OK(trial_run(context, pipeline, &one, NULL));
        trial_check(&one);
        trial_free(&one);
    }
}

/* Several chunks each way, and rows longer than a chunk. */
static void check_large_host_images(tl_context *context, const tl_pipeline *pipeline) {
    uint64_t seed = 2;
    for (int i = 0; i < 6; i++) {
        const tl_image_desc input =
            i % 3 ? desc_of(FORMAT, 1999, 1100, 1) : desc_of(FORMAT, 1100003, 2, 1);
        trial one = trial_create(pipeline, input, NULL, &seed);
        CHECK_OK(trial_run(context, pipeline, &one, NULL));
        trial_check(&one);
        trial_free(&one);
    }
}

static void check_memories(tl_context *context, const tl_pipeline *pipeline) {
    trial one = trial_create(pipeline, desc_of(FORMAT, 701, 403, 2), NULL, NULL);
    const tl_memory memories[] = {TL_MEMORY_HOST, TL_MEMORY_PINNED, TL_MEMORY_DEVICE};
    for (size_t i = 0; i < 9; i++) {
        tl_image_desc input = desc_of(FORMAT, 701, 403, 2),
                      output = desc_of("gray:unorm8", 701, 403, 2);
        tl_image *from, *to;
        input.flags = i % 2 ? TL_IMAGE_PLANAR : 0;
        CHECK_OK(tl_image_create(context, &input, memories[i / 3], &from));
        CHECK_OK(tl_image_create(context, &output, memories[i % 3], &to));
        CHECK_OK(tl_image_write(from, NULL, one.from.block, 0));
        CHECK_OK(tl_run_images(context, pipeline, (const tl_image *[]){from}, &to, 1, NULL));
        CHECK_OK(tl_image_read(to, NULL, one.to.block, 0));
        trial_check(&one);
        tl_image_free(from);
        tl_image_free(to);
    }
    trial_free(&one);
}

static void check_in_place(tl_context *context) {
    tl_pipeline *pipeline = pipeline_of("--threshold 99");
    for (int on_device = 0; on_device < 2; on_device++) {
        trial one = trial_create(pipeline, desc_of("gray:unorm8", 333, 77, 1),
                                 on_device ? context : NULL, NULL);
        CHECK_OK(tl_run_images(context, pipeline, (const tl_image *[]){one.from.image},
                               &one.from.image, 1, NULL));
        guarded_download(&one.from);
        CHECK(memcmp(one.from.block, one.expected.block, one.expected.size) == 0);
        trial_free(&one);
    }
    tl_pipeline_free(pipeline);
}

static void check_batch(tl_context *context, const tl_pipeline *pipeline, size_t count) {
    trial *trials = calloc(count, sizeof *trials);
    const tl_image **from = calloc(count, sizeof *from);
    tl_image **to = calloc(count, sizeof *to);
    CHECK(trials && from && to);
    uint64_t seed = count;
    for (size_t i = 0; i < count; i++) {
        const tl_image_desc input = desc_of(FORMAT, random_between(&seed, 1, 150),
                                            random_between(&seed, 1, 40), 1 + (i % 7 == 0));
        trials[i] = trial_create(pipeline, input, i % 5 ? context : NULL, &seed);
        from[i] = trials[i].from.image;
        to[i] = trials[i].to.image;
    }
    CHECK_OK(tl_run_images(context, pipeline, from, to, count, NULL));
    for (size_t i = 0; i < count; i++) {
        trial_check(&trials[i]);
        trial_free(&trials[i]);
    }
    free(trials);
    free(from);
    free(to);
}

typedef struct worker {
    tl_context *context;
    const tl_pipeline *pipeline;
    uint64_t seed;
    tl_thread thread;
} worker;

static void *work(void *argument) {
    worker *self = argument;
    for (int i = 0; i < 25; i++) {
        const tl_image_desc input = desc_of(FORMAT, 40 + i % 3, 20 + i, 1);
        trial one = trial_create(self->pipeline, input, i % 2 ? self->context : NULL, &self->seed);
        CHECK_OK(trial_run(self->context, self->pipeline, &one, NULL));
        trial_check(&one);
        trial_free(&one);
    }
    return NULL;
}

static void check_threads(tl_context *context, const tl_pipeline *pipeline) {
    worker workers[8];
    for (size_t i = 0; i < TL_COUNT(workers); i++) {
        workers[i] = (worker){context, pipeline, .seed = i};
        CHECK(tl_thread_start(&workers[i].thread, work, &workers[i]));
    }
    for (size_t i = 0; i < TL_COUNT(workers); i++)
        tl_thread_join(workers[i].thread);
}

static void note_timing(void *user, const char *stage, double seconds, uint64_t bytes) {
    char *seen = user;
    CHECK(seconds > 0 && seconds < 60);
    if (strcmp(stage, "compile") != 0)
        snprintf(seen + strlen(seen), 64, "%.20s %d;", stage, (int)bytes);
}

static void check_timings(tl_context *context, const tl_pipeline *pipeline) {
    char seen[512] = "";
    const tl_run_options options = {sizeof options, .user = seen, .timing = note_timing};
    trial one = trial_create(pipeline, desc_of(FORMAT, 1000, 1000, 1), NULL, NULL);
    CHECK_OK(trial_run(context, pipeline, &one, &options));
    CHECK(strcmp(seen, "upload 3000000;gray 4000000;download 1000000;") == 0);
    trial_check(&one);
    trial_free(&one);
}

static int cancel(void *user, double done) {
    CHECK(done >= 0 && done < 1);
    return ++*(int *)user;
}

/* So many runs that progress is asked for on any device. */
static void check_cancelling(const char *device, const tl_pipeline *pipeline) {
    enum { COUNT = 20000 };
    static const tl_image *from[COUNT];
    static tl_image *to[COUNT];
    tl_context *context = open_context(device);
    const int64_t side = can_afford_more(context) ? 1000 : 100;
    trial one = trial_create(pipeline, desc_of(FORMAT, 2 * side, side, 1), NULL, NULL);
    for (size_t i = 0; i < COUNT; i++) {
        from[i] = one.from.image;
        to[i] = one.to.image;
    }
    int calls = 0;
    const tl_run_options options = {sizeof options, .user = &calls, .progress = cancel};
    CHECK(tl_run_images(context, pipeline, from, to, COUNT, &options) == TL_ERROR_CANCELLED);
    CHECK(calls == 1);
    CHECK_OK(trial_run(context, pipeline, &one, NULL));
    trial_check(&one);
    trial_free(&one);
    tl_context_free(context);
}

static void check_bench(tl_context *context, const tl_pipeline *pipeline) {
    trial one = trial_create(pipeline, desc_of(FORMAT, 640, 480, 1), NULL, NULL);
    tl_bench_result result = {.struct_size = sizeof result};
    CHECK_OK(tl_bench(context, pipeline, one.from.image, &result));
    CHECK(strcmp(result.device, tl_context_device(context)) == 0 && result.bytes == 640 * 480 * 4);
    CHECK(result.repeats >= 3 && result.best_seconds > 0 && result.copy_seconds > 0);
    CHECK(result.best_seconds <= result.median_seconds);
    trial_free(&one);
}

int main(void) {
    tl_pipeline *pipeline = pipeline_of(STEPS),
                *with_tables = pipeline_of("--resize 31x17,filter=nearest");
    tl_context *cpu = open_context("cpu");
    check_bench(cpu, pipeline);
    tl_context_free(cpu);
    for (size_t i = 0; test_gpu("", i); i++) {
        tl_context *context = open_context(test_gpu("", i));
        check_threads(context, with_tables);
        check_strides(context, pipeline, FORMAT);
        check_strides(context, NULL, "rg:uint16");
        check_large_host_images(context, pipeline);
        check_memories(context, pipeline);
        check_in_place(context);
        check_batch(context, with_tables, 40);
        check_batch(context, pipeline, 1100);
        check_timings(context, pipeline);
        check_cancelling(test_gpu("", i), pipeline);
        check_bench(context, pipeline);
        tl_context_free(context);
    }
    tl_pipeline_free(pipeline);
    tl_pipeline_free(with_tables);
    return 0;
}
