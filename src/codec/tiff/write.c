/* TIFF through libtiff, in strips: Group 4 for black and white, and otherwise Deflate. */
#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/tiff/tags.h"

#include <string.h>

enum { STRIP_BYTES = 256 << 10, DEFLATE_LEVEL = 3 };
static const uint64_t BIG_TIFF_FROM = (uint64_t)7 << 29; /* leaves room for Deflate's worst */

typedef struct tiff_writer {
    tl_tiff_file file;
    tl_tiff_tags tags;
    bool is_bilevel;
    size_t row_bytes; /* as stored */
    int64_t strip_rows;
    uint8_t *strip;
} tiff_writer;

#define SET(...) tl_tiff.TIFFSetField(tiff, __VA_ARGS__)

static void set_palette(TIFF *tiff, const tl_palette *palette) {
    uint16_t maps[3][TL_PALETTE_COLOURS] = {0};
    for (int index = 0; index < palette->count; index++)
        for (int channel = 0; channel < 3; channel++)
            maps[channel][index] = palette->colours[index][channel];
    SET(TIFFTAG_BITSPERSAMPLE, palette->bits);
    SET(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_PALETTE);
    SET(TIFFTAG_COLORMAP, maps[0], maps[1], maps[2]);
}

static tl_status set_extra_samples(TIFF *tiff, const tl_page *page, uint32_t colours) {
    const uint32_t count = tl_format_channels(page->shape.format) - colours;
    uint16_t *kinds = tl_allocate(count + 1, sizeof *kinds); /* 0 is "unspecified" */
    if (!kinds)
        return TL_ERROR_MEMORY;
    const uint32_t alpha =
        tl_format_has_alpha(page->shape.format) ? colours : (uint32_t)page->metadata.alpha_band;
    if (alpha >= colours && alpha - colours < count)
        kinds[alpha - colours] =
            page->shape.premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA;
    if (count)
        SET(TIFFTAG_EXTRASAMPLES, count, kinds);
    tl_free(kinds);
    return TL_OK;
}

static tl_status set_layout(const tiff_writer *writer, const tl_page *page) {
    const tl_shape *shape = &page->shape;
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
        return TL_OK;
    }
    SET(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
    SET(TIFFTAG_ZIPQUALITY, DEFLATE_LEVEL);
    if (page->palette) {
        set_palette(tiff, page->palette);
        return TL_OK;
    }
    const bool is_rgb = !tl_format_is_gray(shape->format);
    SET(TIFFTAG_BITSPERSAMPLE, 8 * (int)type->sample);
    SET(TIFFTAG_PHOTOMETRIC, is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK);
    SET(TIFFTAG_SAMPLEFORMAT, type->is_float     ? SAMPLEFORMAT_IEEEFP
                              : type->lowest < 0 ? SAMPLEFORMAT_INT
                                                 : SAMPLEFORMAT_UINT);
    if (!type->is_float)
        SET(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
    return set_extra_samples(tiff, page, is_rgb ? 3 : 1);
}

static void set_metadata(TIFF *tiff, const tl_metadata *metadata) {
    const bool has_unit = metadata->dpi_x > 0;
    if (metadata->orientation > 1)
        SET(TIFFTAG_ORIENTATION, metadata->orientation);
    if (has_unit || metadata->aspect) {
        uint32_t dots[2];
        tl_dots_of_aspect(metadata->aspect, dots);
        SET(TIFFTAG_XRESOLUTION, has_unit ? metadata->dpi_x : dots[0]);
        SET(TIFFTAG_YRESOLUTION, has_unit ? metadata->dpi_y : dots[1]);
        SET(TIFFTAG_RESOLUTIONUNIT, has_unit ? RESUNIT_INCH : RESUNIT_NONE);
    }
    if (metadata->profile.size)
        SET(TIFFTAG_ICCPROFILE, (uint32_t)metadata->profile.size, metadata->profile.data);
}

static tl_status open_file(tl_encoder *encoder) {
    tiff_writer *writer = encoder->state;
    const tl_page *page = &encoder->page;
    const size_t page_bytes = writer->row_bytes * (size_t)page->shape.height +
                              page->metadata.exif.size + page->metadata.profile.size;
    const bool is_big = tl_size_product(page_bytes, (size_t)encoder->options.pages) > BIG_TIFF_FROM;
    TL_TRY(tl_tiff_tags_start(&writer->tags, page->metadata.exif, is_big));
    writer->file.output = &encoder->output;
    tl_output_make_seekable(&encoder->output);
    const char mode[] = {'w', writer->tags.dialect.is_big_endian ? 'b' : 'l', is_big ? '8' : 0, 0};
    return tl_tiff_open(&writer->file, mode);
}

static tl_status begin_tiff(tl_encoder *encoder) {
    tiff_writer *writer = encoder->state;
    const tl_shape *shape = &encoder->page.shape;
    const tl_type type = TL_FORMAT_TYPE(shape->format);
    const tl_palette *palette = encoder->page.palette;
    writer->is_bilevel = shape->bilevel && !palette && tl_format_channels(shape->format) == 1 &&
                         (type == TL_TYPE_UNORM8 || type == TL_TYPE_UNORM16);
    const size_t pixel_row_bytes = tl_page_row_bytes(&encoder->page);
    const size_t packed_bits = palette ? (size_t)palette->bits : writer->is_bilevel;
    writer->row_bytes =
        packed_bits ? ((size_t)shape->width * packed_bits + 7) / 8 : pixel_row_bytes;
    writer->strip_rows = tl_clamp(STRIP_BYTES / (int64_t)writer->row_bytes, 1, shape->height);
    tl_free(writer->strip);
    writer->strip =
        tl_allocate((size_t)writer->strip_rows * writer->row_bytes + pixel_row_bytes, 1);
    if (!writer->strip)
        return TL_ERROR_MEMORY;
    if (encoder->page_index == 0)
        TL_TRY(open_file(encoder));
    TL_TRY(set_layout(writer, &encoder->page));
    set_metadata(writer->file.tiff, &encoder->page.metadata);
    TL_TRY(tl_tiff_tags_store(&writer->tags, encoder));
    return tl_tiff_check(&writer->file, true);
}

static void store_row(const tiff_writer *writer, const tl_page *page, const uint8_t *row,
                      uint8_t *stored) {
    const tl_shape *shape = &page->shape;
    if (page->palette) {
        tl_pack_samples(row, (size_t)shape->width, (unsigned)page->palette->bits, stored);
        return;
    }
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
        store_row(writer, &encoder->page, rows,
                  writer->strip + (size_t)(filled - 1) * writer->row_bytes);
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

static tl_status finish_tiff(tl_encoder *encoder) {
    return tl_tiff_tags_join(&((tiff_writer *)encoder->state)->tags, &encoder->output);
}

static void close_tiff(tl_encoder *encoder) {
    tiff_writer *writer = encoder->state;
    tl_tiff_close(&writer->file);
    tl_free(writer->strip);
    tl_free(writer->tags.places.data);
}

const tl_write_driver tl_tiff_writer = {
    .orders = TL_FILE_ORDERS,
    .types = TL_BIT(TL_TYPE_UNORM8) | TL_BIT(TL_TYPE_UNORM16) | TL_BIT(TL_TYPE_UINT32) |
             TL_BIT(TL_TYPE_SINT8) | TL_BIT(TL_TYPE_SINT16) | TL_BIT(TL_TYPE_SINT32) |
             TL_BIT(TL_TYPE_HALF) | TL_BIT(TL_TYPE_FLOAT),
    .traits = TL_HOLDS_PAGES | TL_HOLDS_BANDS | TL_HOLDS_PREMULTIPLIED | TL_HOLDS_PALETTE |
              TL_HOLDS_PROFILE | TL_HOLDS_RESOLUTION | TL_HOLDS_EXIF,
    .state_size = sizeof(tiff_writer),
    .begin = begin_tiff,
    .write = write_tiff,
    .end_page = end_tiff_page,
    .finish = finish_tiff,
    .close = close_tiff};
