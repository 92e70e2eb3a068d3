#include "gpu/stages/resample/bands.h"

#include "base/numbers.h"

int32_t tl_band_words(int32_t slabs) {
    return TL_BAND_HEADER_WORDS + slabs * TL_SLAB_WORDS;
}

int32_t tl_band_slabs(const tl_gpu_axis *axis, int32_t alignment) {
    const int64_t slabs =
        tl_divide_up(tl_axis_widest(axis, TL_BAND_OUTPUTS, alignment), TL_SLAB_INPUTS);
    return (int32_t)(slabs > 1 ? tl_round_up(slabs, 2) : 1);
}

/* Lane 4 g + t holds a quad of output g's weights in each slab: the t-th, or if they are `spread`
 * every fourth input from the t-th on. */
tl_status tl_add_bands(tl_gpu_unit *unit, const tl_gpu_axis *axis, bool spread,
                       tl_axis_tables *tables) {
    const size_t bands = (size_t)tl_divide_up(axis->outputs, TL_BAND_OUTPUTS);
    uint32_t *table =
        tl_gpu_table(unit, bands * (size_t)tables->size, sizeof *table, &tables->weights);
    if (!table)
        return TL_ERROR_MEMORY;
    for (int32_t i = 0; i < axis->outputs; i++) {
        uint32_t *band = table + (size_t)(i / TL_BAND_OUTPUTS) * (size_t)tables->size;
        if (i % TL_BAND_OUTPUTS == 0)
            band[TL_BAND_START] = (uint32_t)(tl_axis_first(axis, i) & (spread ? -1 : -TL_QUAD));
        band[TL_BAND_END] = (uint32_t)tl_axis_end(axis, i);
        const uint32_t offset = (uint32_t)tl_axis_first(axis, i) - band[TL_BAND_START];
        uint32_t *lanes = band + TL_BAND_HEADER_WORDS + i % TL_BAND_OUTPUTS * 4;
        const int32_t *weights = tl_axis_fixed(axis, i);
        const uint32_t count = (uint32_t)tl_axis_count(axis, i);
        for (uint32_t tap = 0; tap < count; tap++) {
            const uint32_t input = offset + tap, low = input % 4, high = input / 4 % 4;
            tl_put_limbs(lanes + input / TL_SLAB_INPUTS * TL_SLAB_WORDS + (spread ? low : high),
                         TL_WARP_LANES, (int)(spread ? high : low), weights[tap]);
        }
    }
    return TL_OK;
}

/* With these, 255 c / alpha is a product and a shift. An alpha of 0 leaves the colour alone. */
tl_status tl_add_restorers(tl_gpu_unit *unit, int64_t *offset) {
    uint32_t *table = tl_gpu_table(unit, TL_ALPHAS, sizeof *table, offset);
    for (int alpha = 0; table && alpha < TL_ALPHAS; alpha++)
        table[alpha] = (uint32_t)tl_divide_up(255 << 16, alpha ? alpha : 255);
    return table ? TL_OK : TL_ERROR_MEMORY;
}
