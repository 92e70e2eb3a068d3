/* Animated AVIF through libavif, since libheif reads only still images. */
#include "codec/avif/library.h"
#include "codec/frames.h"
#include "codec/heif/boxes.h"

#include <math.h>

enum { FRAMES_HELD = 10 }; /* AV1 refers to as many as eight */

typedef struct reader {
    avifDecoder *file;
    uint8_t *frame;
} reader;

bool tl_avif_has_sequences(void) {
    return tl_avif_load() == TL_OK;
}

static tl_status check(avifResult result) {
    if (result == AVIF_RESULT_OK)
        return TL_OK;
    if (result == AVIF_RESULT_OUT_OF_MEMORY)
        return TL_FAIL(TL_ERROR_MEMORY, "out of memory");
    if (result == AVIF_RESULT_NO_CODEC_AVAILABLE)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "libavif has no decoder for AV1");
    return TL_FAIL(TL_ERROR_DATA, "the file is damaged: %s", tl_avif.avifResultToString(result));
}

static tl_status select_frame(tl_decoder *decoder, int64_t page) {
    const reader *avif = decoder->state;
    avifImageTiming timing;
    TL_TRY(check(tl_avif.avifDecoderNthImageTiming(avif->file, (uint32_t)page, &timing)));
    decoder->page.metadata.delay_ms = (int)fmin(round(timing.duration * 1000), INT32_MAX);
    return TL_OK;
}

static tl_status take_metadata(tl_decoder *decoder, const avifImage *image) {
    tl_metadata *metadata = &decoder->page.metadata;
    metadata->orientation =
        tl_heif_turn(1, image->transformFlags & AVIF_TRANSFORM_IROT ? image->irot.angle & 3 : 0);
    if (image->transformFlags & AVIF_TRANSFORM_IMIR) /* its one member was renamed in libavif 1 */
        metadata->orientation =
            tl_heif_mirror(metadata->orientation, *(const uint8_t *)&image->imir & 1);
    if (image->transformFlags & AVIF_TRANSFORM_PASP)
        tl_set_resolution(metadata, image->pasp.vSpacing, image->pasp.hSpacing, 0);
    decoder->colours =
        tl_colour_space_of_codes(image->colorPrimaries, image->transferCharacteristics);
    TL_TRY(tl_decoder_keep(decoder, &metadata->profile, image->icc.data, image->icc.size));
    TL_TRY(tl_decoder_keep(decoder, &metadata->exif, image->exif.data, image->exif.size));
    return tl_decoder_keep(decoder, &metadata->xmp, image->xmp.data, image->xmp.size);
}

static tl_status open_sequence(tl_decoder *decoder) {
    reader *avif = decoder->state;
    tl_bytes bytes;
    TL_TRY(tl_input_whole(&decoder->input, &bytes));
    avifDecoder *file = avif->file = tl_avif.avifDecoderCreate();
    if (!file)
        return TL_FAIL(TL_ERROR_MEMORY, "out of memory");
    file->requestedSource = AVIF_DECODER_SOURCE_TRACKS;
    file->strictFlags = AVIF_STRICT_DISABLED;
    file->imageCountLimit = TL_MAX_PAGES;
    file->maxThreads = tl_pool_threads(decoder->options.pool);
    TL_TRY(check(tl_avif.avifDecoderSetIOMemory(file, bytes.data, bytes.size)));
    TL_TRY(check(tl_avif.avifDecoderParse(file)));
    const avifImage *image = file->image;
    tl_shape *shape = &decoder->page.shape;
    *shape = (tl_shape){
        .width = image->width,
        .height = image->height,
        .format = tl_file_pixel_format(file->alphaPresent ? 4 : 3,
                                       image->depth > 8 ? TL_TYPE_UNORM16 : TL_TYPE_UNORM8)};
    TL_TRY(tl_decoder_check_size(decoder, shape->width, shape->height, 1));
    for (int frame = 0; frame < file->imageCount; frame++)
        TL_TRY(tl_decoder_count_page(decoder, (uint64_t)image->width * image->height));
    decoder->is_animation = decoder->coding.is_lossy = true;
    decoder->memory = tl_page_row_bytes(&decoder->page) * image->height * FRAMES_HELD;
    decoder->page.metadata.plays = tl_heif_find_sequence(bytes).plays;
    TL_TRY(take_metadata(decoder, image));
    return select_frame(decoder, 0);
}

static tl_status decode(tl_decoder *decoder) {
    reader *avif = decoder->state;
    const tl_shape *shape = &decoder->page.shape;
    TL_TRY(check(tl_avif.avifDecoderNthImage(avif->file, (uint32_t)decoder->page_index)));
    const avifImage *image = avif->file->image;
    if (image->width != shape->width || image->height != shape->height)
        return TL_FAIL(TL_ERROR_DATA, "the file is damaged: its pixels are not as its header says");
    if (!avif->frame &&
        !(avif->frame = tl_allocate(tl_page_row_bytes(&decoder->page), image->height)))
        return TL_ERROR_MEMORY;
    avifRGBImage rgb;
    tl_avif.avifRGBImageSetDefaults(&rgb, image);
    rgb.format = tl_format_has_alpha(shape->format) ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.depth = 8 * tl_format_pixel(shape->format).sample;
    rgb.pixels = avif->frame;
    rgb.rowBytes = (uint32_t)tl_page_row_bytes(&decoder->page);
    return check(tl_avif.avifImageYUVToRGB(image, &rgb));
}

static tl_status read_rows(tl_decoder *decoder, uint8_t *rows, int64_t stride, int64_t count) {
    const reader *avif = decoder->state;
    if (decoder->row == 0)
        TL_TRY(decode(decoder));
    const int64_t pitch = (int64_t)tl_page_row_bytes(&decoder->page);
    const size_t bytes = tl_format_bytes(decoder->page.shape.format);
    tl_copy_pixels(avif->frame + decoder->row * pitch, pitch, bytes, rows, stride, bytes,
                   decoder->page.shape.width, count);
    return TL_OK;
}

static void close_sequence(tl_decoder *decoder) {
    reader *avif = decoder->state;
    if (avif->file)
        tl_avif.avifDecoderDestroy(avif->file);
    tl_free(avif->frame);
}

const tl_read_driver tl_avif_sequence_reader = {.state_size = sizeof(reader),
                                                .open = open_sequence,
                                                .select = select_frame,
                                                .read = read_rows,
                                                .close = close_sequence};
