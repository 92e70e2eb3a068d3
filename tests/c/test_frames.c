/* Video frames of random layouts, sizes and pitches: plain C against the float64 formula, and every
 * device's steps against the same steps on plain C's RGB.
 *
 *     test_frames [CASES [LONGEST_SIDE [SEED]]] */
#include "api/image.h"
#include "base/numbers.h"
#include "image/yuv.h"
#include "support/trial.h"

static const char *const NAMES[] = {"nv12", "p010", "yuyv", "i420", "nv21", "uyvy",
                                    "i422", "i444", "i010", "i210", "i410"};
static const char *const STEPS[] = {"--resize 37x29,filter=bilinear --normalize imagenet",
                                    "",
                                    "--resize 24x24,fit=cover,match=pillow12",
                                    "--flip vertical",
                                    "--gray --resize 130%,filter=bicubic",
                                    "--resize 17x,light=linear",
                                    "--normalize clip"};

typedef struct frames {
    char format[96];
    tl_yuv layout;
    guarded planes[TL_YUV_MOST_PLANES];
    tl_image *image;
} frames;

static void fill_plane(const tl_yuv_layout *layout, const tl_view *plane, uint64_t *seed) {
    for (int64_t row = 0; row < plane->slices * plane->height; row++) {
        uint8_t *samples = tl_view_row(plane, row % plane->height, row / plane->height);
        for (int64_t x = 0; x < plane->width; x++)
            if (layout->sample == TL_U8)
                samples[x] = (uint8_t)random_bits(seed);
            else
                ((uint16_t *)samples)[x] =
                    (uint16_t)(random_bits(seed) % (layout->unused_bits ? 65536 : 1024));
    }
}

static void draw_frames(frames *made, const char *name, int64_t longest, tl_context *device,
                        uint64_t *seed) {
    snprintf(made->format, sizeof made->format, "%s,matrix=%s,range=%s,siting=%s", name,
             (const char *[]){"bt601", "bt709", "bt2020"}[random_between(seed, 0, 2)],
             random_between(seed, 0, 1) ? "full" : "limited",
             random_between(seed, 0, 1) ? "center" : "left");
    tl_yuv_format format;
    CHECK_OK(tl_yuv_parse(made->format, &format));
    const int64_t width = tl_round_up(random_between(seed, 1, longest), format.layout.luma_step);
    made->layout =
        tl_yuv_of(format, width, random_between(seed, 1, longest), random_between(seed, 1, 2));
    const int64_t alignment = random_between(seed, 0, 1) ? 32 : format.layout.sample;
    const bool have_own_pitches = random_between(seed, 0, 2) == 0;
    tl_image *images[TL_YUV_MOST_PLANES];
    for (int i = 0; i < format.layout.planes; i++) {
        tl_view *plane = &made->layout.planes[i];
        tl_image_desc desc = desc_of(format.layout.sample == TL_U8 ? "gray:unorm8" : "gray:unorm16",
                                     plane->width, plane->height, plane->slices);
        desc.y_stride =
            tl_round_up(tl_view_row_bytes(plane), alignment) + have_own_pitches * i * alignment;
        desc.slice_stride = 0;
        made->planes[i] = guarded_create(&desc, NULL, device);
        *plane = made->planes[i].host;
        fill_plane(&format.layout, plane, seed);
        guarded_upload(&made->planes[i]);
        images[i] = made->planes[i].image;
    }
    CHECK_OK(tl_image_from_yuv(made->format, images, (size_t)format.layout.planes, &made->image));
}

static void free_frames(frames *drawn) {
    tl_image_free(drawn->image);
    for (int i = 0; i < drawn->layout.format.layout.planes; i++)
        guarded_free(&drawn->planes[i]);
}

/* ---- The formula ---------------------------------------------------------------------------- */

static double sample_at(const tl_yuv *frame, int plane, int64_t index, int64_t y) {
    const uint8_t *row = tl_view_row(&frame->planes[plane], y, 0);
    return frame->format.layout.sample == TL_U8
               ? row[index]
               : ((const uint16_t *)row)[index] >> frame->format.layout.unused_bits;
}

static double chroma_at(const tl_yuv *frame, bool is_v, int64_t x, int64_t y) {
    const tl_yuv_layout *layout = &frame->format.layout;
    const int plane = is_v ? layout->planes - 1 : layout->planes > 1;
    const double across = layout->across_shift
                              ? ((double)x - (frame->format.siting == TL_YUV_CENTER ? 0.5 : 0)) / 2
                              : (double)x,
                 down = layout->down_shift ? ((double)y - 0.5) / 2 : (double)y;
    double sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        const int64_t i = (int64_t)floor(across) + corner % 2,
                      j = (int64_t)floor(down) + corner / 2;
        const int64_t column = tl_clamp(i, 0, (frame->width - 1) >> layout->across_shift);
        sum += (1 - fabs(across - (double)i)) * (1 - fabs(down - (double)j)) *
               sample_at(frame, plane,
                         column * layout->chroma_step + (is_v ? layout->v_at : layout->u_at),
                         tl_clamp(j, 0, frame->planes[plane].height - 1));
    }
    return sum;
}

static void check_formula(const tl_yuv *frame, const tl_view *rgb) {
    const tl_yuv_format *format = &frame->format;
    const double kr = (const double[]){0.299, 0.2126, 0.2627}[format->matrix - 1],
                 kb = (const double[]){0.114, 0.0722, 0.0593}[format->matrix - 1];
    const bool is_deep = format->layout.sample == TL_U16, is_full = format->range == TL_YUV_FULL;
    const double unit = is_deep ? 4 : 1, most = 256 * unit - 1, white = is_deep ? 65535 : 255;
    for (int64_t at = 0; at < frame->width * frame->height; at++) {
        const int64_t x = at % frame->width, y = at / frame->width;
        const double code =
            sample_at(frame, 0, x * format->layout.luma_step + format->layout.luma_at, y);
        const double luma = is_full ? code / most : (code - 16 * unit) / (219 * unit),
                     span = is_full ? most : 224 * unit;
        const double red = luma + 2 * (1 - kr) * (chroma_at(frame, true, x, y) - 128 * unit) / span,
                     blue =
                         luma + 2 * (1 - kb) * (chroma_at(frame, false, x, y) - 128 * unit) / span;
        const double exact[] = {red, (luma - kr * red - kb * blue) / (1 - kr - kb), blue};
        for (int c = 0; c < 3; c++) {
            const uint8_t *row = tl_view_row(rgb, y, 0);
            const double got = is_deep ? ((const uint16_t *)row)[3 * x + c] : row[3 * x + c];
            CHECK(fabs(got - white * fmin(fmax(exact[c], 0), 1)) < 0.6);
        }
    }
}

/* ---- Steps ---------------------------------------------------------------------------------- */

static tl_region draw_region(const tl_yuv *frame, uint64_t *seed) {
    tl_region region = {0, 0, 0, frame->width, frame->height, frame->planes->slices};
    if (random_between(seed, 0, 1))
        return region;
    region.width -= region.x = random_between(seed, 0, region.width / 2);
    region.height -= region.y = random_between(seed, 0, region.height / 2);
    region.width -= random_between(seed, 0, region.width / 3);
    region.slices -= region.slice = random_between(seed, 0, region.slices - 1);
    return region;
}

/* Several at once, so that they share launches; twice, so that those are recorded. */
static void check_case(tl_context *context, bool has_memory, int64_t number, int64_t longest,
                       uint64_t seed) {
    enum { MOST = 3 };
    const char *steps = STEPS[number % TL_COUNT(STEPS)];
    const size_t count = random_between(&seed, 0, 2) ? 1 : MOST;
    tl_context *device = has_memory && random_between(&seed, 0, 2) ? context : NULL,
               *cpu = open_context("cpu");
    tl_pipeline *pipeline = pipeline_of(steps);
    frames drawn[MOST];
    trial trials[MOST];
    tl_image *from[MOST], *to[MOST];
    for (size_t i = 0; i < count; i++) {
        draw_frames(&drawn[i], NAMES[number % TL_COUNT(NAMES)], longest, device, &seed);
        const tl_yuv *frame = &drawn[i].layout;
        const tl_region region = draw_region(frame, &seed);
        printf("%s %dx%d, %s\n", drawn[i].format, (int)frame->width, (int)frame->height, steps);
        CHECK_OK(tl_image_view(drawn[i].image, &region, &from[i]));
        tl_view whole = tl_yuv_view(frame), rgb;
        CHECK_OK(tl_view_allocate((tl_frame){whole.width, whole.height, whole.pixel}, whole.slices,
                                  &rgb));
        tl_view_copy(&whole, &rgb);
        check_formula(frame, &rgb);

        const tl_image_desc input =
            desc_of(whole.pixel.sample == TL_U8 ? "rgb:unorm8" : "rgb:unorm16", region.width,
                    region.height, region.slices);
        trials[i] = trial_create(pipeline, input, device, &seed);
        to[i] = trials[i].to.image;
        tl_image *plain;
        CHECK_OK(tl_image_create(NULL, &input, TL_MEMORY_HOST, &plain));
        tl_view part =
            tl_view_crop(&rgb, (tl_rect){region.x, region.y, region.width, region.height});
        part = tl_view_slices(&part, region.slice, region.slices);
        tl_view_copy(&part, &plain->view);
        CHECK_OK(tl_run_images(cpu, pipeline, (const tl_image *[]){plain},
                               &trials[i].expected.image, 1, NULL));
        if (!*steps) {
            CHECK_OK(tl_image_read(from[i], NULL, rgb.base, 0));
            CHECK(memcmp(rgb.base, plain->view.base,
                         (size_t)(plain->view.slice_stride * region.slices)) == 0);
        }
        tl_image_free(plain);
        tl_free(rgb.base);
    }
    for (size_t round = 0; round < (count > 1 ? 2 : 1); round++) {
        CHECK_OK(tl_run_images(context, pipeline, (const tl_image *const *)from, to, count, NULL));
        for (size_t i = 0; i < count; i++)
            trial_check(&trials[i]);
    }
    for (size_t i = 0; i < count; i++) {
        tl_image_free(from[i]);
        trial_free(&trials[i]);
        free_frames(&drawn[i]);
    }
    tl_pipeline_free(pipeline);
    tl_context_free(cpu);
}

static void check_refusals(void) {
    static uint8_t bytes[12][8];
    const tl_image_desc stack = desc_of("gray:unorm8", 8, 12, 1),
                        odd = desc_of("gray:unorm8", 8, 11, 1),
                        rgb = desc_of("rgb:unorm8", 8, 8, 1);
    tl_image *planes[3], *frame, *over;
    CHECK_OK(tl_image_wrap(&stack, bytes, &planes[0]));
    CHECK_OK(tl_image_wrap(&odd, bytes, &planes[1]));
    planes[2] = NULL;
    CHECK_FAILS(tl_image_from_yuv("nv12", planes, 2, &frame), TL_ERROR_ARGUMENT,
                "where 6 of 8 are needed");
    CHECK_FAILS(tl_image_from_yuv("nv12", planes, 3, &frame), TL_ERROR_ARGUMENT, "2 planes, not 3");
    CHECK_FAILS(tl_image_from_yuv("i420", planes, 3, &frame), TL_ERROR_ARGUMENT, "NULL");
    CHECK_FAILS(tl_image_from_yuv("i420", planes + 1, 1, &frame), TL_ERROR_ARGUMENT, "11 rows");
    CHECK_FAILS(tl_image_from_yuv("p010", planes, 1, &frame), TL_ERROR_ARGUMENT, "16 bits");
    CHECK_FAILS(tl_image_from_yuv("nv12,range=tv", planes, 1, &frame), TL_ERROR_ARGUMENT,
                "limited|full");
    CHECK_FAILS(tl_image_from_yuv("range=full", planes, 1, &frame), TL_ERROR_ARGUMENT,
                "none of nv12");
    CHECK_OK(tl_image_from_yuv("nv12", planes, 1, &frame));
    tl_image_free(planes[0]);
    tl_image_free(planes[1]);
    CHECK(tl_image_describe(frame)->height == 8 && !tl_image_handle(frame, NULL));
    CHECK_FAILS(tl_image_write(frame, NULL, bytes, 0), TL_ERROR_ARGUMENT, "read-only");
    tl_context *cpu = open_context("cpu");
    CHECK_OK(tl_image_wrap(&rgb, bytes[11], &over));
    CHECK_FAILS(tl_run_images(cpu, NULL, (const tl_image *[]){frame}, &over, 1, NULL),
                TL_ERROR_ARGUMENT, "overlaps");
    tl_context_free(cpu);
    tl_image_free(over);
    tl_image_free(frame);
}

int main(int count, char **arguments) {
    const int64_t longest = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
    const uint64_t seed = count > 3 ? strtoull(arguments[3], NULL, 10) : 0;
    check_refusals();
    for (size_t i = 0; test_device(i); i++) {
        tl_context *context = open_context(test_device(i));
        const bool is_cpu = strcmp(test_device(i), "cpu") == 0;
        const int64_t cases = count > 1                  ? strtol(arguments[1], NULL, 10)
                              : is_cpu                   ? 231
                              : can_afford_more(context) ? 33
                                                         : 7;
        for (int64_t number = (int64_t)seed; number < (int64_t)seed + cases; number++)
            check_case(context, !is_cpu, number,
                       longest      ? longest
                       : number % 5 ? 150
                                    : 1200,
                       (uint64_t)number + 1);
        tl_context_free(context);
    }
    return 0;
}
