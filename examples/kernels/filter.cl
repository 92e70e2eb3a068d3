/* Convolves colour with a square mask of `side` by `side` weights, and keeps alpha. */
__kernel void filter(__read_only image2d_t input, __write_only image2d_t output,
                     __constant float *mask, int side, sampler_t sampler) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 sum = 0;
    for (int row = 0; row < side; row++)
        for (int column = 0; column < side; column++)
            sum += mask[row * side + column] *
                   read_imagef(input, sampler, at + side / 2 - (int2)(column, row));
    sum.w = read_imagef(input, sampler, at).w;
    write_imagef(output, at, sum);
}
