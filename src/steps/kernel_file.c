#include "steps/kernel_file.h"

#include "base/file.h"
#include "codec/table.h"
#include "steps/ends.h"
#include "steps/mask.h"
#include "steps/pipeline.h"

enum { MOST_BYTES = 256 << 20 };

static tl_status keep_upright(tl_arena *arena, const tl_page *page, const tl_view *stored,
                              tl_user_picture *picture) {
    const tl_view upright =
        tl_view_upright(*stored, page->is_upright ? 1 : page->metadata.orientation);
    *picture =
        (tl_user_picture){page->shape.format, upright.width, upright.height, upright.slices, NULL};
    uint8_t *pixels = tl_arena_allocate(arena, tl_user_picture_bytes(picture), 1);
    if (!(picture->pixels = pixels))
        return TL_ERROR_MEMORY;
    const tl_view kept = tl_view_of_rows(TL_MEMORY_HOST, pixels, upright.pixel, upright.width,
                                         upright.height, upright.slices, 0);
    tl_view_copy(&upright, &kept);
    return TL_OK;
}

static tl_status read_picture(tl_arena *arena, tl_decoder *decoder, tl_user_picture *picture) {
    const tl_page *page = tl_decoder_page(decoder);
    const tl_shape *shape = &page->shape;
    if (TL_FORMAT_BANDS(shape->format))
        return TL_FAIL(TL_ERROR_ARGUMENT, "a kernel's picture has at most four channels");
    tl_view stored;
    TL_TRY(tl_view_allocate((tl_frame){shape->width, shape->height, tl_format_pixel(shape->format)},
                            shape->slices, &stored));
    tl_status status =
        tl_decoder_read(decoder, stored.base, stored.y_stride, stored.height * stored.slices);
    if (status == TL_OK)
        status = keep_upright(arena, page, &stored, picture);
    tl_free(stored.base);
    return status;
}

static tl_status take_picture(tl_arguments *arguments, const char *path, const tl_text *content,
                              tl_user_picture *picture) {
    const uint64_t identity[] = {content->length, tl_hash(content->data, content->length, 0)};
    tl_text_append(arguments->identity, identity, sizeof identity);
    const tl_decode_options options = {.max_pixels = TL_DEFAULT_MAX_PIXELS};
    tl_decoder *decoder;
    tl_status status =
        tl_decoder_open(&(tl_origin){.memory = tl_text_bytes(content)}, &options, &decoder);
    if (status == TL_OK) {
        status = read_picture(arguments->arena, decoder, picture);
        tl_decoder_close(decoder);
    }
    return status == TL_OK ? TL_OK : TL_FAIL_IN(status, "%s", path);
}

static tl_status take_numbers(tl_arguments *arguments, const char *path, const tl_text *content,
                              tl_user_argument *argument) {
    const char *text = tl_take_text(arguments, path, content, "numbers");
    if (!text)
        return arguments->status;
    tl_mask table;
    const tl_status status = tl_mask_parse(text, false, arguments->arena, &table);
    if (status != TL_OK)
        return TL_FAIL_IN(status, "%s", path);
    argument->values = table.values;
    argument->count = (size_t)table.width * (size_t)table.height;
    return TL_OK;
}

tl_status tl_read_kernel_file(tl_arguments *arguments, const char *path,
                              tl_user_argument *argument) {
    tl_text content = {0};
    tl_status status = tl_file_read_all(path, MOST_BYTES, &content);
    if (status != TL_OK)
        status = TL_FAIL_IN(status, "%s", path);
    else if (tl_codec_recognise(tl_text_bytes(&content)))
        status = take_picture(arguments, path, &content, &argument->picture);
    else
        status = take_numbers(arguments, path, &content, argument);
    tl_free(content.data);
    return status;
}
