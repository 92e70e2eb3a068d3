/* JPEG through libjpeg-turbo. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/jpeg/errors.h"
#include "codec/jpeg/segments.h"

#include <math.h>
#include <string.h>

enum { BUFFER_BYTES = 64 << 10, FULL_CHROMA_QUALITY = 90, ROWS_A_CALL = 16 };

typedef struct jpeg_writer {
    struct jpeg_compress_struct jpeg;
    struct jpeg_destination_mgr destination;
    tl_jpeg_errors errors;
    tl_text segments;
    uint8_t buffer[BUFFER_BYTES];
} jpeg_writer;

/* Fitted Huffman tables and progressive scans need all coefficients at once. For the first, that is
 * allowed only up to a size, so that memory does not grow with an image's height. */
static size_t bytes_a_pixel(const tl_encode_options *options, const tl_shape *shape) {
    enum { MOST_FITTED_PIXELS = 3 << 20 };
    const bool is_held = options->progressive || shape->width * shape->height <= MOST_FITTED_PIXELS;
    return is_held ? tl_format_channels(shape->format) * sizeof(JCOEF) : 0;
}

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

static UINT16 density(double dpi) {
    return (UINT16)fmin(fmax(round(dpi), 1), UINT16_MAX);
}

static void set_resolution(j_compress_ptr jpeg, const tl_metadata *metadata) {
    if (metadata->dpi_x > 0) {
        jpeg->density_unit = 1;
        jpeg->X_density = density(metadata->dpi_x);
        jpeg->Y_density = density(metadata->dpi_y);
    } else if (metadata->aspect) {
        uint32_t dots[2];
        tl_dots_of_aspect(metadata->aspect, dots);
        jpeg->X_density = (UINT16)dots[0];
        jpeg->Y_density = (UINT16)dots[1];
    }
}

/* Components share a table where the original's did. */
static void follow_coding(j_compress_ptr jpeg, const tl_coding *coding) {
    enum { UNSCALED = 100 };
    jpeg->restart_interval = (unsigned)coding->restart_interval;
    if (coding->is_rgb && jpeg->num_components == 3)
        jpeg_set_colorspace(jpeg, JCS_RGB);
    for (int index = 0, tables = 0; index < jpeg->num_components; index++) {
        jpeg_component_info *component = &jpeg->comp_info[index];
        const int own = index < coding->jpeg_components ? index : 0;
        const unsigned *table = coding->jpeg[own].table;
        int twin = 0;
        while (twin < own &&
               memcmp(coding->jpeg[twin].table, table, sizeof coding->jpeg->table) != 0)
            twin++;
        component->quant_tbl_no = twin < index ? jpeg->comp_info[twin].quant_tbl_no : tables++;
        jpeg_add_quant_table(jpeg, component->quant_tbl_no, table, UNSCALED, FALSE);
        const bool is_alike = jpeg->num_components == coding->jpeg_components;
        component->h_samp_factor = is_alike ? coding->jpeg[own].across : 1;
        component->v_samp_factor = is_alike ? coding->jpeg[own].down : 1;
    }
}

static tl_status write_segments(tl_encoder *encoder) {
    jpeg_writer *writer = encoder->state;
    TL_TRY(tl_jpeg_make_segments(encoder, &writer->segments));
    const tl_bytes all = tl_text_bytes(&writer->segments);
    for (size_t at = 0, length; at < all.size; at += 2 + length) {
        length = tl_load_be16(all.data + at + 2);
        jpeg_write_marker(&writer->jpeg, all.data[at + 1], all.data + at + 4, (unsigned)length - 2);
    }
    return TL_OK;
}

static tl_status write_header(tl_encoder *encoder) {
    jpeg_writer *writer = encoder->state;
    struct jpeg_compress_struct *jpeg = &writer->jpeg;
    const tl_shape *shape = &encoder->page.shape;
    const tl_coding *coding = encoder->page.coding;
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
    if (coding && coding->jpeg_components)
        follow_coding(jpeg, coding);
    jpeg->optimize_coding = bytes_a_pixel(&encoder->options, shape) > 0;
    if (encoder->options.progressive)
        jpeg_simple_progression(jpeg);
    set_resolution(jpeg, &encoder->page.metadata);
    jpeg_start_compress(jpeg, TRUE);
    return write_segments(encoder);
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
    tl_free(writer->segments.data);
}

const tl_write_driver tl_jpeg_writer = {
    .orders = TL_OPAQUE_ORDERS,
    .types = TL_BIT(TL_TYPE_UNORM8),
    .max_side = JPEG_MAX_DIMENSION,
    .traits = TL_IS_LOSSY | TL_HAS_NO_LOSSLESS_MODE | TL_HOLDS_PROFILE | TL_HOLDS_RESOLUTION |
              TL_HOLDS_EXIF | TL_HOLDS_XMP | TL_HOLDS_XMP_EXTENSION | TL_HOLDS_IPTC |
              TL_HOLDS_COMMENT,
    .bytes_a_pixel = bytes_a_pixel,
    .state_size = sizeof(jpeg_writer),
    .begin = begin_jpeg,
    .write = write_jpeg,
    .close = close_jpeg};
