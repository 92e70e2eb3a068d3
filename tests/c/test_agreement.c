/* Holds every device and instruction set to plain C, bit for bit, on seeded random steps, shapes,
 * formats and strides. The reference runs each step by itself, on one thread, on tight rows; the
 * others run fused or not, on one thread or several, in guarded memory, whole or in tiles.
 *
 *     test_agreement [SUITE|all [CASES [FIRST_SEED [LARGEST_SIDE]]]]
 *
 * The devices are those of $TRILOBE_TEST_DEVICES. */
#include "base/numbers.h"
#include "execute/execute.h"
#include "support/cases.h"
#include "support/guarded.h"
#include "support/system.h"

#include <inttypes.h>

/* A GPU compiles a program for nearly every case, so by default it gets fewer. */
enum { CPU_CASES = 250, GPU_CASES = 8, LARGEST_SIDE = 260, VARIANTS = 3 };

typedef struct options {
    const char *suite;
    int64_t cases, first_seed, side;
} options;

typedef struct candidate {
    char name[64];
    bool is_gpu;
    tl_context *contexts[VARIANTS];
} candidate;

static tl_context *make_context(const char *device, uint64_t threads, uint32_t flags) {
    const tl_context_options wanted = {
        .struct_size = sizeof wanted, .flags = flags, .threads = threads, .device = device};
    tl_context *context;
    CHECK_OK(tl_context_create(&wanted, &context));
    return context;
}

static candidate open_candidate(const char *device) {
    candidate opened = {.is_gpu = strcmp(device, "cpu") != 0,
                        .contexts = {make_context(device, 1, 0), make_context(device, 3, 0),
                                     make_context(device, 2, TL_CONTEXT_NO_FUSE)}};
    snprintf(opened.name, sizeof opened.name, "%s",
             opened.is_gpu ? device : tl_cpu_instruction_set(opened.contexts[0]->cpu));
    return opened;
}

static void close_candidate(candidate *closing) {
    for (int i = 0; i < VARIANTS; i++)
        tl_context_free(closing->contexts[i]);
}

/* Four tiles that meet at a random point, as streaming and small devices use them. */
static tl_status run_in_tiles(tl_context *context, const tl_pipeline *pipeline, const guarded *from,
                              const guarded *to, uint64_t *seed) {
    const tl_plan_request request = {.pipeline = pipeline,
                                     .input = tl_shape_of_desc(tl_image_describe(from->image))};
    const int64_t width = to->host.width, height = to->host.height;
    const int64_t x = random_between(seed, 0, width), y = random_between(seed, 0, height);
    const tl_rect rects[] = {
        {0, 0, x, y}, {x, 0, width - x, y}, {0, y, x, height - y}, {x, y, width - x, height - y}};
    tl_plan *plan;
    tl_status status = tl_context_plan(context, &request, &plan);
    for (size_t i = 0; status == TL_OK && i < TL_COUNT(rects); i++) {
        tl_work work = {.to = tl_view_crop(&to->host, rects[i])};
        if (!rects[i].width || !rects[i].height)
            continue;
        CHECK_OK(tl_plan_tile(plan, rects[i], &work.plan));
        const tl_rect window = tl_plan_tile_window(plan, rects[i]);
        CHECK(memcmp(&window, &work.plan->window, sizeof window) == 0);
        work.from = tl_view_crop(&from->host, window);
        status = tl_execute(context, context->gpu, &work, NULL, 1);
        tl_plan_release(work.plan);
    }
    tl_plan_release(plan);
    return status;
}

static void describe_view(const char *role, const guarded *image) {
    const tl_view *view = &image->host;
    fprintf(stderr,
            "  %s: %s, strides x %" PRId64 " y %" PRId64 " slice %" PRId64 " channel %" PRId64
            ", offset %" PRId64 "\n",
            role, image->device_block ? "device" : "host", view->x_stride, view->y_stride,
            view->slice_stride, view->channel_stride, view->offset);
}

static bool agrees(const candidate *tested, const tl_pipeline *pipeline, const guarded *input,
                   const guarded *expected, uint64_t *seed) {
    const int64_t variant = random_between(seed, 0, 4) % VARIANTS;
    tl_context *context = tested->contexts[variant];
    const bool in_tiles = random_between(seed, 0, 5) == 0;
    const bool on_device = random_between(seed, 0, 3) > 0 && tested->is_gpu && !in_tiles;
    const tl_image_desc *result = tl_image_describe(expected->image);
    guarded from =
        guarded_create(tl_image_describe(input->image), seed, on_device ? context : NULL);
    guarded to = guarded_create(result, seed, on_device ? context : NULL);
    tl_view_copy(&input->host, &from.host);
    guarded_upload(&from);
    guarded_upload(&to);
    const tl_image *source = from.image;
    const tl_status status = in_tiles
                                 ? run_in_tiles(context, pipeline, &from, &to, seed)
                                 : tl_run_images(context, pipeline, &source, &to.image, 1, NULL);
    if (status == TL_OK)
        guarded_download(&to);
    else
        fprintf(stderr, "%s\n", tl_error_message());
    const bool is_right = status == TL_OK &&
                          same_samples(&expected->host, &to.host, result->format) &&
                          guarded_is_intact(&to);
    if (!is_right) {
        fprintf(stderr, "  on %s: %d threads%s%s\n", tested->name, tl_pool_threads(context->pool),
                context->no_fuse ? ", not fused" : "", in_tiles ? ", in tiles" : "");
        describe_view("from", &from);
        describe_view("to", &to);
    }
    guarded_free(&from);
    guarded_free(&to);
    return is_right;
}

static bool check_case(tl_context *reference, const candidate *tested, const char *suite,
                       int64_t number, int64_t side) {
    uint64_t seed = tl_hash(suite, strlen(suite), (uint64_t)number);
    tl_pipeline *pipeline;
    const test_case drawn = draw_case(suite, &seed, side, &pipeline);
    tl_image_desc result = {.struct_size = sizeof result};
    CHECK_OK(tl_pipeline_output(pipeline, &drawn.input, &result));
    guarded input = guarded_create(&drawn.input, NULL, NULL);
    guarded expected = guarded_create(&result, NULL, NULL);
    fill_samples(&input.host, drawn.input.format, &seed);
    const tl_image *source = input.image;
    CHECK_OK(tl_run_images(reference, pipeline, &source, &expected.image, 1, NULL));
    const bool is_right = agrees(tested, pipeline, &input, &expected, &seed);
    if (!is_right) {
        const tl_shape shape = tl_shape_of_desc(tl_image_describe(input.image));
        fprintf(stderr, "  FAILED test_agreement %s 1 %" PRId64 " %" PRId64 ": %s %s\n", suite,
                number, side, tl_shape_text(&shape).text, drawn.steps);
    }
    guarded_free(&input);
    guarded_free(&expected);
    tl_pipeline_free(pipeline);
    return is_right;
}

static int check_candidate(tl_context *reference, const candidate *tested, const options *asked) {
    enum { ENOUGH_FAILURES = 10 };
    const int64_t cases = asked->cases ? asked->cases : tested->is_gpu ? GPU_CASES : CPU_CASES;
    int failures = 0, done = 0;
    for (size_t s = 0; suite_name(s); s++) {
        if (strcmp(asked->suite, "all") != 0 && strcmp(asked->suite, suite_name(s)) != 0)
            continue;
        for (int64_t i = 0; i < cases && failures < ENOUGH_FAILURES; i++, done++)
            failures +=
                !check_case(reference, tested, suite_name(s), asked->first_seed + i, asked->side);
    }
    CHECK(done > 0);
    printf("%s: %d of %d cases agree\n", tested->name, done - failures, done);
    fflush(stdout);
    return failures;
}

static int check_instruction_sets(tl_context *reference, const options *asked, const char *only) {
    static const char *const sets[] = {"c", "avx2", "avx512", "neon"};
    int failures = 0;
    for (size_t i = 0; i < TL_COUNT(sets); i++) {
        if (*only && strcmp(only, sets[i]) != 0)
            continue;
        set_variable("TRILOBE_CPU", sets[i]);
        candidate tested = open_candidate("cpu");
        if (strcmp(tested.name, sets[i]) == 0)
            failures += check_candidate(reference, &tested, asked);
        else
            printf("%s: skipped, because this processor or build lacks it\n", sets[i]);
        close_candidate(&tested);
    }
    return failures;
}

int main(int count, char **arguments) {
    const options asked = {count > 1 ? arguments[1] : "all",
                           count > 2 ? strtoll(arguments[2], NULL, 10) : 0,
                           count > 3 ? strtoll(arguments[3], NULL, 10) : 1,
                           count > 4 ? strtoll(arguments[4], NULL, 10) : LARGEST_SIDE};
    const char *capped = getenv("TRILOBE_CPU");
    char only[16];
    snprintf(only, sizeof only, "%s", capped ? capped : "");
    set_variable("TRILOBE_CPU", "c");
    tl_context *reference = make_context("cpu", 1, TL_CONTEXT_NO_FUSE);
    int failures = 0;
    for (size_t i = 0; test_device(i); i++) {
        if (strcmp(test_device(i), "cpu") == 0) {
            failures += check_instruction_sets(reference, &asked, only);
            continue;
        }
        candidate tested = open_candidate(test_device(i));
        failures += check_candidate(reference, &tested, &asked);
        close_candidate(&tested);
    }
    tl_context_free(reference);
    return failures > 0;
}
