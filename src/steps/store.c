#include "steps/ends.h"
#include "steps/pipeline.h"

static tl_status shape(const void *settings, tl_flow *flow) {
    const tl_plan_request *request = settings;
    if (request->store_format && flow->bands) {
        flow->shape.format = TL_FORMAT(TL_ORDER_GRAY, TL_FORMAT_TYPE(request->store_format));
    } else if (request->store_format) {
        flow->shape.format = request->store_format;
        flow->shape.premultiplied = request->store_premultiplied;
    }
    return TL_OK;
}

/* Files do not tell uint8 from unorm8, so the words must not be scaled between them. */
static tl_shape as_in_a_file(tl_shape shape) {
    const tl_type type = TL_FORMAT_TYPE(shape.format);
    shape.format =
        TL_FORMAT(TL_FORMAT_ORDER(shape.format), type == TL_TYPE_UINT8    ? TL_TYPE_UNORM8
                                                 : type == TL_TYPE_UINT16 ? TL_TYPE_UNORM16
                                                                          : type);
    return shape;
}

static tl_status lower(const void *settings, const tl_flow *in, const tl_shape *out,
                       tl_builder *builder) {
    (void)settings;
    tl_shape from = as_in_a_file(in->shape);
    const tl_shape to = as_in_a_file(*out);
    if (!tl_format_has_alpha(to.format)) {
        tl_add_flattening(builder, &from, &(tl_colour){1, 1, 1, 1});
        from = tl_flattened_shape(&from);
    }
    /* A format with one colour holds a grey picture, whatever its channel is called. */
    if (tl_working_of(from.format).colours == 1 && tl_format_is_gray(to.format)) {
        tl_add_unpack_words(builder, from.format);
        from.format = TL_FORMAT(tl_format_has_alpha(from.format) ? TL_ORDER_GRAYA : TL_ORDER_GRAY,
                                TL_FORMAT_TYPE(from.format));
    }
    tl_add_conversion(builder, &from, &to, TL_GRAY_BT601);
    tl_add_padding(builder, to.format);
    return TL_OK;
}

const tl_step_type tl_step_store = {
    .info.name = "store", .takes_whole_pixels = true, .shape = shape, .lower = lower};
