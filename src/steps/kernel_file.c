#include "steps/kernel_file.h"

#include "base/file.h"
#include "codec/table.h"
#include "steps/mask.h"

enum { MOST_BYTES = 256 << 20 };

/* It takes a run of its own, as any caller's would, to be upright and within the limits. */
static tl_status decode(tl_bytes file, const char *path, tl_image **image) {
    tl_context *context = NULL;
    tl_pipeline *no_steps = NULL;
    tl_source *source = NULL;
    tl_sink *sink = NULL;
    const tl_context_options options = {sizeof options, .device = "cpu", .threads = 1};
    tl_status status = tl_context_create(&options, &context);
    status = status != TL_OK ? status : tl_pipeline_create(&no_steps);
    status = status != TL_OK ? status : tl_source_from_memory(file.data, file.size, &source);
    status = status != TL_OK ? status : tl_source_set(source, "name", path);
    status = status != TL_OK ? status : tl_sink_to_new_image(TL_MEMORY_HOST, &sink);
    status = status != TL_OK ? status : tl_run(context, no_steps, source, sink, NULL);
    status = status != TL_OK ? status : tl_sink_take_image(sink, image);
    tl_sink_free(sink);
    tl_source_free(source);
    tl_pipeline_free(no_steps);
    tl_context_free(context);
    return status;
}

static tl_status keep_picture(tl_arena *arena, const tl_image *image, tl_user_picture *picture) {
    const tl_image_desc *desc = tl_image_describe(image);
    if (TL_FORMAT_BANDS(desc->format))
        return TL_FAIL(TL_ERROR_ARGUMENT, "a kernel's picture has at most four channels");
    *picture = (tl_user_picture){desc->format, desc->width, desc->height, desc->slices, NULL};
    uint8_t *pixels = tl_arena_allocate(arena, tl_user_picture_bytes(picture), 1);
    picture->pixels = pixels;
    return pixels ? tl_image_read(image, NULL, pixels, 0) : TL_ERROR_MEMORY;
}

static tl_status take_picture(tl_arguments *arguments, const char *path, const tl_text *content,
                              tl_user_picture *picture) {
    const uint64_t identity[] = {content->length, tl_hash(content->data, content->length, 0)};
    tl_text_append(arguments->identity, identity, sizeof identity);
    tl_image *image;
    TL_TRY(decode(tl_text_bytes(content), path, &image));
    const tl_status status = keep_picture(arguments->arena, image, picture);
    tl_image_free(image);
    return status;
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
