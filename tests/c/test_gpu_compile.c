/* Compiles the CUDA kernels with NVRTC, which needs no GPU. The samples must reach every kernel
 * that is embedded: a new one needs a line here.
 *
 *     test_gpu_compile [all|deep]
 *
 * By default each kernel is compiled once, for the architectures in turn; with "all", for each of
 * them. "deep" takes every variant that the samples declare, alone and for batches. */
#include "api/context.h"
#include "base/numbers.h"
#include "gpu/compile/source.h"
#include "gpu/cuda/nvrtc.h"
#include "gpu/jpeg/decoder.h"
#include "support/trial.h"

/* With one more number, too wide for a tile on the chip. */
#define WIDE_ROW "1 2 3 4 5 6 7 8 9 1 2 3 4 5 6 7 8 9 1 2 3 4 5 6 7 8 9 1 2 3 4 5 6 7"

static const struct {
    const char *format;
    int64_t width, height;
    const char *steps;
} SAMPLES[] = {
    {"rgba:unorm8", 64, 48, "--flatten=red --gray --threshold 100 --normalize clip,type=half"},
    {"rgb:unorm565", 64, 48, "--convert bgra:half --flatten --gray --threshold 50%"},
    {"rgb:unorm8", 64, 48, "--flip horizontal --convert rgb:unorm101010"},
    {"rgb:unorm8", 1920, 1080, "--resize 960x540"},
    {"rgb:unorm8", 1920, 1080, "--resize 224x224,fit=cover,filter=bicubic --normalize clip"},
    {"gray:unorm8", 2000, 2000, "--resize 80x80"},
    {"rgb:unorm8", 1920, 1080, "--resize 1932x1064"},
    {"rgba:unorm8", 1080, 2400, "--resize 100x100"},
    {"rgba:unorm8", 1280, 720, "--resize 1920x1080"},
    {"gray:unorm8", 20000, 3000, "--resize 20x3"},
    {"rgba:unorm8", 640, 480, "--resize 300x200,light=linear"},
    {"rgb:unorm8", 4000, 3000, "--resize 300x200,light=linear"},
    {"rgb:float", 640, 480, "--resize 300x"},
    {"rgb:unorm16", 1080, 2400, "--resize 224x224"},
    {"rgb:unorm8", 640, 480, "--gray=average --convolve lowpass5 --convolve highpass5"},
    {"rgb:unorm8", 640, 480, "--convolve emboss"},
    {"rgba:unorm16", 640, 480, "--convolve '0.1 0.2 0.3;1 2 3;3 2 1'"},
    {"rgb:float", 640, 480, "--convolve '" WIDE_ROW " 1;" WIDE_ROW " 2;" WIDE_ROW " 7'"},
    {"rgb:unorm8", 640, 480, "--blur 2"},
    {"rgba:unorm16", 640, 480, "--blur 60"},
    {"rgb:unorm8", 640, 480, "--sharpen 30"},
    {"rgb:unorm8", 640, 480, "--box-blur 2"},
    {"rgba:unorm8", 640, 480, "--box-blur 300"},
    {"gray:float", 640, 480, "--box-blur 9"},
    {"rgb:unorm8", 640, 480, "--threshold sauvola"},
    {"gray:unorm16", 640, 480, "--threshold sauvola,window=1001"},
    {"gray:unorm8", 640, 480, "--threshold otsu"},
    {"gray:float", 640, 480, "--threshold otsu"},
    {"rgb:unorm8", 640, 480, "--rotate 45"},
    {"rgb:unorm8", 640, 480, "--rotate 90"},
    {"rgba:unorm16", 640, 480, "--rotate 10,filter=lanczos3"},
    {"rgb:unorm8", 640, 480, "--equalize --sharpness 2 --blur 2,match=pillow --separable 1:2:1"},
    {"rgb:unorm8", 640, 480, "--median 2 --median 4"},
    {"rgba:unorm8", 640, 480, "--rotate 10,match=pillow"},
    {"rgb:unorm8", 640, 480, "--resize 320x320,fit=pad,match=opencv --crop 400x400,edge=reflect"},
    {"gray+12:unorm8", 640, 480, "--resize 300x200 --flip vertical"},
    {"gray+12:unorm8", 640, 480, "--convert :float"},
    {"gray+12:unorm16", 640, 480, "--blur 2 --rotate 10"},
};

#define CARD(capability, units, shared_kibibytes, cache_mebibytes)                                 \
    {                                                                                              \
        .api = TL_GPU_CUDA, .is_gpu = true, .has_doubles = true, .ptx = (capability),              \
        .compute_units = (units), .max_threads = 1024,                                             \
        .max_shared_bytes = ((shared_kibibytes) - ((capability) >= 80)) << 10,                     \
        .unit_shared_bytes = (shared_kibibytes) << 10, .cache_bytes = (cache_mebibytes) << 20      \
    }

static const tl_gpu_facts DEVICES[] = {
    CARD(90, 132, 228, 50), CARD(80, 108, 164, 40),   CARD(75, 40, 64, 4),    CARD(86, 82, 100, 6),
    CARD(89, 128, 100, 72), CARD(100, 148, 228, 126), CARD(120, 170, 100, 96)};

enum { MAX_SEEN = 4096 };

typedef struct survey {
    bool is_for_all, is_deep;
    uint64_t seen[MAX_SEEN];
    size_t seen_count, compiled;
} survey;

static uint64_t hash_of(const char *text, uint64_t seed) {
    return tl_hash(text, strlen(text), seed);
}

static bool was_seen(const survey *all, uint64_t key) {
    for (size_t i = 0; i < all->seen_count; i++)
        if (all->seen[i] == key)
            return true;
    return false;
}

static bool is_new(survey *all, uint64_t key) {
    if (was_seen(all, key))
        return false;
    CHECK(all->seen_count < MAX_SEEN);
    all->seen[all->seen_count++] = key;
    return true;
}

static void compile(survey *all, const tl_gpu_facts *device, bool is_batch, const char *outline) {
    tl_text source = {0}, binary = {0};
    CHECK_OK(tl_gpu_write_source(device, true, is_batch, outline, &source));
    CHECK_OK(tl_nvrtc_compile(source.data, device->ptx, &binary));
    CHECK(binary.length > 0);
    all->compiled++;
    tl_free(source.data);
    tl_free(binary.data);
}

static void visit_kernel(survey *all, const tl_gpu_facts *device, const tl_gpu_kernel *kernel) {
    const uint64_t name = hash_of(kernel->spec.name, (uint64_t)kernel->yuv.layout.planes +
                                                         8 * (uint64_t)kernel->writes_patches);
    tl_text outline = {0};
    const tl_gpu_outline parts = tl_gpu_outline_of(kernel);
    CHECK_OK(tl_gpu_write_outline(&parts, &outline));
    const bool is_first = is_new(all, name);
    const bool is_first_here = is_new(all, name + (uint64_t)device->ptx);
    if (all->is_deep && is_new(all, hash_of(outline.data, (uint64_t)device->ptx))) {
        compile(all, device, false, outline.data);
        compile(all, device, true, outline.data);
    } else if (all->is_for_all ? is_first_here : is_first) {
        compile(all, device, all->compiled % 2, outline.data);
    }
    tl_free(outline.data);
}

static void visit_pass(survey *all, const tl_gpu_facts *device, const tl_pass *pass,
                       bool is_first) {
    tl_gpu_ready_pass *steps;
    tl_gpu_kernel *plain;
    CHECK_OK(tl_gpu_cut(device, pass, &steps));
    for (int i = 0; is_first && i < 2; i++) { /* these belong to no stage */
        const tl_gpu_kernel_spec spec = {"fill.cl", i ? "clear" : "touch", "PIECES=4", 128,
                                         .fused = 0};
        CHECK_OK(tl_gpu_declare(&steps->first->unit, &spec, &plain));
    }
    if (is_first)
        CHECK_OK(
            tl_gpu_jpeg_declare(&steps->first->unit, (tl_gpu_kernel *[TL_GPU_JPEG_KERNELS]){0}));
    for (const tl_gpu_ready_unit *step = steps->first; step; step = step->next)
        for (const tl_gpu_kernel *kernel = step->kernels; kernel; kernel = kernel->next) {
            visit_kernel(all, device, kernel);
            if (step->family->takes_patches)
                visit_kernel(all, device,
                             &(tl_gpu_kernel){kernel->spec, kernel->ready, .writes_patches = true});
            tl_gpu_kernel of_frames = {kernel->spec, kernel->ready, .yuv.is_centred = true};
            tl_yuv_find_layout("nv12", &of_frames.yuv.layout);
            if (step->family->takes_yuv && tl_same_pixel(kernel->spec.from, (tl_pixel){TL_U8, 3}) &&
                !strstr(kernel->spec.defines, "PLANAR=0") && !strstr(kernel->spec.name, "down"))
                visit_kernel(all, device, &of_frames);
        }
    tl_gpu_ready_pass_free(steps);
}

static void visit_sample(survey *all, tl_context *context, size_t index) {
    const tl_image_desc input =
        desc_of(SAMPLES[index].format, SAMPLES[index].width, SAMPLES[index].height, 1);
    tl_pipeline *pipeline = pipeline_of(SAMPLES[index].steps);
    const tl_plan_request request = {.pipeline = pipeline, .input = tl_shape_of_desc(&input)};
    tl_plan *plan;
    CHECK_OK(tl_context_plan(context, &request, &plan));
    for (size_t i = 0; i < TL_COUNT(DEVICES); i++)
        for (size_t pass = 0; pass < plan->count; pass++)
            visit_pass(all, &DEVICES[(index + i) % TL_COUNT(DEVICES)], &plan->passes[pass], !index);
    tl_plan_release(plan);
    tl_pipeline_free(pipeline);
}

static int count_unreached_kernels(const survey *all) {
    static const char START[] = "\nTL_KERNEL(";
    int unreached = 0;
    for (const tl_gpu_file *file = tl_gpu_files; file->path; file++)
        for (const char *name = (const char *)file->text; (name = strstr(name, START));) {
            name += sizeof START - 1;
            const size_t length = strcspn(name, ",");
            if (!was_seen(all, tl_hash(name, length, 0))) {
                fprintf(stderr, "no sample reaches %.*s of %s\n", (int)length, name, file->path);
                unreached++;
            }
        }
    return unreached;
}

int main(int count, char **arguments) {
    enum { NEWEST_NVRTC = 20 };
    static survey all;
    char compiler[128];
    if (tl_nvrtc_start(NEWEST_NVRTC, compiler, sizeof compiler) != TL_OK)
        skip_test(tl_error_message());
    all.is_for_all = count > 1;
    all.is_deep = count > 1 && strcmp(arguments[1], "deep") == 0;
    for (size_t i = 0; all.is_for_all && i < TL_COUNT(DEVICES); i++)
        if (!tl_nvrtc_knows(DEVICES[i].ptx))
            skip_test("this NVRTC lacks an architecture: it needs to be 12.8 or later");
    tl_context *context = open_context("cpu");
    for (size_t i = 0; i < TL_COUNT(SAMPLES); i++)
        visit_sample(&all, context, i);
    tl_context_free(context);
    printf("%s compiled %zu programs\n", compiler, all.compiled);
    return count_unreached_kernels(&all) > 0;
}
