/* The bulk copies of sm_90, which need CUDA 12. A mailbox is a barrier in shared memory whose round
 * ends once every warp has announced its bytes and they have all arrived. Without BULK these
 * functions do nothing. */
#if COPIES_ROWS && __CUDACC_VER_MAJOR__ >= 12
#define BULK 1
#else
#define BULK 0
#endif

/* A group's own memory can be named from CUDA 12.8 on, and sm_120 has no fast way to a cluster's.
 */
#if __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
#define BULK_TARGET "shared::cta"
#else
#define BULK_TARGET "shared::cluster"
#endif

/* True in one lane of a warp. */
TL_FUNCTION bool is_elected(void) {
    uint32_t is_chosen = 0;
#if BULK
    asm volatile("{ .reg .pred p; elect.sync _|p, -1; selp.u32 %0, 1, 0, p; }" : "=r"(is_chosen));
#endif
    return is_chosen;
}

/* Orders this thread's writes to shared memory before bulk copies that follow a barrier. */
TL_FUNCTION void yield_to_bulk_copies(void) {
#if BULK
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
#endif
}

TL_FUNCTION void open_mailbox(uint32_t mailbox, int32_t warps) {
#if BULK
    asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(mailbox), "r"(warps) : "memory");
#endif
    yield_to_bulk_copies();
}

TL_FUNCTION void announce_bytes(uint32_t mailbox, int32_t bytes) {
#if BULK
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(mailbox), "r"(bytes)
                 : "memory");
#endif
}

/* Addresses and `bytes` are multiples of 16. */
TL_FUNCTION void copy_bulk(uint32_t to, size_t from, int32_t bytes, uint32_t mailbox) {
#if BULK
    asm volatile("cp.async.bulk." BULK_TARGET ".global.mbarrier::complete_tx::bytes"
                 " [%0], [%1], %2, [%3];" ::"r"(to),
                 "l"(from), "r"(bytes), "r"(mailbox)
                 : "memory");
#endif
}

/* The launch's box, from element x of row y on. What lies outside the image becomes 0. */
TL_FUNCTION void copy_box(const tl_call *call, uint32_t to, int32_t x, int32_t y,
                          uint32_t mailbox) {
#if TL_HAS_MAP
    asm volatile("cp.async.bulk.tensor.3d." BULK_TARGET ".global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3, %4}], [%5];" ::"r"(to),
                 "l"(call->map), "r"(x), "r"(y), "r"(call->slice), "r"(mailbox)
                 : "memory");
#endif
}

/* Asks the cache for such a box. */
TL_FUNCTION void foresee_box(const tl_call *call, int32_t x, int32_t y) {
#if TL_HAS_MAP
    asm volatile("cp.async.bulk.prefetch.tensor.3d.L2.global [%0, {%1, %2, %3}];" ::"l"(call->map),
                 "r"(x), "r"(y), "r"(call->slice)
                 : "memory");
#endif
}

TL_FUNCTION void await_mailbox(uint32_t mailbox, uint32_t round) {
    uint32_t has_ended = 1;
    do {
#if BULK
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], %2; selp.u32 "
                     "%0, 1, 0, p; }"
                     : "=r"(has_ended)
                     : "r"(mailbox), "r"(round % 2)
                     : "memory");
#endif
    } while (!has_ended);
}
