/* Resizes a BGRA frame whose rows are padded, as a camera or a window system hands it over. Both
 * buffers stay the program's own, and nothing is copied. */
#include <trilobe/trilobe.h>

#include <stdio.h>
#include <string.h>

enum { WIDTH = 1366, HEIGHT = 768, ROW_BYTES = 5632, SMALL_WIDTH = 320, SMALL_HEIGHT = 180 };

static uint8_t frame[HEIGHT][ROW_BYTES], preview[SMALL_HEIGHT][SMALL_WIDTH][4];

static void capture(void) {
    const uint8_t orange[4] = {0, 165, 255, 255};
    for (size_t y = 0; y < HEIGHT; y++)
        for (size_t x = 0; x < WIDTH; x++)
            memcpy(&frame[y][4 * x], orange, 4);
}

int main(void) {
    const tl_format bgra = TL_FORMAT(TL_ORDER_BGRA, TL_TYPE_UNORM8);
    const tl_image_desc large = {.struct_size = sizeof large,
                                 .format = bgra,
                                 .width = WIDTH,
                                 .height = HEIGHT,
                                 .y_stride = ROW_BYTES};
    const tl_image_desc small = {
        .struct_size = sizeof small, .format = bgra, .width = SMALL_WIDTH, .height = SMALL_HEIGHT};
    tl_context *context = NULL;
    tl_image *from = NULL, *to = NULL;
    int failed = tl_context_create(NULL, &context) || tl_image_wrap(&large, frame, &from) ||
                 tl_image_wrap(&small, preview, &to);

    /* The context keeps the plan and its weights, so only the first frame pays for them. */
    for (int i = 0; i < 30 && !failed; i++) {
        capture();
        failed = tl_resize(context, from, to, TL_FILTER_LANCZOS3) != TL_OK;
    }
    const uint8_t *corner = preview[SMALL_HEIGHT - 1][SMALL_WIDTH - 1];
    if (failed)
        fprintf(stderr, "resize_frame: %s\n", tl_error_message());
    else
        printf("the last pixel is B %d G %d R %d A %d\n", corner[0], corner[1], corner[2],
               corner[3]);

    tl_image_free(to);
    tl_image_free(from);
    tl_context_free(context);
    return failed;
}
