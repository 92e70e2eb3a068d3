/* TIFF through libtiff, in strips: Group 4 for black and white, and otherwise Deflate. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/exif.h"
#include "codec/tiff_file.h"

#include <string.h>

enum { STRIP_BYTES = 256 << 10, DEFLATE_LEVEL = 3, TEXT_TYPE = 2 };
static const uint64_t BIG_TIFF_FROM = (uint64_t)7 << 29; /* leaves room for Deflate's worst */

typedef struct tiff_writer {
    tl_tiff_file file;
    bool is_big, is_bilevel;
    size_t row_bytes; /* as stored */
    int64_t strip_rows;
    uint8_t *strip;
} tiff_writer;

#define SET(...) tl_tiff.TIFFSetField(tiff, __VA_ARGS__)

static void set_layout(const tiff_writer *writer, const tl_shape *shape) {
    TIFF *tiff = writer->file.tiff;
    const tl_type_facts *type = tl_type_facts_of(TL_FORMAT_TYPE(shape->format));
    const uint32_t channels = tl_format_channels(shape->format);
    SET(TIFFTAG_IMAGEWIDTH, (uint32_t)shape->width);
    SET(TIFFTAG_IMAGELENGTH, (uint32_t)shape->height);
    SET(TIFFTAG_ROWSPERSTRIP, (uint32_t)writer->strip_rows);
    SET(TIFFTAG_SAMPLESPERPIXEL, channels);
    SET(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    if (writer->is_bilevel) {
        SET(TIFFTAG_BITSPERSAMPLE, 1);
        SET(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE);
        SET(TIFFTAG_COMPRESSION, COMPRESSION_CCITTFAX4);
        return;
    }
    SET(TIFFTAG_BITSPERSAMPLE, 8 * (int)type->sample);
    SET(TIFFTAG_PHOTOMETRIC, channels > 2 ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    SET(TIFFTAG_SAMPLEFORMAT, type->is_float     ? SAMPLEFORMAT_IEEEFP
                              : type->lowest < 0 ? SAMPLEFORMAT_INT
                                                 : SAMPLEFORMAT_UINT);
    if (channels % 2 == 0)
        SET(TIFFTAG_EXTRASAMPLES, 1,
            &(uint16_t){shape->premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA});
    SET(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    SET(TIFFTAG_ZIPQUALITY, DEFLATE_LEVEL);
    if (!type->is_float)
        SET(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
}

/* Text goes into the page's own directory, and the other directories before its pixels. */
static tl_status place_exif(tl_encoder *encoder, tl_exif *exif, tl_text *bytes) {
    static const uint16_t TEXTS[] = {
        TIFFTAG_DOCUMENTNAME, TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE,     TIFFTAG_MODEL,
        TIFFTAG_PAGENAME,     TIFFTAG_SOFTWARE,         TIFFTAG_DATETIME, TIFFTAG_ARTIST,
        TIFFTAG_HOSTCOMPUTER, TIFFTAG_COPYRIGHT};
    const tiff_writer *writer = encoder->state;
    TIFF *tiff = writer->file.tiff;
    TL_TRY(tl_exif_parse(encoder->page.metadata.exif, exif));
    for (size_t index = 0; index < TL_COUNT(TEXTS); index++) {
        const tl_exif_entry *entry = tl_exif_find(exif, TL_EXIF_MAIN, TEXTS[index]);
        /* tifffile and ImageJ describe the source's shape in text, which would mislead them. */
        if (entry && entry->type == TEXT_TYPE && !entry->value.data[entry->value.size - 1] &&
            !strstr((const char *)entry->value.data, "\"shape\"") &&
            !strstr((const char *)entry->value.data, "ImageJ=") &&
            !strstr((const char *)entry->value.data, "<OME"))
            SET(entry->tag, entry->value.data);
    }
    if (writer->is_big) /* its directories have another form */
        return TL_OK;
    /* A maker's note points into itself by offsets, which would be wrong in its new place. */
    tl_exif_remove(exif, TL_EXIF_PHOTO, TL_EXIF_MAKER_NOTE);
    const uint64_t origin = (uint64_t)tl_round_up((int64_t)encoder->output.size, 2);
    size_t places[TL_EXIF_DIRECTORIES];
    TL_TRY(tl_exif_serialize_within(exif, origin, bytes, places));
    if (places[TL_EXIF_PHOTO])
        SET(TIFFTAG_EXIFIFD, (uint64_t)places[TL_EXIF_PHOTO]);
    if (places[TL_EXIF_GPS])
        SET(TIFFTAG_GPSIFD, (uint64_t)places[TL_EXIF_GPS]);
    TL_TRY(tl_output_seek(&encoder->output, origin));
    return tl_output_write(&encoder->output, bytes->data, bytes->length);
}

static tl_status set_metadata(tl_encoder *encoder) {
    TIFF *tiff = ((tiff_writer *)encoder->state)->file.tiff;
    const tl_metadata *metadata = &encoder->page.metadata;
    if (metadata->orientation > 1)
        SET(TIFFTAG_ORIENTATION, metadata->orientation);
    if (metadata->dpi_x > 0) {
        SET(TIFFTAG_XRESOLUTION, metadata->dpi_x);
        SET(TIFFTAG_YRESOLUTION, metadata->dpi_y);
        SET(TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH);
    }
    if (metadata->profile.size)
        SET(TIFFTAG_ICCPROFILE, (uint32_t)metadata->profile.size, metadata->profile.data);
    if (!metadata->exif.size)
        return TL_OK;
    tl_exif exif = {0};
    tl_text bytes = {0};
    const tl_status status = place_exif(encoder, &exif, &bytes);
    tl_exif_free(&exif);
    tl_free(bytes.data);
    return status;
}

static tl_status begin_tiff(tl_encoder *encoder) {
    tiff_writer *writer = encoder->state;
    const tl_shape *shape = &encoder->page.shape;
    const tl_type type = TL_FORMAT_TYPE(shape->format);
    writer->is_bilevel = shape->bilevel && tl_format_channels(shape->format) == 1 &&
                         (type == TL_TYPE_UNORM8 || type == TL_TYPE_UNORM16);
    const size_t pixel_row_bytes = tl_page_row_bytes(&encoder->page);
    writer->row_bytes = writer->is_bilevel ? ((size_t)shape->width + 7) / 8 : pixel_row_bytes;
    writer->strip_rows = tl_clamp(STRIP_BYTES / (int64_t)writer->row_bytes, 1, shape->height);
    tl_free(writer->strip);
    writer->strip =
        tl_allocate((size_t)writer->strip_rows * writer->row_bytes + pixel_row_bytes, 1);
    if (!writer->strip)
        return TL_ERROR_MEMORY;
    if (encoder->page_index == 0) {
        writer->is_big = tl_size_product(writer->row_bytes * (size_t)shape->height,
                                         (size_t)encoder->options.pages) > BIG_TIFF_FROM;
        writer->file.output = &encoder->output;
        tl_output_make_seekable(&encoder->output);
        TL_TRY(tl_tiff_open(&writer->file, writer->is_big ? "wl8" : "wl"));
    }
    set_layout(writer, shape);
    TL_TRY(set_metadata(encoder));
    return tl_tiff_check(&writer->file, true);
}

static void store_row(const tiff_writer *writer, const tl_shape *shape, const uint8_t *row,
                      uint8_t *stored) {
    if (!writer->is_bilevel) {
        memcpy(stored, row, writer->row_bytes);
        return;
    }
    if (TL_FORMAT_TYPE(shape->format) == TL_TYPE_UNORM16) {
        uint8_t *high = writer->strip + (size_t)writer->strip_rows * writer->row_bytes;
        for (int64_t x = 0; x < shape->width; x++)
            high[x] = row[2 * x + 1];
        row = high;
    }
    tl_pack_bits(row, (size_t)shape->width, true, stored);
}

static tl_status write_tiff(tl_encoder *encoder, const uint8_t *rows, int64_t stride,
                            int64_t count) {
    tiff_writer *writer = encoder->state;
    const tl_shape *shape = &encoder->page.shape;
    for (int64_t y = encoder->row; y < encoder->row + count; y++, rows += stride) {
        const int64_t filled = y % writer->strip_rows + 1;
        store_row(writer, shape, rows, writer->strip + (size_t)(filled - 1) * writer->row_bytes);
        if (filled < writer->strip_rows && y + 1 < shape->height)
            continue;
        const tmsize_t wrote =
            tl_tiff.TIFFWriteEncodedStrip(writer->file.tiff, (uint32_t)(y / writer->strip_rows),
                                          writer->strip, filled * (tmsize_t)writer->row_bytes);
        TL_TRY(tl_tiff_check(&writer->file, wrote >= 0));
    }
    return TL_OK;
}

static tl_status end_tiff_page(tl_encoder *encoder) {
    tl_tiff_file *file = &((tiff_writer *)encoder->state)->file;
    return tl_tiff_check(file, tl_tiff.TIFFWriteDirectory(file->tiff));
}

static void close_tiff(tl_encoder *encoder) {
    tiff_writer *writer = encoder->state;
    tl_tiff_close(&writer->file);
    tl_free(writer->strip);
}

const tl_write_driver tl_tiff_writer = {.orders = TL_FILE_ORDERS,
                                        .types = TL_BIT(TL_TYPE_UNORM8) | TL_BIT(TL_TYPE_UNORM16) |
                                                 TL_BIT(TL_TYPE_UINT32) | TL_BIT(TL_TYPE_SINT8) |
                                                 TL_BIT(TL_TYPE_SINT16) | TL_BIT(TL_TYPE_SINT32) |
                                                 TL_BIT(TL_TYPE_HALF) | TL_BIT(TL_TYPE_FLOAT),
                                        .holds_pages = true,
                                        .marks_premultiplied = true,
                                        .state_size = sizeof(tiff_writer),
                                        .begin = begin_tiff,
                                        .write = write_tiff,
                                        .end_page = end_tiff_page,
                                        .close = close_tiff};
