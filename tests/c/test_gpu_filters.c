/* Holds each GPU kernel of the filters to the CPU, on shapes chosen around its tiles and strips.
 * A case's program serves all shapes, so this reaches more edges than random pipelines can afford.
 *
 *     test_gpu_filters [basic|all|NUMBER [ROUNDS [LARGEST_SIDE [SHARD SHARDS]]]]
 *
 * The first round has aligned, tight rows; further ones draw their shapes and strides. */
#include "base/numbers.h"
#include "support/filter_cases.h"
#include "support/guarded.h"

#include <inttypes.h>
#include <string.h>

static const int64_t SHAPES[][2] = {{400, 200}, {1040, 21}, {128, 57}, {16, 1}, {16, 3}};

typedef struct devices {
    tl_context *cpu, *gpu;
} devices;

static void run(tl_context *context, const tl_pipeline *pipeline, guarded *from, guarded *to) {
    const tl_image *source = from->image;
    guarded_upload(from);
    guarded_upload(to);
    CHECK_OK(tl_run_images(context, pipeline, &source, &to->image, 1, NULL));
    guarded_download(to);
}

static bool agrees(devices on, const tl_pipeline *pipeline, const tl_image_desc *input,
                   bool draws_strides, uint64_t *seed) {
    tl_image_desc output = {.struct_size = sizeof output};
    CHECK_OK(tl_pipeline_output(pipeline, input, &output));
    guarded source = guarded_create(input, NULL, NULL);
    guarded expected = guarded_create(&output, NULL, NULL);
    /* Some kernels need both sides laid out alike, which the same draws bring about. */
    const bool is_alike = random_between(seed, 0, 1);
    uint64_t same_seed = *seed;
    guarded from = guarded_create(input, draws_strides ? seed : NULL, on.gpu);
    guarded to =
        guarded_create(&output, draws_strides ? is_alike ? &same_seed : seed : NULL, on.gpu);
    fill_samples(&source.host, input->format, seed);
    tl_view_copy(&source.host, &from.host);
    run(on.cpu, pipeline, &source, &expected);
    run(on.gpu, pipeline, &from, &to);
    const bool is_right =
        same_samples(&expected.host, &to.host, output.format) && guarded_is_intact(&to);
    guarded_free(&source);
    guarded_free(&expected);
    guarded_free(&from);
    guarded_free(&to);
    return is_right;
}

static bool check_case(devices on, size_t number, int64_t rounds, int64_t side) {
    const filter_case *tested = filter_case_at(number);
    tl_image_desc input = {.struct_size = sizeof input};
    tl_pipeline *pipeline;
    CHECK_OK(tl_format_parse(tested->format, &input.format));
    CHECK_OK(tl_pipeline_create(&pipeline));
    CHECK_OK(tl_pipeline_parse(pipeline, tested->steps));
    uint64_t seed = number;
    bool is_right = true;
    for (int64_t i = 0; is_right && i < rounds * (int64_t)TL_COUNT(SHAPES); i++) {
        const int64_t *shape = SHAPES[i % (int64_t)TL_COUNT(SHAPES)];
        const bool is_drawn = i >= (int64_t)TL_COUNT(SHAPES);
        input.width = tl_min(shape[0], side);
        input.height = tl_min(shape[1], side);
        input.slices = 1 + i % 2;
        input.kind = TL_KIND_2D_ARRAY;
        if (is_drawn) {
            input.width = tl_max(1, input.width - random_between(&seed, 0, 20));
            input.height += random_between(&seed, 0, 9);
        }
        is_right = agrees(on, pipeline, &input, is_drawn, &seed);
    }
    if (!is_right)
        fprintf(stderr, "  FAILED case %zu on %s: %" PRId64 "x%" PRId64 " %s %s\n", number,
                tl_context_device(on.gpu), input.width, input.height, tested->format,
                tested->steps);
    tl_pipeline_free(pipeline);
    return is_right;
}

int main(int count, char **arguments) {
    const char *choice = count > 1 ? arguments[1] : "basic";
    const int64_t rounds = number_at(count, arguments, 2, 1);
    const int64_t side = number_at(count, arguments, 3, INT32_MAX);
    const int64_t shard = number_at(count, arguments, 4, 0);
    const int64_t shards = tl_max(1, number_at(count, arguments, 5, 1));
    int failures = 0, done = 0;
    for (size_t i = 0; test_device(i); i++) {
        if (strcmp(test_device(i), "cpu") == 0)
            continue;
        const devices on = {open_context("cpu"), open_context(test_device(i))};
        for (size_t number = 0; filter_case_at(number); number++) {
            if (!is_chosen_case(choice, number, BASIC_FILTER_CASES) ||
                (int64_t)number % shards != shard)
                continue;
            failures += !check_case(on, number, rounds, side);
            done++;
        }
        tl_context_free(on.cpu);
        tl_context_free(on.gpu);
    }
    if (done == 0)
        skip_test("there is no CUDA or OpenCL device, or no such case");
    printf("%d of %d cases agree\n", done - failures, done);
    return failures > 0;
}
