/* Runs an OpenCL kernel of its own between two steps. The pixels stay on the device from the first
 * step to the last.
 *
 *     own_kernel photo.jpg vignette.png */
#include <trilobe/trilobe.h>

#include <stdio.h>

static const char SOURCE[] =
    "__kernel void vignette(__read_only image2d_t input, __write_only image2d_t output,\n"
    "                       sampler_t sampler, float strength) {\n"
    "    const int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
    "    const float2 arm = (convert_float2(at) + 0.5f) / convert_float2(get_image_dim(input));\n"
    "    float4 pixel = read_imagef(input, sampler, at);\n"
    "    pixel.xyz *= 1 - strength * dot(arm - 0.5f, arm - 0.5f);\n"
    "    write_imagef(output, at, pixel);\n"
    "}\n";

int main(int count, char **arguments) {
    if (count != 3) {
        fprintf(stderr, "usage: own_kernel INPUT OUTPUT\n");
        return 2;
    }
    const tl_context_options options = {.struct_size = sizeof options, .device = "opencl"};
    tl_context *context = NULL;
    tl_pipeline *steps = NULL;
    tl_source *source = NULL;
    tl_sink *sink = NULL;

    const int failed =
        tl_context_create(&options, &context) || tl_pipeline_create(&steps) ||
        tl_pipeline_add(steps, "resize", "480x") ||
        tl_pipeline_add_kernel(steps, SOURCE, "vignette,strength=1.6") ||
        tl_pipeline_add(steps, "sharpen", "1") || tl_source_from_path(arguments[1], &source) ||
        tl_sink_to_path(arguments[2], &sink) || tl_run(context, steps, source, sink, NULL);
    if (failed)
        fprintf(stderr, "own_kernel: %s\n", tl_error_message());
    else
        printf("wrote %s on %s\n", arguments[2], tl_context_device(context));

    tl_sink_free(sink);
    tl_source_free(source);
    tl_pipeline_free(steps);
    tl_context_free(context);
    return failed;
}
