/* Sets red, green and blue to their mean. It takes its output first, and works on integers. */
__constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

__kernel void grey(__write_only image2d_t output, __read_only image2d_t input) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const uint4 pixel = read_imageui(input, exact, at);
    const uint mean = (pixel.x + pixel.y + pixel.z) / 3;
    write_imageui(output, at, (uint4)(mean, mean, mean, pixel.w));
}
