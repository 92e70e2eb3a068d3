/* Makes each of the library's allocations and threads fail in turn, alone and with all after it.
 * A job must then say that memory ran out, or do without and give the same bytes; either way it
 * frees all that it took. The codec libraries and the drivers allocate for themselves. */
#include "api/context.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "support/pretend_gpu.h"
#include "support/scarce_memory.h"
#include "support/trial.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

enum { WIDTH = 61, HEIGHT = 47, BATCH_JOBS = 3 };

typedef struct job {
    const char *device;
    uint64_t threads;
    const char *format, *steps, *file_format;
    tl_status (*run)(const struct job *self, tl_context *context, const tl_pipeline *steps,
                     tl_image *input, uint64_t *digest);
} job;

static char folder[] = "/tmp/trilobe-allocations-XXXXXX";
static uint8_t noise[WIDTH * HEIGHT * 16];

static uint64_t digest_of(const tl_image *image) {
    const tl_image_desc *desc = tl_image_describe(image);
    return tl_hash(tl_image_handle(image, NULL),
                   (size_t)(desc->width * desc->height) * tl_format_bytes(desc->format), 0);
}

static tl_status between_images(const job *self, tl_context *context, const tl_pipeline *steps,
                                tl_image *input, uint64_t *digest) {
    (void)self;
    tl_image_desc desc = {.struct_size = sizeof desc};
    tl_image *output = NULL;
    tl_status status;
    (void)((status = tl_pipeline_output(steps, tl_image_describe(input), &desc)) ||
           (status = tl_image_create(NULL, &desc, TL_MEMORY_HOST, &output)) ||
           (status = tl_run_images(context, steps, (const tl_image *[]){input}, &output, 1, NULL)));
    if (status == TL_OK)
        *digest = digest_of(output);
    tl_image_free(output);
    return status;
}

static tl_status encode(const job *self, tl_context *context, const tl_pipeline *steps,
                        tl_image *input, void **bytes, size_t *size) {
    tl_source *source = NULL;
    tl_sink *sink = NULL;
    tl_status status;
    (void)((status = tl_source_from_image(input, &source)) || (status = tl_sink_to_memory(&sink)) ||
           (status = tl_sink_set(sink, "format", self->file_format)) ||
           (status = tl_sink_set(sink, "dpi", "300")) ||
           (status = tl_run(context, steps, source, sink, NULL)) ||
           (status = tl_sink_take_bytes(sink, bytes, size)));
    tl_sink_free(sink);
    tl_source_free(source);
    return status;
}

static tl_status to_bytes(const job *self, tl_context *context, const tl_pipeline *steps,
                          tl_image *input, uint64_t *digest) {
    void *bytes = NULL;
    size_t size = 0;
    TL_TRY(encode(self, context, steps, input, &bytes, &size));
    *digest = tl_hash(bytes, size, 0);
    tl_free(bytes);
    return TL_OK;
}

static tl_status through_bytes(const job *self, tl_context *context, const tl_pipeline *steps,
                               tl_image *input, uint64_t *digest) {
    void *bytes = NULL;
    size_t size = 0;
    tl_source *source = NULL;
    tl_sink *sink = NULL;
    tl_image *output = NULL;
    const tl_source_info *info;
    char *plan = NULL;
    tl_status status;
    (void)((status = encode(self, context, NULL, input, &bytes, &size)) ||
           (status = tl_source_from_memory(bytes, size, &source)) ||
           (status = tl_source_inspect(context, source, &info)) ||
           (status = tl_sink_to_new_image(TL_MEMORY_HOST, &sink)) ||
           (status = tl_explain(context, steps, source, sink, &plan)) ||
           (status = tl_run(context, steps, source, sink, NULL)) ||
           (status = tl_sink_take_image(sink, &output)));
    if (status == TL_OK)
        *digest = tl_hash(bytes, size, digest_of(output));
    tl_image_free(output);
    tl_free(plan);
    tl_sink_free(sink);
    tl_source_free(source);
    tl_free(bytes);
    return status;
}

typedef struct batch_state {
    const job *self;
    void *bytes;
    size_t size;
    int begun, ended, written;
    tl_status failure;
} batch_state;

static tl_status begin_job(void *user, uint64_t index, tl_source **source, tl_sink **sink) {
    batch_state *state = user;
    char path[64];
    snprintf(path, sizeof path, "%s/%d.%s", folder, (int)index, state->self->file_format);
    state->begun++;
    const tl_status status = tl_source_from_memory(state->bytes, state->size, source);
    return status == TL_OK ? tl_sink_to_path(path, sink) : status;
}

static int end_job(void *user, uint64_t index, tl_source *source, tl_sink *sink, tl_status status,
                   const char *message) {
    (void)index;
    batch_state *state = user;
    CHECK(status == TL_OK || (status == TL_ERROR_MEMORY && strstr(message, "memory")));
    state->ended++;
    state->written += status == TL_OK;
    state->failure = status == TL_OK ? state->failure : status;
    tl_sink_free(sink);
    tl_source_free(source);
    return 0;
}

/* Removes the folder's files, and adds up their digests. */
static int collect_files(uint64_t *digest) {
    static char content[WIDTH * HEIGHT * 8];
    DIR *listing = opendir(folder);
    int count = 0;
    CHECK(listing);
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char path[512];
        snprintf(path, sizeof path, "%s/%s", folder, entry->d_name);
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        FILE *file = fopen(path, "rb");
        CHECK(file);
        *digest += tl_hash(content, fread(content, 1, sizeof content, file), 0);
        CHECK(fclose(file) == 0 && unlink(path) == 0);
        count++;
    }
    closedir(listing);
    return count;
}

static tl_status batch_to_files(const job *self, tl_context *context, const tl_pipeline *steps,
                                tl_image *input, uint64_t *digest) {
    batch_state state = {.self = self};
    const tl_batch batch = {.struct_size = sizeof batch,
                            .count = BATCH_JOBS,
                            .user = &state,
                            .begin = begin_job,
                            .end = end_job};
    tl_status status = encode(self, context, NULL, input, &state.bytes, &state.size);
    if (status == TL_OK)
        status = tl_run_batch(context, steps, &batch, NULL);
    CHECK(state.begun == state.ended && collect_files(digest) == state.written);
    tl_free(state.bytes);
    return status == TL_OK ? state.failure : status;
}

/* A group of images, each with its own crop. */
static tl_status as_a_group(const job *self, tl_context *context, const tl_pipeline *steps,
                            tl_image *input, uint64_t *digest) {
    (void)self;
    const double sizes[BATCH_JOBS][2] = {{40, 30}, {17, 41}, {33, 33}};
    const tl_each each = {sizeof each, 2, .count = BATCH_JOBS, .numbers = *sizes};
    const tl_image_desc desc = desc_of("rgb:unorm8", 32, 32, 1);
    tl_image *outputs[BATCH_JOBS] = {NULL};
    tl_pipeline *own = NULL;
    tl_status status;
    (void)((status = tl_pipeline_create(&own)) ||
           (status =
                tl_pipeline_add_each(own, "crop", NULL, NULL, (const tl_each *[]){&each, NULL})) ||
           (status = tl_pipeline_append(own, steps)));
    for (int i = 0; i < BATCH_JOBS && status == TL_OK; i++)
        status = tl_image_create(NULL, &desc, TL_MEMORY_HOST, &outputs[i]);
    if (status == TL_OK)
        status = tl_run_images(context, own, (const tl_image *[]){input, input, input}, outputs,
                               BATCH_JOBS, NULL);
    for (int i = 0; i < BATCH_JOBS; i++) {
        *digest += status == TL_OK ? digest_of(outputs[i]) : 0;
        tl_image_free(outputs[i]);
    }
    tl_pipeline_free(own);
    return status;
}

static tl_status attempt(const job *self, uint64_t *digest) {
    const tl_context_options options = {
        .struct_size = sizeof options, .threads = self->threads, .device = self->device};
    const tl_image_desc desc = desc_of(self->format, WIDTH, HEIGHT, 1);
    tl_context *context = NULL;
    tl_pipeline *steps = NULL;
    tl_image *input = NULL;
    tl_status status;
    *digest = 0;
    (void)((status = tl_context_create(&options, &context)) ||
           (status = tl_pipeline_create(&steps)) ||
           (status = tl_pipeline_parse(steps, self->steps)) ||
           (status = tl_image_wrap(&desc, noise, &input)) ||
           (status = self->run(self, context, steps, input, digest)));
    /* A batch's messages went to its callback. */
    if (status != TL_OK && self->run != batch_to_files)
        CHECK(message_has("memory"));
    tl_image_free(input);
    tl_pipeline_free(steps);
    tl_context_free(context);
    tl_free_spare_blocks(); /* even if no context was made */
    return status;
}

static void check_job(job self) {
    uint64_t expected, digest;
    printf("%s, %d threads, %s %s %s: ", self.device, (int)self.threads, self.format,
           self.file_format ? self.file_format : "-", self.steps);
    fflush(stdout);
    CHECK_OK(attempt(&self, &expected));
    size_t errors = 0, first = 0;
    for (bool was_reached = true; was_reached; first++)
        for (int keeps_failing = 0; keeps_failing < 2; keeps_failing++) {
            scarce_memory_begin(first, keeps_failing);
            const tl_status status = attempt(&self, &digest);
            const scarce_report report = scarce_memory_end();
            if (report.leaked || (status == TL_OK ? digest != expected : status != TL_ERROR_MEMORY))
                fprintf(stderr, "with failure %zu: status %d\n", first, status);
            CHECK(report.leaked == 0);
            CHECK(status == TL_OK ? digest == expected : status == TL_ERROR_MEMORY);
            CHECK(status == TL_OK || report.refused > 0);
            errors += status != TL_OK;
            was_reached = report.refused > 0;
        }
    CHECK(errors > 0);
    printf("%zu allocations\n", first - 1);
}

static void check_steps_on_cpu(uint64_t threads) {
    static const char *const CASES[][2] = {
        {"rgb:unorm8", "--resize 32x32,fit=cover,filter=bicubic --normalize clip"},
        {"rgba:unorm8", "--resize 700x600,fit=pad,edge=mirror --flatten=red --flip vertical"},
        {"rgba:unorm16", "--resize 40x,light=linear --rotate 30 --convert bgra:half"},
        {"rgb:unorm8", "--gray=average --convolve lowpass5 --convolve highpass5,edge=wrap"},
        {"rgb:unorm8", "--blur 2 --sharpen 20 --box-blur 3 --convolve '0.1 0.2 0.1'"},
        {"rgb:unorm565", "--affine 1:0.2:0:0:1:0 --crop 70x30,fill=blue --threshold sauvola"},
        {"gray:unorm16", "--convert :float --thumbnail 30x30 --threshold otsu"}};
    for (size_t i = 0; i < TL_COUNT(CASES); i++)
        check_job((job){"cpu", threads, CASES[i][0], CASES[i][1], NULL, between_images});
}

static void check_files(uint64_t threads) {
    const tl_file_format_info *format;
    /* Large enough to go to its encoder in bands. */
    check_job(
        (job){"cpu", threads, "gray:unorm8", "--resize 2000x2000,filter=nearest", "png", to_bytes});
    for (size_t i = 0; (format = tl_file_format_at(i)); i++)
        if (format->can_write && strcmp(format->name, "raw") != 0)
            check_job((job){"cpu", threads, "rgba:unorm8", "--thumbnail 10x10", format->name,
                            through_bytes});
    check_job(
        (job){"cpu", threads, "rgb:unorm8", "--resize 50% --rotate 5", "bmp", batch_to_files});
}

static void check_cpu(void) {
    CHECK(mkdtemp(folder));
    for (uint64_t threads = 1; threads <= 3; threads += 2) {
        check_steps_on_cpu(threads);
        check_files(threads);
        check_job((job){"cpu", threads, "rgb:unorm8", "--resize 32x32", NULL, as_a_group});
    }
    CHECK(rmdir(folder) == 0);
}

static void check_gpu(const char *device) {
    check_job((job){device, 1, "rgb:unorm8", "--resize 32x32", NULL, between_images});
    tl_context *context = open_context(device);
    const bool is_real = tl_gpu_info(context->gpu)->is_gpu;
    tl_context_free(context);
    if (is_real)
        printf("skipped on %s: a group, which would open the device for each failure\n", device);
    else
        check_job((job){device, 1, "rgb:unorm8", "--resize 32x32", NULL, as_a_group});
}

/* Gives the number of requests. This device makes no pixels to compare. */
static size_t try_pretend_cuda(tl_image *input, size_t first, bool keeps_failing, size_t *errors) {
    tl_context *context = open_pretend_context(1);
    tl_pipeline *steps = pipeline_of("--resize 32x32");
    uint64_t digest = 0;
    scarce_memory_begin(first, keeps_failing);
    const tl_status status = as_a_group(NULL, context, steps, input, &digest);
    CHECK(status == TL_OK || (status == TL_ERROR_MEMORY && message_has("memory")));
    tl_pipeline_free(steps);
    close_pretend_context(context);
    tl_free_spare_blocks();
    const scarce_report report = scarce_memory_end();
    CHECK(report.leaked == 0 && pretend.alive == 0);
    CHECK(status == TL_OK || report.refused > 0);
    *errors += status != TL_OK;
    return report.requests;
}

/* CUDA launches a group together, in code that no other device reaches. Between its planning and
 * its launch it writes dozens of programs in the same way, so only some of those requests fail. */
static void check_pretend_cuda(void) {
    enum { PLANNING = 100, LAUNCHING = 40, STRIDE = 41 };
    const tl_image_desc desc = desc_of("rgb:unorm8", WIDTH, HEIGHT, 1);
    tl_image *input;
    size_t errors = 0;
    CHECK_OK(tl_image_wrap(&desc, noise, &input));
    const size_t requests = try_pretend_cuda(input, SIZE_MAX, false, &errors);
    for (size_t first = 0; first < requests; first++)
        if (first < PLANNING || first + LAUNCHING >= requests || first % STRIDE == 0)
            for (int keeps_failing = 0; keeps_failing < 2; keeps_failing++)
                try_pretend_cuda(input, first, keeps_failing, &errors);
    CHECK(errors > 0);
    printf("a pretended CUDA device: %zu allocations\n", requests);
    tl_image_free(input);
}

int main(void) {
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)random_bits(&seed);
    for (size_t i = 0; test_device(i); i++)
        if (strcmp(test_device(i), "cpu") == 0)
            check_cpu();
        else
            check_gpu(test_device(i));
    check_pretend_cuda();
    return 0;
}
