/* Lanczos resizing in three kernels: one fills a table of the filter, and two passes read it. */
#define LOBES 3
#define STEPS 1024 /* for each lobe */

__constant sampler_t exact = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;

/* Run it on LOBES * STEPS work-items. */
__kernel void weights(__global float *table) {
    const float x = (get_global_id(0) + 0.5f) / STEPS;
    table[get_global_id(0)] = LOBES * sinpi(x) * sinpi(x / LOBES) / (M_PI_F * M_PI_F * x * x);
}

/* The output's pixel `at`, from the input's pixels along `axis`. */
float4 resample(__read_only image2d_t input, __global const float *table, int2 at, int2 axis,
                int inputs, int outputs) {
    const float scale = (float)inputs / outputs, stretch = fmax(scale, 1);
    const float centre = ((axis.x ? at.x : at.y) + 0.5f) * scale;
    const int last = min((int)(centre + LOBES * stretch), inputs - 1);
    float4 sum = 0;
    float total = 0;
    for (int i = max((int)(centre - LOBES * stretch), 0); i <= last; i++) {
        const int step = (int)(fabs(i + 0.5f - centre) / stretch * STEPS);
        const float weight = step < LOBES * STEPS ? table[step] : 0;
        sum += weight * read_imagef(input, exact, at * axis.yx + i * axis);
        total += weight;
    }
    return sum / total;
}

__kernel void across(__read_only image2d_t input, __write_only image2d_t output,
                     __global const float *table) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(
        output, at,
        resample(input, table, at, (int2)(1, 0), get_image_width(input), get_image_width(output)));
}

__kernel void down(__read_only image2d_t input, __write_only image2d_t output,
                   __global const float *table) {
    const int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(output, at,
                 resample(input, table, at, (int2)(0, 1), get_image_height(input),
                          get_image_height(output)));
}
