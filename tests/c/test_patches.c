/* A batch whose images have each their own line of steps, into destinations that are stored as
 * patches. Each sample must lie where the header says, and be that of a plain run on the CPU. */
#include "base/numbers.h"
#include "support/trial.h"

enum { IMAGES = 3, COPIES = 2, LINE = 160, LONG_ROW = 1024 };

static const char *const ENDINGS[] = {"--normalize clip", "", "--normalize clip,type=half"};
static const char *const LINES[] = {"--resize %dx%d,filter=bicubic,match=torchvision",
                                    "--flip vertical --resize %dx%d",
                                    "--resize 21x --crop %dx%d-3-2,fill=red",
                                    "--resize %dx%d,match=opencv",
                                    "--resize %dx%d,fit=cover --equalize",
                                    "--resize %dx%d,precision=high"};

typedef struct grid {
    int64_t width, height, columns, rows, merge;
} grid;

/* The place in the order of the header: squares row by row, and patches row by row in each. */
static tl_rect place_of(grid cut, int64_t patch) {
    const int64_t square = patch / (cut.merge * cut.merge),
                  inside = patch % (cut.merge * cut.merge);
    const int64_t squares_across = cut.columns / cut.merge;
    return (tl_rect){(square % squares_across * cut.merge + inside % cut.merge) * cut.width,
                     (square / squares_across * cut.merge + inside / cut.merge) * cut.height,
                     cut.width, cut.height};
}

typedef struct destination {
    grid cut;
    guarded all; /* the copies follow each other */
    tl_image *image;
} destination;

static destination make_destination(tl_format format, tl_context *device, int64_t copies,
                                    uint64_t *seed) {
    destination made = {.cut = {random_between(seed, 1, 20), random_between(seed, 1, 20),
                                .merge = random_between(seed, 1, 2)}};
    made.cut.columns = made.cut.merge * random_between(seed, 1, 7);
    if (random_between(seed, 0, 3) == 0) /* rows that end just past one of the CPU's strips */
        made.cut.columns += made.cut.merge * (LONG_ROW / (made.cut.merge * made.cut.width));
    made.cut.rows = made.cut.merge * random_between(seed, 1, 4);
    const int64_t count = made.cut.columns * made.cut.rows;
    const tl_image_desc desc = {sizeof desc,
                                random_between(seed, 0, 1) ? TL_IMAGE_PLANAR : 0,
                                format,
                                TL_KIND_2D_ARRAY,
                                made.cut.width,
                                made.cut.height,
                                .slices = count * copies};
    made.all = guarded_create(&desc, NULL, device);
    guarded_upload(&made.all);
    tl_image *parts[COPIES];
    for (int64_t i = 0; i < copies; i++)
        CHECK_OK(tl_image_view(made.all.image,
                               &(tl_region){0, 0, i * count, desc.width, desc.height, count},
                               &parts[i]));
    CHECK_OK(tl_image_from_patches(parts, (size_t)copies, made.cut.columns, made.cut.merge,
                                   &made.image));
    for (int64_t i = 0; i < copies; i++)
        tl_image_free(parts[i]);
    return made;
}

static void check_destination(destination *made, const guarded *expected, tl_format format) {
    guarded_download(&made->all);
    for (int64_t slice = 0; slice < made->all.host.slices; slice++) {
        const tl_view patch = tl_view_slices(&made->all.host, slice, 1);
        const tl_view part = tl_view_crop(
            &expected->host, place_of(made->cut, slice % (made->cut.columns * made->cut.rows)));
        CHECK(same_samples(&part, &patch, format));
    }
    CHECK(guarded_is_intact(&made->all));
    tl_image_free(made->image);
    guarded_free(&made->all);
}

static void check_case(tl_context *context, tl_context *device, uint64_t number) {
    uint64_t seed = number + 1;
    const char *ending = ENDINGS[number / 2 % TL_COUNT(ENDINGS)];
    tl_pipeline *last = pipeline_of(ending), *all;
    tl_image_desc output = {.struct_size = sizeof output};
    const tl_image_desc any = desc_of("rgb:unorm8", 1, 1, 1);
    CHECK_OK(tl_pipeline_output(last, &any, &output));
    char lines[IMAGES][LINE], whole[2 * LINE];
    const char *texts[IMAGES];
    const tl_image *from[IMAGES];
    tl_image *to[IMAGES];
    destination made[IMAGES];
    trial plain[IMAGES];
    const size_t count = number % 2 ? 1 : IMAGES;
    for (size_t i = 0; i < count; i++) {
        made[i] = make_destination(output.format, device, random_between(&seed, 1, COPIES), &seed);
        const grid cut = made[i].cut;
        snprintf(lines[i], LINE, LINES[(number + i) % TL_COUNT(LINES)],
                 (int)(cut.width * cut.columns), (int)(cut.height * cut.rows));
        snprintf(whole, sizeof whole, "%.150s %s", texts[i] = lines[i], ending);
        tl_pipeline *own = pipeline_of(whole);
        plain[i] = trial_create(own,
                                desc_of("rgb:unorm8", random_between(&seed, 20, 400),
                                        random_between(&seed, 20, 300), 1),
                                device, &seed);
        tl_pipeline_free(own);
        from[i] = plain[i].from.image;
        to[i] = made[i].image;
    }
    CHECK_OK(tl_pipeline_create(&all));
    CHECK_OK(tl_pipeline_parse_each(all, texts, count));
    CHECK_OK(tl_pipeline_append(all, last));
    CHECK_OK(tl_run_images(context, all, from, to, count, NULL));
    for (size_t i = 0; i < count; i++) {
        check_destination(&made[i], &plain[i].expected, output.format);
        trial_free(&plain[i]);
    }
    tl_pipeline_free(all);
    tl_pipeline_free(last);
}

static void check_refusals(void) {
    tl_context *context = open_context("cpu");
    tl_pipeline *steps = pipeline_of("");
    const tl_image_desc desc = desc_of("rgb:unorm8", 4, 4, 6);
    guarded all = guarded_create(&desc, NULL, NULL);
    tl_image *twice[] = {all.image, all.image}, *patches;
    CHECK(tl_image_from_patches(twice, 1, 4, 1, &patches) == TL_ERROR_ARGUMENT);
    CHECK(tl_image_from_patches(twice, 1, 2, 2, &patches) == TL_ERROR_ARGUMENT);
    CHECK(tl_image_from_patches(twice, 2, 3, 1, &patches) == TL_ERROR_ARGUMENT);
    CHECK_OK(tl_image_from_patches(twice, 1, 3, 1, &patches));
    guarded plain = guarded_create(
        &(tl_image_desc){sizeof desc, .format = desc.format, .width = 12, .height = 8}, NULL, NULL);
    CHECK(tl_run_images(context, steps, (const tl_image *[]){patches}, &plain.image, 1, NULL) ==
          TL_ERROR_ARGUMENT);
    CHECK(tl_image_read(patches, NULL, plain.block, 0) == TL_ERROR_ARGUMENT);
    CHECK(tl_pipeline_parse_each(steps, (const char *[]){"--gray", "--blur x"}, 2) ==
          TL_ERROR_ARGUMENT);
    CHECK(strstr(tl_error_message(), "image 1") && tl_pipeline_entries(steps) == 0);
    tl_image_free(patches);
    guarded_free(&plain);
    guarded_free(&all);
    tl_pipeline_free(steps);
    tl_context_free(context);
}

int main(int count, char **arguments) {
    check_refusals();
    for (size_t i = 0; test_device(i); i++) {
        tl_context *context = open_context(test_device(i));
        const bool is_cpu = strcmp(test_device(i), "cpu") == 0;
        const uint64_t cases = count > 1                  ? strtoull(arguments[1], NULL, 10)
                               : is_cpu                   ? 300
                               : can_afford_more(context) ? 24
                                                          : 4;
        for (uint64_t number = 0; number < cases; number++)
            check_case(context, is_cpu || number % 5 == 3 ? NULL : context, number);
        tl_context_free(context);
    }
    return 0;
}
