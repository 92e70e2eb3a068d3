#include "codec/table.h"
#include "fuzz.h"
#include "gpu/device/driver.h"
#include "gpu/jpeg/decoder.h"

/* The host's part of decoding on a GPU must stay within what it asks for. */
static void load_for_gpu(tl_bytes file) {
    static const tl_gpu GPU = {.about.facts = {.max_threads = 1024, .max_shared_bytes = 48 << 10}};
    const tl_decode_options options = {.max_pixels = 1 << 30};
    tl_decoder *decoder;
    tl_jpeg_scan scan;
    tl_gpu_jpeg layout;
    if (tl_decoder_open(&(tl_origin){.memory = file}, &options, &decoder) == TL_OK &&
        !tl_decoder_scan_obstacle(decoder) && tl_decoder_lend_scan(decoder, &scan) == TL_OK &&
        !tl_gpu_jpeg_measure(&GPU, &scan, (tl_rect){0, 0, scan.width, scan.height}, file.size % 2,
                             &layout)) {
        uint8_t *uploads = tl_allocate_aligned(layout.upload_bytes, 1);
        if (uploads && tl_gpu_jpeg_load(&layout, &scan, uploads, 0)) {
            REQUIRE(layout.scan_bytes <= scan.bytes.size);
            tl_decoder_end_scan(decoder, layout.scan_bytes);
        }
        tl_free(uploads);
    }
    tl_decoder_close(decoder);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const tl_bytes file = {data, size};
    if (tl_codec_recognise(file) == tl_codec_find("jpeg"))
        load_for_gpu(file);
    return fuzz_copying("jpeg", file);
}
