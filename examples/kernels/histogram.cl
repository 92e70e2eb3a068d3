/* Counts the levels of an 8-bit grey picture, and draws the counts as bars. */
#define LEVELS 256

/* Each group counts in its own fast memory, and then adds that to the whole. */
__kernel void count(__global const uchar *input, uint pixels, __global uint *counts) {
    __local uint own[LEVELS];
    for (size_t level = get_local_id(0); level < LEVELS; level += get_local_size(0))
        own[level] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = get_global_id(0); i < pixels; i += get_global_size(0))
        atomic_inc(&own[input[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t level = get_local_id(0); level < LEVELS; level += get_local_size(0))
        atomic_add(&counts[level], own[level]);
}

/* Its output is LEVELS wide. */
__kernel void draw(__write_only image2d_t output, __global const uint *counts) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    ulong most = 1;
    for (int level = 0; level < LEVELS; level++)
        most = max(most, (ulong)counts[level]);
    const ulong height = get_image_height(output);
    write_imagef(output, at, (float4)(counts[at.x] * height >= (height - at.y) * most ? 0 : 1));
}
