/* Inverts 8-bit samples. With no image arguments, it gets tightly packed buffers. */
__kernel void invert(__global const uchar *input, __global uchar *output, int width, int bpp) {
    const size_t first = (get_global_id(1) * width + get_global_id(0)) * bpp;
    for (int i = 0; i < bpp; i++)
        output[first + i] = 255 - input[first + i];
}
