#include "codec/jpeg/tail.h"

#include "codec/bytes.h"
#include "codec/jpeg/codes.h"

#include <string.h>

/* Takes the codes before the first marker out of `bytes`, and that marker. */
static tl_bytes take_interval(tl_bytes *bytes) {
    const uint8_t *const start = bytes->data, *const end = start + bytes->size, *at = start;
    while ((at = memchr(at, UINT8_MAX, (size_t)(end - at))) && at + 1 < end && !at[1])
        at += 2;
    const uint8_t *const marker = at ? at : end;
    for (at = marker; at < end && *at++ == UINT8_MAX;)
        continue;
    *bytes = (tl_bytes){at, (size_t)(end - at)};
    return (tl_bytes){start, (size_t)(marker - start)};
}

static tl_bytes last_interval(tl_bytes bytes) {
    tl_bytes interval = bytes;
    while (bytes.size)
        interval = take_interval(&bytes);
    return interval;
}

/* Whether whole units lead from somewhere in the first half exactly to the end, or else into the
 * last `slack` bits. */
static bool holds_last_units(j_decompress_ptr jpeg, tl_bytes bytes, size_t slack) {
    bool was_tried[8 * TL_JPEG_TAIL_BYTES + 1] = {0};
    const size_t end = 8 * bytes.size;
    for (size_t start = 0; start < end / 2; start++)
        for (tl_jpeg_codes codes = {jpeg, bytes, .at = start}; !was_tried[codes.at];) {
            was_tried[codes.at] = true;
            const bool is_whole = tl_jpeg_read_unit(&codes, NULL);
            tl_jpeg_codes padded = codes;
            if (slack ? codes.at + slack >= end
                      : is_whole && tl_jpeg_read_padding(&padded) && padded.at == end)
                return true;
            if (!is_whole)
                break;
        }
    return false;
}

/* A lossless file has no quantization tables. */
static bool has_huffman_blocks(j_decompress_ptr jpeg) {
    return !jpeg->arith_code && jpeg->cur_comp_info[0]->quant_table;
}

/* Other scans cannot be followed from their middle. */
static bool is_baseline(j_decompress_ptr jpeg) {
    return !jpeg->progressive_mode && has_huffman_blocks(jpeg);
}

bool tl_jpeg_is_tail_of_scan(j_decompress_ptr jpeg, tl_bytes left) {
    if (!is_baseline(jpeg)) /* only a scan stuffs a zero behind an FF */
        return tl_find_bytes(left.data, left.size, "\xFF", 2) != NULL;
    return holds_last_units(jpeg, last_interval(left), 0);
}

/* Text can be valid codes. Those of a flat picture can be letters too, but only a few in turn. */
static bool ends_in_text(tl_bytes bytes) {
    enum { LETTERS = 24, LEAST_DIFFERENT = 9 };
    int different = 0;
    for (size_t back = 1; back <= LETTERS && bytes.size >= LETTERS; back++) {
        const uint8_t *byte = bytes.data + bytes.size - back;
        if ((*byte < ' ' || *byte > '~') && *byte != '\t' && *byte != '\n' && *byte != '\r')
            return false;
        different += !memchr(byte + 1, *byte, back - 1);
    }
    return different >= LEAST_DIFFERENT;
}

/* The block that `unit` refines, or NULL in other kinds of scan. */
static const JCOEF *refined_block(j_decompress_ptr jpeg, JDIMENSION unit) {
    if (!jpeg->progressive_mode || !jpeg->Ss || !jpeg->Ah)
        return NULL;
    jvirt_barray_ptr blocks = jpeg_read_coefficients(jpeg)[jpeg->cur_comp_info[0]->component_index];
    JBLOCKARRAY rows = jpeg->mem->access_virt_barray((j_common_ptr)jpeg, blocks,
                                                     unit / jpeg->MCUs_per_row, 1, FALSE);
    return rows[0][unit % jpeg->MCUs_per_row];
}

static bool scan_ends_foreign(j_decompress_ptr jpeg, tl_bytes read) {
    if (!has_huffman_blocks(jpeg))
        return false;
    const JDIMENSION units = jpeg->MCUs_per_row * jpeg->MCU_rows_in_scan;
    const JDIMENSION interval = jpeg->restart_interval ? jpeg->restart_interval : units;
    JDIMENSION unit = 0;
    for (; unit + interval < units; unit += interval) /* its restart marker vouches for each */
        take_interval(&read);
    tl_jpeg_codes codes = {jpeg, take_interval(&read), .is_from_start = true};
    for (; unit < units; unit++)
        if (!tl_jpeg_read_unit(&codes, refined_block(jpeg, unit)))
            return true;
    return codes.empty_blocks || !tl_jpeg_read_padding(&codes) ||
           ends_in_text((tl_bytes){codes.bytes.data, codes.at / 8});
}

/* A rougher look, since nothing says where a unit starts. */
static bool window_is_foreign(j_decompress_ptr jpeg, tl_bytes last) {
    enum { READ_AHEAD_BITS = 128 };
    last = last_interval(last);
    return ends_in_text(last) || (is_baseline(jpeg) && 8 * last.size > 2 * READ_AHEAD_BITS &&
                                  !holds_last_units(jpeg, last, READ_AHEAD_BITS));
}

static tl_bytes first_of(tl_bytes bytes, size_t most) {
    return (tl_bytes){bytes.data, bytes.size < most ? bytes.size : most};
}

static bool holds_marker(tl_bytes bytes, int least, int most) {
    for (size_t at = 1; at < bytes.size; at++)
        if (bytes.data[at - 1] == UINT8_MAX && bytes.data[at] >= least && bytes.data[at] <= most)
            return true;
    return false;
}

tl_status tl_jpeg_check_scan_end(j_decompress_ptr jpeg, tl_input *input, uint64_t start,
                                 tl_bytes behind) {
    enum { ZEROS = 32, NEAR_BYTES = 8 };
    uint8_t last[TL_JPEG_TAIL_BYTES]; /* `behind` does not outlast a peek */
    const size_t size = first_of(behind, sizeof last).size;
    if (size)
        memcpy(last, behind.data + behind.size - size, size);
    tl_bytes ahead;
    TL_TRY(tl_input_peek(input, TL_JPEG_MOST_STRAY_BYTES, &ahead));
    const tl_bytes next = first_of(ahead, NEAR_BYTES);
    if (holds_marker(next, TL_JPEG_FIRST_MARKER, JPEG_COM))
        return TL_OK;
    const bool zeros_follow = tl_are_all(next.data, next.size, 0);
    if (size >= ZEROS && tl_are_all(last + size - ZEROS, ZEROS, 0) && zeros_follow)
        return TL_FAIL(TL_ERROR_DATA, "the JPEG is damaged: its last pixels are filled with zeros");
    if (jpeg->arith_code && !zeros_follow) /* its last bytes are implied by the marker */
        return TL_FAIL(TL_ERROR_DATA, "the JPEG is damaged: no marker ends its arithmetic codes");
    if (ahead.size < NEAR_BYTES ||
        holds_marker(first_of(ahead, TL_JPEG_MOST_STRAY_BYTES), JPEG_EOI, JPEG_EOI))
        return TL_OK;

    const bool has_scan = tl_input_can_seek(input, start); /* unless the input is a long pipe */
    tl_bytes scan = {.size = (size_t)(tl_input_position(input) - start)};
    if (has_scan)
        TL_TRY(tl_input_take_at(input, start, scan.size, &scan.data));
    if (has_scan ? scan_ends_foreign(jpeg, scan) : window_is_foreign(jpeg, (tl_bytes){last, size}))
        return TL_FAIL(TL_ERROR_DATA,
                       "the JPEG is damaged: other data takes the place of its last pixels");
    return TL_OK;
}
