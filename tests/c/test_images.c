/* Images in memory, on every device: kinds, regions, views, lifetimes and misuse. */
#include "base/numbers.h"
#include "support/check.h"

#include <string.h>

#define GRAY8 TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8)

enum { WIDTH = 13, HEIGHT = 7, SLICES = 3 };

static tl_image_desc gray(tl_kind kind, int64_t width, int64_t height, int64_t slices) {
    return (tl_image_desc){.struct_size = sizeof(tl_image_desc),
                           .format = GRAY8,
                           .kind = kind,
                           .width = width,
                           .height = height,
                           .slices = slices};
}

static tl_image *create(tl_context *context, tl_image_desc desc, tl_memory memory) {
    tl_image *image;
    CHECK_OK(tl_image_create(context, &desc, memory, &image));
    return image;
}

static void regions_are_read_written_and_viewed(tl_context *context, tl_memory memory) {
    uint8_t all[SLICES][HEIGHT][WIDTH], found[SLICES][HEIGHT][WIDTH];
    for (size_t i = 0; i < sizeof all; i++)
        ((uint8_t *)all)[i] = (uint8_t)i;
    tl_image *image = create(context, gray(TL_KIND_3D, WIDTH, HEIGHT, SLICES), memory), *view;
    CHECK_OK(tl_image_write(image, NULL, all, 0));

    const tl_region part = {.x = 4, .y = 2, .slice = 1, .width = 3, .height = 2, .slices = 2};
    uint8_t padded[2][2][5] = {{{0}}};
    CHECK_OK(tl_image_read(image, &part, padded, 5));
    for (int slice = 0; slice < 2; slice++)
        for (int y = 0; y < 2; y++) {
            CHECK(memcmp(padded[slice][y], &all[1 + slice][2 + y][4], 3) == 0);
            CHECK(padded[slice][y][3] == 0 && padded[slice][y][4] == 0);
        }

    CHECK_OK(tl_image_view(image, &part, &view));
    CHECK_OK(tl_image_write(view, &(tl_region){2, 1, 1, 1, 1, 1}, "\7", 0));
    all[2][3][6] = 7;
    CHECK_OK(tl_image_read(image, NULL, found, 0));
    CHECK(memcmp(all, found, sizeof all) == 0);

    tl_image_free(image); /* the view keeps the pixels alive */
    CHECK_OK(tl_image_read(view, NULL, padded, 5));
    CHECK(padded[1][1][2] == 7 && padded[0][0][0] == all[1][2][4]);
    CHECK_FAILS(tl_image_read(view, &(tl_region){1, 0, 0, 3, 1, 1}, found, 0), TL_ERROR_ARGUMENT,
                "not inside");
    CHECK_FAILS(tl_image_read(view, &(tl_region){INT64_MAX, 0, 0, 2, 1, 1}, found, 0),
                TL_ERROR_ARGUMENT, "not inside");
    CHECK_FAILS(tl_image_read(view, NULL, found, 2), TL_ERROR_ARGUMENT, "row stride");
    tl_image_free(view);
}

/* Halving with a box averages neighbours: 0 and 10 give 5, and so on. */
static void every_kind_is_resized(tl_context *context) {
    for (tl_kind kind = TL_KIND_2D; kind <= TL_KIND_1D_ARRAY; kind++) {
        const bool is_line = kind >= TL_KIND_1D;
        const bool has_slices =
            kind == TL_KIND_2D_ARRAY || kind == TL_KIND_3D || kind == TL_KIND_1D_ARRAY;
        const int height = is_line ? 1 : 2, slices = has_slices ? 3 : 1;
        uint8_t pixels[3 * 2 * 4], result[3 * 2];
        for (int i = 0; i < slices * height * 4; i++)
            pixels[i] = (uint8_t)(10 * (i % 4) + 50 * (i / 4 / height));
        tl_image *from = create(context, gray(kind, 4, height, slices), TL_MEMORY_DEVICE);
        tl_image *to = create(context, gray(kind, 2, 1, slices), TL_MEMORY_DEVICE);
        CHECK_OK(tl_image_write(from, NULL, pixels, 0));
        CHECK_OK(tl_resize(context, from, to, TL_FILTER_BOX));
        CHECK_OK(tl_image_read(to, NULL, result, 0));
        for (int slice = 0; slice < slices; slice++)
            CHECK(result[2 * slice] == 5 + 50 * slice && result[2 * slice + 1] == 25 + 50 * slice);
        tl_image_free(from);
        tl_image_free(to);
    }
}

static void bottom_up_bgra_becomes_planar_rgb(tl_context *context) {
    uint8_t frame[2][12] = {{1, 2, 3, 4, 5, 6, 7, 8}, {11, 12, 13, 14, 15, 16, 17, 18}}, planes[12];
    tl_image_desc in = gray(TL_KIND_2D, 2, 2, 1), out = in;
    in.format = TL_FORMAT(TL_ORDER_BGRA, TL_TYPE_UNORM8);
    in.y_stride = -12;
    out.format = TL_FORMAT(TL_ORDER_RGB, TL_TYPE_UNORM8);
    out.flags = TL_IMAGE_PLANAR;
    tl_image *from, *to;
    CHECK_OK(tl_image_wrap(&in, frame[1], &from));
    CHECK_OK(tl_image_wrap(&out, planes, &to));
    CHECK_OK(tl_convert(context, from, to));
    CHECK(memcmp(planes, (uint8_t[]){13, 17, 3, 7, 12, 16, 2, 6, 11, 15, 1, 5}, 12) == 0);
    tl_image_free(from);
    tl_image_free(to);
}

static void wrong_descriptions_are_refused(void) {
    uint8_t pixel;
    tl_image_desc wrong[10];
    for (size_t i = 0; i < TL_COUNT(wrong); i++)
        wrong[i] = gray(TL_KIND_2D, 4, 4, 1);
    wrong[0].struct_size = 0;
    wrong[1].width = 0;
    wrong[2].height = -1;
    wrong[3].width = (1 << 24) + 1;
    wrong[4].format = TL_FORMAT(TL_ORDER_RGBA, TL_TYPE_UNORM565);
    wrong[5].kind = 99;
    wrong[6].kind = TL_KIND_1D;
    wrong[7].slices = 2;
    wrong[8].y_stride = INT64_MAX;
    wrong[9].y_stride = INT64_MIN;
    for (size_t i = 0; i < TL_COUNT(wrong); i++) {
        tl_image *image = (tl_image *)&pixel;
        CHECK(tl_image_wrap(&wrong[i], &pixel, &image) != TL_OK && !image && *tl_error_message());
    }
}

/* A program built against a later header works if it leaves the new fields at zero. */
static void longer_structs_are_taken(void) {
    struct {
        tl_image_desc desc;
        uint64_t later;
    } longer = {gray(TL_KIND_2D, 4, 4, 1), 0};
    longer.desc.struct_size = sizeof longer;
    tl_image *image;
    CHECK_OK(tl_image_create(NULL, &longer.desc, TL_MEMORY_HOST, &image));
    tl_image_free(image);
    longer.later = 1;
    CHECK(tl_image_create(NULL, &longer.desc, TL_MEMORY_HOST, &image) != TL_OK);
}

static void null_is_an_error_and_frees_take_it(tl_context *context) {
    tl_image *image = create(context, gray(TL_KIND_2D, 2, 2, 1), TL_MEMORY_HOST), *made;
    tl_image_desc desc = gray(TL_KIND_2D, 2, 2, 1);
    tl_format format;
    const tl_status statuses[] = {
        tl_context_create(NULL, NULL),
        tl_device_list_create(NULL),
        tl_format_parse(NULL, &format),
        tl_format_parse("rgb:unorm8", NULL),
        tl_image_create(context, NULL, TL_MEMORY_HOST, &made),
        tl_image_create(NULL, &desc, TL_MEMORY_DEVICE, &made),
        tl_image_wrap(&desc, NULL, &made),
        tl_image_wrap_cuda(NULL, &desc, NULL, &made),
        tl_image_wrap_opencl(NULL, &desc, NULL, 0, &made),
        tl_image_view(NULL, NULL, &made),
        tl_image_read(image, NULL, NULL, 0),
        tl_pipeline_create(NULL),
        tl_pipeline_add(NULL, "gray", NULL),
        tl_pipeline_parse(NULL, "--gray"),
        tl_pipeline_output(NULL, NULL, &desc),
        tl_run_images(NULL, NULL, NULL, NULL, 0, NULL),
        tl_run_images(context, NULL, (const tl_image *[]){NULL}, &image, 1, NULL),
        tl_resize(context, image, NULL, TL_FILTER_BOX),
        tl_resize(context, image, image, (tl_filter)99),
        tl_convert(context, NULL, image),
        tl_run(context, NULL, NULL, NULL, NULL),
        tl_run_batch(context, NULL, NULL, NULL),
        tl_bench(context, NULL, image, NULL),
    };
    for (size_t i = 0; i < TL_COUNT(statuses); i++)
        CHECK(statuses[i] == TL_ERROR_ARGUMENT);
    tl_image_free(image);
    tl_image_free(NULL);
    tl_context_free(NULL);
    tl_pipeline_free(NULL);
    tl_source_free(NULL);
    tl_sink_free(NULL);
    tl_device_list_free(NULL);
    tl_free(NULL);
}

int main(void) {
    wrong_descriptions_are_refused();
    longer_structs_are_taken();
    for (size_t i = 0; test_device(i); i++) {
        tl_context *context = open_context(test_device(i));
        for (tl_memory memory = TL_MEMORY_HOST; memory <= TL_MEMORY_DEVICE; memory++)
            regions_are_read_written_and_viewed(context, memory);
        every_kind_is_resized(context);
        bottom_up_bgra_becomes_planar_rgb(context);
        null_is_an_error_and_frees_take_it(context);
        tl_image *survivor = create(context, gray(TL_KIND_2D, 1, 1, 1), TL_MEMORY_DEVICE);
        tl_context_free(context); /* handles are freed in any order */
        CHECK_OK(tl_image_write(survivor, NULL, "x", 0));
        tl_image_free(survivor);
    }
    return 0;
}
