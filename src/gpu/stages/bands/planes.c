/* Copies many bands between packed rows and planes: the host of band_planes.cl. */
#include "base/numbers.h"
#include "gpu/stages/bands/bands.h"

enum {
    THREADS = 128,
    WORD = 4,
    FEWEST_CELL_BITS = 3, /* 2^3 words are the least that memory moves */
    MODEST_WORDS = 3500,  /* of shared memory: such groups fill a compute unit */
    MOST_WORDS = 7500     /* every device has them, with their padding */
};

bool tl_band_planes_suit(const tl_view *from, const tl_view *to) {
    const tl_view *planes = tl_gpu_is_planar(from) ? from : to, *packed = planes == to ? from : to;
    return to->pixel.channels > TL_MAX_CHANNELS &&
           to->pixel.channels << FEWEST_CELL_BITS <= MOST_WORDS && tl_gpu_is_planar(planes) &&
           tl_gpu_alignment(planes) >= WORD && tl_view_has_packed_rows(packed) &&
           tl_gpu_alignment(packed) >= (int)to->pixel.sample;
}

tl_status tl_band_planes_declare(tl_gpu_unit *unit, tl_gpu_kernel *kernels[2]) {
    for (int to_planes = 0; to_planes < 2; to_planes++) {
        const tl_gpu_kernel_spec spec = {"band_planes.cl", "band_planes",
                                         to_planes ? "TO_PLANES=1" : "TO_PLANES=0",
                                         .threads = tl_gpu_threads(unit->facts, THREADS)};
        TL_TRY(tl_declare_for_bands(unit, spec, &kernels[to_planes]));
    }
    return TL_OK;
}

tl_status tl_band_planes_run(tl_gpu_session *session, const tl_gpu_unit *unit,
                             tl_gpu_kernel *const kernels[2], const tl_view *from,
                             const tl_view *to) {
    tl_planes_parameters p = {to->pixel.channels, FEWEST_CELL_BITS};
    while (2 << p.cell_bits <= tl_gpu_threads(unit->facts, THREADS) &&
           2 * p.bands << p.cell_bits <= MODEST_WORDS)
        p.cell_bits++;
    const size_t words = ((size_t)p.bands << p.cell_bits) + 1; /* they may start inside one */
    const tl_gpu_launch launch = {
        .kernel = kernels[tl_gpu_is_planar(to)],
        .from = from,
        .to = to,
        .groups_x = tl_divide_up(to->width * to->pixel.sample, WORD << p.cell_bits),
        .groups_y = to->height,
        .shared_bytes = WORD * (words + words / 32),
        .parameters = &p,
        .parameter_bytes = sizeof p};
    return tl_gpu_enqueue(session, &launch);
}
