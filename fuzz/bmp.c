#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_copying("bmp", (tl_bytes){data, size});
    return fuzz_decoder("bmp", "bmp", (tl_bytes){data, size});
}
