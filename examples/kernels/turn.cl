/* Turns an image anticlockwise about its centre by `angle` radians. The sampler interpolates, and
 * gives the border colour outside. */
__constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;

__kernel void turn(__read_only image2d_t input, __write_only image2d_t output, float angle) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    const float2 arm = convert_float2(at) + 0.5f - 0.5f * convert_float2(get_image_dim(output));
    const float sine = sin(angle), cosine = cos(angle);
    const float2 turned = (float2)(arm.x * cosine - arm.y * sine, arm.x * sine + arm.y * cosine);
    const float2 centre = 0.5f * convert_float2(get_image_dim(input));
    write_imagef(output, at, read_imagef(input, smooth, centre + turned));
}
