/* What is parsed here of GIF and PNG: animations, and codes that giflib refuses. */
#include "fuzz.h"

#include "codec/bytes.h"
#include "codec/png_chunks.h"
#include "codec/table.h"

#include <zlib.h>

enum { MOST_PIXELS = 1 << 12 };

/* Hardly any mutation would get past them. */
static void mend_checksums(uint8_t *file, size_t size) {
    for (size_t place = TL_PNG_SIGNATURE_BYTES; place + TL_PNG_CHUNK_FRAME <= size;) {
        const size_t length = tl_load_be32(file + place);
        if (length > size - place - TL_PNG_CHUNK_FRAME)
            return;
        tl_store_be32(file + place + TL_PNG_CHUNK_HEAD + length,
                      (uint32_t)crc32(0, file + place + 4, (uInt)length + 4));
        place += TL_PNG_CHUNK_FRAME + length;
    }
}

static tl_status read_pages(tl_decoder *decoder) {
    static uint8_t pixels[MOST_PIXELS * 8];
    for (int64_t index = 0; index < tl_decoder_page_count(decoder); index++) {
        if (index > 0)
            TL_TRY(tl_decoder_select(decoder, index));
        const tl_page *page = tl_decoder_page(decoder);
        TL_TRY(
            tl_decoder_read(decoder, pixels, (int64_t)tl_page_row_bytes(page), page->shape.height));
    }
    return TL_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const tl_codec *codec = tl_codec_recognise((tl_bytes){data, size});
    if (codec != tl_codec_find("png") && codec != tl_codec_find("gif"))
        return IGNORED;
    uint8_t *file = tl_duplicate(data, size);
    if (codec == tl_codec_find("png"))
        mend_checksums(file, size);
    tl_decoder *decoder;
    if (tl_decoder_open(&(tl_origin){.memory = {file, size}},
                        &(tl_decode_options){.max_pixels = MOST_PIXELS}, &decoder) == TL_OK)
        REQUIRE(read_pages(decoder) != TL_ERROR_ARGUMENT);
    tl_decoder_close(decoder);
    tl_free(file);
    return 0;
}
