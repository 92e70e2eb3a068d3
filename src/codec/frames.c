#include "codec/frames.h"

#include <inttypes.h>
#include <string.h>

enum { USUAL_DELAY_MS = 100 };

void tl_copy_pixels(const uint8_t *from, int64_t from_stride, size_t from_bytes, uint8_t *to,
                    int64_t to_stride, size_t to_bytes, int64_t width, int64_t count) {
    for (int64_t y = 0; y < count; y++, from += from_stride, to += to_stride) {
        if (from_bytes == to_bytes)
            memcpy(to, from, (size_t)width * to_bytes);
        else
            for (size_t x = 0; x < (size_t)width; x++)
                for (size_t byte = 0; byte < to_bytes; byte++)
                    to[x * to_bytes + byte] = from[x * from_bytes + byte];
    }
}

tl_status tl_check_frame_size(const tl_encoder *encoder, tl_shape *canvas) {
    const tl_shape *shape = &encoder->page.shape;
    if (encoder->page_index == 0)
        *canvas = *shape;
    if (shape->width == canvas->width && shape->height == canvas->height)
        return TL_OK;
    return TL_FAIL(TL_ERROR_UNSUPPORTED,
                   "an animation's frames have one size, and page %" PRId64 " is %" PRId64
                   "x%" PRId64 " after %" PRId64 "x%" PRId64
                   ": add --resize WxH,fit=pad, or put {page} in the name",
                   encoder->page_index, shape->width, shape->height, canvas->width, canvas->height);
}

int tl_frame_delay_ms(const tl_encoder *encoder) {
    return encoder->page.metadata.delay_ms > 0 ? encoder->page.metadata.delay_ms : USUAL_DELAY_MS;
}
