#include "codec/canvas.h"

#include "codec/frames.h"

#include <string.h>

static tl_status allocate(tl_canvas *canvas) {
    const size_t pixels = (size_t)(canvas->width * canvas->height);
    if (canvas->pixels)
        return TL_OK;
    if (!(canvas->pixels = tl_allocate(pixels, canvas->pixel_bytes)))
        return TL_ERROR_MEMORY;
    if (canvas->clear)
        memset(canvas->pixels, canvas->clear, pixels * canvas->pixel_bytes);
    return TL_OK;
}

uint8_t *tl_canvas_row(const tl_canvas *canvas, int64_t y) {
    return canvas->pixels +
           (size_t)((canvas->last.y + y) * canvas->width + canvas->last.x) * canvas->pixel_bytes;
}

static void dispose_of_last(const tl_canvas *canvas) {
    const size_t bytes = (size_t)canvas->last.width * canvas->pixel_bytes;
    for (int64_t y = 0; y < canvas->last.height; y++) {
        if (canvas->disposal == TL_DISPOSE_CLEAR)
            memset(tl_canvas_row(canvas, y), canvas->clear, bytes);
        else if (canvas->disposal == TL_DISPOSE_RESTORE)
            memcpy(tl_canvas_row(canvas, y), canvas->covered + (size_t)y * bytes, bytes);
    }
}

tl_status tl_canvas_start_image(tl_canvas *canvas, tl_area area, tl_disposal disposal) {
    TL_TRY(allocate(canvas));
    dispose_of_last(canvas);
    canvas->last = area;
    canvas->disposal = disposal;
    if (disposal != TL_DISPOSE_RESTORE)
        return TL_OK;
    const size_t bytes = (size_t)area.width * canvas->pixel_bytes;
    tl_free(canvas->covered);
    canvas->covered = tl_allocate_aligned((size_t)area.height, bytes);
    if (!canvas->covered)
        return TL_ERROR_MEMORY;
    for (int64_t y = 0; y < area.height; y++)
        memcpy(canvas->covered + (size_t)y * bytes, tl_canvas_row(canvas, y), bytes);
    return TL_OK;
}

tl_status tl_canvas_read(tl_canvas *canvas, const tl_decoder *decoder, uint8_t *rows,
                         int64_t stride, int64_t count) {
    TL_TRY(allocate(canvas));
    const int64_t row_bytes = canvas->width * (int64_t)canvas->pixel_bytes;
    tl_copy_pixels(canvas->pixels + decoder->row * row_bytes, row_bytes, canvas->pixel_bytes, rows,
                   stride, tl_format_bytes(decoder->page.shape.format), canvas->width, count);
    return TL_OK;
}

void tl_canvas_free(tl_canvas *canvas) {
    tl_free(canvas->pixels);
    tl_free(canvas->covered);
}
