/* What both passes on tensor cores are made of. Each is a product of pixels with a band of weights
 * for 8 outputs, in steps of 32 inputs. A weight is three signed bytes, so three products give the
 * exact sum. What lies outside a span meets weights of zero, so it may be anything and is never
 * cleared. */
#include "gpu/kernels/resample/quads.h"
#include "gpu/kernels/resample/sm80.h"

enum { WARPS = TL_THREADS / TL_WARP_LANES };

/* A step of a band: [limb][slab]. */
typedef struct step_weights {
    uint32_t limb[TL_LIMBS][2];
} step_weights;

/* 16 x 8 sums, limb by limb. */
typedef struct product {
    int32_t limb[TL_LIMBS][4];
} product;

TL_FUNCTION int32_t slabs_of(tl_axis_tables axis) {
    return (uint32_t)axis.size / TL_SLAB_WORDS;
}

/* `words`, in any kind of memory, is this lane's first of the step. */
#define READ_STEP(step, words, slabs)                                                              \
    UNROLL                                                                                         \
    for (int i = 0; i < 2 * TL_LIMBS; i++)                                                         \
    (step).limb[i % TL_LIMBS][i / TL_LIMBS] =                                                      \
        i / TL_LIMBS < (slabs) ? (words)[i * TL_WARP_LANES] : 0

TL_FUNCTION product start_product(void) {
    const product start = {{{TL_FIXED_HALF, TL_FIXED_HALF, TL_FIXED_HALF, TL_FIXED_HALF}}};
    return start;
}

TL_FUNCTION void add_step(product *sums, const uint32_t *pixels, const step_weights *step,
                          int slabs) {
    UNROLL
    for (int limb = 0; limb < TL_LIMBS; limb++)
        multiply_add(sums->limb[limb], pixels, step->limb[limb], slabs);
}

TL_FUNCTION uint32_t sum_at(const product *sums, int place) {
    return join_limbs(sums->limb[0][place], sums->limb[1][place], sums->limb[2][place]);
}

TL_FUNCTION void fetch_table(const tl_call *call, int32_t to, int64_t table, int32_t bytes) {
    NO_UNROLL
    for (int32_t at = call->thread * TL_PIECE_BYTES; at < bytes; at += TL_THREADS * TL_PIECE_BYTES)
        copy_piece(shared_address(call->shared) + to + at, TL_TABLE(call, uint8_t, table) + at);
}
