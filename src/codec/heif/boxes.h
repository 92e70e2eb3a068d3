/* What libheif and libavif do not tell, or not in all versions, read from the file's boxes. */
#ifndef TL_CODEC_HEIF_BOXES_H
#define TL_CODEC_HEIF_BOXES_H

#include "codec/driver.h"

/* libheif misses a cut in a part that it does not need. */
tl_status tl_heif_check_boxes(tl_bytes file);

/* From the properties of an image: its orientation and aspect, and HDR's peak. */
void tl_heif_read_properties(tl_bytes file, uint32_t item, tl_metadata *metadata,
                             double *peak_nits);
/* The orientation that results from mirroring, or from turning anticlockwise, after another. */
int tl_heif_mirror(int orientation, bool is_left_to_right);
int tl_heif_turn(int orientation, int quarters);

typedef struct tl_heif_sequence {
    uint32_t frames; /* 0 if the file has no track */
    int plays;
} tl_heif_sequence;

tl_heif_sequence tl_heif_find_sequence(tl_bytes file);

/* Loads libavif, if it is there. */
bool tl_avif_has_sequences(void);

#endif
