/* Holds each GPU kernel that resamples to plain C, on shapes around its tiles, alone and in mixed
 * batches, with guard bytes. A case's few programs serve all its shapes.
 *
 *     test_gpu_resample [basic|all|NUMBER [SHAPES [LARGEST_SIDE [SHARD SHARDS]]]]
 *
 * $TRILOBE_GPU_PORTABLE chooses among the 8-bit kernels of an NVIDIA GPU. */
#include "base/numbers.h"
#include "gpu/compile/program.h"
#include "support/guarded.h"
#include "support/system.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { BATCH = 5, BASIC_CASES = 4, DEFAULT_SHAPES = 60, DEFAULT_SIDE = 420, FEW_PROGRAMS = 24 };

typedef struct resample_case {
    const char *format;
    uint32_t flags;
    const char *before, *after; /* what stands around "--resize WxH" */
    double least, most;         /* times that an axis shrinks */
} resample_case;

static const resample_case CASES[] = {
    {"rgb:unorm8", 0, "", "", 0.2, 40},
    {"rgba:unorm8", 0, "", ",filter=bicubic", 0.2, 12},
    {"rgb:unorm8", 0, "", ",light=linear", 0.2, 40},
    {"gray:unorm8", 0, "", "", 100, 3000},
    {"gray:unorm8", 0, "", "", 0.1, 40},
    {"graya:unorm8", 0, "", ",filter=bilinear", 0.1, 40},
    {"rgba:unorm8", TL_IMAGE_PREMULTIPLIED, "", "", 0.1, 40},
    {"rgb:unorm8", TL_IMAGE_PLANAR, "", ",filter=hamming", 0.1, 40},
    {"rgb:unorm8", 0, "", ",fit=cover,filter=bicubic --normalize clip", 0.5, 20},
    {"rgb:unorm8", 0, "--gray", ",filter=box --threshold 100", 0.02, 60},
    {"bgrx:unorm8", 0, "", ",filter=lanczos4,edge=mirror", 0.3, 10},
    {"rgb:unorm8", 0, "", ",match=torchvision,filter=bicubic", 0.3, 10},
    {"rgb:unorm16", 0, "--convert rgb:unorm8", ",filter=mitchell", 0.3, 10},
    {"gray:float", 0, "", "", 0.1, 40},
    {"rgba:unorm16", 0, "", ",filter=bicubic", 0.1, 40},
    {"graya:half", 0, "", ",filter=bilinear", 0.1, 40},
    {"rgb:float", 0, "", "", 100, 3000},
    {"rgb:unorm16", 0, "", "", 0.8, 12},
    {"rgb:float", 0, "", ",filter=bicubic", 0.8, 16},
    {"rgba:unorm8", 0, "", ",light=2.2,filter=lanczos4", 0.8, 8},
    {"gray:unorm8", 0, "", ",light=linear,filter=box", 0.8, 60},
    {"rgb:float", TL_IMAGE_PLANAR, "", ",filter=bilinear", 0.8, 20},
    {"rgb:unorm8", TL_IMAGE_PLANAR, "", ",light=linear", 0.8, 12},
    {"rgb:unorm16", 0, "", "", 9, 24},
    {"gray:float", 0, "", ",filter=bicubic,edge=mirror", 14, 34},
};

typedef struct trial {
    tl_context *cpu, *gpu;
    int64_t side;
    uint64_t seed;
} trial;

/* Often within two of a multiple of 16, where tiles end. */
static int64_t draw_side(trial *on, int64_t largest) {
    const int64_t side = random_between(&on->seed, 1, largest);
    if (random_between(&on->seed, 0, 2) == 0)
        return side;
    return tl_max(tl_round_up(side, 16) + random_between(&on->seed, -2, 4) % 3, 1);
}

static double draw_ratio(trial *on, const resample_case *tested) {
    const double share = (double)random_between(&on->seed, 0, 1000) / 1000;
    const double ratio = tested->least * pow(tested->most / tested->least, share);
    return random_between(&on->seed, 0, 4) || ratio < 0.7 ? ratio : round(ratio);
}

static int64_t scaled(int64_t side, double ratio) {
    return tl_max((int64_t)((double)side * ratio), 1);
}

static tl_pipeline *make_pipeline(const resample_case *tested, int64_t width, int64_t height) {
    char steps[160];
    tl_pipeline *pipeline;
    snprintf(steps, sizeof steps, "%s --resize %" PRId64 "x%" PRId64 "%s", tested->before, width,
             height, tested->after);
    CHECK_OK(tl_pipeline_create(&pipeline));
    CHECK_OK(tl_pipeline_parse(pipeline, steps));
    return pipeline;
}

typedef struct job {
    guarded expected, from, to;
    tl_format format;
} job;

static job make_job(trial *on, const tl_pipeline *pipeline, const tl_image_desc *input) {
    tl_image_desc output = {.struct_size = sizeof output};
    CHECK_OK(tl_pipeline_output(pipeline, input, &output));
    uint64_t *strides = random_between(&on->seed, 0, 1) ? &on->seed : NULL;
    guarded source = guarded_create(input, NULL, NULL);
    job made = {guarded_create(&output, NULL, NULL), guarded_create(input, strides, on->gpu),
                guarded_create(&output, strides, on->gpu), output.format};
    fill_samples(&source.host, input->format, &on->seed);
    const tl_image *image = source.image;
    CHECK_OK(tl_run_images(on->cpu, pipeline, &image, &made.expected.image, 1, NULL));
    tl_view_copy(&source.host, &made.from.host);
    guarded_upload(&made.from);
    guarded_upload(&made.to);
    guarded_free(&source);
    return made;
}

static bool finish_job(job *done) {
    guarded_download(&done->to);
    const tl_view *from = &done->from.host, *to = &done->to.host;
    const bool is_right =
        same_samples(&done->expected.host, to, done->format) && guarded_is_intact(&done->to);
    for (const tl_view *view = from; !is_right && view; view = view == from ? to : NULL)
        fprintf(stderr,
                "  %s %" PRId64 "x%" PRId64 ", strides %" PRId64 " and %" PRId64 ", offset %" PRId64
                "\n",
                view == from ? "from" : "to", view->width, view->height, view->x_stride,
                view->y_stride, view->offset);
    guarded_free(&done->expected);
    guarded_free(&done->from);
    guarded_free(&done->to);
    return is_right;
}

/* `count` images of different sizes go to one size in one call. */
static bool check_shape(trial *on, const resample_case *tested, size_t count) {
    double across = draw_ratio(on, tested), down = across;
    bool is_tall = false;
    switch (random_between(&on->seed, 0, 6)) {
    case 0: across = 1; break;
    case 1: down = 1; break;
    case 2: down = draw_ratio(on, tested); break;
    case 3: /* the vertical pass comes first */
        across = pow(down = pow(fmax(down, 1 / down), 0.6),
                     0.25 * (double)random_between(&on->seed, -2, 4));
        is_tall = tested->least < 1;
        break;
    default: break;
    }
    if (tested->least > 1) /* two long axes would take too long */
        *(random_between(&on->seed, 0, 1) ? &across : &down) = 1.5;
    const int64_t width = draw_side(on, scaled(on->side, 1 / fmax(sqrt(across), 1)));
    int64_t height = draw_side(on, scaled(on->side, 1 / fmax(down, 1)));
    if (is_tall && across > 1)
        height += scaled(width, fmin(2 * (across - 1) / (down - 1), 2));
    tl_pipeline *pipeline = make_pipeline(tested, width, height);
    tl_image_desc input = {.struct_size = sizeof input, tested->flags, .kind = TL_KIND_2D_ARRAY};
    CHECK_OK(tl_format_parse(tested->format, &input.format));
    job jobs[BATCH];
    const tl_image *from[BATCH];
    tl_image *to[BATCH];
    for (size_t i = 0; i < count; i++) {
        input.width = scaled(width, across / (1 + 0.17 * (double)i));
        /* Aligned rows are fetched in another way. */
        if (across != 1 && random_between(&on->seed, 0, 2) == 0)
            input.width = tl_round_up(input.width, 16);
        input.height = scaled(height, down / (1 + 0.23 * (double)i));
        input.slices = random_between(&on->seed, 0, 7) ? 1 : 2;
        jobs[i] = make_job(on, pipeline, &input);
        from[i] = jobs[i].from.image, to[i] = jobs[i].to.image;
    }
    CHECK_OK(tl_run_images(on->gpu, pipeline, from, to, count, NULL));
    bool is_right = true;
    for (size_t i = 0; i < count; i++)
        is_right &= finish_job(&jobs[i]);
    tl_pipeline_free(pipeline);
    return is_right;
}

/* The same weights serve across and then down, where their bands are laid out in another length. */
static bool check_shared_weights(trial *on, const resample_case *tested) {
    enum { SIDE = 250, SHRUNK = 97 };
    tl_image_desc input = {.struct_size = sizeof input, tested->flags, .width = SIDE, SIDE, 1};
    CHECK_OK(tl_format_parse(tested->format, &input.format));
    bool is_right = true;
    for (int is_down = 0; is_down < 2; is_down++) {
        tl_pipeline *pipeline =
            make_pipeline(tested, is_down ? SIDE - 1 : SHRUNK, is_down ? SHRUNK : SIDE);
        job one = make_job(on, pipeline, &input);
        const tl_image *from = one.from.image;
        CHECK_OK(tl_run_images(on->gpu, pipeline, &from, &one.to.image, 1, NULL));
        is_right &= finish_job(&one);
        tl_pipeline_free(pipeline);
    }
    return is_right;
}

static size_t count_programs(void) {
    const tl_gpu_program_counts counts = tl_gpu_count_programs();
    return counts.compiled + counts.loaded;
}

static bool check_case(trial *on, size_t number, int64_t shapes) {
    enum { ENOUGH_FAILURES = 3, BATCH_EVERY = 10 };
    const size_t before = count_programs();
    int failures = 0;
    for (int64_t i = 1; i <= shapes && failures < ENOUGH_FAILURES; i++) {
        on->seed = tl_hash(&i, sizeof i, number);
        failures += !check_shape(on, &CASES[number], i % BATCH_EVERY ? 1 : BATCH);
    }
    if (CASES[number].flags & TL_IMAGE_PREMULTIPLIED) /* a pixel is a word: bands are spread */
        failures += !check_shared_weights(on, &CASES[number]);
    /* Sizes must not key programs. Under CUDA a batch has a program of its own. */
    const size_t programs = count_programs() - before;
    const bool is_right = !failures && programs <= 2 * FEW_PROGRAMS;
    printf("%s case %zu on %s: %" PRId64 " shapes, %zu programs\n", is_right ? "passed" : "FAILED",
           number, tl_context_device(on->gpu), shapes, programs);
    fflush(stdout);
    return is_right;
}

int main(int count, char **arguments) {
    const char *choice = count > 1 ? arguments[1] : "basic";
    const int64_t shapes = number_at(count, arguments, 2, DEFAULT_SHAPES);
    const int64_t side = number_at(count, arguments, 3, DEFAULT_SIDE);
    const int64_t shard = number_at(count, arguments, 4, 0);
    const int64_t shards = tl_max(1, number_at(count, arguments, 5, 1));
    set_variable("TRILOBE_CPU", "c");
    int failures = 0, done = 0;
    for (size_t i = 0; test_device(i); i++) {
        if (strcmp(test_device(i), "cpu") == 0)
            continue;
        trial on = {open_context("cpu"), open_context(test_device(i)), side, 0};
        for (size_t number = 0; number < TL_COUNT(CASES); number++) {
            if (!is_chosen_case(choice, number, BASIC_CASES) || (int64_t)number % shards != shard)
                continue;
            failures += !check_case(&on, number, shapes);
            done++;
        }
        tl_context_free(on.cpu);
        tl_context_free(on.gpu);
    }
    if (done == 0)
        skip_test("there is no CUDA or OpenCL device, or no such case");
    return failures > 0;
}
