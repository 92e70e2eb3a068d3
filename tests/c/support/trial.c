#include "support/trial.h"

#include "api/context.h"

#include <string.h>

const char *test_gpu(const char *api, size_t index) {
    size_t found = 0;
    for (size_t i = 0; test_device(i); i++)
        if (strcmp(test_device(i), "cpu") != 0 && strncmp(test_device(i), api, strlen(api)) == 0 &&
            found++ == index)
            return test_device(i);
    if (!found)
        skip_test("no device of this kind is among the test devices");
    return NULL;
}

bool can_afford_more(const tl_context *context) {
    const char *scale = getenv("TRILOBE_TEST_SCALE");
    return !context->gpu || tl_gpu_info(context->gpu)->is_gpu ||
           (scale && strtol(scale, NULL, 10) > 1);
}

tl_pipeline *pipeline_of(const char *steps) {
    tl_pipeline *pipeline;
    CHECK_OK(tl_pipeline_create(&pipeline));
    CHECK_OK(tl_pipeline_parse(pipeline, steps));
    return pipeline;
}

tl_image_desc desc_of(const char *format, int64_t width, int64_t height, int64_t slices) {
    tl_image_desc desc = {.struct_size = sizeof desc,
                          .kind = slices > 1 ? TL_KIND_2D_ARRAY : TL_KIND_2D,
                          .width = width,
                          .height = height,
                          .slices = slices};
    CHECK_OK(tl_format_parse(format, &desc.format));
    return desc;
}

static void run_on_cpu(const tl_pipeline *pipeline, const tl_view *pixels, const tl_image *like,
                       const guarded *to) {
    tl_context *cpu = open_context("cpu");
    tl_image *from;
    CHECK_OK(tl_image_wrap(tl_image_describe(like), tl_view_row(pixels, 0, 0), &from));
    CHECK_OK(tl_run_images(cpu, pipeline, (const tl_image *[]){from}, &to->image, 1, NULL));
    tl_image_free(from);
    tl_context_free(cpu);
}

trial trial_create(const tl_pipeline *pipeline, tl_image_desc input, tl_context *device,
                   uint64_t *seed) {
    tl_image_desc output = {.struct_size = sizeof output};
    CHECK_OK(tl_pipeline_output(pipeline, &input, &output));
    trial made = {guarded_create(&input, seed, device), guarded_create(&output, seed, device),
                  guarded_create(&output, NULL, NULL)};
    uint64_t own_seed = (uint64_t)(input.width * 7919 + input.height);
    fill_samples(&made.from.host, input.format, seed ? seed : &own_seed);
    run_on_cpu(pipeline, &made.from.host, made.from.image, &made.expected);
    guarded_upload(&made.from);
    guarded_upload(&made.to);
    return made;
}

tl_status trial_run(tl_context *context, const tl_pipeline *pipeline, const trial *one,
                    const tl_run_options *options) {
    return tl_run_images(context, pipeline, (const tl_image *[]){one->from.image}, &one->to.image,
                         1, options);
}

void trial_check(trial *one) {
    guarded_download(&one->to);
    CHECK(
        same_samples(&one->expected.host, &one->to.host, tl_image_describe(one->to.image)->format));
    CHECK(guarded_is_intact(&one->to));
    guarded_upload(&one->to);
}

void trial_free(trial *one) {
    guarded_free(&one->from);
    guarded_free(&one->to);
    guarded_free(&one->expected);
}

void check_steps(tl_context *context, const char *steps, tl_image_desc input) {
    tl_pipeline *pipeline = pipeline_of(steps);
    trial one = trial_create(pipeline, input, NULL, NULL);
    CHECK_OK(trial_run(context, pipeline, &one, NULL));
    trial_check(&one);
    trial_free(&one);
    tl_pipeline_free(pipeline);
}
