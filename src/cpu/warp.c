/* An affine map. */
#include "cpu/c/warp.h"
#include "cpu/kinds.h"

static tl_status prepare(tl_cpu_setup *setup) {
    setup->wants_whole = true;
    setup->skips = true;
    return TL_OK;
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    (void)count;
    tl_warp_plain(&band->stage->warp, band->whole, 0, y, band->stage->out.width, rows[0]);
}

const tl_cpu_kind tl_cpu_warp = {.prepare = prepare, .make = make};
