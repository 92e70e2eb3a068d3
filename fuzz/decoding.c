#include "fuzz.h"

#include "base/numbers.h"
#include "codec/table.h"

enum { MOST_PIXELS = 1 << 14, PIPE_BYTES = 61, BAND_ROWS = 3 };

typedef struct picture {
    tl_page page; /* its shape only */
    uint8_t *pixels;
} picture;

static int64_t trickle(void *user, void *bytes, size_t capacity) {
    tl_bytes *rest = user;
    const size_t size = (size_t)tl_min(tl_min(PIPE_BYTES, (int64_t)capacity), (int64_t)rest->size);
    memcpy(bytes, rest->data, size);
    *rest = (tl_bytes){rest->data + size, rest->size - size};
    return (int64_t)size;
}

/* `pixels` is NULL if the file is refused. */
static picture decode(const tl_origin *origin, tl_layout layout, int64_t band_rows) {
    const tl_decode_options options = {.max_pixels = MOST_PIXELS, .layout = layout};
    tl_decoder *decoder;
    if (tl_decoder_open(origin, &options, &decoder) != TL_OK)
        return (picture){0};
    picture found = {.page.shape = tl_decoder_page(decoder)->shape};
    const int64_t rows = tl_page_rows(&found.page),
                  stride = (int64_t)tl_page_row_bytes(&found.page);
    found.pixels = tl_allocate_aligned((size_t)rows, (size_t)stride);
    for (int64_t y = 0; y < rows && found.pixels; y += band_rows)
        if (tl_decoder_read(decoder, found.pixels + y * stride, stride,
                            tl_min(band_rows, rows - y)) != TL_OK) {
            tl_free(found.pixels);
            found.pixels = NULL;
        }
    tl_decoder_close(decoder);
    return found;
}

/* Frees `other`. */
static void require_same(const picture *one, picture other) {
    REQUIRE(!one->pixels == !other.pixels);
    if (!one->pixels)
        return;
    const size_t size = tl_page_row_bytes(&one->page) * (size_t)tl_page_rows(&one->page);
    REQUIRE(size == tl_page_row_bytes(&other.page) * (size_t)tl_page_rows(&other.page));
    REQUIRE(memcmp(one->pixels, other.pixels, size) == 0);
    tl_free(other.pixels);
}

static void write_and_read(const tl_codec *codec, const picture *given) {
    const tl_shape *shape = &given->page.shape;
    const tl_encode_options options = {.layout = TL_LAYOUT_HWC};
    const tl_type type = TL_FORMAT_TYPE(shape->format);
    tl_shape stored;
    if (tl_codec_storable(codec, &options, shape, &stored) != TL_OK ||
        stored.format != shape->format || tl_codec_stored_type(codec, type) != type)
        return;
    tl_bytes file;
    tl_encoder *encoder;
    REQUIRE(tl_encoder_open(codec, &(tl_target){.collected = &file}, &options, &encoder) == TL_OK);
    REQUIRE(tl_encoder_begin(encoder, &given->page) == TL_OK);
    REQUIRE(tl_encoder_write(encoder, given->pixels, (int64_t)tl_page_row_bytes(&given->page),
                             tl_page_rows(&given->page)) == TL_OK);
    REQUIRE(tl_encoder_finish(encoder) == TL_OK);
    tl_encoder_close(encoder);
    const bool is_grey = tl_format_channels(shape->format) == 1;
    require_same(given, decode(&(tl_origin){.memory = file},
                               is_grey ? TL_LAYOUT_NHW : TL_LAYOUT_HWC, MOST_PIXELS));
    tl_free((void *)file.data);
}

int fuzz_decoder(const char *format, const char *written_as, tl_bytes file) {
    if (tl_codec_recognise(file) != tl_codec_find(format))
        return IGNORED;
    const tl_layout layout = (tl_layout)(file.size % (TL_LAYOUT_NHW + 1));
    const picture whole = decode(&(tl_origin){.memory = file}, layout, MOST_PIXELS);
    const picture piped = decode(&(tl_origin){.read = trickle, .user = &file}, layout, BAND_ROWS);
    if (whole.pixels || strcmp(format, "pnm") != 0)
        require_same(&whole, piped);
    else /* a pipe does not show damage in later pages */
        tl_free(piped.pixels);
    if (whole.pixels)
        write_and_read(tl_codec_find(written_as), &whole);
    tl_free(whole.pixels);
    return 0;
}
