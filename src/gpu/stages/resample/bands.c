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
static void write_bands(const tl_axis_table *table, uint32_t *zeros) {
    /* Bytes from an output's first word of a slab to an input's weight. */
    static const uint8_t PLACES[2][TL_SLAB_INPUTS] = {
        {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
        {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15}};
    const tl_gpu_axis *axis = &table->axis;
    const bool spread = table->layout == TL_WEIGHTS_IN_SPREAD_BANDS;
    for (int32_t i = 0; i < axis->outputs; i++) {
        uint32_t *band = zeros + (size_t)(i / TL_BAND_OUTPUTS) * (size_t)table->size;
        if (i % TL_BAND_OUTPUTS == 0)
            band[TL_BAND_START] = (uint32_t)(tl_axis_first(axis, i) & (spread ? -1 : -TL_QUAD));
        band[TL_BAND_END] = (uint32_t)tl_axis_end(axis, i);
        uint8_t *lanes = (uint8_t *)(band + TL_BAND_HEADER_WORDS + i % TL_BAND_OUTPUTS * 4);
        const int32_t *weights = tl_axis_fixed(axis, i);
        const uint32_t end = band[TL_BAND_END] - band[TL_BAND_START];
        for (uint32_t input = end - (uint32_t)tl_axis_count(axis, i); input < end; input++)
            tl_put_limbs(lanes + input / TL_SLAB_INPUTS * (4 * TL_SLAB_WORDS) +
                             PLACES[spread][input % TL_SLAB_INPUTS],
                         (size_t)4 * TL_WARP_LANES, *weights++);
    }
}

tl_axis_table tl_bands_of(const tl_gpu_axis *axis, bool spread, int32_t band_words) {
    return (tl_axis_table){
        *axis, spread ? TL_WEIGHTS_IN_SPREAD_BANDS : TL_WEIGHTS_IN_BANDS, band_words,
        (size_t)(tl_divide_up(axis->outputs, TL_BAND_OUTPUTS) * band_words), write_bands};
}

/* With these, 255 c / alpha is a product and a shift. An alpha of 0 leaves the colour alone. */
tl_status tl_add_restorers(tl_gpu_unit *unit, int64_t *offset) {
    uint32_t *table = tl_gpu_table(unit, TL_ALPHAS, sizeof *table, offset);
    for (int alpha = 0; table && alpha < TL_ALPHAS; alpha++)
        table[alpha] = (uint32_t)tl_divide_up(255 << 16, alpha ? alpha : 255);
    return table ? TL_OK : TL_ERROR_MEMORY;
}
