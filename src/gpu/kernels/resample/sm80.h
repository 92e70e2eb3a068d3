/* The instructions of sm_80 that tensor.cu is built on. */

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

enum { PIECE_BYTES = 16 };

/* Starts to copy an aligned piece to shared memory. It reads only the first `bytes`. */
TL_FUNCTION void copy_piece(uint8_t *to, const uint8_t *from, int32_t bytes) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                 :
                 : "r"((uint32_t)__cvta_generic_to_shared(to)), "l"(from), "r"(bytes)
                 : "memory");
}

/* Makes a group of the copies that this thread has started since the last. */
TL_FUNCTION void close_copies(void) {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

/* Waits for all of this thread's groups but the last few, fewer than TL_MAX_STAGES. */
TL_FUNCTION void await_copies(int32_t but_last) {
    if (but_last == 1)
        asm volatile("cp.async.wait_group 1;" ::: "memory");
    else if (but_last == 2)
        asm volatile("cp.async.wait_group 2;" ::: "memory");
    else if (but_last == 3)
        asm volatile("cp.async.wait_group 3;" ::: "memory");
    else
        asm volatile("cp.async.wait_group 0;" ::: "memory");
}
