/* A file that streams through a random chain gives the bytes of the whole image in memory. */
#include "support/check.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <string.h>

static const char *const FORMATS[] = {"rgb:unorm8",  "rgb:unorm8",    "rgba:unorm8", "gray:unorm8",
                                      "bgra:unorm8", "graya:unorm16", "gray:float"};

typedef struct routes_seen {
    int in_bands, row_by_row, in_one_piece;
} routes_seen;

static void add_random_step(uint64_t *seed, char *steps, size_t capacity) {
    static const char *const FIXED[] = {"--gray",
                                        "--flip vertical",
                                        "--flip horizontal",
                                        "--convolve highpass5",
                                        "--convolve emboss,edge=wrap",
                                        "--convolve sobel-y,edge=blank",
                                        "--threshold otsu",
                                        "--threshold sauvola",
                                        "--rotate 90",
                                        "--rotate 3,filter=bilinear,edge=mirror,canvas=same",
                                        "--sharpen 1",
                                        "--resize 60%,filter=nearest",
                                        "--resize 900x1500,fit=pad,filter=bilinear"};
    const size_t used = strlen(steps);
    char *end = steps + used;
    const int a = (int)random_between(seed, 0, 999), b = (int)random_between(seed, 0, 999);
    switch (random_between(seed, 0, 7)) {
    case 0: snprintf(end, capacity - used, " --resize %dx%d", 200 + a, 1 + 2 * b); break;
    case 1: snprintf(end, capacity - used, " --resize %d%%,filter=bicubic", 40 + a % 80); break;
    case 2:
        snprintf(end, capacity - used, " --crop %dx%d+%d+%d,fill=teal", 300 + a, 900 + b, b % 90,
                 a / 4);
        break;
    case 3: snprintf(end, capacity - used, " --box-blur %d", 1 + a % 40); break;
    case 4: snprintf(end, capacity - used, " --blur %d.5", a % 4); break;
    default:
        snprintf(end, capacity - used, " %s",
                 FIXED[random_between(seed, 0, (int64_t)TL_COUNT(FIXED) - 1)]);
    }
}

static size_t bytes_of(const tl_image *image) {
    const tl_image_desc *desc = tl_image_describe(image);
    return (size_t)(desc->width * desc->height) * tl_format_bytes(desc->format);
}

static tl_image *random_image(uint64_t *seed, const char *format, int64_t width, int64_t height) {
    tl_image_desc desc = {.struct_size = sizeof desc, .width = width, .height = height};
    CHECK_OK(tl_format_parse(format, &desc.format));
    tl_image *image;
    CHECK_OK(tl_image_create(NULL, &desc, TL_MEMORY_HOST, &image));
    uint32_t *words = tl_image_handle(image, NULL);
    memset(words, 0, bytes_of(image));
    for (size_t i = 0; i < bytes_of(image) / sizeof *words; i++) {
        const uint32_t bits = (uint32_t)random_bits(seed);
        const float level = (float)(bits >> 8) / (1 << 24);
        memcpy(&words[i],
               TL_FORMAT_TYPE(desc.format) == TL_TYPE_FLOAT ? (const void *)&level : &bits,
               sizeof *words);
    }
    return image;
}

static tl_source *open_as_file(const tl_image *image, const char *format) {
    const tl_image_desc *desc = tl_image_describe(image);
    char raw[96];
    snprintf(raw, sizeof raw, "%" PRId64 "x%" PRId64 ",pixel=%s", desc->width, desc->height,
             format);
    tl_source *source;
    CHECK_OK(tl_source_from_memory(tl_image_handle(image, NULL), bytes_of(image), &source));
    CHECK_OK(tl_source_set(source, "raw", raw));
    return source;
}

static void note_route(tl_context *context, const tl_pipeline *pipeline, tl_source *source,
                       const tl_sink *sink, routes_seen *seen) {
    char *plan;
    CHECK_OK(tl_explain(context, pipeline, source, sink, &plan));
    seen->in_bands += strstr(plan, "bands of") != NULL;
    seen->row_by_row += strstr(plan, "row by row") != NULL;
    seen->in_one_piece += strstr(plan, "in one piece") != NULL;
    tl_free(plan);
}

/* `ends` has a bit for each end that is a file; the others are images. */
static void check_chain(tl_context *context, const tl_image *input, const char *format,
                        const char *steps, int ends, routes_seen *seen) {
    printf("%s, %s, ends %d:%s\n", tl_context_device(context), format, ends, steps);
    tl_pipeline *pipeline;
    CHECK_OK(tl_pipeline_create(&pipeline));
    CHECK_OK(tl_pipeline_parse(pipeline, steps));
    tl_image_desc desc = {.struct_size = sizeof desc};
    CHECK_OK(tl_pipeline_output(pipeline, tl_image_describe(input), &desc));
    tl_image *expected, *image = NULL;
    CHECK_OK(tl_image_create(NULL, &desc, TL_MEMORY_HOST, &expected));
    CHECK_OK(tl_run_images(context, pipeline, &input, &expected, 1, NULL));

    tl_source *source = ends & 1 ? open_as_file(input, format) : NULL;
    tl_sink *sink;
    if (!source)
        CHECK_OK(tl_source_from_image(input, &source));
    CHECK_OK(ends & 2 ? tl_sink_to_memory(&sink) : tl_sink_to_new_image(TL_MEMORY_HOST, &sink));
    CHECK_OK(tl_sink_set(sink, "format", "raw"));
    note_route(context, pipeline, source, sink, seen);
    CHECK_OK(tl_run(context, pipeline, source, sink, NULL));
    void *bytes = NULL;
    size_t size = 0;
    CHECK_OK(ends & 2 ? tl_sink_take_bytes(sink, &bytes, &size) : tl_sink_take_image(sink, &image));
    CHECK((image ? bytes_of(image) : size) == bytes_of(expected));
    const void *made = image ? tl_image_handle(image, NULL) : bytes;
    CHECK(made && memcmp(made, tl_image_handle(expected, NULL), bytes_of(expected)) == 0);

    tl_free(bytes);
    tl_image_free(image);
    tl_image_free(expected);
    tl_source_free(source);
    tl_sink_free(sink);
    tl_pipeline_free(pipeline);
}

static tl_context *open_cpu(uint64_t threads, uint32_t flags) {
    const tl_context_options options = {
        .struct_size = sizeof options, .flags = flags, .threads = threads, .device = "cpu"};
    tl_context *context;
    CHECK_OK(tl_context_create(&options, &context));
    return context;
}

static void test_random_chains(int count) {
    tl_context *contexts[] = {open_cpu(1, 0), open_cpu(2, 0), open_cpu(3, 0),
                              open_cpu(2, TL_CONTEXT_NO_FUSE)};
    routes_seen seen = {0};
    for (int round = 0; round < count; round++) {
        uint64_t seed = 1000 + (uint64_t)round;
        const char *format = FORMATS[random_between(&seed, 0, (int64_t)TL_COUNT(FORMATS) - 1)];
        tl_format pixel;
        CHECK_OK(tl_format_parse(format, &pixel));
        const int64_t width = random_between(&seed, 500, 1300);
        const int64_t bytes = random_between(&seed, 3 << 20, 5 << 20);
        tl_image *input =
            random_image(&seed, format, width, bytes / width / tl_format_bytes(pixel));
        char steps[512] = "";
        for (int64_t left = random_between(&seed, 0, 3); left > 0; left--)
            add_random_step(&seed, steps, sizeof steps);
        check_chain(contexts[round % TL_COUNT(contexts)], input, format, steps,
                    (int)tl_min(random_between(&seed, 1, 5), 3), &seen);
        tl_image_free(input);
    }
    CHECK(seen.in_bands >= count / 2 && seen.in_one_piece > 0);
    for (size_t i = 0; i < TL_COUNT(contexts); i++)
        tl_context_free(contexts[i]);
}

static void test_filters_too_long_for_a_band(void) {
    tl_context *context = open_cpu(2, 0);
    uint64_t seed = 7;
    tl_image *input = random_image(&seed, "rgb:unorm8", 1201, 5003);
    routes_seen seen = {0};
    check_chain(context, input, "rgb:unorm8", " --resize 77x3", 3, &seen);
    check_chain(context, input, "rgb:unorm8", " --crop 900x4800+33+17 --resize 50x2", 1, &seen);
    check_chain(context, input, "rgb:unorm8", " --resize 40x4 --flip vertical", 3, &seen);
    CHECK(seen.row_by_row == 3);
    tl_image_free(input);
    tl_context_free(context);
}

/* A GPU takes bands only of an image this large. */
static void test_bands_on_other_devices(void) {
    uint64_t seed = 9;
    tl_image *input = NULL;
    for (size_t i = 0; test_device(i); i++) {
        if (strcmp(test_device(i), "cpu") == 0)
            continue;
        input = input ? input : random_image(&seed, "rgba:unorm16", 3001, 4200);
        tl_context *context = open_context(test_device(i));
        routes_seen seen = {0};
        check_chain(context, input, "rgba:unorm16", " --resize 2000x4100,filter=nearest", 3, &seen);
        CHECK(seen.in_bands == 1);
        tl_context_free(context);
    }
    tl_image_free(input);
}

int main(void) {
    const char *chains = getenv("TRILOBE_STREAMED_CHAINS");
    test_random_chains(chains ? (int)strtol(chains, NULL, 10) : 40);
    test_filters_too_long_for_a_band();
    test_bands_on_other_devices();
    return 0;
}
