/* The instructions of sm_80 that bands.h is built on. NVIDIA's OpenCL takes them too. */

/* sum += pixels * weights, for 16 x 32 unsigned bytes and 32 x 8 signed ones, or with `slabs` 1
 * for half that depth. Lane 4 g + t holds
 *     pixels[2 s + i]   row g + 8 i, the quad at 16 s + 4 t
 *     weights[s]        column g, the same quad
 *     sum[2 i + j]      row g + 8 i, column 2 t + j */
TL_FUNCTION void multiply_add(int32_t *sum, const uint32_t *pixels, const uint32_t *weights,
                              int slabs) {
    if (slabs == 1)
        asm("mma.sync.aligned.m16n8k16.row.col.s32.u8.s8.s32 {%0, %1, %2, %3}, {%4, %5}, {%6},"
            " {%0, %1, %2, %3};"
            : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
            : "r"(pixels[0]), "r"(pixels[1]), "r"(weights[0]));
    else
        asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7},"
            " {%8, %9}, {%0, %1, %2, %3};"
            : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
            : "r"(pixels[0]), "r"(pixels[1]), "r"(pixels[2]), "r"(pixels[3]), "r"(weights[0]),
              "r"(weights[1]));
}

/* Two numbers clamped to bytes, the first lowest, with the low half of `earlier` above them. */
TL_FUNCTION uint32_t push_two_bytes(int32_t first, int32_t second, uint32_t earlier) {
    uint32_t bytes;
    asm("cvt.pack.sat.u8.s32.b32 %0, %2, %1, %3;"
        : "=r"(bytes)
        : "r"(first), "r"(second), "r"(earlier));
    return bytes;
}

TL_FUNCTION void warp_barrier(void) {
    asm volatile("bar.warp.sync -1;" ::: "memory");
}

/* The first lane's value. It tells the compiler that a warp's lanes branch together on it. */
TL_FUNCTION int32_t same_in_warp(int32_t value) {
    asm volatile("shfl.sync.idx.b32 %0, %0, 0, 31, -1;" : "+r"(value));
    return value;
}

TL_FUNCTION uint32_t shared_address(TL_LOCAL const uint8_t *place) {
#if TL_CUDA
    return (uint32_t)__cvta_generic_to_shared(place);
#else
    return (uint32_t)(size_t)place;
#endif
}

/* Starts to copy an aligned piece to shared memory. */
TL_FUNCTION void copy_piece(uint32_t to, TL_GLOBAL const uint8_t *from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

/* Waits for all that this thread has started. */
TL_FUNCTION void await_copies(void) {
    asm volatile("cp.async.wait_all;" ::: "memory");
}
