#include "fuzz.h"

#include "base/numbers.h"
#include "codec/metadata.h"
#include "codec/table.h"

enum { MOST_PIXELS = 1 << 12, MOST_PAGES = 8, MOST_MEMORY = 64 << 20 };

static void copy_page(tl_page page, const uint8_t *pixels, const tl_codec *from, size_t choice) {
    static const char *const FORMATS[] = {"png", "jpeg", "tiff", "gif", "webp", "bmp", "pam"};
    const tl_codec *codec =
        choice % 2 ? from : tl_codec_find(FORMATS[choice / 2 % TL_COUNT(FORMATS)]);
    const tl_encode_options options = {.lossless = codec == tl_codec_find("webp")};
    tl_shape stored;
    if (tl_codec_storable(codec, &options, &page.shape, &stored) != TL_OK ||
        stored.format != page.shape.format || (page.palette && codec != from))
        return;
    if (codec != from) {
        page.metadata.own = page.metadata.own_colour = (tl_bytes){0};
        page.coding = NULL;
    }
    if (!tl_codec_has(codec, TL_HOLDS_PROFILE))
        page.metadata.profile = (tl_bytes){0};
    const tl_changes changes = {.source = page.shape,
                                .to_source = {{1, 0, (double)(choice % 3)}, {0, 1, 0}},
                                .was_turned = choice % 5 == 0,
                                .changed_colours = choice % 11 == 0};
    tl_arena arena = {0};
    const char *lost = NULL;
    tl_bytes file = {0};
    tl_encoder *encoder;
    REQUIRE(tl_metadata_fit(&page, &changes, codec, false, &arena, &lost) == TL_OK);
    REQUIRE(tl_encoder_open(codec, &(tl_target){.collected = &file}, &options, &encoder) == TL_OK);
    if (tl_encoder_begin(encoder, &page) == TL_OK &&
        tl_encoder_write(encoder, pixels, (int64_t)tl_page_row_bytes(&page), tl_page_rows(&page)) ==
            TL_OK &&
        tl_encoder_finish(encoder) == TL_OK) {
        tl_decoder *again;
        REQUIRE(tl_decoder_open(&(tl_origin){.memory = file},
                                &(tl_decode_options){.max_pixels = MOST_MEMORY}, &again) == TL_OK);
        REQUIRE(tl_decoder_page(again)->shape.width == page.shape.width);
        tl_decoder_close(again);
    }
    tl_encoder_close(encoder);
    tl_free((void *)file.data);
    tl_arena_free(&arena);
}

static tl_status copy_pages(tl_decoder *decoder, size_t choice) {
    static uint8_t pixels[MOST_PIXELS * TL_MAX_CHANNELS * sizeof(float)];
    for (int64_t index = 0; index < tl_min(tl_decoder_page_count(decoder), MOST_PAGES); index++) {
        if (index > 0)
            TL_TRY(tl_decoder_select(decoder, index));
        if (tl_decoder_memory(decoder) > MOST_MEMORY)
            break;
        const bool uses_indices = tl_decoder_page(decoder)->palette && choice % 13 < 6;
        if (uses_indices)
            tl_decoder_use_indices(decoder);
        tl_page page = *tl_decoder_page(decoder);
        page.palette = uses_indices ? page.palette : NULL;
        TL_TRY(tl_decoder_read(decoder, pixels, (int64_t)tl_page_row_bytes(&page),
                               tl_page_rows(&page)));
        if (index == 0)
            copy_page(page, pixels, tl_decoder_codec(decoder), choice);
    }
    return TL_OK;
}

int fuzz_copying(const char *format, tl_bytes file) {
    if (tl_codec_recognise(file) != tl_codec_find(format))
        return IGNORED;
    tl_decoder *decoder;
    if (tl_decoder_open(&(tl_origin){.memory = file},
                        &(tl_decode_options){.max_pixels = MOST_PIXELS}, &decoder) == TL_OK)
        REQUIRE(copy_pages(decoder, file.size) != TL_ERROR_ARGUMENT);
    tl_decoder_close(decoder);
    return 0;
}
