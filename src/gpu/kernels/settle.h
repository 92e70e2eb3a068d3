/* For kernels that are bound by their instructions. To save registers, CUDA's compiler works a
 * value out again wherever it is used: the address of a slice, for one, with wide multiplications.
 */
#ifndef TL_GPU_KERNELS_SETTLE_H
#define TL_GPU_KERNELS_SETTLE_H

/* Hides how a 32-bit variable came by its value. */
#if TL_CUDA
#define TL_SETTLE(variable) asm("" : "+r"(variable))
#else
#define TL_SETTLE(variable)
#endif

/* The same for the slice of `from`. Call it first. On `to` it would cut wide stores into words. */
TL_FUNCTION void tl_settle_source(const tl_call *call) {
#if TL_CUDA
    tl_call *own = (tl_call *)call;
    asm("" : "+l"(own->from.base));
    __builtin_assume(__isGlobal(own->from.base));
#endif
}

#endif
