/* Rows between a view of any strides and the packed form that stages use. */
#ifndef TL_CPU_ENGINE_LAYOUT_H
#define TL_CPU_ENGINE_LAYOUT_H

#include "cpu/isa.h"
#include "image/view.h"

/* Whether its rows are packed, aligned to their samples, and apart from each other. */
bool tl_view_has_plain_rows(const tl_view *view);
/* Each channel's rows are packed, apart from the others'. They need not be aligned. */
bool tl_view_has_plain_planes(const tl_view *view);

/* Row y of the first slice. Writing touches no byte but its samples, and reading none
 * outside their span. */
void tl_read_row(tl_isa isa, const tl_view *from, int64_t y, uint8_t *row);
void tl_write_row(tl_isa isa, const uint8_t *row, const tl_view *to, int64_t y);

#endif
