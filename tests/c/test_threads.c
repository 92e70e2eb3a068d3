/* Eight threads share one context and one pipeline, on more sizes than the plan cache holds, and
 * get what one thread gets. ThreadSanitizer runs this too. */
#include "base/thread.h"
#include "support/check.h"

#include <string.h>

enum { THREADS = 8, SIZES = 1500, ROUNDS = 300, OUT_SIDE = 48, LARGEST = 640 };

static uint8_t input[LARGEST * LARGEST * 3], expected[SIZES][OUT_SIDE * OUT_SIDE];
static tl_pipeline *pipeline;

static void run_size(tl_context *context, int size, uint8_t *output) {
    /* A few are large enough to be shared out among the context's own threads. */
    const tl_image_desc in = {.struct_size = sizeof in,
                              .format = TL_FORMAT(TL_ORDER_RGB, TL_TYPE_UNORM8),
                              .width = 20 + size % 601,
                              .height = size % 50 == 49 ? LARGEST : 20 + size % 37};
    tl_image_desc out = {.struct_size = sizeof out};
    tl_image *from, *to;
    CHECK_OK(tl_pipeline_output(pipeline, &in, &out));
    CHECK_OK(tl_image_wrap(&in, input, &from));
    CHECK_OK(tl_image_wrap(&out, output, &to));
    CHECK_OK(tl_run_images(context, pipeline, (const tl_image *[]){from}, &to, 1, NULL));
    CHECK_FAILS(tl_run_images(context, pipeline, (const tl_image *[]){from}, &from, 1, NULL),
                TL_ERROR_ARGUMENT, "48x48");
    tl_image_free(from);
    tl_image_free(to);
}

typedef struct worker {
    tl_thread thread;
    tl_context *context;
    uint64_t seed;
} worker;

static void *work(void *argument) {
    worker *self = argument;
    for (int round = 0; round < ROUNDS; round++) {
        uint8_t output[OUT_SIDE * OUT_SIDE];
        const int size = (int)random_between(&self->seed, 0, SIZES - 1);
        run_size(self->context, size, output);
        CHECK(memcmp(output, expected[size], sizeof output) == 0);
    }
    return NULL;
}

static tl_context *context_with(const char *device, uint64_t threads) {
    const tl_context_options options = {
        .struct_size = sizeof options, .threads = threads, .device = device};
    tl_context *context;
    CHECK_OK(tl_context_create(&options, &context));
    return context;
}

int main(void) {
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof input; i++)
        input[i] = (uint8_t)random_bits(&seed);
    CHECK_OK(tl_pipeline_create(&pipeline));
    CHECK_OK(tl_pipeline_parse(pipeline, "--resize 48x48 --gray --rotate 10,canvas=same --blur 1"));
    tl_context *alone = context_with("cpu", 1);
    for (int size = 0; size < SIZES; size++)
        run_size(alone, size, expected[size]);
    tl_context_free(alone);

    for (size_t d = 0; test_device(d); d++) {
        tl_context *shared = context_with(test_device(d), 4);
        worker workers[THREADS];
        for (int i = 0; i < THREADS; i++) {
            workers[i] = (worker){.context = shared, .seed = (uint64_t)i + 1};
            CHECK(tl_thread_start(&workers[i].thread, work, &workers[i]));
        }
        for (int i = 0; i < THREADS; i++)
            tl_thread_join(workers[i].thread);
        tl_context_free(shared);
    }
    tl_pipeline_free(pipeline);
    return 0;
}
