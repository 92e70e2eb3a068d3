#include "fuzz.h"

#include "codec/bytes.h"
#include "codec/png/chunks.h"

#include <zlib.h>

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    uint8_t *file = tl_duplicate(data, size);
    if (size % 8) /* the rest try wrong ones */
        mend_checksums(file, size);
    const int verdict = fuzz_copying("png", (tl_bytes){file, size});
    tl_free(file);
    return verdict;
}
