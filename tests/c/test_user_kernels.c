/* The "kernel" step: the examples' kernels against formulas, and every way to bind an argument. */
#include "base/numbers.h"
#include "support/trial.h"

#include <math.h>
#include <unistd.h>

enum { WIDTH = 31, HEIGHT = 17, PIXELS = WIDTH * HEIGHT, SLICES = 3 };

static tl_context *context;
static uint8_t in[4 * PIXELS * SLICES];
static union {
    uint8_t bytes[16 * PIXELS * SLICES];
    float floats[4 * PIXELS * SLICES];
} out;
static tl_image_desc result = {.struct_size = sizeof result};

/* From `in` to `out`. It frees the pipeline. */
static tl_status run(tl_pipeline *pipeline, tl_image_desc input) {
    tl_image *from, *to;
    memset(&out, 0xA5, sizeof out);
    CHECK_OK(tl_pipeline_output(pipeline, &input, &result));
    CHECK_OK(tl_image_wrap(&input, in, &from));
    CHECK_OK(tl_image_wrap(&result, &out, &to));
    const tl_status status =
        tl_run_images(context, pipeline, (const tl_image *[]){from}, &to, 1, NULL);
    tl_image_free(from);
    tl_image_free(to);
    tl_pipeline_free(pipeline);
    return status;
}

static tl_status run_steps(const char *steps, const char *format) {
    return run(pipeline_of(steps), desc_of(format, WIDTH, HEIGHT, 1));
}

static tl_status run_source_on(const char *source, const char *value, tl_image_desc input) {
    tl_pipeline *pipeline = pipeline_of("");
    CHECK_OK(tl_pipeline_add_kernel(pipeline, source, value));
    return run(pipeline, input);
}

static tl_status run_source(const char *source, const char *value) {
    return run_source_on(source, value, desc_of("rgba:unorm8", WIDTH, HEIGHT, 1));
}

static void check_copy(void) {
    CHECK_OK(run_steps("--kernel copy.cl:copy", "rgba:unorm8"));
    CHECK(memcmp(in, out.bytes, 4 * PIXELS) == 0);
    CHECK_OK(
        run(pipeline_of("--kernel copy.cl:copy"), desc_of("rgba:unorm8", WIDTH, HEIGHT, SLICES)));
    CHECK(memcmp(in, out.bytes, sizeof in) == 0);
    /* No device has three bytes a pixel. */
    CHECK_OK(run_steps("--kernel copy.cl:copy", "rgb:unorm8"));
    CHECK(result.format == desc_of("rgb:unorm8", 1, 1, 1).format &&
          memcmp(in, out.bytes, 3 * PIXELS) == 0);
    CHECK_OK(run_steps("--kernel copy.cl:copy,pixel=rgba", "rgb:unorm8"));
    for (int i = 0; i < PIXELS; i++)
        CHECK(memcmp(in + 3 * i, out.bytes + 4 * i, 3) == 0 && out.bytes[4 * i + 3] == 255);
}

/* The sampler's weights may have as few as 8 bits. */
static void check_turn(void) {
    const double angle = 0.785;
    CHECK_OK(run_steps("--kernel turn.cl:turn,angle=0.785", "rgba:unorm8"));
    for (int i = 0; i < 4 * PIXELS; i++) {
        const int column = i / 4 % WIDTH, row = i / 4 / WIDTH;
        const double x = column + 0.5 - WIDTH / 2.0, y = row + 0.5 - HEIGHT / 2.0;
        const double u = x * cos(angle) - y * sin(angle) + WIDTH / 2.0 - 0.5;
        const double v = x * sin(angle) + y * cos(angle) + HEIGHT / 2.0 - 0.5;
        double sum = 0;
        for (int corner = 0; corner < 4; corner++) {
            const int s = (int)floor(u) + corner % 2, t = (int)floor(v) + corner / 2;
            if (s >= 0 && s < WIDTH && t >= 0 && t < HEIGHT)
                sum += (1 - fabs(u - s)) * (1 - fabs(v - t)) * in[4 * (t * WIDTH + s) + i % 4];
        }
        CHECK(fabs(out.bytes[i] - sum) <= 2);
    }
}

static void check_grey(void) {
    CHECK_OK(run_steps("--kernel grey.cl:grey,pixel=rgba", "rgb:unorm8"));
    for (int i = 0; i < 4 * PIXELS; i++) {
        const uint8_t *pixel = in + i / 4 * 3;
        CHECK(out.bytes[i] == (i % 4 == 3 ? 255 : (pixel[0] + pixel[1] + pixel[2]) / 3));
    }
}

static void check_filter_with(const char *mask) {
    static const double MASK[] = {0, 0.25, 0, 0.5, 0.125, 0, 0, 0, 0.125};
    char steps[256];
    snprintf(steps, sizeof steps, "--kernel filter.cl:filter,side=3,mask=%s", mask);
    CHECK_OK(run_steps(steps, "rgba:unorm8"));
    for (int i = 0; i < 4 * PIXELS; i++) {
        double sum = 0;
        for (int tap = 0; tap < 9; tap++)
            sum +=
                MASK[tap] * in[4 * (tl_clamp(i / 4 / WIDTH + 1 - tap / 3, 0, HEIGHT - 1) * WIDTH +
                                    tl_clamp(i / 4 % WIDTH + 1 - tap % 3, 0, WIDTH - 1)) +
                               i % 4];
        CHECK(fabs(out.bytes[i] - (i % 4 == 3 ? in[i] : sum)) <= 0.6);
    }
}

static void check_filter(void) {
    static const char ROWS[] = "0 0.25 0\r\n0.5 0.125 0\r\n0 0 0.125\r\n";
    char name[] = "@/tmp/trilobe-mask-XXXXXX";
    const int file = mkstemp(name + 1);
    CHECK(write(file, ROWS, strlen(ROWS)) == (ssize_t)strlen(ROWS) && close(file) == 0);
    check_filter_with("0:0.25:0:0.5:0.125:0:0:0:0.125");
    check_filter_with(name);
    unlink(name + 1);
}

static void check_buffers_between_steps(void) {
    CHECK_OK(run_steps(
        "--crop 20x10+3+4 --kernel 'invert.cl:invert,width=$width,bpp=$bpp' --convert bgra",
        "rgba:unorm8"));
    for (int i = 0; i < 4 * 20 * 10; i++) {
        const int channel = i % 4 == 3 ? 3 : 2 - i % 4;
        CHECK(out.bytes[i] == 255 - in[4 * ((4 + i / 80) * WIDTH + 3 + i / 4 % 20) + channel]);
    }
}

#define BINDINGS                                                                                   \
    "size=12x2,define=ANSWER=42,define=FLAG,small=-5,large=4000000000,real=0.1,three=1:2:3,table=" \
    "7:8:9:10,room=4"

/* It takes its output first, writes only the first row, and sees its own work-items. */
static void check_bindings(void) {
    static const char SOURCE[] =
        "__kernel void bind(__global float *out, __global const uchar *in, char small, ulong "
        "large,\n"
        "                   float real, int3 three, __global const short2 *table, __local float "
        "*room,\n"
        "                   int size) {\n"
        "    const float all[] = {get_global_size(0), get_global_size(1), ANSWER, FLAG, small,\n"
        "                         large, real, three.z, table[1].x, size, in[5]};\n"
        "    room[0] = 0;\n"
        "    if (get_global_id(1) == 0 && get_global_id(0) < 11)\n"
        "        out[get_global_id(0)] = all[get_global_id(0)];\n"
        "}\n";
    const float expected[24] = {12, 2, 42, 1, -5, 4e9f, 0.1f, 3, 9, HEIGHT, in[5]};
    CHECK_OK(run_source(SOURCE, "bind,pixel=r:float," BINDINGS ",size=$height"));
    CHECK(result.width == 12 && result.height == 2);
    for (size_t i = 0; i < TL_COUNT(expected); i++)
        CHECK(out.floats[i] == expected[i]);
    CHECK_FAILS(run_source(SOURCE, "bind,pixel=r:float," BINDINGS), TL_ERROR_ARGUMENT,
                "'size' (int) is not bound");
    CHECK_FAILS(run_source(SOURCE, "bind,pixel=r:float," BINDINGS ",size=1,other=1"),
                TL_ERROR_ARGUMENT, "no argument 'other'");
    CHECK_FAILS(run_source(SOURCE, "bind,pixel=r:float," BINDINGS ",size=1.5"), TL_ERROR_ARGUMENT,
                "cannot hold 1.5");
    CHECK_FAILS(run_source(SOURCE, "bind,pixel=r:float," BINDINGS ",size=1:2"), TL_ERROR_ARGUMENT,
                "cannot take 2 numbers");
}

static void check_layers(void) {
    static const char SOURCE[] =
        "__kernel void reverse(read_only image2d_array_t in, write_only image2d_array_t out) {\n"
        "    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);\n"
        "    const float4 pixel = read_imagef(in, at);\n"
        "    at.z = get_global_size(2) - 1 - at.z;\n"
        "    write_imagef(out, at, pixel);\n"
        "}\n";
    CHECK_OK(run_source_on(SOURCE, "reverse", desc_of("rgba:unorm8", WIDTH, HEIGHT, SLICES)));
    for (int slice = 0; slice < SLICES; slice++)
        CHECK(memcmp(out.bytes + slice * 4 * PIXELS, in + (SLICES - 1 - slice) * 4 * PIXELS,
                     4 * PIXELS) == 0);
}

/* Whether the device has the format or not, what is stored is what was read. */
static void check_formats(void) {
    static const char *const FORMATS[] = {"gray:unorm8",      "graya:unorm8", "a:unorm16",
                                          "intensity:unorm8", "ra:unorm16",   "bgr:unorm8",
                                          "abgr:unorm8",      "argb:unorm8",  "rg:uint16",
                                          "r:sint8",          "rgb:unorm565", "r:unorm16"};
    for (size_t i = 0; i < TL_COUNT(FORMATS); i++) {
        CHECK_OK(run_steps("--kernel copy.cl:copy", FORMATS[i]));
        CHECK(memcmp(in, out.bytes, PIXELS * tl_format_bytes(result.format)) == 0);
    }
}

static void check_errors(void) {
    static const char ONE[] = "__kernel void one(__global uchar *in) {}";
    CHECK_FAILS(
        run_source("\n__kernel void k(__global uchar *a, __global uchar *b) { *b = missing; }",
                   "k"),
        TL_ERROR_ARGUMENT, "missing");
    CHECK(message_has(":2:") || message_has("(2)"));
    CHECK_FAILS(run_source(ONE, "two"), TL_ERROR_ARGUMENT, "the source has: one");
    CHECK_FAILS(run_steps("--kernel turn.cl:turn", "rgba:unorm8"), TL_ERROR_ARGUMENT, "'angle'");
    tl_pipeline *pipeline = pipeline_of("");
    CHECK_FAILS(tl_pipeline_add(pipeline, "kernel", "absent.cl:k"), TL_ERROR_IO, "absent.cl");
    CHECK_FAILS(tl_pipeline_add(pipeline, "kernel", "copy.cl"), TL_ERROR_ARGUMENT, "FILE.cl:NAME");
    CHECK_FAILS(tl_pipeline_add(pipeline, "kernel", "copy.cl:copy,define=A=1\n#error"),
                TL_ERROR_ARGUMENT, "one line");
    CHECK_FAILS(tl_pipeline_add(pipeline, "kernel", "turn.cl:turn,angle="), TL_ERROR_ARGUMENT,
                "angle");
    tl_pipeline_free(pipeline);
}

static void check_choice_of_device(void) {
    context = open_context("cpu");
    CHECK_FAILS(run_steps("--kernel copy.cl:copy", "rgba:unorm8"), TL_ERROR_ARGUMENT,
                "--device opencl");
    tl_context_free(context);
    context = open_context("auto");
    CHECK_OK(run_steps("--kernel copy.cl:copy", "rgba:unorm8"));
    CHECK(memcmp(in, out.bytes, 4 * PIXELS) == 0);
    tl_context_free(context);
}

int main(int count, char **arguments) {
    CHECK(chdir(count > 1 ? arguments[1] : TRILOBE_SOURCE_FOLDER "/examples/kernels") == 0);
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof in; i++)
        in[i] = (uint8_t)random_bits(&seed);
    for (size_t i = 0; test_gpu("opencl", i); i++) {
        context = open_context(test_gpu("opencl", i));
        check_copy();
        check_turn();
        check_grey();
        check_filter();
        check_buffers_between_steps();
        check_bindings();
        check_layers();
        check_errors();
        if (can_afford_more(context))
            check_formats();
        tl_context_free(context);
    }
    check_choice_of_device();
    return 0;
}
