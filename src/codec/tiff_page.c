#include "codec/tiff_page.h"

#include "base/numbers.h"
#include "codec/exif.h"

uint32_t tl_tiff_long(TIFF *tiff, uint32_t tag) {
    uint32_t value = 0;
    tl_tiff.TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

static uint16_t get_short(TIFF *tiff, uint32_t tag) {
    uint16_t value = 0;
    tl_tiff.TIFFGetFieldDefaulted(tiff, tag, &value);
    return value;
}

/* Entries have 16 bits, but some writers fill only the low 8. */
static bool take_palette(TIFF *tiff, tl_tiff_samples *samples) {
    const uint16_t **palette = samples->palette;
    if (samples->bits > 16 ||
        !tl_tiff.TIFFGetField(tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]) ||
        !palette[0] || !palette[1] || !palette[2])
        return false;
    for (size_t index = 0; index < (size_t)1 << samples->bits; index++)
        if ((palette[0][index] | palette[1][index] | palette[2][index]) > UINT8_MAX)
            samples->palette_shift = 8;
    return true;
}

/* False for colours that are not unpacked here. */
static bool take_colour(TIFF *tiff, tl_tiff_samples *samples) {
    const uint16_t compression = get_short(tiff, TIFFTAG_COMPRESSION);
    uint16_t photometric = samples->per_pixel < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB;
    tl_tiff.TIFFGetField(tiff, TIFFTAG_PHOTOMETRIC, &photometric);
    switch (photometric) {
    case PHOTOMETRIC_MINISBLACK: samples->colour = TL_TIFF_GRAY; return true;
    case PHOTOMETRIC_MINISWHITE: samples->colour = TL_TIFF_INVERTED_GRAY; return true;
    case PHOTOMETRIC_RGB: samples->colour = TL_TIFF_RGB; return compression != COMPRESSION_OJPEG;
    case PHOTOMETRIC_PALETTE: samples->colour = TL_TIFF_PALETTE; return take_palette(tiff, samples);
    case PHOTOMETRIC_SEPARATED:
        samples->colour = TL_TIFF_CMYK;
        return get_short(tiff, TIFFTAG_INKSET) == INKSET_CMYK;
    case PHOTOMETRIC_CIELAB: samples->colour = TL_TIFF_LAB; return samples->per_pixel >= 3;
    case PHOTOMETRIC_YCBCR:
        samples->colour = TL_TIFF_RGB;
        return compression == COMPRESSION_JPEG && !samples->is_planar &&
               tl_tiff.TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    default: return false;
    }
}

/* Viewers take one sample too many, which the file does not explain, for alpha. */
static void take_alpha(const tl_tiff_file *file, tl_tiff_samples *samples, tl_shape *shape) {
    int used[TL_TIFF_MOST_USED];
    const int colours = tl_tiff_used_samples(samples, used);
    const uint16_t *kinds = NULL;
    uint16_t count = 0;
    tl_tiff.TIFFGetFieldDefaulted(file->tiff, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    for (int extra = 0; kinds && extra < count && !samples->alpha; extra++) {
        const int place = samples->per_pixel - count + extra;
        if (place >= colours && (kinds[extra] != EXTRASAMPLE_UNSPECIFIED ||
                                 (file->has_unmarked_samples && count == 1))) {
            samples->alpha = place;
            shape->premultiplied = kinds[extra] == EXTRASAMPLE_ASSOCALPHA;
        }
    }
}

static tl_status take_samples(const tl_tiff_file *file, tl_tiff_layout *layout, tl_shape *shape) {
    TIFF *tiff = file->tiff;
    tl_tiff_samples *samples = &layout->samples;
    const uint16_t kind = get_short(tiff, TIFFTAG_SAMPLEFORMAT);
    const uint16_t compression = get_short(tiff, TIFFTAG_COMPRESSION);
    if (kind > SAMPLEFORMAT_VOID)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "a TIFF of complex numbers cannot be read");
    if (!tl_tiff.TIFFIsCODECConfigured(compression))
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "libtiff lacks this TIFF's compression, number %u",
                       compression);
    samples->bits = get_short(tiff, TIFFTAG_BITSPERSAMPLE);
    samples->per_pixel = get_short(tiff, TIFFTAG_SAMPLESPERPIXEL);
    samples->is_signed = kind == SAMPLEFORMAT_INT;
    samples->is_float = kind == SAMPLEFORMAT_IEEEFP;
    samples->is_planar =
        samples->per_pixel > 1 && get_short(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
    layout->needs_rendering = !take_colour(tiff, samples);
    if (layout->needs_rendering) {
        char cause[1024]; /* libtiff's size */
        shape->format = TL_FORMAT(TL_ORDER_RGB, TL_TYPE_UNORM8);
        if (!tl_tiff.TIFFRGBAImageOK(tiff, cause))
            return TL_FAIL(TL_ERROR_UNSUPPORTED, "this kind of TIFF cannot be read: %s", cause);
        return TL_OK;
    }
    take_alpha(file, samples, shape);
    TL_TRY(tl_tiff_pixel_format(samples, &shape->format));
    shape->bilevel =
        samples->bits == 1 && shape->format == TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8);
    return TL_OK;
}

static tl_status take_blocks(tl_tiff_file *file, tl_tiff_layout *layout, const tl_shape *shape) {
    TIFF *tiff = file->tiff;
    layout->is_tiled = tl_tiff.TIFFIsTiled(tiff);
    if (layout->is_tiled) {
        layout->block_width = tl_tiff_long(tiff, TIFFTAG_TILEWIDTH);
        layout->block_height = tl_tiff_long(tiff, TIFFTAG_TILELENGTH);
        layout->block_row_bytes = tl_tiff.TIFFTileRowSize64(tiff);
    } else {
        layout->block_width = (uint32_t)shape->width;
        layout->block_height =
            (uint32_t)tl_min(tl_tiff_long(tiff, TIFFTAG_ROWSPERSTRIP), shape->height);
        layout->block_row_bytes = tl_tiff.TIFFScanlineSize64(tiff);
    }
    TL_TRY(tl_tiff_check(file,
                         layout->block_width && layout->block_height && layout->block_row_bytes));

    const tl_tiff_samples *samples = &layout->samples;
    const size_t pixel_bits = (size_t)samples->bits * (size_t)samples->per_pixel;
    const size_t row_bits =
        layout->block_width * (samples->is_planar ? (size_t)samples->bits : pixel_bits);
    if (!layout->needs_rendering && layout->block_row_bytes < (row_bits + 7) / 8)
        return TL_FAIL(TL_ERROR_DATA, "the TIFF is damaged: its rows are too short for its pixels");
    if (!layout->needs_rendering && get_short(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_NONE &&
        tl_size_product((size_t)(shape->width * shape->height), pixel_bits) / 8 > file->input->size)
        return tl_fail_cut_off();
    const uint32_t blocks =
        layout->is_tiled ? tl_tiff.TIFFNumberOfTiles(tiff) : tl_tiff.TIFFNumberOfStrips(tiff);
    for (uint32_t block = 0; block < blocks && file->status == TL_OK; block++) {
        const uint64_t size = tl_tiff.TIFFGetStrileByteCount(tiff, block);
        if (tl_size_sum(tl_tiff.TIFFGetStrileOffset(tiff, block), size) > file->input->size)
            return tl_fail_cut_off();
        if (size > layout->largest_compressed)
            layout->largest_compressed = size;
    }
    return tl_tiff_check(file, true);
}

/* The orientation and resolution are among the EXIF's tags, where the core finds them. */
static tl_status take_metadata(const tl_tiff_file *file, tl_metadata *metadata, tl_text *bytes) {
    const uint8_t *profile;
    uint32_t size;
    if (tl_tiff.TIFFGetField(file->tiff, TIFFTAG_ICCPROFILE, &size, &profile) && profile)
        metadata->profile = (tl_bytes){profile, size};
    if (metadata->profile.size > TL_MAX_METADATA_BYTES)
        return TL_FAIL(TL_ERROR_LIMIT, "the profile has more than %d bytes", TL_MAX_METADATA_BYTES);
    tl_exif exif = {0};
    bytes->length = 0;
    tl_status status =
        tl_exif_parse_file(file->input, tl_tiff.TIFFCurrentDirOffset(file->tiff), &exif);
    if (status == TL_OK)
        status = tl_exif_serialize(&exif, bytes);
    tl_exif_free(&exif);
    metadata->exif = (tl_bytes){(const uint8_t *)bytes->data, bytes->length};
    return status;
}

tl_status tl_tiff_describe(tl_tiff_file *file, tl_page *page, tl_tiff_layout *layout,
                           tl_text *exif) {
    *layout = (tl_tiff_layout){0};
    page->shape = (tl_shape){.width = tl_tiff_long(file->tiff, TIFFTAG_IMAGEWIDTH),
                             .height = tl_tiff_long(file->tiff, TIFFTAG_IMAGELENGTH)};
    TL_TRY(take_samples(file, layout, &page->shape));
    TL_TRY(take_blocks(file, layout, &page->shape));
    return take_metadata(file, &page->metadata, exif);
}
