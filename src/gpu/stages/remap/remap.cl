/* Moves whole pixels: crop, pad, flip and nearest. A thread gathers a run of output pixels, so
 * that stores are wide. */
#include "gpu/stages/remap/parameters.h"

TL_FUNCTION int32_t source_of(const tl_call *call, tl_remap_line line, int32_t i) {
    if (line.table >= 0)
        return tl_read(TL_TABLE(call, int32_t, line.table) + i);
    return line.origin + line.step * i;
}

TL_KERNEL(remap, tl_remap_parameters) {
    const int32_t x =
        (call->group_x * TL_REMAP_LANES + call->thread % TL_REMAP_LANES) * TL_REMAP_RUN;
    const int32_t y = call->group_y * (TL_THREADS / TL_REMAP_LANES) + call->thread / TL_REMAP_LANES;
    if (x >= call->to.width || y >= call->to.height)
        return;
    const int32_t v = source_of(call, parameters->y, y);
    tl_words run[TL_REMAP_RUN];
    UNROLL
    for (int i = 0; i < TL_REMAP_RUN; i++) {
        const int32_t u = source_of(call, parameters->x, min(x + i, call->to.width - 1));
        UNROLL
        for (int c = 0; c < 4; c++)
            run[i].c[c] = parameters->fill[c];
        if (u >= 0 && u < call->from.width && v >= 0 && v < call->from.height)
            run[i] = tl_fetch(call, u, v);
    }
    tl_deliver_run(call, x, y, TL_REMAP_RUN, run);
}
