#include "codec/tiff/volume.h"

#include "codec/bytes.h"

enum { BIG_TIFF_VERSION = 43 };

typedef struct directory {
    tl_input *input;
    tl_tiff_dialect dialect;
    uint64_t offset;
} directory;

static tl_status load_at(const directory *tags, uint64_t place, size_t size, uint64_t *number) {
    const uint8_t *bytes;
    TL_TRY(tl_input_take_at(tags->input, place, size, &bytes));
    *number = tl_load_number(bytes, size, tags->dialect.is_big_endian);
    return TL_OK;
}

static tl_status load_from_entry(const directory *tags, uint64_t entry, uint64_t index,
                                 uint64_t *number) {
    const size_t width = tags->dialect.offset_bytes;
    uint64_t type, count, values = entry + 4 + width;
    TL_TRY(load_at(tags, entry + 2, 2, &type));
    TL_TRY(load_at(tags, entry + 4, width, &count));
    const size_t size = type == TIFF_SHORT ? 2 : type == TIFF_LONG ? 4 : 8;
    if (index >= count)
        return TL_FAIL(TL_ERROR_DATA, "the TIFF is damaged: it has too few strips or tiles");
    if (count > width / size)
        TL_TRY(load_at(tags, values, width, &values));
    return load_at(tags, tl_size_sum(values, tl_size_product(index, size)), size, number);
}

static tl_status load_from_tag(const directory *tags, unsigned wanted, uint64_t index,
                               uint64_t *number) {
    uint64_t count, tag, entry = tags->offset + tags->dialect.count_bytes;
    TL_TRY(load_at(tags, tags->offset, tags->dialect.count_bytes, &count));
    for (; count; count--, entry += tags->dialect.entry_bytes) {
        TL_TRY(load_at(tags, entry, 2, &tag));
        if (tag == wanted)
            return load_from_entry(tags, entry, index, number);
    }
    return TL_FAIL(TL_ERROR_DATA, "the TIFF is damaged: it does not list its strips or tiles");
}

tl_status tl_tiff_fetch_block(const tl_tiff_file *file, uint64_t block, tl_text *bytes) {
    const uint8_t *stored;
    TL_TRY(tl_input_take_at(file->input, 0, 4, &stored));
    const directory tags = {
        file->input,
        tl_tiff_dialect_of(stored[0] == 'M', (stored[2] | stored[3]) == BIG_TIFF_VERSION),
        tl_tiff.TIFFCurrentDirOffset(file->tiff)};
    const bool is_tiled = tl_tiff.TIFFIsTiled(file->tiff);
    uint64_t start, size;
    TL_TRY(
        load_from_tag(&tags, is_tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS, block, &start));
    TL_TRY(load_from_tag(&tags, is_tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS, block,
                         &size));
    if (!size || tl_size_sum(start, size) > file->input->size)
        return tl_fail_cut_off();
    TL_TRY(tl_input_take_at(file->input, start, size, &stored));
    tl_text_append(bytes, stored, size);
    return tl_text_status(bytes);
}
