/* A still AVIF of 8 bits, through libavif. */
#include "codec/avif/library.h"
#include "codec/frames.h"

enum { DEFAULT_QUALITY = 60, FULL_CHROMA_QUALITY = 90, SPEED = 7, LONGEST_SIDE = 16384 };

typedef struct writer {
    uint8_t *pixels;
    avifImage *image;
    avifEncoder *coder;
    avifRWData file;
} writer;

static tl_status check(avifResult result) {
    if (result == AVIF_RESULT_OK)
        return TL_OK;
    if (result == AVIF_RESULT_NO_CODEC_AVAILABLE)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "libavif has no encoder for AV1");
    return TL_FAIL(result == AVIF_RESULT_OUT_OF_MEMORY ? TL_ERROR_MEMORY : TL_ERROR_UNSUPPORTED,
                   "libavif cannot write it: %s", tl_avif.avifResultToString(result));
}

static bool has_full_chroma(const tl_encode_options *options) {
    return options->lossless || options->quality >= FULL_CHROMA_QUALITY;
}

static tl_status begin(tl_encoder *encoder) {
    writer *avif = encoder->state;
    TL_TRY(tl_avif_load());
    avif->pixels =
        tl_allocate(tl_page_row_bytes(&encoder->page), (size_t)encoder->page.shape.height);
    return avif->pixels ? TL_OK : TL_ERROR_MEMORY;
}

static tl_status write_rows(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                            int64_t count) {
    const int64_t pitch = (int64_t)tl_page_row_bytes(&encoder->page);
    const size_t bytes = tl_format_bytes(encoder->page.shape.format);
    tl_copy_pixels(rows, stride, bytes, ((writer *)encoder->state)->pixels + encoder->row * pitch,
                   pitch, bytes, encoder->page.shape.width, count);
    return TL_OK;
}

/* Since libavif 1 these calls can fail, and before it they gave nothing. The sizes tell in both. */
static tl_status add_metadata(const tl_metadata *metadata, avifImage *image) {
    const bool is_srgb = !metadata->profile.size;
    image->colorPrimaries = is_srgb ? AVIF_COLOR_PRIMARIES_BT709 : AVIF_COLOR_PRIMARIES_UNSPECIFIED;
    image->transferCharacteristics =
        is_srgb ? AVIF_TRANSFER_CHARACTERISTICS_SRGB : AVIF_TRANSFER_CHARACTERISTICS_UNSPECIFIED;
    (void)tl_avif.avifImageSetProfileICC(image, metadata->profile.data, metadata->profile.size);
    (void)tl_avif.avifImageSetMetadataExif(image, metadata->exif.data, metadata->exif.size);
    (void)tl_avif.avifImageSetMetadataXMP(image, metadata->xmp.data, metadata->xmp.size);
    const bool is_whole = image->icc.size == metadata->profile.size &&
                          image->exif.size == metadata->exif.size &&
                          image->xmp.size == metadata->xmp.size;
    return check(is_whole ? AVIF_RESULT_OK : AVIF_RESULT_OUT_OF_MEMORY);
}

static tl_status make_planes(const tl_encoder *encoder, writer *avif) {
    const tl_shape *shape = &encoder->page.shape;
    const tl_encode_options *options = &encoder->options;
    const bool is_gray = tl_format_is_gray(shape->format);
    const avifPixelFormat planes = is_gray                    ? AVIF_PIXEL_FORMAT_YUV400
                                   : has_full_chroma(options) ? AVIF_PIXEL_FORMAT_YUV444
                                                              : AVIF_PIXEL_FORMAT_YUV420;
    avifImage *image = avif->image =
        tl_avif.avifImageCreate((uint32_t)shape->width, (uint32_t)shape->height, 8, planes);
    if (!image)
        return check(AVIF_RESULT_OUT_OF_MEMORY);
    image->yuvRange = AVIF_RANGE_FULL;
    image->matrixCoefficients = options->lossless && !is_gray ? AVIF_MATRIX_COEFFICIENTS_IDENTITY
                                                              : AVIF_MATRIX_COEFFICIENTS_BT601;
    TL_TRY(add_metadata(&encoder->page.metadata, image));
    if (is_gray) { /* the rows are the plane, which the image does not own */
        image->yuvPlanes[AVIF_CHAN_Y] = avif->pixels;
        image->yuvRowBytes[AVIF_CHAN_Y] = image->width;
        return TL_OK;
    }
    avifRGBImage rgb;
    tl_avif.avifRGBImageSetDefaults(&rgb, image);
    rgb.format = tl_format_has_alpha(shape->format) ? AVIF_RGB_FORMAT_RGBA : AVIF_RGB_FORMAT_RGB;
    rgb.pixels = avif->pixels;
    rgb.rowBytes = (uint32_t)tl_page_row_bytes(&encoder->page);
    return check(tl_avif.avifImageRGBToYUV(image, &rgb));
}

/* Alpha is lossless, as in WebP. */
static void set_quality(avifEncoder *coder, int quality) {
#if AVIF_VERSION_MAJOR >= 1
    coder->quality = quality;
    coder->qualityAlpha = AVIF_QUALITY_LOSSLESS;
#else
    coder->minQuantizer = coder->maxQuantizer =
        ((100 - quality) * AVIF_QUANTIZER_WORST_QUALITY + 50) / 100;
    coder->minQuantizerAlpha = coder->maxQuantizerAlpha = AVIF_QUANTIZER_LOSSLESS;
#endif
}

static tl_status finish(tl_encoder *encoder) {
    writer *avif = encoder->state;
    TL_TRY(make_planes(encoder, avif));
    avifEncoder *coder = avif->coder = tl_avif.avifEncoderCreate();
    if (!coder)
        return check(AVIF_RESULT_OUT_OF_MEMORY);
    coder->speed = SPEED;
    coder->autoTiling = AVIF_TRUE;
    coder->maxThreads = tl_pool_threads(encoder->options.pool);
    set_quality(coder, encoder->options.lossless ? 100 : encoder->options.quality);
    TL_TRY(check(tl_avif.avifEncoderWrite(coder, avif->image, &avif->file)));
    return tl_output_write(&encoder->output, avif->file.data, avif->file.size);
}

static void close_avif(tl_encoder *encoder) {
    writer *avif = encoder->state;
    if (avif->coder) {
        tl_avif.avifRWDataFree(&avif->file);
        tl_avif.avifEncoderDestroy(avif->coder);
    }
    if (avif->image)
        tl_avif.avifImageDestroy(avif->image);
    tl_free(avif->pixels);
}

/* A little over the peaks of libaom on noise. */
static size_t bytes_a_pixel(const tl_encode_options *options, const tl_shape *shape) {
    enum { HALF_CHROMA = 30, FULL_CHROMA = 52, ALPHA = 5 };
    return (has_full_chroma(options) ? FULL_CHROMA : HALF_CHROMA) +
           (tl_format_has_alpha(shape->format) ? ALPHA : 0);
}

const tl_write_driver tl_avif_writer = {.orders = TL_OPAQUE_ORDERS | TL_BIT(TL_ORDER_RGBA),
                                        .types = TL_BIT(TL_TYPE_UNORM8),
                                        .max_side = LONGEST_SIDE,
                                        .traits = TL_IS_LOSSY | TL_HOLDS_PROFILE | TL_HOLDS_EXIF |
                                                  TL_HOLDS_XMP | TL_MAY_HIDE_PICTURES,
                                        .default_quality = DEFAULT_QUALITY,
                                        .bytes_a_pixel = bytes_a_pixel,
                                        .state_size = sizeof(writer),
                                        .begin = begin,
                                        .write = write_rows,
                                        .finish = finish,
                                        .close = close_avif};
