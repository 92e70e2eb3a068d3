/* NumPy arrays. Channels keep their order. */
#include "codec/array_write.h"
#include "codec/npy/header.h"

static tl_status check_npy(const tl_encode_options *options, const tl_shape *shape) {
    if (options->layout == TL_LAYOUT_NHW && tl_format_channels(shape->format) > 1)
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "--layout nhw has no axis for channels: add --gray, or choose hwc or chw");
    return TL_OK;
}

static tl_status begin_npy(tl_encoder *encoder) {
    const tl_shape *shape = &encoder->page.shape;
    const tl_type_facts *type = tl_type_facts_of(TL_FORMAT_TYPE(shape->format));
    const int64_t channels = tl_format_channels(shape->format);
    const bool has_channel_axis = channels > 1 || encoder->options.keeps_channel_axis;
    const bool is_planar = channels > 1 ? tl_array_is_planar(&encoder->options, shape)
                                        : encoder->options.layout == TL_LAYOUT_CHW;

    tl_npy_header header = {.kind = type->is_float     ? 'f'
                                    : type->lowest < 0 ? 'i'
                                                       : 'u',
                            .item_bytes = (int)type->sample};
    if (shape->meaning & TL_IMAGE_BOOLEAN)
        header.kind = 'b';
    if (shape->meaning & TL_IMAGE_WIDE)
        header.item_bytes = sizeof(int64_t);
    if (shape->slices > 1 || shape->kind == TL_KIND_2D_ARRAY || shape->kind == TL_KIND_3D)
        header.sizes[header.axes++] = shape->slices;
    if (has_channel_axis && is_planar)
        header.sizes[header.axes++] = channels;
    header.sizes[header.axes++] = shape->height;
    header.sizes[header.axes++] = shape->width;
    if (has_channel_axis && !is_planar)
        header.sizes[header.axes++] = channels;

    TL_TRY(tl_array_begin(encoder));
    ((tl_array_writer *)encoder->state)->meaning = shape->meaning;
    return tl_npy_header_write(&encoder->output, &header);
}

const tl_write_driver tl_npy_writer = {
    .orders = UINT32_MAX,
    .types = ~(TL_BIT(TL_TYPE_UNORM565) | TL_BIT(TL_TYPE_UNORM555) | TL_BIT(TL_TYPE_UNORM101010) |
               TL_BIT(TL_TYPE_BFLOAT16)),
    .traits = TL_HOLDS_SLICES | TL_HOLDS_BANDS,
    .bytes_a_pixel = tl_array_bytes_a_pixel,
    .check = check_npy,
    .state_size = sizeof(tl_array_writer),
    .begin = begin_npy,
    .write = tl_array_write,
    .close = tl_array_close};
