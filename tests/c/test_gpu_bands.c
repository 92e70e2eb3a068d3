/* Holds the GPU kernels for many interleaved bands to plain C, on drawn counts of bands, shapes and
 * strides, alone and in batches, with guard bytes. A case's few programs serve all its shapes.
 *
 *     test_gpu_bands [basic|all|NUMBER [SHAPES [LARGEST_SIDE]]] */
#include "base/numbers.h"
#include "base/text.h"
#include "support/system.h"
#include "support/trial.h"

#include <inttypes.h>
#include <string.h>

enum { BASIC_CASES = 5, DEFAULT_SHAPES = 12, DEFAULT_SIDE = 90 };

/* In the steps, each % stands for a drawn number from 1 to `most`, each # for a drawn side, and a *
 * for a number for each band. Each shape takes one of the lines between the bars. */
static const struct {
    tl_type type;
    int most;
    const char *steps;
} CASES[] = {
    {TL_TYPE_UNORM8, 9,
     "--flip horizontal|--flip vertical|--rotate 90|--rotate 270|--crop #x#-%-%,fill=*|"
     "--resize #x#,filter=nearest|--crop #x#-%-%,edge=reflect|--crop %x%+1+1"},
    {TL_TYPE_UNORM8, 0, "--resize #x#,filter=bilinear|--resize #x#|--resize #x# --convert :float"},
    {TL_TYPE_FLOAT, 0, "--resize #x#,filter=bicubic"},
    {TL_TYPE_UNORM16, 80, "--rotate %,fill=*|--rotate %,edge=mirror|--rotate %,canvas=same"},
    {TL_TYPE_UNORM8, 0, "--blur 1"}, /* through planes, as are the next two */
    {TL_TYPE_UNORM16, 0, "--normalize mean=*"},
    {TL_TYPE_FLOAT, 0, "--box-blur 1"},
    {TL_TYPE_UNORM16, 9, "--flip horizontal|--rotate 90|--rotate 180|--crop #x#-%-%,fill=*"},
    {TL_TYPE_FLOAT, 9, "--flip horizontal|--rotate 270|--crop #x#-%-%,fill=*"},
    {TL_TYPE_UNORM8, 0, "--convert :float --flip horizontal|--convert :float"},
    {TL_TYPE_UNORM16, 0, "--resize #x#|--resize #x#,filter=bilinear --flip horizontal"},
    {TL_TYPE_UNORM16, 6, "--blur %|--blur 0.%,edge=zero|--blur %,edge=wrap|--blur %,edge=clamp"},
    {TL_TYPE_FLOAT, 6, "--blur %|--blur %,edge=zero"},
    {TL_TYPE_UNORM8, 80, "--rotate %,filter=nearest,fill=*|--rotate %,filter=nearest,edge=clamp"},
    {TL_TYPE_FLOAT, 80, "--rotate %,filter=bilinear,fill=*|--rotate %,filter=lanczos3"},
};

static const char *draw_line(const char *lines, uint64_t *seed) {
    int64_t bars = 0;
    for (const char *next = lines; *next; next++)
        bars += *next == '|';
    for (int64_t skipped = random_between(seed, 0, bars); skipped > 0; skipped--)
        lines = strchr(lines, '|') + 1;
    return lines;
}

static tl_text draw_steps(size_t number, int64_t bands, int64_t side, uint64_t *seed) {
    tl_text steps = {0};
    for (const char *next = draw_line(CASES[number].steps, seed); *next && *next != '|'; next++) {
        if (*next == '%' || *next == '#')
            tl_text_print(&steps, "%" PRId64,
                          random_between(seed, 1, *next == '#' ? side : CASES[number].most));
        else if (*next != '*')
            tl_text_print(&steps, "%c", *next);
        for (int64_t band = 0; *next == '*' && band < bands; band++)
            tl_text_print(&steps, "%s%" PRId64, band ? ":" : "", random_between(seed, 1, 100));
    }
    CHECK_OK(tl_text_status(&steps));
    return steps;
}

static void check_shape(tl_context *gpu, size_t number, int64_t side, int64_t shape) {
    enum { MANY_BANDS = 300, MANY_EVERY = 6, BATCH = 3, BATCH_EVERY = 5 };
    uint64_t seed = tl_hash(&shape, sizeof shape, number);
    const bool has_many = (shape + 1) % MANY_EVERY == 0;
    const int64_t bands = random_between(&seed, TL_MAX_CHANNELS + 1, has_many ? MANY_BANDS : 20);
    side = has_many ? side / 3 + 1 : side;
    tl_image_desc input = {.struct_size = sizeof input, TL_IMAGE_DATA, .kind = TL_KIND_2D_ARRAY};
    input.format = TL_FORMAT(TL_ORDER_WITH_BANDS(TL_ORDER_GRAY, bands - 1), CASES[number].type);
    input.width = random_between(&seed, 10, 10 + 2 * side);
    input.height = random_between(&seed, 10, 10 + side);
    input.slices = random_between(&seed, 0, 5) ? 1 : 2;
    tl_text steps = draw_steps(number, bands, side, &seed);
    printf("%" PRId64 "x%" PRId64 "x%" PRId64 " %.60s\n", input.width, input.height, bands,
           steps.data);
    fflush(stdout);
    tl_pipeline *pipeline = pipeline_of(steps.data);
    const size_t count = (shape + 1) % BATCH_EVERY ? 1 : BATCH;
    trial trials[BATCH];
    const tl_image *from[BATCH];
    tl_image *to[BATCH];
    for (size_t i = 0; i < count; i++, input.width += 7, input.height += 2) {
        trials[i] = trial_create(pipeline, input, gpu, random_between(&seed, 0, 2) ? &seed : NULL);
        from[i] = trials[i].from.image, to[i] = trials[i].to.image;
    }
    CHECK_OK(tl_run_images(gpu, pipeline, from, to, count, NULL));
    for (size_t i = 0; i < count; i++) {
        trial_check(&trials[i]);
        trial_free(&trials[i]);
    }
    tl_pipeline_free(pipeline);
    tl_free(steps.data);
}

int main(int count, char **arguments) {
    const char *choice = count > 1 ? arguments[1] : "basic";
    const int64_t shapes = number_at(count, arguments, 2, DEFAULT_SHAPES);
    const int64_t side = number_at(count, arguments, 3, DEFAULT_SIDE);
    set_variable("TRILOBE_CPU", "c");
    int done = 0;
    for (size_t i = 0; test_gpu("", i); i++) {
        tl_context *gpu = open_context(test_gpu("", i));
        for (size_t number = 0; number < TL_COUNT(CASES); number++)
            for (int64_t shape = 0; is_chosen_case(choice, number, BASIC_CASES) && shape < shapes;
                 shape++, done++)
                check_shape(gpu, number, side, shape);
        tl_context_free(gpu);
    }
    if (done == 0)
        skip_test("there is no such case");
    return 0;
}
