/* A page's metadata as a whole: what it says when it is read, and how it is kept true. */
#ifndef TL_CODEC_METADATA_H
#define TL_CODEC_METADATA_H

#include "codec/codec.h"
#include "image/colour_space.h"
#include "image/map.h"

/* Fills in what the driver left out from the page's EXIF, and turns `colours` into a profile. */
tl_status tl_metadata_complete(tl_page *page, tl_colour_space colours, tl_arena *arena,
                               tl_unread *unread);

/* How a result differs from the page that it was made from. */
typedef struct tl_changes {
    tl_shape source; /* at its full size */
    tl_map to_source;
    bool was_turned;      /* its orientation was applied */
    bool changed_colours; /* so that the source's profile is gone */
    bool keeps_layout;    /* all pages are there, with the same channels and type */
} tl_changes;

/* Whether the result shows all of the source as it lay, at any size; and also at the same. */
bool tl_is_only_scaled(const tl_changes *changes, const tl_shape *result);
bool tl_is_unmoved(const tl_changes *changes, const tl_shape *result);

/* Makes the metadata true of the page, without previews, and moves each part to where the format
 * has room for it. With `only_public`, EXIF keeps a fixed list of tags. `*lost` is set, as in
 * tl_unread, if anything else had to go. New bytes are put in the arena. */
tl_status tl_metadata_fit(tl_page *page, const tl_changes *changes, const tl_codec *codec,
                          bool only_public, tl_arena *arena, const char **lost);

#endif
