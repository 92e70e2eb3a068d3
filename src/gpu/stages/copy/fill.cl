/* Kernels that compute nothing. */

/* Zeroes a view: a thread a pixel. */
TL_KERNEL(clear, tl_no_parameters) {
    const int32_t x = call->group_x * TL_THREADS + call->thread;
    const tl_words zero = {{0, 0, 0, 0}};
    if (x < call->to.width)
        tl_deliver(call, x, call->group_y, zero);
}

/* The floor of any kernel's time: reads one row of 16-byte pixels and writes another. Each group
 * takes an equal share of both, of at most PIECES pixels a thread. */
TL_KERNEL(touch, tl_no_parameters) {
    TL_GLOBAL const uint4 *from = (TL_GLOBAL const uint4 *)call->from.base;
    TL_GLOBAL uint4 *to = (TL_GLOBAL uint4 *)call->to.base;
    const uint32_t reads = ((call->from.width - 1) / call->groups_x + 8) & ~7;
    const uint32_t writes = ((call->to.width - 1) / call->groups_x + 8) & ~7;
    uint4 mixed = make_uint4(call->thread, 1, 2, 3);
    UNROLL
    for (uint32_t piece = 0; piece < PIECES; piece++) {
        const uint32_t i = piece * TL_THREADS + call->thread, at = call->group_x * reads + i;
        if (i < reads && at < call->from.width) {
            const uint4 next = tl_read(from + at);
            mixed =
                make_uint4(mixed.x ^ next.x, mixed.y ^ next.y, mixed.z ^ next.z, mixed.w ^ next.w);
        }
    }
    UNROLL
    for (uint32_t piece = 0; piece < PIECES; piece++) {
        const uint32_t i = piece * TL_THREADS + call->thread, at = call->group_x * writes + i;
        if (i < writes && at < call->to.width)
            to[at] = mixed;
    }
    /* Keeps the loads of threads that store nothing. */
    if (mixed.x == 0x9E3779B9u && mixed.y == mixed.z + mixed.w)
        to[0] = mixed;
}
