#include "base/numbers.h"
#include "codec/bytes.h"
#include "codec/driver.h"
#include "codec/metadata/exif.h"

#include <string.h>

enum { MAX_ENTRIES = 1024, BIG_TIFF_VERSION = 43, TYPE_LONG8 = 16, TYPE_IFD8 = 18 };
enum { TYPE_UTF8 = 129, SUBDIRECTORIES = 330, PHOTOSHOP_LAYERS = 37724 };

typedef struct parser {
    tl_input *input;
    tl_exif *exif;
    bool is_tiff_file;
    size_t offset_bytes; /* 4, or 8 in a BigTIFF file */
    uint64_t budget;     /* entries may share their values, which must not multiply the bytes */
    uint64_t places[TL_EXIF_DIRECTORIES];
} parser;

size_t tl_exif_type_bytes(unsigned type) {
    static const uint8_t BYTES[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8};
    return type < TL_COUNT(BYTES) ? BYTES[type] : 0;
}

size_t tl_exif_number_bytes(unsigned type) {
    enum { SIGNED_RATIONAL = 10 };
    return type == TL_EXIF_RATIONAL || type == SIGNED_RATIONAL ? 4 : tl_exif_type_bytes(type);
}

unsigned tl_exif_pointer_tag(tl_exif_directory directory) {
    static const uint16_t TAGS[TL_EXIF_DIRECTORIES] = {0, 0x8769, 0x8825, 0xA005};
    return TAGS[directory];
}

tl_exif_directory tl_exif_parent(tl_exif_directory directory) {
    return directory == TL_EXIF_INTEROP ? TL_EXIF_PHOTO : TL_EXIF_MAIN;
}

/* Whether a tag tells how pixels or previews are stored, or holds what is kept elsewhere. */
static bool is_structural(const parser *parse, unsigned tag) {
    enum { WIDTH = 256, HEIGHT = 257, CHROMA_PLACE = 531 };
    static const uint16_t RANGES[][2] = {
        {254, 266},     /* size, depth, compression, colour model */
        {273, 273},     /* strips */
        {277, 281},     /* samples, strips, extreme values */
        {284, 284},     /* planes */
        {288, 293},     /* free space, grey curves, fax options */
        {317, 317},     /* predictor */
        {320, 347},     /* palette, tiles, subdirectories, inks, sample formats, JPEG tables */
        {400, 435},     /* fax profiles */
        {512, 521},     /* a JPEG preview */
        {529, 532},     /* YCbCr */
        {32995, 32998}, /* SGI's depths */
        {34675, 34675}, /* the ICC profile */
        {PHOTOSHOP_LAYERS, PHOTOSHOP_LAYERS},
        {50674, 50674}, /* LERC's parameters */
    };
    if (!parse->is_tiff_file && (tag == WIDTH || tag == HEIGHT || tag == CHROMA_PLACE))
        return false;
    for (size_t index = 0; index < TL_COUNT(RANGES); index++)
        if (tag >= RANGES[index][0] && tag <= RANGES[index][1])
            return true;
    return false;
}

static uint64_t load(const parser *parse, const uint8_t *bytes, size_t size) {
    return tl_load_number(bytes, size, parse->exif->is_big_endian);
}

static bool read_at(const parser *parse, uint64_t offset, void *bytes, size_t size) {
    return tl_size_sum(offset, size) <= parse->input->size &&
           tl_input_seek(parse->input, offset) == TL_OK &&
           tl_input_read(parse->input, bytes, size) == TL_OK;
}

const tl_exif_entry *tl_exif_find(const tl_exif *exif, tl_exif_directory directory, unsigned tag) {
    for (size_t index = 0; index < exif->counts[directory]; index++)
        if (exif->entries[directory][index].tag == tag)
            return &exif->entries[directory][index];
    return NULL;
}

double tl_exif_number(const tl_exif_entry *entry, uint32_t index, double fallback) {
    if (!entry || index >= entry->count)
        return fallback;
    const uint8_t *value = entry->value.data + index * tl_exif_type_bytes(entry->type);
    switch (entry->type) {
    case TL_EXIF_SHORT: return tl_load_le16(value);
    case TL_EXIF_LONG: return tl_load_le32(value);
    case TL_EXIF_RATIONAL:
        return tl_load_le32(value + 4) ? (double)tl_load_le32(value) / tl_load_le32(value + 4)
                                       : fallback;
    case TL_EXIF_DOUBLE: return *(const double *)value;
    default: return fallback;
    }
}

bool tl_exif_is_empty(const tl_exif *exif) {
    for (tl_exif_directory directory = 0; directory < TL_EXIF_DIRECTORIES; directory++)
        if (exif->counts[directory])
            return false;
    return true;
}

/* The directory has room for one more. */
static void insert(tl_exif *exif, tl_exif_directory directory, tl_exif_entry entry) {
    tl_exif_entry *entries = exif->entries[directory];
    size_t place = exif->counts[directory]++;
    for (; place > 0 && entries[place - 1].tag > entry.tag; place--)
        entries[place] = entries[place - 1];
    entries[place] = entry;
}

void tl_exif_remove(tl_exif *exif, tl_exif_directory directory, unsigned tag) {
    size_t kept = 0;
    for (size_t index = 0; index < exif->counts[directory]; index++)
        if (exif->entries[directory][index].tag != tag)
            exif->entries[directory][kept++] = exif->entries[directory][index];
    exif->counts[directory] = kept;
}

tl_status tl_exif_set(tl_exif *exif, tl_exif_directory directory, unsigned tag, unsigned type,
                      uint32_t count, const void *value) {
    tl_exif_remove(exif, directory, tag);
    const size_t size = count * tl_exif_type_bytes(type), others = exif->counts[directory];
    const uint8_t *copy = tl_arena_duplicate(&exif->arena, value, size);
    tl_exif_entry *entries = tl_arena_allocate(&exif->arena, others + 1, sizeof *entries);
    if (!copy || !entries)
        return TL_ERROR_MEMORY;
    if (others)
        memcpy(entries, exif->entries[directory], others * sizeof *entries);
    exif->entries[directory] = entries;
    insert(exif, directory, (tl_exif_entry){tag, type, count, {copy, size}, 0});
    return TL_OK;
}

static tl_status parse_entry(parser *parse, tl_exif_directory directory, const uint8_t *bytes) {
    tl_exif *exif = parse->exif;
    const unsigned tag = load(parse, bytes, 2);
    unsigned type = load(parse, bytes + 2, 2);
    uint64_t count = load(parse, bytes + 4, parse->offset_bytes);
    const uint8_t *field = bytes + 4 + parse->offset_bytes;
    for (tl_exif_directory child = TL_EXIF_PHOTO; child < TL_EXIF_DIRECTORIES; child++)
        if (tag == tl_exif_pointer_tag(child)) {
            const bool is_wide = type == TYPE_LONG8 || type == TYPE_IFD8;
            if (directory == tl_exif_parent(child))
                parse->places[child] = load(parse, field, is_wide ? parse->offset_bytes : 4);
            return TL_OK;
        }
    if (type == TYPE_UTF8) /* readers from before Exif 3.0 take the same bytes as plain text */
        type = TL_EXIF_TEXT;
    const size_t size = tl_size_product(count, tl_exif_type_bytes(type));
    if (tag == TL_EXIF_IPTC) /* its bytes are often declared to be LONGs */
        type = TL_EXIF_UNDEFINED, count = size;
    exif->has_other_pictures |= tag == SUBDIRECTORIES || tag == PHOTOSHOP_LAYERS;
    if (!count || is_structural(parse, tag) || tl_exif_find(exif, directory, tag))
        return TL_OK;
    const bool is_inline = size <= parse->offset_bytes;
    const uint64_t offset = is_inline ? 0 : load(parse, field, parse->offset_bytes);
    if (tl_size_sum(offset, size) > parse->input->size)
        return TL_OK;
    if (!size || size > parse->budget) {
        exif->is_incomplete = true;
        return TL_OK;
    }
    parse->budget -= size;
    uint8_t *value = tl_arena_allocate(&exif->arena, size, 1);
    if (!value)
        return TL_ERROR_MEMORY;
    if (is_inline)
        memcpy(value, field, size);
    else if (!read_at(parse, offset, value, size))
        return TL_OK;
    if (exif->is_big_endian)
        tl_swap_samples(value, size / tl_exif_number_bytes(type), tl_exif_number_bytes(type));
    insert(exif, directory, (tl_exif_entry){tag, type, count, {value, size}, (uint32_t)offset});
    return TL_OK;
}

static tl_status parse_directory(parser *parse, tl_exif_directory directory) {
    const size_t count_bytes = parse->offset_bytes == 4 ? 2 : 8;
    const size_t entry_bytes = 4 + 2 * parse->offset_bytes;
    uint64_t place = parse->places[directory];
    uint8_t bytes[20];
    if (!place || !read_at(parse, place, bytes, count_bytes))
        return TL_OK;
    const uint64_t count = load(parse, bytes, count_bytes);
    if (count > MAX_ENTRIES)
        return TL_OK;
    tl_exif *exif = parse->exif;
    exif->entries[directory] = tl_arena_allocate(&exif->arena, count, sizeof(tl_exif_entry));
    if (!exif->entries[directory])
        return TL_ERROR_MEMORY;
    place += count_bytes;
    for (uint64_t index = 0; index < count && read_at(parse, place, bytes, entry_bytes); index++) {
        TL_TRY(parse_entry(parse, directory, bytes));
        place += entry_bytes;
    }
    return TL_OK;
}

tl_status tl_exif_parse_file(tl_input *input, uint64_t offset, tl_exif *exif) {
    parser parse = {.input = input, .exif = exif, .is_tiff_file = offset != 0, .offset_bytes = 4};
    parse.budget = input->size < TL_MAX_METADATA_BYTES ? input->size : TL_MAX_METADATA_BYTES;
    uint8_t header[16];
    if (!read_at(&parse, 0, header, 8) ||
        (memcmp(header, "II", 2) != 0 && memcmp(header, "MM", 2) != 0))
        return TL_OK;
    exif->is_big_endian = header[0] == 'M';
    if (load(&parse, header + 2, 2) == BIG_TIFF_VERSION && read_at(&parse, 0, header, 16))
        parse.offset_bytes = 8;
    parse.places[TL_EXIF_MAIN] =
        offset ? offset : load(&parse, header + parse.offset_bytes, parse.offset_bytes);
    for (tl_exif_directory directory = 0; directory < TL_EXIF_DIRECTORIES; directory++)
        TL_TRY(parse_directory(&parse, directory));
    return TL_OK;
}

tl_status tl_exif_parse(tl_bytes bytes, tl_exif *exif) {
    tl_input input;
    TL_TRY(tl_input_open(&input, &(tl_origin){.memory = bytes}));
    const tl_status status = tl_exif_parse_file(&input, 0, exif);
    tl_input_close(&input);
    return status;
}

void tl_exif_free(tl_exif *exif) {
    tl_arena_free(&exif->arena);
    *exif = (tl_exif){0};
}
