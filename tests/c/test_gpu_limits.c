/* Images beyond what a device holds or a launch reaches. The largest need a real GPU.
 *
 *     test_gpu_limits [tiles|long|huge] */
#include "api/context.h"
#include "base/numbers.h"
#include "gpu/device/driver.h"
#include "support/trial.h"

#define RGB "rgb:unorm8"

/* The first few share their kernels with other tests, which spares compiling on a processor. */
enum { BASIC_STEPS = 3 };
static const char *const STEPS[] = {"--gray",
                                    "--resize 61%,filter=nearest",
                                    "--resize 61%",
                                    "--resize 130%,light=linear",
                                    "--flip vertical --blur 3",
                                    "--gray=average --convolve lowpass5 --convolve highpass5",
                                    "--convolve emboss,edge=blank",
                                    "--box-blur 7",
                                    "--convert :float --box-blur 4",
                                    "--sharpen 12",
                                    "--threshold sauvola",
                                    "--rotate 180 --flip horizontal",
                                    "--affine 1:0:0.3:0:1:-0.6"};

/* ---- Tiles ---------------------------------------------------------------------------------- */

static const tl_gpu_driver *real_driver;
static size_t borrowed, most_borrowed;

/* The block of tables is kept beside the limit, and with no limit a block of scratch memory. */
static size_t counted(size_t bytes) {
    return bytes >= 1 << 20 && !(bytes & (bytes - 1)) ? 0 : bytes;
}

static tl_status borrow(tl_gpu *gpu, void *queue, size_t bytes, void **base) {
    borrowed += counted(bytes);
    most_borrowed = borrowed > most_borrowed ? borrowed : most_borrowed;
    return real_driver->borrow(gpu, queue, bytes, base);
}

static void give_back(tl_gpu *gpu, void *queue, size_t bytes, void *base) {
    borrowed -= counted(bytes);
    real_driver->give_back(gpu, queue, bytes, base);
}

static void count_warning(void *user, const char *message) {
    *(int *)user += strstr(message, "the CPU does that part") != NULL;
}

/* Gives how often the CPU had to step in. */
static int check_tiled(tl_context *context, const char *steps, tl_image_desc input, size_t limit) {
    tl_pipeline *pipeline = pipeline_of(steps);
    uint64_t seed = 3;
    int warnings = 0;
    const tl_run_options options = {sizeof options, .user = &warnings, .warning = count_warning};
    trial one = trial_create(pipeline, input, NULL, &seed);
    if (!context->gpu->is_tested) /* its programs' checks take memory of their own */
        CHECK_OK(trial_run(context, pipeline, &one, NULL));
    most_borrowed = 0;
    CHECK(one.from.size + one.to.size > limit);
    CHECK_OK(trial_run(context, pipeline, &one, &options));
    CHECK(borrowed == 0 && most_borrowed <= limit && (most_borrowed > 0 || warnings));
    trial_check(&one);
    trial_free(&one);
    tl_pipeline_free(pipeline);
    return warnings;
}

static void check_tiles(const char *device, size_t step_count) {
    enum { LIMIT = 300000, LARGEST = 60000 };
    const tl_context_options options = {sizeof options, .max_device_memory = LIMIT,
                                        .device = device};
    tl_context *context;
    CHECK_OK(tl_context_create(&options, &context));
    tl_gpu *gpu = context->gpu;
    tl_gpu_driver counting = *(real_driver = gpu->driver);
    counting.borrow = borrow;
    counting.give_back = give_back;
    gpu->driver = &counting;
    for (size_t i = 0; i < step_count; i++) {
        CHECK(check_tiled(context, STEPS[i], desc_of(RGB, 701, 503, 1), LIMIT) == 0);
        CHECK(check_tiled(context, STEPS[i], desc_of(RGB, 250, 230, 5), LIMIT) == 0);
    }
    CHECK(check_tiled(context, "--gray", desc_of(RGB, 400001, 1, 1), LIMIT) == 0);
    CHECK(check_tiled(context, "--threshold otsu", desc_of("gray:unorm8", 701, 503, 1), LIMIT) ==
          1);
    CHECK(check_tiled(context, "--resize 1x1", desc_of(RGB, 701, 503, 1), LIMIT) == 1);
    /* Off the diagonal, single pixels look past a mirrored edge and need the whole input. */
    CHECK(check_tiled(context,
                      "--affine 0.521739130:-0.478260870:-43.043478261:0.478260870:-0.521739130:"
                      "-16.956521739,size=40x40,edge=mirror,filter=bilinear",
                      desc_of(RGB, 701, 503, 1), LIMIT) > 0);
    if (step_count > BASIC_STEPS) {
        tl_image_desc volume = desc_of(RGB, 90, 80, 40);
        volume.kind = TL_KIND_3D;
        CHECK(check_tiled(context, "--resize 70x60x31", volume, LIMIT) == 0);
        CHECK(check_tiled(context, "--rotate 45", desc_of(RGB, 701, 503, 1), LIMIT) == 0);
        check_tiled(context, "--convolve emboss,edge=wrap", desc_of(RGB, 701, 503, 1), LIMIT);
    }

    const uint64_t largest = gpu->about.info.largest_allocation;
    gpu->about.info.largest_allocation = LARGEST;
    context->max_device_memory = 0;
    CHECK(check_tiled(context, STEPS[2], desc_of(RGB, 701, 503, 1), 3 * LARGEST) == 0);
    gpu->about.info.largest_allocation = largest;
    gpu->driver = real_driver;
    tl_context_free(context);
}

/* ---- Long sides ----------------------------------------------------------------------------- */

static void check_long_sides(tl_context *context, size_t step_count) {
    /* A group takes several rows, and a grid has 65,535 groups along y and z. */
    const int64_t rows = step_count > BASIC_STEPS ? 4300000 : 450000;
    for (size_t i = 0; i < step_count; i++) {
        check_steps(context, STEPS[i], desc_of(RGB, 140001, 3, 1));
        if (i == 1 || step_count > BASIC_STEPS) {
            check_steps(context, STEPS[i], desc_of(RGB, 2, rows, 1));
            check_steps(context, STEPS[i], desc_of(RGB, 3, 2, 66000));
        }
    }
}

/* ---- More bytes than 32 bits count ---------------------------------------------------------- */

enum { HUGE_WIDTH = 38001, HUGE_HEIGHT = 38000, BAND = 400, COMPARED = 100 };

static tl_image *last_rows(tl_image *image, int64_t rows) {
    const tl_image_desc *desc = tl_image_describe(image);
    const tl_region region = {0, desc->height - rows, 0, desc->width, rows, 1};
    tl_image *part;
    CHECK_OK(tl_image_view(image, &region, &part));
    return part;
}

/* The last rows of the result come from the last rows of the input alone, so the CPU needs only
 * those. */
static void check_huge(tl_context *context, const char *steps, tl_image *from,
                       const guarded *band) {
    tl_pipeline *pipeline = pipeline_of(steps);
    tl_context *cpu = open_context("cpu");
    tl_image_desc output = {.struct_size = sizeof output};
    tl_image *to;
    CHECK_OK(tl_pipeline_output(pipeline, tl_image_describe(from), &output));
    CHECK_OK(tl_image_create(context, &output, TL_MEMORY_DEVICE, &to));
    CHECK_OK(tl_run_images(context, pipeline, (const tl_image *[]){from}, &to, 1, NULL));

    CHECK_OK(tl_pipeline_output(pipeline, tl_image_describe(band->image), &output));
    guarded expected = guarded_create(&output, NULL, NULL),
            found = guarded_create(&output, NULL, NULL);
    CHECK_OK(
        tl_run_images(cpu, pipeline, (const tl_image *[]){band->image}, &expected.image, 1, NULL));
    tl_image *end = last_rows(to, output.height);
    CHECK_OK(tl_image_read(end, NULL, found.block, 0));
    const tl_rect rect = {0, output.height - COMPARED, output.width, COMPARED};
    const tl_view wanted = tl_view_crop(&expected.host, rect),
                  got = tl_view_crop(&found.host, rect);
    if (!same_samples(&wanted, &got, output.format))
        check_failed(__FILE__, __LINE__, steps);
    guarded_free(&expected);
    guarded_free(&found);
    tl_image_free(end);
    tl_image_free(to);
    tl_context_free(cpu);
    tl_pipeline_free(pipeline);
}

static void check_huge_images(const char *device) {
    static const char *const HUGE_STEPS[] = {"--convert bgr",
                                             "--flip horizontal",
                                             "--resize 50%",
                                             "--resize 50%,light=linear",
                                             "--blur 2",
                                             "--blur 12",
                                             "--box-blur 3",
                                             "--convolve emboss",
                                             "--gray --convolve lowpass5 --convolve highpass5",
                                             "--threshold sauvola",
                                             "--affine 1:0:0.3:0:1:-0.6"};
    const tl_context_options options = {sizeof options, .max_pixels = (uint64_t)1 << 32,
                                        .device = device};
    tl_context *context;
    CHECK_OK(tl_context_create(&options, &context));
    const tl_device_info *about = tl_gpu_info(context->gpu);
    if (!about->is_gpu || about->memory < (uint64_t)40 << 30) {
        printf("skipped on %s: images over 4 GiB, which need a GPU with 40 GiB\n", device);
        tl_context_free(context);
        return;
    }
    const tl_image_desc desc = desc_of(RGB, HUGE_WIDTH, HUGE_HEIGHT, 1),
                        few = desc_of(RGB, HUGE_WIDTH, BAND, 1);
    tl_image *from;
    uint64_t seed = 4;
    guarded band = guarded_create(&few, NULL, NULL);
    for (size_t i = 0; i < band.size; i++)
        band.block[i] = (uint8_t)random_bits(&seed);
    CHECK_OK(tl_image_create(context, &desc, TL_MEMORY_DEVICE, &from));
    tl_image *end = last_rows(from, BAND);
    CHECK_OK(tl_image_write(end, NULL, band.block, 0));
    for (size_t i = 0; i < TL_COUNT(HUGE_STEPS); i++)
        check_huge(context, HUGE_STEPS[i], from, &band);
    guarded_free(&band);
    tl_image_free(end);
    tl_image_free(from);
    tl_context_free(context);
}

static bool is_chosen(int count, char **arguments, const char *part) {
    return count < 2 || strcmp(arguments[1], part) == 0;
}

int main(int count, char **arguments) {
    for (size_t i = 0; test_gpu("", i); i++) {
        tl_context *context = open_context(test_gpu("", i));
        const size_t step_count = can_afford_more(context) ? TL_COUNT(STEPS) : BASIC_STEPS;
        if (is_chosen(count, arguments, "tiles"))
            check_tiles(test_gpu("", i), step_count);
        if (is_chosen(count, arguments, "long"))
            check_long_sides(context, step_count);
        if (is_chosen(count, arguments, "huge"))
            check_huge_images(test_gpu("", i));
        tl_context_free(context);
    }
    return 0;
}
