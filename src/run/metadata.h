/* What a source says of its pixels, carried over to a file and made true of it. */
#ifndef TL_RUN_METADATA_H
#define TL_RUN_METADATA_H

#include "run/page.h"

tl_keep tl_choose_keep(const tl_plan_request *request, const tl_writer *writer);
/* Whether the file gets its source's own statement of colour, as the source framed it. */
bool tl_carries_own_colour(const tl_page_plan *page, const tl_reader *reader,
                           const tl_writer *writer);
/* Fills in the result's metadata. */
tl_status tl_carry_metadata(tl_page_plan *page, const tl_reader *reader, const tl_writer *writer);

#endif
