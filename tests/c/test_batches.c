/* A batch equals its images run one by one on the CPU, whatever joins or fails beside them.
 *
 *     test_batches [ROUNDS [FIRST]] */
#include "base/numbers.h"
#include "base/text.h"
#include "support/cases.h"
#include "support/trial.h"

#include <math.h>
#include <string.h>

enum { MOST = 70, LONGEST_SIDE = 150 };
typedef enum end { IMAGE, DEVICE_IMAGE, FILE_BYTES, ENDS } end;

typedef struct member {
    trial one;
    end from, to;
    bool is_bad;
    void *file;
    size_t size;
    int begun, ended;
    tl_status status;
} member;

typedef struct batch {
    member members[MOST];
    size_t count, cancel_after;
} batch;

static void *encode(const tl_image *image, size_t *size) {
    tl_context *cpu = open_context("cpu");
    tl_source *source;
    tl_sink *sink;
    void *bytes;
    CHECK_OK(tl_source_from_image(image, &source));
    CHECK_OK(tl_sink_to_memory(&sink));
    CHECK_OK(tl_sink_set(sink, "format", "npy"));
    CHECK_OK(tl_sink_set(sink, "layout", "hwc"));
    CHECK_OK(tl_run(cpu, NULL, source, sink, NULL));
    CHECK_OK(tl_sink_take_bytes(sink, &bytes, size));
    tl_sink_free(sink);
    tl_source_free(source);
    tl_context_free(cpu);
    return bytes;
}

static tl_status begin(void *user, uint64_t index, tl_source **source, tl_sink **sink) {
    member *own = &((batch *)user)->members[index];
    own->begun++;
    CHECK_OK(own->from == FILE_BYTES
                 ? tl_source_from_memory(own->file, own->size - own->is_bad, source)
                 : tl_source_from_image(own->one.from.image, source));
    if (own->to != FILE_BYTES)
        return tl_sink_to_image(own->one.to.image, sink);
    CHECK_OK(tl_sink_to_memory(sink));
    CHECK_OK(tl_sink_set(*sink, "layout", "hwc"));
    return tl_sink_set(*sink, "format", "npy");
}

static int finish(void *user, uint64_t index, tl_source *source, tl_sink *sink, tl_status status,
                  const char *message) {
    batch *all = user;
    member *own = &all->members[index];
    own->ended++;
    own->status = status;
    if (status != TL_OK && status != TL_ERROR_CANCELLED && !own->is_bad)
        check_failed(__FILE__, __LINE__, message);
    if (status == TL_OK && own->to == FILE_BYTES) {
        void *found;
        size_t size, wanted_size;
        void *wanted = encode(own->one.expected.image, &wanted_size);
        CHECK_OK(tl_sink_take_bytes(sink, &found, &size));
        CHECK(size == wanted_size && memcmp(found, wanted, size) == 0);
        tl_free(found);
        tl_free(wanted);
    }
    tl_source_free(source);
    tl_sink_free(sink);
    return --all->cancel_after == 0;
}

typedef struct values {
    double sizes[MOST][2], corners[MOST][2], sigmas[MOST], means[MOST][3];
    const char *flips[MOST], *filters[MOST];
} values;

static void add_each(tl_pipeline *pipeline, const char *step, const char *value, size_t count,
                     tl_each first, tl_each second) {
    first.struct_size = second.struct_size = sizeof first;
    first.count = second.count = count;
    const tl_each *lists[] = {&first, second.key ? &second : NULL, NULL};
    CHECK_OK(tl_pipeline_add_each(pipeline, step, value, NULL, lists));
}

static tl_pipeline *pipeline_for_all(const values *own, size_t count) {
    const tl_each none = {0};
    tl_pipeline *all = pipeline_of("");
    add_each(all, "crop", NULL, count, (tl_each){.width = 2, .numbers = *own->sizes},
             (tl_each){.key = "at", .width = 2, .numbers = *own->corners});
    add_each(all, "resize", "40x32", count, (tl_each){.key = "filter", .texts = own->filters},
             none);
    add_each(all, "flip", NULL, count, (tl_each){.texts = own->flips}, none);
    add_each(all, "blur", NULL, count, (tl_each){.numbers = own->sigmas}, none);
    add_each(all, "normalize", "clip", count,
             (tl_each){.key = "mean", .width = 3, .numbers = *own->means}, none);
    return all;
}

/* Draws an image's values, and spells them as a user would for that image alone. */
static tl_pipeline *draw_values(values *own, size_t i, const tl_image_desc *input, uint64_t *seed) {
    static const char *const FLIPS[] = {NULL, "horizontal", "vertical"}, *const FILTERS[] = {
                                                                             NULL, "bilinear",
                                                                             "nearest"};
    const int width = (int)random_between(seed, 1, input->width),
              height = (int)random_between(seed, 1, input->height);
    const int x = (int)random_between(seed, 0, input->width - width),
              y = (int)random_between(seed, 0, input->height - height);
    const bool is_cropped = random_between(seed, 0, 5) > 0;
    tl_text steps = {0};
    own->sizes[i][0] = is_cropped ? (double)width : NAN;
    own->sizes[i][1] = is_cropped ? (double)height : NAN;
    own->corners[i][0] = x, own->corners[i][1] = y;
    if (is_cropped)
        tl_text_print(&steps, "--crop %dx%d+%d+%d ", width, height, x, y);
    own->filters[i] = FILTERS[random_between(seed, 0, 2)];
    tl_text_print(&steps, "--resize 40x32,filter=%s ",
                  own->filters[i] ? own->filters[i] : "lanczos3");
    if ((own->flips[i] = FLIPS[random_between(seed, 0, 2)]))
        tl_text_print(&steps, "--flip %s ", own->flips[i]);
    own->sigmas[i] = random_between(seed, 0, 3) ? NAN : (double)random_between(seed, 80, 99) / 100;
    if (!isnan(own->sigmas[i]))
        tl_text_print(&steps, "--blur %.2f ", own->sigmas[i]);
    for (int c = 0; c < 3; c++)
        own->means[i][c] = (double)random_between(seed, -1000, 1000) / 1000;
    tl_text_print(&steps, "--normalize=clip,mean=%.3f:%.3f:%.3f", own->means[i][0],
                  own->means[i][1], own->means[i][2]);
    tl_pipeline *alone = pipeline_of(steps.data);
    tl_free(steps.data);
    return alone;
}

static tl_context *draw_context(const char *device, uint64_t *seed) {
    static const uint64_t LIMITS[] = {0, 0, 2000000, 200000, 60000};
    const tl_context_options options = {sizeof options, .device = device,
                                        .threads = (uint64_t)random_between(seed, 1, 5),
                                        .max_device_memory = LIMITS[random_between(seed, 0, 4)]};
    tl_context *context;
    CHECK_OK(tl_context_create(&options, &context));
    return context;
}

static void check_outcomes(batch *all, bool was_cancelled) {
    for (member *own = all->members; own < all->members + all->count; own++) {
        CHECK(own->begun == own->ended && (own->begun == 1 || was_cancelled));
        if (!was_cancelled || (own->ended && own->status != TL_ERROR_CANCELLED))
            CHECK(own->status == (own->is_bad ? TL_ERROR_DATA : TL_OK));
        if (own->ended && own->status == TL_OK && own->to != FILE_BYTES)
            trial_check(&own->one);
        trial_free(&own->one);
        tl_free(own->file);
    }
}

static void check_mixed_batch(const char *device, uint64_t seed) {
    static batch all;
    static values own;
    tl_context *context = draw_context(device, &seed);
    all = (batch){.count = (size_t)random_between(&seed, 1, MOST)};
    const bool is_cancelled = random_between(&seed, 0, 3) == 0;
    all.cancel_after =
        is_cancelled ? (size_t)random_between(&seed, 1, (int64_t)all.count) : SIZE_MAX;
    for (size_t i = 0; i < all.count; i++) {
        member *next = &all.members[i];
        const tl_image_desc input = desc_of("rgb:unorm8", random_between(&seed, 5, LONGEST_SIDE),
                                            random_between(&seed, 5, LONGEST_SIDE), 1);
        tl_pipeline *alone = draw_values(&own, i, &input, &seed);
        next->from = (end)random_between(&seed, 0, ENDS - 1);
        next->to = random_between(&seed, 0, 2) ? IMAGE : FILE_BYTES;
        const bool is_on_device = next->from == DEVICE_IMAGE && strcmp(device, "cpu") != 0;
        next->one = trial_create(alone, input, is_on_device ? context : NULL, &seed);
        if (next->from == FILE_BYTES) {
            next->file = encode(next->one.from.image, &next->size);
            next->is_bad = random_between(&seed, 0, 5) == 0;
        }
        tl_pipeline_free(alone);
    }
    tl_pipeline *pipeline = pipeline_for_all(&own, all.count);
    const uint64_t max_memory =
        random_between(&seed, 0, 1) ? 0 : (uint64_t)random_between(&seed, 1, 900000);
    const tl_batch jobs = {sizeof jobs, 0, all.count, max_memory, &all, begin, .end = finish};
    CHECK(tl_run_batch(context, pipeline, &jobs, NULL) ==
          (is_cancelled ? TL_ERROR_CANCELLED : TL_OK));
    check_outcomes(&all, is_cancelled);
    tl_pipeline_free(pipeline);
    tl_context_free(context);
}

/* Any steps, on images of several sizes; one has a destination that does not suit it. */
static void check_random_steps(const char *device, uint64_t seed) {
    enum { COUNT = 7, BAD = 4 };
    size_t suites = 1;
    while (suite_name(suites))
        suites++;
    tl_context *context = draw_context(device, &seed);
    tl_pipeline *pipeline;
    const test_case drawn = draw_case(suite_name(seed % suites), &seed, 60, &pipeline);
    trial trials[COUNT];
    const tl_image *from[COUNT];
    tl_image *to[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        tl_image_desc input = drawn.input, output = {.struct_size = sizeof output};
        input.width += random_between(&seed, 0, 30);
        if (tl_pipeline_output(pipeline, &input, &output) != TL_OK)
            input = drawn.input;
        trials[i] = trial_create(pipeline, input, NULL, &seed);
        from[i] = trials[i].from.image;
        to[i] = i == BAD ? NULL : trials[i].to.image;
    }
    printf("%s: %s\n", device, drawn.steps);
    CHECK_FAILS(tl_run_images(context, pipeline, from, to, COUNT, NULL), TL_ERROR_ARGUMENT,
                "image 4: ");
    for (size_t i = 0; i < COUNT; i++) {
        if (i != BAD)
            trial_check(&trials[i]);
        trial_free(&trials[i]);
    }
    tl_pipeline_free(pipeline);
    tl_context_free(context);
}

typedef struct outcomes {
    tl_status of[MOST];
} outcomes;

static int note_outcome(void *user, uint64_t index, tl_source *source, tl_sink *sink,
                        tl_status status, const char *message) {
    CHECK(!source && !sink && (status == TL_OK) == !*message);
    ((outcomes *)user)->of[index] = status;
    return 0;
}

/* Wholly on the device. The second round finds its programs built, so threads record launches. */
static void check_device_images(const char *device, uint64_t seed) {
    enum { COUNT = 9, BAD = 4, SKIPPED = 6 };
    size_t suites = 1;
    while (suite_name(suites))
        suites++;
    tl_context *context = draw_context(device, &seed);
    tl_pipeline *pipeline;
    const test_case drawn = draw_case(suite_name(seed % suites), &seed, 60, &pipeline);
    printf("%s: %s\n", device, drawn.steps);
    for (int round = 0; round < 2; round++) {
        uint64_t same = seed;
        trial trials[COUNT];
        const tl_image *from[COUNT];
        tl_image *to[COUNT];
        outcomes heard = {{0}};
        for (size_t i = 0; i < COUNT; i++) {
            tl_image_desc input = drawn.input, output = {.struct_size = sizeof output};
            input.width += random_between(&same, 0, 30);
            if (tl_pipeline_output(pipeline, &input, &output) != TL_OK)
                input = drawn.input;
            trials[i] =
                trial_create(pipeline, input, strcmp(device, "cpu") ? context : NULL, &same);
            from[i] = i == SKIPPED ? NULL : trials[i].from.image;
            to[i] = i == SKIPPED || i == BAD ? NULL : trials[i].to.image;
        }
        const tl_batch jobs = {sizeof jobs,         .count = COUNT, .user = &heard,
                               .end = note_outcome, from,           to};
        CHECK_OK(tl_run_batch(context, pipeline, &jobs, NULL));
        for (size_t i = 0; i < COUNT; i++) {
            CHECK(heard.of[i] == (i == BAD ? TL_ERROR_ARGUMENT : TL_OK));
            if (to[i])
                trial_check(&trials[i]);
            trial_free(&trials[i]);
        }
    }
    tl_pipeline_free(pipeline);
    tl_context_free(context);
}

typedef struct sliced {
    tl_source *sources[MOST];
    int ended[MOST];
} sliced;

static tl_status give_source(void *user, uint64_t index, tl_source **source, tl_sink **sink) {
    (void)sink;
    *source = ((sliced *)user)->sources[index];
    return TL_OK;
}

static int count_end(void *user, uint64_t index, tl_source *source, tl_sink *sink, tl_status status,
                     const char *message) {
    (void)source;
    CHECK(!sink && status == TL_OK && !*message);
    ((sliced *)user)->ended[index]++;
    return 0;
}

static tl_image *slice_of(tl_image *image, size_t index) {
    const tl_image_desc *desc = tl_image_describe(image);
    tl_image *slice;
    CHECK_OK(tl_image_view(image, &(tl_region){0, 0, (int64_t)index, desc->width, desc->height, 1},
                           &slice));
    return slice;
}

/* One image's slices as jobs: at either end, at both, or after sources that are files and images.
 */
static void check_slices(const char *device, uint32_t flags, bool has_sources, uint64_t seed) {
    tl_context *context = draw_context(device, &seed);
    tl_pipeline *pipeline = pipeline_of("--resize 21x13 --flip horizontal --normalize imagenet");
    tl_image_desc input = desc_of("rgb:unorm8", 40, 30, MOST);
    input.kind = TL_KIND_2D_ARRAY;
    trial whole = trial_create(pipeline, input,
                               strcmp(device, "cpu") != 0 && !has_sources ? context : NULL, &seed);
    tl_image *from[MOST], *to[MOST];
    void *files[MOST] = {0};
    sliced all = {{0}, {0}};
    for (size_t i = 0, size; i < MOST; i++) {
        from[i] = slice_of(whole.from.image, i);
        to[i] = slice_of(whole.to.image, i);
        if (has_sources && i % 4) {
            files[i] = encode(from[i], &size);
            CHECK_OK(tl_source_from_memory(files[i], size, &all.sources[i]));
            CHECK_OK(tl_source_set(all.sources[i], "layout", "hwc"));
        } else if (has_sources) {
            CHECK_OK(tl_source_from_image(from[i], &all.sources[i]));
        }
    }
    tl_batch jobs = {
        sizeof jobs,
        flags,
        MOST,
        0,
        &all,
        has_sources ? give_source : NULL,
        count_end,
        (const tl_image *const *)(flags & TL_BATCH_FROM_SLICES ? &whole.from.image : from),
        flags & TL_BATCH_TO_SLICES ? &whole.to.image : to};
    CHECK_OK(tl_run_batch(context, pipeline, &jobs, NULL));
    trial_check(&whole);
    jobs.count--;
    CHECK_FAILS(tl_run_batch(context, pipeline, &jobs, NULL), TL_ERROR_ARGUMENT,
                "a slice for each job");
    for (size_t i = 0; i < MOST; i++) {
        CHECK(all.ended[i] == 1);
        tl_source_free(all.sources[i]);
        tl_free(files[i]);
        tl_image_free(from[i]);
        tl_image_free(to[i]);
    }
    trial_free(&whole);
    tl_pipeline_free(pipeline);
    tl_context_free(context);
}

static void check_wrong_lists(void) {
    const double angles[] = {10, 20, INFINITY}, sides[] = {8, NAN, NAN, 6};
    const tl_each two = {sizeof two, .count = 2, .numbers = angles},
                  three = {sizeof two, .count = 3, .numbers = angles},
                  one = {sizeof two, .count = 1, .numbers = angles},
                  sizes = {sizeof two, 2, .count = 2, .numbers = sides};
    tl_pipeline *pipeline = pipeline_of(""), *other = pipeline_of("");
    CHECK_FAILS(
        tl_pipeline_add_each(pipeline, "rotate", NULL, NULL, (const tl_each *[]){&three, NULL}),
        TL_ERROR_ARGUMENT, "--rotate: for image 2: ");
    CHECK_FAILS(
        tl_pipeline_add_each(pipeline, "rotate", "5", NULL, (const tl_each *[]){&two, NULL}),
        TL_ERROR_ARGUMENT, "given twice");
    CHECK(tl_pipeline_entries(pipeline) == 0);
    CHECK_OK(
        tl_pipeline_add_each(pipeline, "resize", NULL, NULL, (const tl_each *[]){&sizes, NULL}));
    CHECK_OK(tl_pipeline_add_each(other, "rotate", NULL, NULL, (const tl_each *[]){&one, NULL}));
    CHECK_FAILS(tl_pipeline_append(pipeline, other), TL_ERROR_ARGUMENT, "an earlier step for 2");

    const tl_image_desc input = desc_of("rgb:unorm8", 40, 20, 1);
    tl_image_desc output = {.struct_size = sizeof output};
    CHECK_OK(tl_pipeline_output_at(pipeline, 0, &input, &output));
    CHECK(output.width == 8 && output.height == 4);
    CHECK_OK(tl_pipeline_output_at(pipeline, 1, &input, &output));
    CHECK(output.width == 12 && output.height == 6);
    CHECK_FAILS(tl_pipeline_output_at(pipeline, 2, &input, &output), TL_ERROR_ARGUMENT, "image 2");
    tl_context *cpu = open_context("cpu");
    CHECK_FAILS(tl_run_images(cpu, pipeline, NULL, NULL, 0, NULL), TL_ERROR_ARGUMENT,
                "for 2 images");
    tl_context_free(cpu);
    tl_pipeline_free(pipeline);
    tl_pipeline_free(other);
}

int main(int count, char **arguments) {
    const int64_t rounds = count > 1 ? strtol(arguments[1], NULL, 10) : 40;
    const int64_t first = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
    check_wrong_lists();
    for (size_t i = 0; test_device(i); i++) {
        const char *device = test_device(i);
        tl_context *keeps_programs = open_context(device);
        const bool compiles = strcmp(device, "cpu") != 0;
        const int64_t affordable =
            compiles && !can_afford_more(keeps_programs) ? rounds / 8 : rounds;
        for (uint32_t flags = 1; flags <= (TL_BATCH_FROM_SLICES | TL_BATCH_TO_SLICES); flags++)
            check_slices(device, flags, false, flags);
        check_slices(device, TL_BATCH_TO_SLICES, true, 4);
        for (int64_t round = first; round < first + affordable; round++) {
            check_mixed_batch(device, (uint64_t)round + 1);
            if (!compiles || round % 4 == 0)
                check_random_steps(device, (uint64_t)round + 1000);
            if (!compiles || round % 4 == 1 || can_afford_more(keeps_programs))
                check_device_images(device, (uint64_t)round + 2000);
        }
        tl_context_free(keeps_programs);
    }
    return 0;
}
