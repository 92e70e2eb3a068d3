/* The boxes of HEIC and AVIF, as far as they are parsed here. */
#include "fuzz.h"

#include "codec/heif/boxes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const tl_bytes file = {data, size};
    const tl_status status = tl_heif_check_boxes(file);
    REQUIRE(status == TL_OK || status == TL_ERROR_DATA);
    REQUIRE(tl_heif_find_sequence(file).plays >= 0);
    tl_metadata metadata = {0};
    double peak_nits = 0;
    tl_heif_read_properties(file, 1, &metadata, &peak_nits);
    REQUIRE(metadata.orientation >= 1 && metadata.orientation <= 8 && metadata.aspect >= 0);
    return 0;
}
