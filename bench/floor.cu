/* The floor of a kernel's time: one launch that reads `reads` and writes `writes` pieces of 16
 * bytes, and computes nothing. A thread reads PIECES of them. */
extern "C" __global__ void touch(const uint4 *__restrict__ from, uint4 *__restrict__ to,
                                 unsigned reads, unsigned writes, unsigned writes_per_block) {
    uint4 mixed = {1, 2, 3, 4};
#pragma unroll
    for (unsigned piece = 0; piece < PIECES; piece++) {
        const unsigned at = (blockIdx.x * PIECES + piece) * THREADS + threadIdx.x;
        if (at < reads) {
            const uint4 next = from[at];
            mixed = {mixed.x ^ next.x, mixed.y ^ next.y, mixed.z ^ next.z, mixed.w ^ next.w};
        }
    }
    const unsigned first = blockIdx.x * writes_per_block;
    for (unsigned i = threadIdx.x; i < writes_per_block && first + i < writes; i += THREADS)
        to[first + i] = mixed;
    /* Keeps the loads of threads that store nothing. */
    if (mixed.x == 0x9E3779B9u && mixed.y == mixed.z + mixed.w)
        to[0] = mixed;
}
