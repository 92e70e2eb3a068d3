#include "codec/bmp/header.h"

#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/driver.h"

#include <string.h>

enum { ARRAY_HEADER = 14, DATA_OFFSET = 10, SHORTEST_OS2_HEADER = 16, LONGEST_OS2_HEADER = 64 };
enum { V2_HEADER = 52, V3_HEADER = 56, OS2_HUFFMAN = 3, OS2_RLE24 = 4 };

static tl_status damaged(const char *cause) {
    return TL_FAIL(TL_ERROR_DATA, "the BMP is damaged: %s", cause);
}

static bool is_os2(uint32_t size) {
    return size <= LONGEST_OS2_HEADER && size != TL_BMP_INFO_HEADER && size != V2_HEADER &&
           size != V3_HEADER;
}

static tl_status read_compression(const uint8_t *info, tl_bmp_header *header) {
    const uint32_t code = tl_load_le32(info + TL_BMP_COMPRESSION);
    const unsigned bits = header->bits;
    if (code == OS2_HUFFMAN && bits == 1)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "a BMP with OS/2's Huffman coding cannot be read");
    if (code > TL_BMP_ALPHA_FIELDS)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "the BMP's compression, %u, is unknown", code);
    const bool may_be_os2 = tl_load_le32(info) <= LONGEST_OS2_HEADER;
    header->compression = code == OS2_RLE24 && bits == 24 && may_be_os2 ? TL_BMP_RLE24 : code;
    bool fits = true;
    switch (header->compression) {
    case TL_BMP_PLAIN: fits = bits == 24 || (bits <= 64 && __builtin_popcount(bits) == 1); break;
    case TL_BMP_RLE8: fits = bits == 8; break;
    case TL_BMP_RLE4: fits = bits == 4; break;
    case TL_BMP_FIELDS:
    case TL_BMP_ALPHA_FIELDS: fits = bits == 16 || bits == 24 || bits == 32; break;
    default: break;
    }
    return fits ? TL_OK : damaged("its bits a pixel do not fit its compression");
}

static bool is_one_run(uint32_t mask) {
    return ((mask + (mask & -mask)) & mask) == 0;
}

/* A short header has its masks right behind it, where a long one has them too. */
static tl_status read_masks(tl_input *input, uint8_t *info, tl_bmp_header *header) {
    static const uint32_t USUAL[2][3] = {{0x7C00, 0x3E0, 0x1F}, {0xFF0000, 0xFF00, 0xFF}};
    const uint32_t size = tl_load_le32(info);
    const size_t stated = header->compression == TL_BMP_FIELDS         ? 3
                          : header->compression == TL_BMP_ALPHA_FIELDS ? 4
                                                                       : 0;
    if (is_os2(size))
        memset(info + TL_BMP_MASKS, 0, sizeof header->masks);
    if (is_os2(size) || size == TL_BMP_INFO_HEADER)
        TL_TRY(tl_input_read(input, info + TL_BMP_MASKS, 4 * stated));
    uint32_t *masks = header->masks;
    for (size_t channel = 0; channel < 4; channel++)
        masks[channel] = tl_load_le32(info + TL_BMP_MASKS + 4 * channel);
    if (stated) {
        header->compression = TL_BMP_PLAIN;
    } else {
        memcpy(masks, USUAL[header->bits > 16], sizeof USUAL[0]);
        masks[3] = header->bits == 32 && masks[3] == 0xFF000000 ? masks[3] : 0;
    }
    for (size_t channel = 0; channel < 4; channel++) {
        masks[channel] &= header->bits == 16 ? 0xFFFF : header->bits == 32 ? UINT32_MAX : 0;
        if (!is_one_run(masks[channel]))
            return damaged("a colour's bits are not next to each other");
    }
    return TL_OK;
}

static tl_status read_palette(tl_input *input, const uint8_t *info, tl_bmp_header *header) {
    const int64_t entry_bytes = tl_load_le32(info) == TL_BMP_CORE_HEADER ? 3 : 4;
    const int64_t stated = tl_load_le32(info + TL_BMP_COLOURS), most = (int64_t)1 << header->bits;
    const int64_t room = (int64_t)(header->data_start - tl_input_position(input)) / entry_bytes;
    const int64_t count = tl_min(stated ? tl_min(stated, most) : most, room);
    if (count < 1)
        return damaged("it has no palette");
    header->colours = (unsigned)count;
    for (int64_t index = 0; index < count; index++) {
        const uint8_t *entry;
        TL_TRY(tl_input_take(input, (size_t)entry_bytes, &entry));
        for (int channel = 0; channel < 3; channel++)
            header->palette[index][channel] = entry[2 - channel];
    }
    return TL_OK;
}

/* `info` is zero past what the file has. */
static tl_status read_info(tl_input *input, uint8_t info[TL_BMP_V5_HEADER]) {
    const uint64_t start = tl_input_position(input);
    TL_TRY(tl_input_read(input, info, 4));
    const uint32_t size = tl_load_le32(info);
    if (size != TL_BMP_CORE_HEADER && size < SHORTEST_OS2_HEADER)
        return damaged("its header is too short");
    TL_TRY(tl_input_read(input, info + 4, (size_t)tl_min(size, TL_BMP_V5_HEADER) - 4));
    if (size == TL_BMP_CORE_HEADER) { /* its four fields have 16 bits each */
        const uint32_t height = tl_load_le16(info + 6), bits = tl_load_le16(info + 10);
        tl_store_le16(info + 6, 0);
        tl_store_le32(info + TL_BMP_HEIGHT, height);
        tl_store_le16(info + TL_BMP_BITS, bits);
    }
    return tl_input_seek(input, start + size);
}

bool tl_bmp_is_headerless(tl_bytes start) {
    enum { V4_HEADER = 108 };
    if (start.size < TL_BMP_INFO_HEADER)
        return false;
    const uint32_t size = tl_load_le32(start.data), width = tl_load_le32(start.data + TL_BMP_WIDTH);
    const bool is_core = size == TL_BMP_CORE_HEADER;
    const uint8_t *planes = start.data + (is_core ? 8 : TL_BMP_PLANES);
    const unsigned bits = tl_load_le16(planes + 2);
    const bool is_windows = size == TL_BMP_INFO_HEADER || size == V2_HEADER || size == V3_HEADER ||
                            size == V4_HEADER || size == TL_BMP_V5_HEADER;
    return (is_core ||
            (is_windows && tl_load_le32(start.data + TL_BMP_COMPRESSION) <= TL_BMP_ALPHA_FIELDS)) &&
           width > 0 && tl_load_le16(planes) == 1 &&
           (bits == 24 || (bits <= 32 && __builtin_popcount(bits) == 1));
}

/* With no offset to go by, the pixels follow the palette. */
static uint64_t palette_bytes(const uint8_t *info, unsigned bits) {
    const uint64_t stated = tl_load_le32(info + TL_BMP_COLOURS);
    return (stated || bits > 8 ? stated : 1U << bits) *
           (tl_load_le32(info) == TL_BMP_CORE_HEADER ? 3 : 4);
}

static tl_status read_file_header(tl_input *input, tl_bmp_header *header) {
    tl_bytes start;
    TL_TRY(tl_input_peek(input, TL_BMP_INFO_HEADER, &start));
    header->is_headerless = tl_bmp_is_headerless(start);
    if (header->is_headerless)
        return TL_OK;
    const uint8_t *file;
    TL_TRY(tl_input_take(input, ARRAY_HEADER, &file));
    if (file[1] == 'A') /* of OS/2's array of bitmaps, the first */
        TL_TRY(tl_input_take(input, TL_BMP_FILE_HEADER, &file));
    header->data_start = tl_load_le32(file + DATA_OFFSET);
    return TL_OK;
}

tl_status tl_bmp_header_read(tl_input *input, tl_bmp_header *header) {
    TL_TRY(read_file_header(input, header));
    const uint64_t info_start = tl_input_position(input);
    uint8_t info[TL_BMP_V5_HEADER] = {0};
    TL_TRY(read_info(input, info));

    const int64_t height = (int32_t)tl_load_le32(info + TL_BMP_HEIGHT);
    header->width = (int32_t)tl_load_le32(info + TL_BMP_WIDTH);
    header->height = height < 0 ? -height : height;
    header->is_top_down = height < 0;
    header->bits = tl_load_le16(info + TL_BMP_BITS);
    header->dots_x = (uint32_t)tl_max((int32_t)tl_load_le32(info + TL_BMP_DOTS_X), 0);
    header->dots_y = (uint32_t)tl_max((int32_t)tl_load_le32(info + TL_BMP_DOTS_Y), 0);
    if (memcmp(info + TL_BMP_COLOUR_SPACE, "DEBM", 4) == 0) { /* a linked one is never opened */
        header->profile_start = info_start + tl_load_le32(info + TL_BMP_PROFILE_OFFSET);
        header->profile_size = tl_load_le32(info + TL_BMP_PROFILE_SIZE);
    }
    TL_TRY(read_compression(info, header));
    TL_TRY(read_masks(input, info, header));
    if (header->is_headerless)
        header->data_start = tl_input_position(input) + palette_bytes(info, header->bits);
    if (header->data_start < tl_input_position(input))
        return damaged("its pixels start inside its header");
    const bool holds_a_file =
        header->compression == TL_BMP_JPEG || header->compression == TL_BMP_PNG;
    return header->bits <= 8 && !holds_a_file ? read_palette(input, info, header) : TL_OK;
}
