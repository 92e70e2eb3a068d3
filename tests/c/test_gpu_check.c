/* The known-answer check, against drivers that lie: the real one, with a compiler that spoils the
 * source. Each scene opens the device anew, and they share a cache as processes would. */
#include "execute/execute.h"
#include "gpu/device/driver.h"
#include "run/choose.h"
#include "support/trial.h"

#include <glob.h>
#include <string.h>
#include <unistd.h>

typedef struct lie {
    const char *driver, *truth, *falsehood; /* the last two are of one length */
} lie;

static const lie HONEST = {"Honest 1", "", ""};
static const lie MISCOUNTS = {"Liar 1", "+ 32768u) >> 16", "+ 32000u) >> 16"};
static const lie SCRIBBLES = {"Liar 2", "column < width; column++", "column <=width; column++"};
static const lie BALKS = {"Liar 3", "tl_words runs[", "tl_wordz runs["};
static const lie TINTS = {"Liar 4", "(4 - weight) >>", "(6 - weight) >>"};
static const lie DISCOLOURS = {"Liar 5", "91881 * cr", "91001 * cr"};

static const tl_gpu_driver *real;
static tl_gpu_driver lying;
static const lie *told;
static int launches, warnings;

static tl_status compile(tl_gpu *gpu, const char *source, const tl_gpu_entry *entry,
                         tl_text *binary, void **code) {
    char *spoilt = strdup(source), *place = strstr(spoilt, told->truth);
    if (place)
        memcpy(place, told->falsehood, strlen(told->falsehood));
    const tl_status status = real->compile(gpu, spoilt, entry, binary, code);
    free(spoilt);
    return status;
}

static tl_status launch(tl_gpu *gpu, void *queue, void *code, const tl_gpu_grid *grid) {
    launches++;
    return real->launch(gpu, queue, code, grid);
}

static tl_context *open_with(const char *device, const lie *its) {
    tl_context *context = open_context(device);
    tl_gpu *gpu = context->gpu;
    real = gpu->driver;
    lying = *real;
    lying.compile = compile;
    lying.launch = launch;
    gpu->driver = &lying;
    gpu->is_tested = false;
    snprintf(gpu->about.driver, sizeof gpu->about.driver, "%s", its->driver);
    told = its;
    launches = warnings = 0;
    return context;
}

static void check_honest(const char *device) {
    for (int is_warm = 0; is_warm < 2; is_warm++) {
        tl_context *context = open_with(device, &HONEST);
        check_steps(context, "--gray", desc_of("rgb:unorm8", 41, 30, 1));
        CHECK(launches == (is_warm ? 1 : 2));
        check_steps(context, "--gray", desc_of("rgb:unorm8", 900, 700, 1));
        CHECK(launches == (is_warm ? 2 : 3));
        tl_context_free(context);
    }
}

/* The pixels are black, so they could not show the lie themselves. */
static void check_named(const char *device, const lie *its, const char *steps, int checks) {
    static uint8_t black[30][41][3], result[30][41][3];
    tl_pipeline *pipeline = pipeline_of(steps);
    const tl_image_desc input = desc_of("rgb:unorm8", 41, 30, 1);
    tl_image_desc output = {.struct_size = sizeof output};
    tl_image *from, *to;
    CHECK_OK(tl_pipeline_output(pipeline, &input, &output));
    CHECK_OK(tl_image_wrap(&input, black, &from));
    CHECK_OK(tl_image_wrap(&output, result, &to));
    for (int is_warm = 0; is_warm < 2; is_warm++) {
        tl_context *context = open_with(device, its);
        memset(result, 7, sizeof result);
        for (int again = 0; again < 2; again++)
            CHECK_FAILS(tl_run_images(context, pipeline, (const tl_image *[]){from}, &to, 1, NULL),
                        TL_ERROR_DEVICE, its->driver);
        CHECK(launches == (is_warm ? 0 : checks) && result[0][0][0] == 7);
        tl_context_free(context);
    }
    tl_image_free(from);
    tl_image_free(to);
    tl_pipeline_free(pipeline);
}

static void count_warning(void *user, const char *message) {
    (void)user;
    CHECK(strstr(message, told->driver));
    warnings++;
}

static void check_auto(const char *device, const lie *its, const char *steps) {
    tl_context *named = open_with(device, its), *automatic = open_context("auto");
    automatic->for_speed = tl_gpu_retain(named->gpu);
    tl_pipeline *pipeline = pipeline_of(steps);
    const tl_image_desc input = desc_of("rgb:unorm8", 141, 90, 2);
    trial one = trial_create(pipeline, input, NULL, NULL);
    tl_work work = {.to = one.to.host};
    const tl_plan_request request = {pipeline, .input = tl_shape_of_desc(&input)};
    tl_gpu *chosen;
    CHECK_OK(tl_context_plan(automatic, &request, &work.plan));
    work.from = tl_view_crop(&one.from.host, work.plan->window);
    const tl_run_options options = {sizeof options, .warning = count_warning};
    tl_monitor monitor;
    CHECK_OK(tl_monitor_start(&monitor, &options));
    CHECK_OK(tl_monitor_finish(&monitor, tl_execute(automatic, named->gpu, &work, &monitor, 1)));
    trial_check(&one);
    CHECK(warnings == 1 && tl_gpu_is_distrusted(named->gpu));
    tl_plan_release(work.plan);

    const tl_image_desc large = desc_of("rgb:unorm8", 4000, 3000, 1);
    tl_pipeline *slow = pipeline_of("--blur 100");
    CHECK_OK(tl_context_plan(automatic, &(tl_plan_request){slow, .input = tl_shape_of_desc(&large)},
                             &work.plan));
    CHECK_OK(tl_choose_device(automatic, work.plan, (tl_errand){.times = 1e6}, &chosen));
    CHECK(!chosen);
    tl_plan_release(work.plan);
    trial_free(&one);
    tl_pipeline_free(slow);
    tl_pipeline_free(pipeline);
    tl_context_free(automatic);
    tl_context_free(named);
}

static void check_frames(const char *device) {
    static uint8_t planes[12][16], result[8][16][3];
    const tl_image_desc stack = desc_of("gray:unorm8", 16, 12, 1),
                        rgb = desc_of("rgb:unorm8", 16, 8, 1);
    tl_context *context = open_with(device, &TINTS);
    tl_image *both, *frame, *to;
    CHECK_OK(tl_image_wrap(&stack, planes, &both));
    CHECK_OK(tl_image_wrap(&rgb, result, &to));
    CHECK_OK(tl_image_from_yuv("nv12", &both, 1, &frame));
    const tl_image *from[] = {frame};
    CHECK_FAILS(tl_run_images(context, NULL, from, &to, 1, NULL), TL_ERROR_DEVICE, TINTS.driver);
    context->is_auto = true; /* so the CPU steps in */
    CHECK_OK(tl_run_images(context, NULL, from, &to, 1, NULL));
    CHECK(result[7][15][0] == 0 && result[7][15][1] == 136); /* the green of zeros, by BT.601 */
    tl_image_free(both);
    tl_image_free(frame);
    tl_image_free(to);
    tl_context_free(context);
}

static void check_jpeg(const char *device) {
    static uint8_t black[16][16][3];
    const tl_image_desc rgb = desc_of("rgb:unorm8", 16, 16, 1);
    tl_context *cpu = open_context("cpu"), *context = open_with(device, &DISCOLOURS);
    tl_image *image;
    tl_source *pixels, *file;
    tl_sink *encoded, *decoded;
    void *bytes;
    size_t size;
    CHECK_OK(tl_image_wrap(&rgb, black, &image));
    CHECK_OK(tl_source_from_image(image, &pixels));
    CHECK_OK(tl_sink_to_memory(&encoded));
    if (tl_sink_set(encoded, "format", "jpeg") == TL_OK &&
        tl_run(cpu, NULL, pixels, encoded, NULL) == TL_OK) {
        CHECK_OK(tl_sink_take_bytes(encoded, &bytes, &size));
        CHECK_OK(tl_source_from_memory(bytes, size, &file));
        CHECK_OK(tl_source_set(file, "decode", "gpu"));
        CHECK_OK(tl_sink_to_image(image, &decoded));
        CHECK_FAILS(tl_run(context, NULL, file, decoded, NULL), TL_ERROR_DEVICE,
                    "Liar 5 decodes JPEG wrongly");
        tl_sink_free(decoded);
        tl_source_free(file);
        tl_free(bytes);
    } else {
        puts("skipped the lying JPEG decoder: this build has no libjpeg");
    }
    tl_sink_free(encoded);
    tl_source_free(pixels);
    tl_image_free(image);
    tl_context_free(context);
    tl_context_free(cpu);
}

static void remove_cache(const char *folder) {
    char pattern[64];
    glob_t found;
    snprintf(pattern, sizeof pattern, "%s/*", folder);
    CHECK(glob(pattern, 0, NULL, &found) == 0);
    for (size_t i = 0; i < found.gl_pathc; i++)
        CHECK(unlink(found.gl_pathv[i]) == 0);
    globfree(&found);
    CHECK(rmdir(folder) == 0);
}

int main(void) {
    for (size_t i = 0; test_gpu("", i); i++) {
        const char *device = test_gpu("", i);
        char folder[] = "/tmp/trilobe-cache-XXXXXX";
        CHECK(mkdtemp(folder) && setenv("TRILOBE_CACHE_DIR", folder, 1) == 0);
        check_honest(device);
        check_named(device, &MISCOUNTS, "--gray", 1);
        check_named(device, &SCRIBBLES, "--gray", 1);
        check_named(device, &BALKS, "--gray", 0);
        check_auto(device, &MISCOUNTS, "--resize 70x50,filter=nearest --gray --flip vertical");
        check_auto(device, &BALKS, "--crop 100x60 --gray");
        check_frames(device);
        check_jpeg(device);
        remove_cache(folder);
    }
    return 0;
}
