/* What a GPU costs beside its kernels, and how near point steps come to only moving their bytes.
 *
 *     gpu_costs DEVICE [start|points|calls|stream|break-even]...
 *
 * `start` means something only as a process's first part. */
#include "api/context.h"
#include "base/numbers.h"
#include "base/system.h"
#include "gpu/cuda/api.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define RGB TL_FORMAT(TL_ORDER_RGB, TL_TYPE_UNORM8)
#define RGBA TL_FORMAT(TL_ORDER_RGBA, TL_TYPE_UNORM8)

enum { MAX_IMAGES = 256 };

static void must(tl_status status) {
    if (status == TL_OK)
        return;
    fprintf(stderr, "gpu_costs: %s\n", tl_error_message());
    exit(1);
}

static tl_context *open_device(const char *device, uint64_t threads) {
    tl_context *context;
    const tl_context_options options = {sizeof options, .threads = threads, .device = device};
    must(tl_context_create(&options, &context));
    return context;
}

/* Steps with images to run them on. */
typedef struct workload {
    tl_pipeline *pipeline;
    tl_image *from[MAX_IMAGES], *to[MAX_IMAGES];
    size_t count;
    double bytes;
} workload;

static tl_image *noise(tl_context *context, const tl_image_desc *desc, tl_memory memory,
                       double *all_bytes) {
    const size_t bytes = (size_t)(desc->width * desc->height) * tl_format_bytes(desc->format);
    uint64_t *words = tl_allocate_aligned(bytes / sizeof *words + 1, sizeof *words);
    tl_image *image;
    must(words ? tl_image_create(context, desc, memory, &image) : TL_ERROR_MEMORY);
    for (size_t i = 0; i <= bytes / sizeof *words; i++)
        words[i] = (i ^ i << 29) * 0x9E3779B97F4A7C15u;
    must(tl_image_write(image, NULL, words, 0));
    tl_free(words);
    *all_bytes += (double)bytes;
    return image;
}

static workload start_workload(const char *steps) {
    workload made = {0};
    must(tl_pipeline_create(&made.pipeline));
    must(tl_pipeline_parse(made.pipeline, steps));
    return made;
}

static void add_images(workload *work, tl_context *context, tl_memory memory, tl_format format,
                       int64_t width, int64_t height) {
    const tl_image_desc input = {sizeof input, .format = format, .width = width, .height = height};
    tl_image_desc output = {.struct_size = sizeof output};
    must(tl_pipeline_output(work->pipeline, &input, &output));
    work->from[work->count] = noise(context, &input, memory, &work->bytes);
    work->to[work->count++] = noise(context, &output, memory, &work->bytes);
}

static void free_workload(workload *work) {
    for (size_t i = 0; i < work->count; i++) {
        tl_image_free(work->from[i]);
        tl_image_free(work->to[i]);
    }
    tl_pipeline_free(work->pipeline);
}

/* The least seconds of several runs, each of `count` images from the first on in one call. */
static double time_calls(tl_context *context, const workload *work, size_t count, int runs,
                         const tl_run_options *options) {
    double best = INFINITY;
    for (int run = 0; run < runs; run++) {
        const double start = tl_seconds();
        for (size_t i = 0; i < work->count; i += count)
            must(tl_run_images(context, work->pipeline, (const tl_image *const *)work->from + i,
                               work->to + i, count, options));
        best = fmin(best, tl_seconds() - start);
    }
    return best;
}

static bool is_cuda(const char *device) {
    return strncmp(device, "cuda", 4) == 0;
}

static void bench_start(const char *device) {
    const double start = tl_seconds();
    tl_context *context = open_device(device, 0);
    const double opened = tl_seconds() - start;
    workload work = start_workload("--resize 960x540");
    add_images(&work, context, TL_MEMORY_HOST, RGB, 1920, 1080);
    const double first = time_calls(context, &work, 1, 1, NULL);
    const double warm = time_calls(context, &work, 1, 5, NULL), end = tl_seconds();
    free_workload(&work);
    tl_context_free(context);
    printf("start: opening %.0f ms, first resize %.1f ms, a warm one %.2f ms, closing %.0f ms\n",
           1e3 * opened, 1e3 * first, 1e3 * warm, 1e3 * (tl_seconds() - end));
}

static void bench_points(const char *device) {
    static const struct {
        tl_format format;
        int64_t width;
        const char *steps;
    } CASES[] = {{RGBA, 3840, "--convert bgra"},      {RGBA, 3840, "--convert rgb"},
                 {RGBA, 3840, "--convert :float"},    {RGBA, 3840, "--convert :half"},
                 {RGB, 3840, "--convert rgba"},       {RGB, 3840, "--gray"},
                 {RGB, 3840, "--threshold 128"},      {RGB, 3840, "--normalize clip"},
                 {RGB, 3840, "--flip vertical"},      {RGB, 3840, "--flip horizontal"},
                 {RGB, 3841, "--crop 3001x2001+7+5"}, {RGBA, 3840, "--flip horizontal"}};
    tl_context *context = open_device(device, 0);
    for (size_t i = 0; i < TL_COUNT(CASES); i++) {
        workload work = start_workload(CASES[i].steps);
        tl_bench_result result = {.struct_size = sizeof result};
        add_images(&work, context, TL_MEMORY_HOST, CASES[i].format, CASES[i].width, 2160);
        must(tl_bench(context, work.pipeline, work.from[0], &result));
        printf("points: 4K %-4s %-22s %6.1f us, floor %6.1f us, %.2f times\n",
               tl_order_name(TL_FORMAT_ORDER(CASES[i].format)), CASES[i].steps,
               1e6 * result.median_seconds, 1e6 * result.copy_seconds,
               result.median_seconds / result.copy_seconds);
        free_workload(&work);
    }
    tl_context_free(context);
}

/* The host's time: the device is left to catch up between rounds. */
static void bench_calls(const char *device) {
    static const char *const STEPS[] = {"--gray", "--resize 32x32",
                                        "--resize 32x32 --threshold otsu"};
    const tl_run_options enqueue = {sizeof enqueue, .flags = TL_RUN_ON_QUEUE};
    tl_context *context = open_device(device, 0);
    for (size_t i = 0; i < TL_COUNT(STEPS); i++) {
        workload work = start_workload(STEPS[i]);
        for (int image = 0; image < MAX_IMAGES; image++)
            add_images(&work, context, TL_MEMORY_DEVICE, RGB, 64 + image % 16, 64 + image / 16);
        const double waiting = time_calls(context, &work, 1, 4, NULL);
        double alone = INFINITY, together = INFINITY;
        for (int round = 0; is_cuda(device) && round < 8; round++) {
            alone = fmin(alone, time_calls(context, &work, 1, 1, &enqueue));
            together = fmin(together, time_calls(context, &work, MAX_IMAGES, 1, &enqueue));
            time_calls(context, &work, MAX_IMAGES, 1, NULL);
        }
        printf("calls: %-32s %5.1f us with the wait", STEPS[i], 1e6 * waiting / MAX_IMAGES);
        if (is_cuda(device))
            printf(", %5.1f us to enqueue, %5.2f us an image in a batch", 1e6 * alone / MAX_IMAGES,
                   1e6 * together / MAX_IMAGES);
        printf("\n");
        free_workload(&work);
    }
    tl_context_free(context);
}

/* The peer: CUDA's own copies, up and then down, in bytes a second. */
static double driver_rate(bool is_pinned) {
    const size_t bytes = 128 << 20;
    void *primary, *host, *memory;
    double best = INFINITY;
    must(tl_cu_start());
    must(TL_CU(DevicePrimaryCtxRetain, &primary, 0));
    must(TL_CU(CtxPushCurrent, primary));
    if (is_pinned)
        must(TL_CU(MemHostAlloc, &host, bytes, 0));
    else
        must((host = tl_allocate_aligned(bytes, 1)) ? TL_OK : TL_ERROR_MEMORY);
    memset(host, 1, bytes);
    must(TL_CU(MemAlloc, &memory, bytes));
    for (int run = 0; run < 5; run++) {
        const double start = tl_seconds();
        must(TL_CU(MemcpyHtoDAsync, memory, host, bytes, NULL));
        must(TL_CU(MemcpyDtoHAsync, host, memory, bytes, NULL));
        must(TL_CU(StreamSynchronize, NULL));
        best = fmin(best, tl_seconds() - start);
    }
    tl_cu.MemFree(memory);
    if (is_pinned)
        tl_cu.MemFreeHost(host);
    else
        tl_free(host);
    tl_cu.CtxPopCurrent(&primary);
    tl_cu.DevicePrimaryCtxRelease(0);
    return 2 * (double)bytes / best;
}

static void bench_stream(const char *device) {
    enum { IMAGES = 4 };
    static const char *const STEPS[] = {"--convert bgr", "--resize 1920x1080"};
    tl_context *context = open_device(device, 0);
    const double peer = driver_rate(true);
    printf("stream: cuMemcpy of pinned memory %.1f GB/s, of pageable %.1f GB/s\n", 1e-9 * peer,
           1e-9 * driver_rate(false));
    for (size_t i = 0; i < 2 * TL_COUNT(STEPS); i++) {
        workload work = start_workload(STEPS[i / 2]);
        for (int image = 0; image < IMAGES; image++)
            add_images(&work, context, i % 2 ? TL_MEMORY_HOST : TL_MEMORY_PINNED, RGB, 3840, 2160);
        const double alone = work.bytes / time_calls(context, &work, 1, 5, NULL);
        const double together = work.bytes / time_calls(context, &work, IMAGES, 5, NULL);
        printf("stream: 4K RGB %-18s %-8s a call each %5.1f GB/s (%3.0f%%), one call %5.1f GB/s "
               "(%3.0f%%)\n",
               STEPS[i / 2], i % 2 ? "pageable" : "pinned", 1e-9 * alone, 100 * alone / peer,
               1e-9 * together, 100 * together / peer);
        free_workload(&work);
    }
    tl_context_free(context);
}

static double predicted_seconds(tl_context *context, const workload *work) {
    const tl_plan_request request = {.pipeline = work->pipeline,
                                     .input = tl_shape_of_desc(tl_image_describe(work->from[0]))};
    tl_plan *plan;
    double seconds = 0;
    must(tl_context_plan(context, &request, &plan));
    for (size_t i = 0; i < plan->count; i++)
        seconds += tl_pass_cost(&plan->passes[i]);
    tl_plan_release(plan);
    return seconds;
}

/* From pageable memory and back, warm, beside the estimate that "auto" goes by. */
static void bench_break_even(const char *device) {
    static const char *const STEPS[] = {"--gray",
                                        "--resize 50%",
                                        "--resize 224x224",
                                        "--resize 50%,light=linear",
                                        "--convolve emboss",
                                        "--blur 2",
                                        "--blur 20",
                                        "--box-blur 9",
                                        "--threshold otsu",
                                        "--threshold sauvola",
                                        "--rotate 30,filter=bilinear",
                                        "--rotate 30"};
    tl_context *one = open_device("cpu", 1), *all = open_device("cpu", 0);
    tl_context *gpu = open_device(device, 0);
    printf("break-even: ms for RGB%27s estimate 1 thread %2d threads      GPU\n", "",
           tl_usable_cpus());
    for (size_t i = 0; i < 2 * TL_COUNT(STEPS); i++) {
        const int64_t width = i % 2 ? 3840 : 640, height = width * 9 / 16;
        workload work = start_workload(STEPS[i / 2]);
        add_images(&work, one, TL_MEMORY_HOST, RGB, width, height);
        printf("break-even: %4dx%-4d %-27s %8.2f %8.2f %10.2f %8.2f\n", (int)width, (int)height,
               STEPS[i / 2], 1e3 * predicted_seconds(one, &work),
               1e3 * time_calls(one, &work, 1, 2, NULL), 1e3 * time_calls(all, &work, 1, 4, NULL),
               1e3 * time_calls(gpu, &work, 1, 5, NULL));
        free_workload(&work);
    }
    tl_context_free(one);
    tl_context_free(all);
    tl_context_free(gpu);
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(const char *device);
    } PARTS[] = {{"start", bench_start},
                 {"points", bench_points},
                 {"calls", bench_calls},
                 {"stream", bench_stream},
                 {"break-even", bench_break_even}};
    if (count < 2) {
        fprintf(stderr, "usage: gpu_costs DEVICE [start|points|calls|stream|break-even]...\n");
        return 2;
    }
    setvbuf(stdout, NULL, _IOLBF, 0);
    tl_context *keeps_it_open = NULL;
    for (size_t part = 0; part < TL_COUNT(PARTS); part++) {
        bool is_wanted = count == 2;
        for (int i = 2; i < count; i++)
            is_wanted |= strcmp(arguments[i], PARTS[part].name) == 0;
        if (is_wanted && part > 0 && !keeps_it_open)
            keeps_it_open = open_device(arguments[1], 1);
        if (is_wanted)
            PARTS[part].run(arguments[1]);
    }
    tl_context_free(keeps_it_open);
    return 0;
}
