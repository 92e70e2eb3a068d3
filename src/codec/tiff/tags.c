#include "codec/tiff/tags.h"

#include "codec/bytes.h"
#include "codec/metadata/exif.h"

#include <stdlib.h>

static bool has_maker_note(const tl_exif *exif) {
    return tl_exif_find(exif, TL_EXIF_PHOTO, TL_EXIF_MAKER_NOTE) != NULL;
}

tl_status tl_tiff_tags_start(tl_tiff_tags *tags, tl_bytes first_exif, bool is_big_tiff) {
    tl_exif exif = {0};
    const tl_status status = tl_exif_parse(first_exif, &exif);
    tags->dialect = tl_tiff_dialect_of(exif.is_big_endian && has_maker_note(&exif), is_big_tiff);
    tl_exif_free(&exif);
    return status;
}

/* These are stated by libtiff, or are untrue of a TIFF. */
static void remove_needless(tl_exif *exif) {
    static const uint16_t TAGS[] = {
        TIFFTAG_IMAGEWIDTH,  TIFFTAG_IMAGELENGTH,    TIFFTAG_ORIENTATION,      TIFFTAG_XRESOLUTION,
        TIFFTAG_YRESOLUTION, TIFFTAG_RESOLUTIONUNIT, TIFFTAG_YCBCRPOSITIONING, TIFFTAG_DNGVERSION};
    for (size_t index = 0; index < TL_COUNT(TAGS); index++)
        tl_exif_remove(exif, TL_EXIF_MAIN, TAGS[index]);
}

static tl_status store(const tl_tiff_dialect *dialect, tl_encoder *encoder, tl_exif *exif,
                       tl_text *bytes, uint64_t *place) {
    TL_TRY(tl_exif_parse(encoder->page.metadata.exif, exif));
    remove_needless(exif);
    if (tl_exif_is_empty(exif))
        return TL_OK;
    if (has_maker_note(exif) && exif->is_big_endian != dialect->is_big_endian) {
        tl_exif_remove(exif, TL_EXIF_PHOTO, TL_EXIF_MAKER_NOTE);
        encoder->unwritten.metadata = "a maker's note";
    }
    exif->is_big_endian = dialect->is_big_endian;
    const uint64_t origin = (uint64_t)tl_round_up((int64_t)encoder->output.size, 2);
    TL_TRY(tl_exif_serialize_within(exif, origin, dialect->offset_bytes == 8, bytes, place));
    TL_TRY(tl_output_seek(&encoder->output, origin));
    return tl_output_write(&encoder->output, bytes->data, bytes->length);
}

tl_status tl_tiff_tags_store(tl_tiff_tags *tags, tl_encoder *encoder) {
    tl_exif exif = {0};
    tl_text bytes = {0};
    uint64_t place = 0;
    const tl_status status = store(&tags->dialect, encoder, &exif, &bytes, &place);
    tl_exif_free(&exif);
    tl_free(bytes.data);
    tl_text_append(&tags->places, &place, sizeof place);
    return status == TL_OK ? tl_text_status(&tags->places) : status;
}

typedef struct joining {
    tl_tiff_dialect dialect;
    tl_output *output;
    tl_text entries; /* of `entry` */
} joining;

typedef struct entry {
    uint64_t tag;
    uint8_t bytes[20];
} entry;

static tl_status read_on(joining *join, void *bytes, size_t size) {
    size_t got;
    TL_TRY(tl_output_read(join->output, bytes, size, &got));
    return got == size ? TL_OK : TL_FAIL(TL_ERROR_IO, "what was written cannot be read back");
}

static tl_status read_number(joining *join, uint64_t place, size_t size, uint64_t *number) {
    uint8_t bytes[8];
    TL_TRY(tl_output_seek(join->output, place));
    TL_TRY(read_on(join, bytes, size));
    *number = tl_load_number(bytes, size, join->dialect.is_big_endian);
    return TL_OK;
}

static tl_status write_number(joining *join, size_t size, uint64_t number) {
    uint8_t bytes[8];
    tl_store_number(bytes, size, join->dialect.is_big_endian, number);
    return tl_output_write(join->output, bytes, size);
}

static tl_status read_entries(joining *join, uint64_t directory, uint64_t count) {
    TL_TRY(tl_output_seek(join->output, directory + join->dialect.count_bytes));
    for (entry next = {0}; count; count--) {
        TL_TRY(read_on(join, next.bytes, join->dialect.entry_bytes));
        next.tag = tl_load_number(next.bytes, 2, join->dialect.is_big_endian);
        tl_text_append(&join->entries, &next, sizeof next);
    }
    return tl_text_status(&join->entries);
}

static int by_tag(const void *a, const void *b) {
    return (int)((const entry *)a)->tag - (int)((const entry *)b)->tag;
}

/* Puts a directory with the entries of both in the place of the one that `*link` points to, and
 * moves `*link` on to its pointer. */
static tl_status join_page(joining *join, uint64_t ours, uint64_t *link) {
    const tl_tiff_dialect *dialect = &join->dialect;
    uint64_t theirs, count, our_count, next;
    TL_TRY(read_number(join, *link, dialect->offset_bytes, &theirs));
    TL_TRY(read_number(join, theirs, dialect->count_bytes, &count));
    const uint64_t old_link = *link;
    *link = theirs + dialect->count_bytes + count * dialect->entry_bytes;
    if (!ours)
        return TL_OK;
    TL_TRY(read_number(join, *link, dialect->offset_bytes, &next));
    TL_TRY(read_number(join, ours, dialect->count_bytes, &our_count));
    join->entries.length = 0;
    TL_TRY(read_entries(join, theirs, count));
    TL_TRY(read_entries(join, ours, our_count));
    count += our_count;
    entry *entries = (entry *)join->entries.data;
    if (!entries)
        return TL_OK;
    qsort(entries, count, sizeof *entries, by_tag);
    const uint64_t place = (uint64_t)tl_round_up((int64_t)join->output->size, 2);
    *link = place + dialect->count_bytes + count * dialect->entry_bytes;
    if (dialect->offset_bytes == 4 && *link > UINT32_MAX)
        return TL_FAIL(TL_ERROR_LIMIT, "the TIFF would pass 4 GiB");
    TL_TRY(tl_output_seek(join->output, place));
    TL_TRY(write_number(join, dialect->count_bytes, count));
    for (size_t index = 0; index < count; index++)
        TL_TRY(tl_output_write(join->output, entries[index].bytes, dialect->entry_bytes));
    TL_TRY(write_number(join, dialect->offset_bytes, next));
    TL_TRY(tl_output_seek(join->output, old_link));
    return write_number(join, dialect->offset_bytes, place);
}

tl_status tl_tiff_tags_join(const tl_tiff_tags *tags, tl_output *output) {
    const uint64_t *places = (const uint64_t *)tags->places.data;
    size_t pages = tags->places.length / sizeof *places;
    while (pages && !places[pages - 1])
        pages--;
    joining join = {.dialect = tags->dialect, .output = output};
    uint64_t link = tags->dialect.offset_bytes; /* in the header */
    tl_status status = TL_OK;
    for (size_t page = 0; status == TL_OK && page < pages; page++)
        status = join_page(&join, places[page], &link);
    tl_free(join.entries.data);
    return status;
}
