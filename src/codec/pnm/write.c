/* Netpbm's binary formats. The extension says which; .pnm is PBM, PGM or PPM, as the image needs.
 */
#include "codec/bytes.h"
#include "codec/driver.h"

#include <inttypes.h>
#include <string.h>

typedef struct pnm_writer {
    uint8_t *row;
    uint64_t data_start;
    bool is_bits;
} pnm_writer;

static tl_status start(tl_encoder *encoder, tl_text *header) {
    pnm_writer *writer = encoder->state;
    writer->row = tl_arena_allocate(&encoder->arena, tl_page_row_bytes(&encoder->page), 1);
    writer->data_start = header->length;
    tl_status status = writer->row ? tl_text_status(header) : TL_ERROR_MEMORY;
    if (status == TL_OK)
        status = tl_output_write(&encoder->output, header->data, header->length);
    tl_free(header->data);
    return status;
}

static void put_kind(tl_text *header, char kind, tl_bytes comment) {
    tl_text_print(header, "P%c\n%s", kind, comment.size ? "#" : "");
    for (size_t at = 0; at < comment.size; at++) {
        const bool ends_line = comment.data[at] == '\n' || comment.data[at] == '\r';
        tl_text_append(header, ends_line ? "\n#" : (const char *)comment.data + at, 1 + ends_line);
    }
    tl_text_append(header, "\n", comment.size > 0);
}

static tl_status start_short(tl_encoder *encoder, char kind, const char *last_line) {
    const tl_shape *shape = &encoder->page.shape;
    tl_text header = {0};
    put_kind(&header, kind, encoder->page.metadata.comment);
    tl_text_print(&header, "%" PRId64 " %" PRId64 "\n%s", shape->width, shape->height, last_line);
    return start(encoder, &header);
}

static tl_pixel pixel_of(const tl_encoder *encoder) {
    return tl_format_pixel(encoder->page.shape.format);
}

static tl_status begin_pbm(tl_encoder *encoder) {
    ((pnm_writer *)encoder->state)->is_bits = true;
    return start_short(encoder, '4', "");
}

static tl_status begin_pnm(tl_encoder *encoder) {
    const tl_pixel pixel = pixel_of(encoder);
    return start_short(encoder, pixel.channels == 1 ? '5' : '6',
                       pixel.sample == TL_U8 ? "255\n" : "65535\n");
}

static tl_status begin_any(tl_encoder *encoder) {
    const bool is_bits = encoder->page.is_one_bit &&
                         encoder->page.shape.format == TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8);
    return is_bits ? begin_pbm(encoder) : begin_pnm(encoder);
}

static tl_status begin_pfm(tl_encoder *encoder) {
    tl_output_make_seekable(&encoder->output);
    return start_short(encoder, pixel_of(encoder).channels == 1 ? 'f' : 'F', "-1.0\n");
}

static tl_status begin_pam(tl_encoder *encoder) {
    const tl_shape *shape = &encoder->page.shape;
    const tl_pixel pixel = pixel_of(encoder);
    tl_text header = {0};
    put_kind(&header, '7', encoder->page.metadata.comment);
    tl_text_print(
        &header,
        "WIDTH %" PRId64 "\nHEIGHT %" PRId64 "\nDEPTH %d\nMAXVAL %d\nTUPLTYPE %s%s\nENDHDR\n",
        shape->width, shape->height, pixel.channels, pixel.sample == TL_U8 ? UINT8_MAX : UINT16_MAX,
        pixel.channels > 2 ? "RGB" : "GRAYSCALE", pixel.channels % 2 ? "" : "_ALPHA");
    return start(encoder, &header);
}

static tl_status write_bits(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                            int64_t count) {
    const pnm_writer *writer = encoder->state;
    const size_t width = (size_t)encoder->page.shape.width;
    for (int64_t y = 0; y < count; y++) {
        tl_pack_bits(rows + y * stride, width, true, writer->row);
        TL_TRY(tl_output_write(&encoder->output, writer->row, (width + 7) / 8));
    }
    return TL_OK;
}

static tl_status write_integers(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                                int64_t count) {
    const pnm_writer *writer = encoder->state;
    const size_t size = tl_page_row_bytes(&encoder->page);
    if (writer->is_bits)
        return write_bits(encoder, rows, stride, count);
    if (pixel_of(encoder).sample == TL_U8)
        return tl_write_bare_rows(encoder, rows, stride, count);
    for (int64_t y = 0; y < count; y++) {
        memcpy(writer->row, rows + y * stride, size);
        tl_swap_samples(writer->row, size / 2, 2);
        TL_TRY(tl_output_write(&encoder->output, writer->row, size));
    }
    return TL_OK;
}

static tl_status write_floats(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                              int64_t count) {
    const pnm_writer *writer = encoder->state;
    const size_t below = (size_t)(encoder->page.shape.height - encoder->row - count);
    TL_TRY(tl_output_seek(&encoder->output,
                          writer->data_start + below * tl_page_row_bytes(&encoder->page)));
    return tl_write_bare_rows(encoder, rows + (count - 1) * stride, -stride, count);
}

#define INTEGERS (TL_BIT(TL_TYPE_UNORM8) | TL_BIT(TL_TYPE_UNORM16))
#define WRITER(its_orders, its_types, its_traits, its_begin, its_write)                            \
    {                                                                                              \
        .orders = (its_orders), .types = (its_types), .traits = (its_traits),                      \
        .state_size = sizeof(pnm_writer), .begin = (its_begin), .write = (its_write)               \
    }

const tl_write_driver tl_pbm_writer =
    WRITER(TL_BIT(TL_ORDER_GRAY), TL_BIT(TL_TYPE_UNORM8), TL_HOLDS_COMMENT | TL_IS_ONE_BIT,
           begin_pbm, write_bits);
const tl_write_driver tl_pgm_writer =
    WRITER(TL_BIT(TL_ORDER_GRAY), INTEGERS, TL_HOLDS_COMMENT, begin_pnm, write_integers);
const tl_write_driver tl_ppm_writer =
    WRITER(TL_BIT(TL_ORDER_RGB), INTEGERS, TL_HOLDS_COMMENT, begin_pnm, write_integers);
const tl_write_driver tl_pnm_writer =
    WRITER(TL_OPAQUE_ORDERS, INTEGERS, TL_HOLDS_COMMENT, begin_any, write_integers);
const tl_write_driver tl_pam_writer =
    WRITER(TL_FILE_ORDERS, INTEGERS, TL_HOLDS_COMMENT, begin_pam, write_integers);
const tl_write_driver tl_pfm_writer =
    WRITER(TL_OPAQUE_ORDERS, TL_BIT(TL_TYPE_FLOAT), 0, begin_pfm, write_floats);
