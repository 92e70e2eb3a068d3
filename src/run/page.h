/* Everything that is decided about a page before its first pixel is decoded. */
#ifndef TL_RUN_PAGE_H
#define TL_RUN_PAGE_H

#include "run/device_jpeg.h"
#include "run/stream_plan.h"
#include "run/writer.h"

typedef struct tl_page_plan {
    tl_page source; /* as the file has it: at its full size, and in colours */
    tl_keep keep;
    bool asks_for_srgb; /* by the step, or by keeping no profile */
    tl_plan_request request;
    tl_shape wanted; /* what the steps give, before it is fitted to the sink */
    tl_effects effects;
    bool converts_inks, has_unusable_profile;

    tl_page result; /* as it is written; it borrows from the reader, and from these two */
    tl_palette palette;
    tl_arena arena;
    const char *lost_metadata; /* as in tl_unread */

    tl_plan *plan;
    tl_gpu *gpu;          /* NULL for the CPU */
    tl_device_jpeg *jpeg; /* if that decodes the page too; */
    const char *obstacle; /* or why not */
    tl_stream_request ends;
    tl_stream_plan streaming;
    size_t memory; /* the decoder's, the bands' and the encoder's */
} tl_page_plan;

/* Plans the page that the reader is on, for a run of `jobs` like it. `writer` may be NULL. Do not
 * move it, and free it after a failure too. */
tl_status tl_page_plan_make(tl_page_plan *page, tl_context *context, const tl_pipeline *pipeline,
                            size_t entry, tl_reader *reader, tl_writer *writer, uint64_t jobs);
void tl_page_plan_free(tl_page_plan *page);

#endif
