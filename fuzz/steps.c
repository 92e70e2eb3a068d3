/* Steps are parsed, and then planned for a few small images. */
#include "fuzz.h"

#include "base/numbers.h"
#include "steps/pipeline.h"

enum { MOST_PIXELS = 1 << 14 };

static void plan_for(const tl_pipeline *pipeline, tl_shape input) {
    const tl_plan_request request = {
        .pipeline = pipeline, .input = input, .max_pixels = MOST_PIXELS};
    tl_shape output;
    tl_plan *plan;
    if (tl_pipeline_shape(&request, &output, NULL) != TL_OK)
        return;
    REQUIRE(output.width >= 1 && output.height >= 1 && output.slices >= 1);
    REQUIRE(output.width * output.height * output.slices <= MOST_PIXELS);
    if (tl_pipeline_plan(&request, &plan) == TL_OK)
        tl_plan_release(plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const tl_shape INPUTS[] = {
        {.width = 37, .height = 23, .slices = 1, .format = TL_FORMAT(TL_ORDER_RGB, TL_TYPE_UNORM8)},
        {.width = 1,
         .height = 9,
         .slices = 1,
         .format = TL_FORMAT(TL_ORDER_GRAYA, TL_TYPE_UNORM16)},
        {.width = 8,
         .height = 5,
         .slices = 3,
         .kind = TL_KIND_3D,
         .format = TL_FORMAT(TL_ORDER_BGRA, TL_TYPE_FLOAT)}};
    /* Steps name files. This keeps them to the folder that fuzz/run has made for it. */
    if (memchr(data, '/', size))
        return IGNORED;
    char *text = tl_allocate(size + 1, 1);
    tl_pipeline *pipeline;
    REQUIRE(text && tl_pipeline_create(&pipeline) == TL_OK);
    memcpy(text, data, size);
    if (tl_pipeline_parse(pipeline, text) == TL_OK)
        for (size_t index = 0; index < TL_COUNT(INPUTS); index++)
            plan_for(pipeline, INPUTS[index]);
    tl_pipeline_free(pipeline);
    tl_free(text);
    return 0;
}
