#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz_copying("pnm", (tl_bytes){data, size});
    return fuzz_decoder("pnm", "pam", (tl_bytes){data, size});
}
