#include "codec/gif_wide_codes.h"

#include "base/error.h"

#include <stdbool.h>

static void clear(tl_wide_codes *codes) {
    codes->code_bits = codes->root_bits + 1;
    codes->free_code = (1U << codes->root_bits) + 2;
    codes->previous = -1;
}

void tl_wide_codes_start(tl_wide_codes *codes, unsigned root_bits, const uint8_t *blocks) {
    *codes = (tl_wide_codes){.next = blocks, .root_bits = root_bits};
    clear(codes);
}

static bool read_code(tl_wide_codes *codes, unsigned *code) {
    for (; codes->bit_count < codes->code_bits; codes->bit_count += 8, codes->left_in_block--) {
        if (!codes->left_in_block)
            codes->left_in_block = *codes->next++;
        if (!codes->left_in_block)
            return false;
        codes->bits |= (uint32_t)*codes->next++ << codes->bit_count;
    }
    *code = codes->bits & ((1U << codes->code_bits) - 1);
    codes->bits >>= codes->code_bits;
    codes->bit_count -= codes->code_bits;
    return true;
}

static bool expand_next_code(tl_wide_codes *codes) {
    const unsigned clear_code = 1U << codes->root_bits;
    unsigned code;
    if (!read_code(codes, &code))
        return false;
    if (code == clear_code) {
        clear(codes);
        return true;
    }
    unsigned part = code;
    if (code == codes->free_code && codes->previous >= 0) { /* it defines itself */
        codes->waiting[codes->waiting_count++] = codes->first_index;
        part = (unsigned)codes->previous;
    }
    for (; part > clear_code + 1 && part < codes->free_code; part = codes->prefixes[part])
        codes->waiting[codes->waiting_count++] = codes->suffixes[part];
    if (part > UINT8_MAX) /* no colour, an early end, or a code that is not defined yet */
        return false;
    codes->waiting[codes->waiting_count++] = codes->first_index = (uint8_t)part;
    if (codes->previous >= 0 && codes->free_code < TL_GIF_CODES) {
        codes->prefixes[codes->free_code] = (uint16_t)codes->previous;
        codes->suffixes[codes->free_code++] = codes->first_index;
        if (codes->free_code >> codes->code_bits && codes->code_bits < TL_GIF_MOST_CODE_BITS)
            codes->code_bits++;
    }
    codes->previous = (int)code;
    return true;
}

tl_status tl_wide_codes_read(tl_wide_codes *codes, uint8_t *indices, size_t count) {
    for (size_t index = 0; index < count; index++) {
        while (!codes->waiting_count)
            if (!expand_next_code(codes))
                return TL_FAIL(TL_ERROR_DATA, "the GIF is damaged: its pixels cannot be decoded");
        indices[index] = codes->waiting[--codes->waiting_count];
    }
    return TL_OK;
}
