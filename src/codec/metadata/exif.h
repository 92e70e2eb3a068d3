/* EXIF: TIFF directories of tagged values. Damaged parts are left out, and are never an error. */
#ifndef TL_CODEC_METADATA_EXIF_H
#define TL_CODEC_METADATA_EXIF_H

#include "codec/input.h"

typedef enum tl_exif_directory {
    TL_EXIF_MAIN,
    TL_EXIF_PHOTO, /* "the EXIF directory" */
    TL_EXIF_GPS,
    TL_EXIF_INTEROP,
    TL_EXIF_DIRECTORIES
} tl_exif_directory;

enum {
    TL_EXIF_BYTE = 1,
    TL_EXIF_TEXT = 2,
    TL_EXIF_SHORT = 3,
    TL_EXIF_LONG = 4,
    TL_EXIF_RATIONAL = 5,
    TL_EXIF_UNDEFINED = 7,
    TL_EXIF_DOUBLE = 12
};
enum {
    TL_EXIF_DESCRIPTION = 270,
    TL_EXIF_XMP = 700,
    TL_EXIF_IPTC = 33723,
    TL_EXIF_PHOTOSHOP = 34377,
    TL_EXIF_MAKER_NOTE = 0x927C
};

typedef struct tl_exif_entry {
    uint16_t tag, type; /* TIFF's numbers; types 1 to 12 */
    uint32_t count;
    tl_bytes value;  /* in the host's byte order, and aligned */
    uint32_t offset; /* where the file had it */
} tl_exif_entry;

/* Entries are sorted by tag. They describe the picture: those that point to other directories, or
 * tell how a TIFF file stores its pixels or a preview, are left out. Zero it to start. */
typedef struct tl_exif {
    bool is_big_endian;
    bool has_other_pictures, is_incomplete; /* of what was left out */
    tl_exif_entry *entries[TL_EXIF_DIRECTORIES];
    size_t counts[TL_EXIF_DIRECTORIES];
    tl_arena arena;
} tl_exif;

tl_status tl_exif_parse(tl_bytes bytes, tl_exif *exif);
/* From the directory at `offset` of a seekable TIFF file, or if that is 0 from bare EXIF. It moves
 * the input. */
tl_status tl_exif_parse_file(tl_input *input, uint64_t offset, tl_exif *exif);
const tl_exif_entry *tl_exif_find(const tl_exif *exif, tl_exif_directory directory, unsigned tag);
/* Number `index` of an entry that has unsigned integers or fractions, or doubles. */
double tl_exif_number(const tl_exif_entry *entry, uint32_t index, double fallback);
/* Adds or replaces an entry, with a copy of `value`. */
tl_status tl_exif_set(tl_exif *exif, tl_exif_directory directory, unsigned tag, unsigned type,
                      uint32_t count, const void *value);
void tl_exif_remove(tl_exif *exif, tl_exif_directory directory, unsigned tag);
bool tl_exif_is_empty(const tl_exif *exif);
/* Fills the empty `bytes`, from the TIFF header on; with nothing if there are no entries. */
tl_status tl_exif_serialize(const tl_exif *exif, tl_text *bytes);
/* Without a header, for a TIFF file of the same byte order that takes the bytes at the even offset
 * `origin`. Gives the offset of the main directory. */
tl_status tl_exif_serialize_within(const tl_exif *exif, uint64_t origin, bool is_big_tiff,
                                   tl_text *bytes, uint64_t *main_place);
/* As tl_exif_serialize, less the largest entries until it fits in `limit` bytes, which is at
 * least 64. */
tl_status tl_exif_shorten(tl_bytes whole, size_t limit, tl_text *bytes);
void tl_exif_free(tl_exif *exif);

/* The bytes of one value of a type, and of each number in it; 0 for an unknown type. */
size_t tl_exif_type_bytes(unsigned type);
size_t tl_exif_number_bytes(unsigned type);
/* The tag that points to a directory, and the directory that holds that tag. */
unsigned tl_exif_pointer_tag(tl_exif_directory directory);
tl_exif_directory tl_exif_parent(tl_exif_directory directory);

#endif
