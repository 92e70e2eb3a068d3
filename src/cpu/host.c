/* TL_STAGE_HOST: calls the stage's function on each row. */
#include "cpu/kinds.h"

static tl_status prepare(tl_cpu_setup *setup) {
    setup->skips = true;
    return TL_OK;
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const tl_stage *stage = band->stage;
    for (int i = 0; i < count; i++)
        stage->host.convert(stage->host.state, tl_cpu_input_row(band, y + i), rows[i],
                            stage->in.width);
}

const tl_cpu_kind tl_cpu_host = {.prepare = prepare, .make = make};
