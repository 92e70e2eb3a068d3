/* Passes an image through, pixel by pixel. */
__constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

__kernel void copy(__read_only image2d_t input, __write_only image2d_t output) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(output, at, read_imagef(input, exact, at));
}
