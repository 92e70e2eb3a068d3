/* What a user's CUDA kernel is launched with. NVRTC is the real one, and the driver only takes
 * notes, so this needs no GPU. tests/python/test_own_kernels.py runs such kernels where there is
 * one. */
#include "api/context.h"
#include "gpu/cuda/cuda.h"
#include "gpu/cuda/nvrtc.h"
#include "support/pretend_gpu.h"
#include "support/trial.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { WIDTH = 100, HEIGHT = 37, MOST_ARGUMENTS = 8, STATIC_BYTES = 1024 };

static tl_context *context;
static const size_t *sizes; /* of the arguments to note; 0 after the last */
static struct {
    int modules, launches;
    char function[128];
    unsigned grid[2], block[2], shared_bytes;
    uint8_t arguments[MOST_ARGUMENTS][16], uploaded[16];
    void *cleared, *upload_place;
} seen;

static int load_module(void **module, const void *binary) {
    seen.modules++;
    *module = &seen;
    return memcmp(binary, "\177ELF", 4) != 0;
}

static int unload_module(void *module) {
    return 0;
}

static int get_function(void **function, void *module, const char *name) {
    snprintf(seen.function, sizeof seen.function, "%s", name);
    *function = &seen;
    return 0;
}

static int get_attribute(int *value, int attribute, void *function) {
    *value = attribute == TL_CU_FUNCTION_MAX_THREADS ? 512 : STATIC_BYTES;
    return 0;
}

static int clear(void *base, unsigned char value, size_t bytes, void *stream) {
    seen.cleared = base;
    return value;
}

static int upload(void *base, const void *bytes, size_t size, void *stream) {
    CHECK(size <= sizeof seen.uploaded);
    memcpy(seen.uploaded, bytes, size);
    seen.upload_place = base;
    return 0;
}

static int launch(void *function, unsigned x, unsigned y, unsigned z, unsigned width,
                  unsigned height, unsigned depth, unsigned shared_bytes, void *stream,
                  void **arguments, void **extra) {
    seen.launches++;
    seen.grid[0] = x, seen.grid[1] = y, seen.block[0] = width, seen.block[1] = height;
    seen.shared_bytes = shared_bytes;
    for (size_t i = 0; sizes && sizes[i]; i++)
        memcpy(seen.arguments[i], arguments[i], sizes[i]);
    return z != 1 || depth != 1;
}

static tl_status run(const char *source, const char *value, const char *format) {
    enum { IMAGES = 3 };
    tl_pipeline *pipeline = pipeline_of("");
    CHECK_OK(source ? tl_pipeline_add_kernel(pipeline, source, value)
                    : tl_pipeline_add(pipeline, "kernel", value));
    const tl_image_desc desc = desc_of(format, WIDTH, HEIGHT, 1);
    tl_image *from[IMAGES], *to[IMAGES];
    for (int i = 0; i < IMAGES; i++)
        from[i] = pretend_image(context, &desc), to[i] = pretend_image(context, &desc);
    seen.modules = seen.launches = 0;
    const tl_status status =
        tl_run_images(context, pipeline, (const tl_image *const *)from, to, IMAGES, NULL);
    CHECK(status != TL_OK || (seen.launches == IMAGES && seen.modules <= 1));
    for (int i = 0; i < IMAGES; i++)
        tl_image_free(from[i]), tl_image_free(to[i]);
    tl_pipeline_free(pipeline);
    sizes = NULL;
    return status;
}

#define IS_ARGUMENT(index, type, ...)                                                              \
    (memcmp(seen.arguments[index], (const uint8_t *)(type[]){__VA_ARGS__},                         \
            sizeof((type[]){__VA_ARGS__})) == 0)

static bool is_range(unsigned x, unsigned y, unsigned width, unsigned height) {
    return seen.grid[0] == x && seen.grid[1] == y && seen.block[0] == width &&
           seen.block[1] == height;
}

static void check_example(void) {
    sizes = (const size_t[]){8, 8, 4, 4, 4, 0};
    CHECK_OK(run(NULL,
                 TRILOBE_SOURCE_FOLDER
                 "/examples/kernels/threshold.cu:threshold,level=77,width=$width,height=$height",
                 "gray:unorm8"));
    CHECK(strcmp(seen.function, "_Z9thresholdPKhPhiii") == 0);
    CHECK(is_range(7, 3, 16, 16) && seen.shared_bytes == 0);
    CHECK(IS_ARGUMENT(1, void *, seen.cleared) && !IS_ARGUMENT(0, void *, seen.cleared));
    CHECK(IS_ARGUMENT(2, int32_t, WIDTH) && IS_ARGUMENT(3, int32_t, HEIGHT) &&
          IS_ARGUMENT(4, int32_t, 77));
}

static void check_signature(void) {
    static const char SOURCE[] =
        "#include <cuda_runtime.h>\n#include <stdint.h>\n#include \"device_launch_parameters.h\"\n"
        "typedef double real;\n"
        "__global__ void other(float *mix) {}\n"
        "extern \"C\" __global__ void mix(uchar3 *, const uchar3 *, real, float3, const short *, "
        "size_t, uint8_t);\n"
        "extern \"C\" __global__ void __launch_bounds__(512, 1)\n"
        "mix(uchar3 *__restrict__ out, /* a, b */ const uchar3 *in,\u00A0const real gain, float3 "
        "tint,\n"
        "    const short table[3], size_t count, uint8_t small) { extern __shared__ int room[]; "
        "}\n";
    sizes = (const size_t[]){8, 8, 8, 12, 8, 8, 1, 0};
    CHECK_OK(run(
        SOURCE,
        "mix,small=200,count=$width*$height,gain=0.1,tint=1:2:3,table=4:-5:6,global=1000,local=64",
        "rgb:unorm8"));
    CHECK(strcmp(seen.function, "mix") == 0 && is_range(16, 1, 64, 1));
    CHECK(seen.shared_bytes == (48 << 10) - STATIC_BYTES);
    CHECK(IS_ARGUMENT(0, void *, seen.cleared) && IS_ARGUMENT(2, double, 0.1) &&
          IS_ARGUMENT(3, float, 1, 2, 3));
    CHECK(IS_ARGUMENT(4, void *, seen.upload_place) &&
          IS_ARGUMENT(5, uint64_t, (uint64_t)WIDTH * HEIGHT) && IS_ARGUMENT(6, uint8_t, 200));
    CHECK(memcmp(seen.uploaded, (int16_t[]){4, -5, 6}, 6) == 0);
}

static void check_buffer(void) {
    static const char SOURCE[] = "struct bin { int a, b; };\n__global__ void fill(bin *bins) {}";
    sizes = (const size_t[]){8, 0};
    CHECK_OK(run(SOURCE, "fill,bins=buffer:bins:300,global=300", "rgb:unorm8"));
    CHECK(is_range(2, 1, 256, 1) && IS_ARGUMENT(0, void *, seen.cleared));
}

static void check_errors(void) {
    static const char SOURCE[] =
        "__global__ void a(const float4 *in, float4 *out) {}\n__global__ void b() {}";
    CHECK_FAILS(run(SOURCE, "a", "rgb:unorm8"), TL_ERROR_ARGUMENT, "--convert rgba:float");
    CHECK_FAILS(run(SOURCE, "c", "rgb:unorm8"), TL_ERROR_ARGUMENT, "the source has: a;b");
    CHECK_FAILS(run(SOURCE, "b,local=32x32", "rgb:unorm8"), TL_ERROR_ARGUMENT, "at most 512");
    CHECK_FAILS(run("\n__global__ void k(char *a) { *a = missing; }", "k,define=A", "rgb:unorm8"),
                TL_ERROR_ARGUMENT, "source(2)");
    CHECK_FAILS(run("#define BOTH char *a, char *b\n__global__ void k(BOTH) {}", "k", "rgb:unorm8"),
                TL_ERROR_ARGUMENT, "no macro");
    CHECK_FAILS(run("__kernel void k(__global char *a) {}", "k", "rgb:unorm8"), TL_ERROR_ARGUMENT,
                "--device opencl");
}

int main(void) {
    enum { NEWEST_NVRTC = 20 };
    char compiler[128];
    if (tl_nvrtc_start(NEWEST_NVRTC, compiler, sizeof compiler) != TL_OK)
        skip_test(tl_error_message());
    tl_cu = (tl_cu_api){.ModuleLoadData = load_module,
                        .ModuleUnload = unload_module,
                        .ModuleGetFunction = get_function,
                        .FuncGetAttribute = get_attribute,
                        .MemsetD8Async = clear,
                        .MemcpyHtoDAsync = upload,
                        .LaunchKernel = launch};
    context = open_pretend_context(2);
    context->gpu->native = &(tl_cuda){.capability = 90};
    check_example();
    check_signature();
    check_buffer();
    check_errors();
    close_pretend_context(context);
    CHECK(pretend.alive == 0);
    return 0;
}
