#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_copying("y4m", (tl_bytes){data, size});
    return fuzz_decoder("y4m", "pam", (tl_bytes){data, size});
}
