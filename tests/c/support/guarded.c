#include "support/guarded.h"

#include "base/numbers.h"
#include "support/system.h"

#include <inttypes.h>

enum { GUARD = 0xA5, DEVICE_ROW = 4096 };

static tl_image_desc draw_strides(tl_image_desc desc, uint64_t *seed) {
    const tl_pixel pixel = tl_format_pixel(desc.format);
    const int64_t sample = pixel.sample, layout = random_between(seed, 0, 11);
    const bool is_planar = layout <= 1;
    desc.x_stride = is_planar ? sample : tl_pixel_bytes(pixel) + (layout == 2 ? sample : 0);
    desc.y_stride = desc.x_stride * desc.width;
    if (layout == 3)
        desc.y_stride += random_between(seed, 1, 9);
    else if (layout <= 5 && layout > 0)
        desc.y_stride += sample * random_between(seed, 1, 9);
    else if (layout <= 7 && layout > 0)
        desc.y_stride = tl_round_up(desc.y_stride + 1, 64);
    const int64_t plane = desc.y_stride * desc.height;
    desc.channel_stride = is_planar ? plane : sample;
    desc.slice_stride = plane * (is_planar ? pixel.channels : 1) + 16 * random_between(seed, 0, 1);
    int64_t *strides[] = {&desc.y_stride, &desc.y_stride, &desc.x_stride, &desc.channel_stride,
                          &desc.slice_stride};
    const size_t reversed = (size_t)random_between(seed, 0, 24);
    if (reversed < TL_COUNT(strides))
        *strides[reversed] = -*strides[reversed];
    return desc;
}

/* The block starts or ends at a page that faults. */
static void map_block(guarded *image, bool ends_at_fence) {
    const size_t page = page_bytes();
    const size_t usable = (size_t)tl_round_up((int64_t)image->size, (int64_t)page);
    image->mapped = usable + 2 * page;
    image->mapping = map_with_fences(image->mapped);
    image->block = (uint8_t *)image->mapping + page;
    image->block += ends_at_fence ? usable - image->size : 0;
    memset(image->block, GUARD, image->size);
}

static void wrap_on_device(guarded *image, const tl_image_desc *desc, tl_context *context) {
    /* A long block's bytes may outnumber the most pixels too. */
    const bool is_long = image->size > TL_MAX_SIDE;
    const tl_image_desc bytes = {.struct_size = sizeof bytes,
                                 .format =
                                     TL_FORMAT(is_long ? TL_ORDER_RGBA : TL_ORDER_R, TL_TYPE_UINT8),
                                 .width = is_long ? DEVICE_ROW / 4 : (int64_t)image->size,
                                 .height = is_long ? (int64_t)image->size / DEVICE_ROW : 1};
    CHECK_OK(tl_image_create(context, &bytes, TL_MEMORY_DEVICE, &image->device_block));
    void *handle = tl_image_handle(image->device_block, NULL);
    if (strncmp(tl_context_device(context), "cuda", 4) == 0)
        CHECK_OK(tl_image_wrap_cuda(context, desc, (uint8_t *)handle + image->host.offset,
                                    &image->image));
    else
        CHECK_OK(tl_image_wrap_opencl(context, desc, handle, (uint64_t)image->host.offset,
                                      &image->image));
}

guarded guarded_create(const tl_image_desc *given, uint64_t *seed, tl_context *context) {
    const tl_image_desc drawn = seed ? draw_strides(*given, seed) : *given;
    tl_image_desc desc;
    CHECK_OK(tl_desc_read(&drawn, &desc));
    guarded image = {.host = tl_view_of_desc(&desc, TL_MEMORY_HOST, NULL, 0)};
    int64_t low, high;
    tl_view_extent(&image.host, &low, &high);
    const int64_t placing = seed ? random_between(seed, 0, 7) : 0;
    const int64_t lead = placing <= 2   ? 0
                         : placing <= 5 ? 256
                         : placing == 6 ? image.host.pixel.sample * random_between(seed, 1, 15)
                                        : random_between(seed, 1, 15);
    image.size = (size_t)(lead + high - low + (placing <= 1 ? 0 : 64));
    if (image.size > TL_MAX_SIDE)
        image.size = (size_t)tl_round_up((int64_t)image.size, DEVICE_ROW);
    map_block(&image, placing == 1);
    image.host.base = image.block;
    image.host.offset = lead - low;
    if (context)
        wrap_on_device(&image, &desc, context);
    else
        CHECK_OK(tl_image_wrap(&desc, tl_view_row(&image.host, 0, 0), &image.image));
    return image;
}

void guarded_upload(guarded *image) {
    if (image->device_block)
        CHECK_OK(tl_image_write(image->device_block, NULL, image->block, 0));
}

void guarded_download(guarded *image) {
    if (image->device_block)
        CHECK_OK(tl_image_read(image->device_block, NULL, image->block, 0));
}

bool guarded_is_intact(guarded *image) {
    uint8_t guard[] = {GUARD, GUARD, GUARD, GUARD};
    tl_view everywhere = {.base = guard,
                          .pixel = image->host.pixel,
                          .width = image->host.width,
                          .height = image->host.height,
                          .slices = image->host.slices};
    tl_view_copy(&everywhere, &image->host);
    for (size_t i = 0; i < image->size; i++)
        if (image->block[i] != GUARD) {
            fprintf(stderr, "a guard byte at %+" PRId64 " was written\n",
                    (int64_t)i - image->host.offset);
            return false;
        }
    return true;
}

void guarded_free(guarded *image) {
    tl_image_free(image->image);
    tl_image_free(image->device_block);
    unmap(image->mapping, image->mapped);
}

static uint8_t *sample_at(const tl_view *view, int64_t x, int64_t y, int64_t slice, int channel) {
    return tl_view_row(view, y, slice) + (x * view->x_stride + channel * view->channel_stride);
}

static uint32_t draw_word(const tl_type_facts *type, int pattern, int64_t x, int64_t y,
                          uint64_t *seed) {
    const uint64_t bits = random_bits(seed);
    const int shift = 32 - 8 * (int)type->sample;
    uint32_t level = (uint32_t)bits; /* 0 to 1, in 32 bits */
    if (pattern == 1)
        level = (uint32_t)(x * 9000011 + y * 14000029) + (level >> 5);
    else if (pattern == 2)
        level = (x / 5 + y / 3 + (bits >> 59 == 0)) % 2 ? UINT32_MAX : 0;
    if (!type->is_float)
        return level >> shift;
    const float rare[] = {INFINITY, -INFINITY, NAN, -0.0f, 60000, -3};
    const float value = pattern == 3 && bits >> 55 == 0 ? rare[level % TL_COUNT(rare)]
                        : pattern == 0                  ? (float)level * 0x1.4p-32f - 0.125f
                                                        : (float)level * 0x1p-32f;
    return tl_encode(value, type->encoding, 0);
}

void fill_samples(const tl_view *view, tl_format format, uint64_t *seed) {
    const tl_type_facts *type = tl_type_facts_of(TL_FORMAT_TYPE(format));
    const int pattern = (int)random_between(seed, 0, 3);
    for (int64_t slice = 0; slice < view->slices; slice++)
        for (int64_t y = 0; y < view->height; y++)
            for (int64_t x = 0; x < view->width; x++)
                for (int c = 0; c < view->pixel.channels; c++) {
                    const uint32_t word = draw_word(type, pattern, x + 2 * c, y + slice, seed);
                    memcpy(sample_at(view, x, y, slice, c), &word, view->pixel.sample);
                }
}

static bool same_float(uint32_t a, uint32_t b, tl_encoding encoding) {
    const float first = tl_decode(a, encoding, 0), second = tl_decode(b, encoding, 0);
    const bool has_denormal =
        fpclassify(first) == FP_SUBNORMAL || fpclassify(second) == FP_SUBNORMAL;
    return (isnan(first) && isnan(second)) || (has_denormal && fabsf(first - second) < 0x1p-125f);
}

bool same_samples(const tl_view *expected, const tl_view *actual, tl_format format) {
    const tl_type_facts *type = tl_type_facts_of(TL_FORMAT_TYPE(format));
    for (int64_t slice = 0; slice < expected->slices; slice++)
        for (int64_t y = 0; y < expected->height; y++)
            for (int64_t x = 0; x < expected->width; x++)
                for (int c = 0; c < expected->pixel.channels; c++) {
                    uint32_t wanted = 0, found = 0;
                    memcpy(&wanted, sample_at(expected, x, y, slice, c), type->sample);
                    memcpy(&found, sample_at(actual, x, y, slice, c), type->sample);
                    if (wanted == found ||
                        (type->is_float && same_float(wanted, found, type->encoding)))
                        continue;
                    fprintf(stderr,
                            "at x %" PRId64 ", y %" PRId64 ", slice %" PRId64
                            ", channel %d: 0x%x where 0x%x is right\n",
                            x, y, slice, c, found, wanted);
                    return false;
                }
    return true;
}
