#include "codec/tiff/page.h"

#include "base/numbers.h"
#include "codec/metadata/exif_page.h"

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
    const int colours = tl_tiff_colour_samples(samples);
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
    layout->is_group_3 = compression == COMPRESSION_CCITTFAX3;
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
    shape->premultiplied &= tl_format_has_alpha(shape->format);
    shape->bilevel =
        samples->bits == 1 && shape->format == TL_FORMAT(TL_ORDER_GRAY, TL_TYPE_UNORM8);
    return TL_OK;
}

static tl_status take_blocks(tl_tiff_file *file, tl_tiff_layout *layout, const tl_shape *shape) {
    TIFF *tiff = file->tiff;
    layout->is_tiled = tl_tiff.TIFFIsTiled(tiff);
    layout->depth = (uint32_t)tl_max(tl_tiff_long(tiff, TIFFTAG_IMAGEDEPTH), 1);
    layout->block_depth = 1;
    if (layout->needs_rendering && layout->depth > 1)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "a TIFF volume in these colours cannot be read");
    if (layout->is_tiled) {
        layout->block_depth = (uint32_t)tl_max(tl_tiff_long(tiff, TIFFTAG_TILEDEPTH), 1);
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
    const bool is_plain =
        !layout->needs_rendering && get_short(tiff, TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
    const size_t pixels = tl_size_product((size_t)(shape->width * shape->height), layout->depth);
    if (is_plain && tl_size_product(pixels, pixel_bits) / 8 > file->input->size)
        return tl_fail_cut_off();
    const uint32_t blocks =
        layout->is_tiled ? tl_tiff.TIFFNumberOfTiles(tiff) : tl_tiff.TIFFNumberOfStrips(tiff);
    for (uint32_t block = 0; block < blocks && file->status == TL_OK; block++) {
        const uint64_t size = tl_tiff.TIFFGetStrileByteCount(tiff, block);
        const uint64_t start = tl_tiff.TIFFGetStrileOffset(tiff, block);
        if (tl_size_sum(start, size) <= file->input->size)
            layout->largest_compressed =
                (size_t)tl_max((int64_t)layout->largest_compressed, (int64_t)size);
        else if (is_plain && !layout->is_tiled && block + 1 == blocks &&
                 tl_size_sum(start, tl_size_product(
                                        layout->block_row_bytes,
                                        (size_t)(shape->height - 1) % layout->block_height + 1)) <=
                     file->input->size)
            layout->has_loose_counts = true;
        else
            return tl_fail_cut_off();
    }
    return tl_tiff_check(file, true);
}

static void note_palette(const tl_tiff_samples *samples, tl_palette *palette) {
    palette->count = 1 << samples->bits;
    for (palette->bits = 1; palette->bits < samples->bits;)
        palette->bits *= 2;
    for (int index = 0; index < palette->count; index++)
        for (int channel = 0; channel < 3; channel++)
            palette->colours[index][channel] =
                (uint16_t)(samples->palette[channel][index] * (samples->palette_shift ? 1 : 257));
}

static void note_samples(tl_decoder *decoder, TIFF *tiff, const tl_tiff_layout *layout) {
    const tl_tiff_samples *samples = &layout->samples;
    tl_unread *unread = &decoder->unread;
    const uint16_t compression = get_short(tiff, TIFFTAG_COMPRESSION);
    decoder->coding.is_lossy = compression == COMPRESSION_JPEG || compression == COMPRESSION_OJPEG;
    if (samples->bits == 64)
        unread->depth = "its 64-bit floats, which become 32-bit";
    else if (samples->bits > 8 && (samples->bits < 16 || samples->colour == TL_TIFF_PALETTE))
        unread->depth = "its depth, which is scaled to 8 or 16 bits";
    if (layout->needs_rendering) {
        if (!decoder->coding.is_lossy)
            unread->inks = "its model of colour, which becomes 8-bit RGB";
        return;
    }
    if (samples->colour == TL_TIFF_CMYK)
        unread->inks = TL_INKS;
    if (samples->colour == TL_TIFF_LAB)
        unread->inks = "its Lab colours, which become RGB";
    if (tl_tiff_used_samples(samples) < samples->per_pixel)
        unread->bands = "the bands beside its colours";
    if (samples->colour == TL_TIFF_PALETTE && samples->bits <= 8 && !samples->alpha)
        note_palette(samples, &decoder->palette);
    if (!tl_format_has_alpha(decoder->page.shape.format))
        decoder->page.metadata.alpha_band = samples->alpha;
}

/* The orientation and resolution are among the EXIF's tags, where the core finds them. */
static tl_status take_metadata(tl_decoder *decoder, const tl_tiff_file *file) {
    tl_metadata *metadata = &decoder->page.metadata;
    const uint8_t *profile;
    uint32_t size;
    if (tl_tiff.TIFFGetField(file->tiff, TIFFTAG_ICCPROFILE, &size, &profile) && profile)
        metadata->profile = (tl_bytes){profile, size};
    if (metadata->profile.size > TL_MAX_METADATA_BYTES)
        return TL_FAIL(TL_ERROR_LIMIT, "the profile has more than %d bytes", TL_MAX_METADATA_BYTES);
    tl_exif exif = {0};
    tl_text bytes = {0};
    tl_status status =
        tl_exif_parse_file(file->input, tl_tiff.TIFFCurrentDirOffset(file->tiff), &exif);
    if (exif.has_other_pictures)
        decoder->unread.pictures = "its layers or reduced copies";
    if (exif.is_incomplete)
        decoder->unread.metadata = "tags that cannot be read";
    /* ImageJ gives a large stack one directory, and lets the other images follow the first. */
    decoder->unread.has_more_pages |= tl_exif_imagej_count(&exif) > tl_decoder_page_count(decoder);
    if (status == TL_OK)
        status = tl_exif_serialize(&exif, &bytes);
    if (status == TL_OK)
        status = tl_text_keep(&bytes, &decoder->page_arena, &metadata->exif);
    tl_exif_free(&exif);
    tl_free(bytes.data);
    return status;
}

tl_status tl_tiff_describe(tl_decoder *decoder, tl_tiff_file *file, tl_tiff_layout *layout) {
    tl_shape *shape = &decoder->page.shape;
    *layout = (tl_tiff_layout){0};
    *shape = (tl_shape){.width = tl_tiff_long(file->tiff, TIFFTAG_IMAGEWIDTH),
                        .height = tl_tiff_long(file->tiff, TIFFTAG_IMAGELENGTH)};
    TL_TRY(tl_decoder_check_size(decoder, shape->width, shape->height, 1));
    TL_TRY(take_samples(file, layout, shape));
    TL_TRY(take_blocks(file, layout, shape));
    note_samples(decoder, file->tiff, layout);
    if (layout->has_loose_counts)
        tl_decoder_flaw(decoder, "its last strip is said to be longer than the file");
    if (file->cut_bytes && !decoder->unread.has_more_pages)
        tl_decoder_flaw(decoder, "some of its tags lie past its end");
    return take_metadata(decoder, file);
}
