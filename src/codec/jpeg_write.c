/* Baseline JPEG through libjpeg-turbo. Fitted Huffman tables would need the whole image. */
#include "base/numbers.h"
#include "codec/driver.h"
#include "codec/exif.h"
#include "codec/jpeg_errors.h"

#include <math.h>

enum { SEGMENT_BYTES = 65533, MAX_PROFILE_BYTES = 255 * (SEGMENT_BYTES - 14) };
enum { BUFFER_BYTES = 64 << 10, FULL_CHROMA_QUALITY = 90, ROWS_A_CALL = 16 };

typedef struct jpeg_writer {
    struct jpeg_compress_struct jpeg;
    struct jpeg_destination_mgr destination;
    tl_jpeg_errors errors;
    tl_text short_exif;
    uint8_t buffer[BUFFER_BYTES];
} jpeg_writer;

static void pass_on(j_compress_ptr jpeg, size_t size) {
    tl_encoder *encoder = jpeg->client_data;
    jpeg_writer *writer = encoder->state;
    tl_jpeg_check(&writer->errors, tl_output_write(&encoder->output, writer->buffer, size));
    writer->destination.next_output_byte = writer->buffer;
    writer->destination.free_in_buffer = BUFFER_BYTES;
}

static void on_start(j_compress_ptr jpeg) {
    pass_on(jpeg, 0);
}

static boolean on_full(j_compress_ptr jpeg) {
    pass_on(jpeg, BUFFER_BYTES);
    return TRUE;
}

static void on_end(j_compress_ptr jpeg) {
    pass_on(jpeg, BUFFER_BYTES - jpeg->dest->free_in_buffer);
}

static tl_status write_exif(jpeg_writer *writer, tl_bytes exif) {
    static const char MARK[] = "Exif\0";
    if (exif.size > SEGMENT_BYTES - sizeof MARK) {
        TL_TRY(tl_exif_shorten(exif, SEGMENT_BYTES - sizeof MARK, &writer->short_exif));
        exif = (tl_bytes){(const uint8_t *)writer->short_exif.data, writer->short_exif.length};
    }
    if (!exif.size)
        return TL_OK;
    jpeg_write_m_header(&writer->jpeg, JPEG_APP0 + 1, (unsigned)(sizeof MARK + exif.size));
    for (size_t index = 0; index < sizeof MARK; index++)
        jpeg_write_m_byte(&writer->jpeg, MARK[index]);
    for (size_t index = 0; index < exif.size; index++)
        jpeg_write_m_byte(&writer->jpeg, exif.data[index]);
    return TL_OK;
}

static UINT16 density(double dpi) {
    return (UINT16)fmin(fmax(round(dpi), 1), UINT16_MAX);
}

static tl_status write_header(tl_encoder *encoder) {
    jpeg_writer *writer = encoder->state;
    struct jpeg_compress_struct *jpeg = &writer->jpeg;
    const tl_shape *shape = &encoder->page.shape;
    const tl_metadata *metadata = &encoder->page.metadata;
    if (metadata->profile.size > MAX_PROFILE_BYTES)
        return TL_FAIL(TL_ERROR_LIMIT, "the profile is too large for a JPEG: add --srgb");
    jpeg_create_compress(jpeg);
    writer->destination = (struct jpeg_destination_mgr){
        .init_destination = on_start, .empty_output_buffer = on_full, .term_destination = on_end};
    jpeg->dest = &writer->destination;
    jpeg->client_data = encoder;
    jpeg->image_width = (JDIMENSION)shape->width;
    jpeg->image_height = (JDIMENSION)shape->height;
    jpeg->input_components = (int)tl_format_channels(shape->format);
    jpeg->in_color_space = jpeg->input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
    jpeg_set_defaults(jpeg);
    jpeg_set_quality(jpeg, encoder->options.quality, TRUE);
    if (encoder->options.quality >= FULL_CHROMA_QUALITY)
        jpeg->comp_info[0].h_samp_factor = jpeg->comp_info[0].v_samp_factor = 1;
    if (metadata->dpi_x > 0) {
        jpeg->density_unit = 1;
        jpeg->X_density = density(metadata->dpi_x);
        jpeg->Y_density = density(metadata->dpi_y);
    }
    jpeg_start_compress(jpeg, TRUE);
    TL_TRY(write_exif(writer, metadata->exif));
    if (metadata->profile.size)
        jpeg_write_icc_profile(jpeg, metadata->profile.data, (unsigned)metadata->profile.size);
    return TL_OK;
}

static tl_status begin_jpeg(tl_encoder *encoder) {
    jpeg_writer *writer = encoder->state;
    writer->jpeg.err = tl_jpeg_errors_init(&writer->errors);
    if (setjmp(writer->errors.escape))
        return writer->errors.status;
    return write_header(encoder);
}

static void write_rows(j_compress_ptr jpeg, const uint8_t *rows, int64_t stride, int64_t count) {
    for (int64_t y = 0; y < count;) {
        JSAMPROW pointers[ROWS_A_CALL];
        const int64_t wanted = tl_min(ROWS_A_CALL, count - y);
        for (int64_t index = 0; index < wanted; index++)
            pointers[index] = (JSAMPROW)(rows + (y + index) * stride);
        y += jpeg_write_scanlines(jpeg, pointers, (JDIMENSION)wanted);
    }
    if (jpeg->next_scanline == jpeg->image_height)
        jpeg_finish_compress(jpeg);
}

static tl_status write_jpeg(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                            int64_t count) {
    jpeg_writer *writer = encoder->state;
    if (setjmp(writer->errors.escape))
        return writer->errors.status;
    write_rows(&writer->jpeg, rows, stride, count);
    return TL_OK;
}

static void close_jpeg(tl_encoder *encoder) {
    jpeg_writer *writer = encoder->state;
    jpeg_destroy_compress(&writer->jpeg);
    tl_free(writer->short_exif.data);
}

const tl_write_driver tl_jpeg_writer = {.orders = TL_OPAQUE_ORDERS,
                                        .types = TL_BIT(TL_TYPE_UNORM8),
                                        .max_side = JPEG_MAX_DIMENSION,
                                        .is_always_lossy = true,
                                        .state_size = sizeof(jpeg_writer),
                                        .begin = begin_jpeg,
                                        .write = write_jpeg,
                                        .close = close_jpeg};
