/* A mask is refused in one line, or is within the limits and survives being printed. */
#include "fuzz.h"

#include "base/text.h"
#include "steps/mask.h"

#include <math.h>

static void print_and_read(const tl_mask *mask, tl_arena *arena) {
    const int count = mask->width * mask->height;
    tl_text text = {0};
    for (int index = 0; index < count; index++)
        tl_text_print(&text, "%.17g%c", mask->values[index],
                      (index + 1) % mask->width ? ' ' : '\n');
    tl_mask again;
    REQUIRE(tl_mask_parse(text.data, false, arena, &again) == TL_OK);
    REQUIRE(again.width == mask->width && again.height == mask->height);
    for (int index = 0; index < count; index++)
        REQUIRE(again.values[index] == mask->values[index]);
    tl_free(text.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tl_text text = {0};
    tl_text_append(&text, data, size);
    for (int is_inline = 0; is_inline < 2; is_inline++) {
        tl_arena arena = {0};
        tl_mask mask;
        if (tl_mask_parse(text.data, is_inline, &arena, &mask) == TL_OK) {
            REQUIRE(mask.width >= 1 && mask.height >= 1);
            REQUIRE(mask.width * mask.height <= TL_MAX_MASK_SIDE * TL_MAX_MASK_SIDE);
            for (int index = 0; index < mask.width * mask.height; index++)
                REQUIRE(fabs(mask.values[index]) <= TL_MAX_MASK_VALUE);
            print_and_read(&mask, &arena);
        } else {
            REQUIRE(*tl_error_message() && !strchr(tl_error_message(), '\n'));
        }
        tl_arena_free(&arena);
    }
    tl_free(text.data);
    return 0;
}
