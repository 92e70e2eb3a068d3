/* The plain warp: plan/stage.h, said in C. */
#ifndef TL_CPU_C_WARP_H
#define TL_CPU_C_WARP_H

#include "image/view.h"
#include "plan/stage.h"

enum {
    TL_MAX_WARP_TAPS = 6,
    TL_WARP_ONE = 1 << 14,
    TL_WARP_ROW_SHIFT = 8,
    TL_WARP_COLUMN_SHIFT = 20
};

static inline int64_t tl_warp_u(const tl_warp *warp, int64_t x, int64_t y) {
    return warp->u0 + x * warp->u_per_x + y * warp->u_per_y;
}

static inline int64_t tl_warp_v(const tl_warp *warp, int64_t x, int64_t y) {
    return warp->v0 + x * warp->v_per_x + y * warp->v_per_y;
}

/* How many taps come before the pixel that a position lies in. */
static inline int tl_warp_lead(int taps) {
    return (taps - 1) / 2;
}

/* Writes the fill to those of pixels x .. x + count - 1 of row y whose taps all lie outside. */
void tl_warp_restore_fill(const tl_warp *warp, const uint32_t *fill, const tl_view *from, int64_t x,
                          int64_t y, int64_t count, uint8_t *row);

/* Writes pixels x .. x + count - 1 of output row y, which starts at `row`. `fill` stands for
 * the warp's, and has a word for each channel. */
void tl_warp_plain(const tl_warp *warp, const uint32_t *fill, const tl_view *from, int64_t x,
                   int64_t y, int64_t count, uint8_t *row);

#endif
