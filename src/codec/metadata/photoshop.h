/* Photoshop's image resources, in which JPEG files keep their IPTC. */
#ifndef TL_CODEC_METADATA_PHOTOSHOP_H
#define TL_CODEC_METADATA_PHOTOSHOP_H

#include "base/text.h"
#include "image/metadata.h"

/* Moves the IPTC out of metadata->photoshop, and leaves out its previews and what repeats other
 * metadata. The outlines that it may have stay true only if the picture was at most scaled. */
tl_status tl_photoshop_sort(tl_metadata *metadata, bool keeps_outlines, tl_arena *arena,
                            const char **lost);
/* Appends the resources with the IPTC among them again. */
void tl_photoshop_join(const tl_metadata *metadata, tl_text *resources);

#endif
