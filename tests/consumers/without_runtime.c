/* For MSVC's ABI and linker. It has no C library, since only Microsoft gives out that one. */
#include <trilobe/trilobe.h>

__declspec(dllimport) void ExitProcess(unsigned status);

static uint8_t stripes[] = {10, 30, 50, 70}, halved[2];
static const tl_image_desc WIDE = {sizeof WIDE, .format = TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8),
                                   .width = 4, .height = 1};
static const tl_image_desc NARROW = {
    sizeof WIDE, .format = TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8), .width = 2, .height = 1};

void start(void) {
    tl_context *context;
    tl_pipeline *steps;
    tl_image *from, *to;
    ExitProcess(tl_context_create(NULL, &context) || tl_pipeline_create(&steps) ||
                tl_pipeline_parse(steps, "--resize 2x1,filter=box") ||
                tl_image_wrap(&WIDE, stripes, &from) || tl_image_wrap(&NARROW, halved, &to) ||
                tl_run_images(context, steps, (const tl_image *const *)&from, &to, 1, NULL) ||
                halved[0] != 20 || halved[1] != 60);
}
