#include "support/cases.h"

#include "base/numbers.h"

#include <string.h>

typedef struct drawing {
    uint64_t *seed;
    int64_t side;
    tl_image_desc image; /* what the next step gets */
    tl_text text;
} drawing;

static int between(drawing *draw, int64_t low, int64_t high) {
    return (int)random_between(draw->seed, low, high);
}

static bool one_in(drawing *draw, int count) {
    return between(draw, 1, count) == 1;
}

/* One of the words in "a b c". */
static void say_one(drawing *draw, const char *before, const char *words) {
    int count = 1;
    for (const char *space = words; (space = strchr(space, ' ')); space++)
        count++;
    for (int skip = between(draw, 0, count - 1); skip > 0; skip--)
        words += strcspn(words, " ") + 1;
    tl_text_print(&draw->text, "%s%.*s", before, (int)strcspn(words, " "), words);
}

static void maybe_say(drawing *draw, int chance, const char *before, const char *words) {
    if (one_in(draw, chance))
        say_one(draw, before, words);
}

static void say_number(drawing *draw, const char *before, int number) {
    tl_text_print(&draw->text, "%s%d", before, number);
}

static int draw_side(drawing *draw) {
    if (one_in(draw, 6))
        return between(draw, 1, 9);
    const int side = between(draw, 1, draw->side);
    return one_in(draw, 3) ? (int)tl_round_up(side, 16) : side;
}

/* Fast paths look for round ratios, and strong ones. */
static int resized_side(drawing *draw, int64_t side) {
    switch (between(draw, 0, 9)) {
    case 0: return (int)side;
    case 1:
    case 2: return (int)tl_max(side / 2, 1);
    case 3: return (int)tl_max(side / between(draw, 3, 40), 1);
    case 4: return (int)tl_min(side * between(draw, 2, 3), 2 * draw->side);
    default: return draw_side(draw);
    }
}

static void draw_resize(drawing *draw) {
    const tl_image_desc *image = &draw->image;
    if (one_in(draw, 5)) {
        say_one(draw, "--resize ", "50% 50% 200% 25% 150% 33.3% 91%");
    } else {
        say_number(draw, "--resize ", resized_side(draw, image->width));
        say_number(draw, "x", resized_side(draw, image->height));
        if (image->kind == TL_KIND_3D && one_in(draw, 2))
            say_number(draw, "x", between(draw, 1, 6));
        maybe_say(draw, 5, ",fit=", "cover cover pad inside");
    }
    maybe_say(draw, 2, ",filter=",
              "bicubic bilinear hamming box nearest lanczos2 lanczos4 mitchell mks2013 mks2021");
    maybe_say(draw, 4, ",", "edge=mirror edge=clamp match=pillow12 match=torchvision");
    maybe_say(draw, 6, ",", "light=linear light=2.2 precision=high");
    if (one_in(draw, 8))
        tl_text_print(&draw->text, ",region=%g:%g:%g:%g", 0.13 * (double)image->width,
                      0.25 * (double)image->height, 0.9 * (double)image->width,
                      (double)image->height);
}

/* Long rows that are halved have a kernel of their own. */
static void draw_halving(drawing *draw) {
    const int margin = one_in(draw, 3) ? between(draw, 1, 7) : 0;
    say_number(draw, "--resize ", (int)draw->image.width / 2 - margin);
    say_number(draw, "x", resized_side(draw, draw->image.height));
    maybe_say(draw, 2, ",filter=", "bicubic bilinear hamming lanczos2 lanczos4 mitchell mks2013");
    maybe_say(draw, 4, ",", "edge=mirror edge=clamp match=pillow12 match=torchvision");
    if (margin)
        tl_text_print(&draw->text, ",region=%d:0:%d:%d", margin, (int)draw->image.width - margin,
                      (int)draw->image.height);
}

/* The vertical pass comes first, on rows of several strips, with few taps or with hundreds. */
static void draw_tall(drawing *draw) {
    const int ratio = one_in(draw, 2) ? between(draw, 2, 12) : between(draw, 10, 150);
    say_number(draw, "--resize ", (int)draw->image.width - between(draw, 0, 9));
    say_number(draw, "x", (int)draw->image.height / ratio + between(draw, 1, 3));
    maybe_say(draw, 2, ",filter=", "bicubic bilinear box lanczos4 mks2021");
    maybe_say(draw, 3, ",", "edge=mirror light=linear light=linear precision=high");
}

static void draw_move(drawing *draw) {
    if (one_in(draw, 3)) {
        say_one(draw, "--flip ", "horizontal vertical");
        return;
    }
    const int margin = one_in(draw, 3) ? 20 : 0;
    const int width = between(draw, 1, draw->image.width + margin);
    const int height = between(draw, 1, draw->image.height + margin);
    const int x = between(draw, -margin, draw->image.width - width + margin);
    const int y = between(draw, -margin, draw->image.height - height + margin);
    tl_text_print(&draw->text, "--crop %dx%d%+d%+d,fill=#c8643280", width, height, x, y);
}

static tl_format draw_any_format(drawing *draw) {
    const int order = between(draw, TL_ORDER_R, TL_ORDER_GRAYA);
    const int type = between(draw, TL_TYPE_UNORM8, TL_TYPE_BFLOAT16);
    if (tl_format_bytes(TL_FORMAT(order, type)))
        return TL_FORMAT(order, type);
    return TL_FORMAT(order % 2 ? TL_ORDER_RGB : TL_ORDER_RGBX, type); /* a packed type */
}

static tl_format draw_format(drawing *draw, int odd_chance) {
    static const tl_order orders[] = {TL_ORDER_GRAY, TL_ORDER_GRAY, TL_ORDER_GRAYA, TL_ORDER_RGB,
                                      TL_ORDER_RGB,  TL_ORDER_RGB,  TL_ORDER_RGBA,  TL_ORDER_BGRA};
    if (one_in(draw, odd_chance))
        return draw_any_format(draw);
    const tl_order order = orders[between(draw, 0, TL_COUNT(orders) - 1)];
    return TL_FORMAT(order, !one_in(draw, 3)  ? TL_TYPE_UNORM8
                            : one_in(draw, 2) ? TL_TYPE_UNORM16
                                              : TL_TYPE_FLOAT);
}

static void draw_point(drawing *draw) {
    const tl_format format = draw_format(draw, 2);
    switch (between(draw, 0, 7)) {
    case 7: say_one(draw, "--levels ", "20:230 0.9:0.1 auto -100:1000"); break;
    case 0: say_one(draw, "--gray=", "bt601 bt709 average"); break;
    case 1: say_one(draw, "--flatten=", "white #3080c0"); break;
    case 2: say_one(draw, "--threshold ", "50% 100 0.3 12%,invert=yes"); break;
    case 3:
        say_one(draw, "--normalize ", "imagenet clip");
        maybe_say(draw, 2, ",", "type=half type=bfloat16 layout=hwc");
        break;
    default:
        tl_text_print(&draw->text, "--convert %s:%s", tl_order_name(TL_FORMAT_ORDER(format)),
                      tl_type_name(TL_FORMAT_TYPE(format)));
        maybe_say(draw, 4, ",alpha=", "straight premultiplied");
    }
}

static void draw_window_edge(drawing *draw) {
    maybe_say(draw, 2, ",edge=", "clamp wrap zero blank");
}

static void draw_mask(drawing *draw) {
    enum { LONGEST = 15 };
    const int reach = one_in(draw, 4) ? LONGEST / 2 : 2;
    const int width = 2 * between(draw, 0, reach) + 1;
    const int height = one_in(draw, 2) ? width : 2 * between(draw, 0, reach) + 1;
    const bool is_separable = one_in(draw, 3), is_real = one_in(draw, 3);
    const int largest = is_separable || !one_in(draw, 4) ? 5 : one_in(draw, 2) ? 300 : 99999;
    int row[LONGEST];
    for (int i = 0; i < LONGEST; i++)
        row[i] = between(draw, -2, 6);
    tl_text_print(&draw->text, "--convolve '");
    for (int j = 0; j < height; j++) {
        const int column = between(draw, -1, 4);
        for (int i = 0; i < width; i++)
            say_number(draw,
                       i   ? " "
                       : j ? ";"
                           : "",
                       is_separable ? column * row[i] : between(draw, -largest / 2, largest));
    }
    tl_text_print(&draw->text, "'");
    if (is_real)
        tl_text_print(&draw->text, ",divisor=%.9f", width * height * largest * 0.3141592653);
}

static void draw_stencil(drawing *draw) {
    if (one_in(draw, 2))
        say_one(draw, "--convolve ", "lowpass5 highpass5 laplacian emboss sobel-x sobel-y");
    else
        draw_mask(draw);
    maybe_say(draw, 4, ",offset=", "128 -3 0.25");
    draw_window_edge(draw);
}

static void draw_blur(drawing *draw) {
    switch (between(draw, 0, 3)) {
    case 3: say_one(draw, "--median ", "1 1 2 2 3 6"); return;
    case 0: say_one(draw, "--box-blur ", "1 1 2 3 5 7 8 20 130"); break;
    case 1: say_one(draw, "--blur ", "0.4 1 1.5 2 3.3 8 20"); break;
    default:
        say_one(draw, "--sharpen ", "0.6 1 2 9");
        maybe_say(draw, 2, ",", "amount=0.6 amount=3 threshold=4");
    }
    draw_window_edge(draw);
}

static void draw_threshold(drawing *draw) {
    say_one(draw, "--threshold ",
            "otsu otsu sauvola sauvola sauvola,window=3 sauvola,window=51,k=-0.1 "
            "sauvola,window=301");
    maybe_say(draw, 4, ",invert=", "yes");
}

static void draw_warp(drawing *draw) {
    if (one_in(draw, 4)) {
        say_one(draw, "--affine ", "1.3:0.2:-5:0.1:0.8:3.5 0.3:0:0:0:0.21:2 -1:0:40.25:0.5:3:-9");
    } else {
        say_one(draw, "--rotate ", "90 270 180 45 -1.5 33.3 200 0.01");
        maybe_say(draw, 2, ",canvas=", "same");
    }
    say_one(draw, ",filter=", "nearest bilinear bicubic lanczos3");
    maybe_say(draw, 2, ",", "edge=clamp edge=mirror fill=#20c0ff90");
}

static void draw_tone(drawing *draw) {
    switch (between(draw, 0, 5)) {
    case 0: say_one(draw, "--", "equalize autocontrast contrast=0.4 contrast=1.7"); break;
    case 1: say_one(draw, "--", "invert posterize=3 solarize=100 brightness=1.3"); break;
    case 2: say_one(draw, "--", "saturation=0.3 saturation=2 hue=0.1 hue=-0.37"); break;
    case 3: say_one(draw, "--sharpness ", "0.1 1.9 5"); break;
    case 4: say_one(draw, "--blur ", "0.3,match=pillow 1.7,match=pillow 12,match=pillow"); break;
    default:
        say_one(draw, "--separable ", "0.25:0.5:0.25 1:2:-3:0.5:0.3,down=1 0.7,down=0.1:1:0.3");
    }
}

static void draw_matched_move(drawing *draw) {
    switch (between(draw, 0, 5)) {
    case 0:
        tl_text_print(&draw->text, "--crop %dx%d-7-3", draw_side(draw), draw_side(draw));
        say_one(draw, ",edge=", "clamp mirror reflect wrap");
        return;
    case 1:
    case 2:
        say_number(draw, "--resize ", resized_side(draw, draw->image.width));
        say_number(draw, "x", resized_side(draw, draw->image.height));
        say_one(draw, ",match=opencv,filter=", "bilinear bilinear box nearest");
        maybe_say(draw, 4, ",fit=", "pad cover");
        return;
    case 3: say_one(draw, "--rotate ", "17,match=pillow -100,match=pillow,canvas=same"); break;
    default:
        say_one(
            draw, "--transform ",
            "1:0.3:0:0:1:0 1:0:-9.5:0:1:4 0.9:0.1:3:-0.2:1.1:5:0.001:-0.002 1:0:0:0:1:0:-0.05:0");
    }
    say_one(draw, ",filter=", "nearest bilinear bicubic");
    maybe_say(draw, 2, ",", "fill=#20c0ff90");
}

static void draw_any(drawing *draw) {
    static void (*const kinds[])(drawing *) = {
        draw_resize,  draw_resize, draw_move,      draw_point, draw_point, draw_stencil,
        draw_stencil, draw_blur,   draw_threshold, draw_warp,  draw_tone,  draw_matched_move};
    kinds[between(draw, 0, TL_COUNT(kinds) - 1)](draw);
}

/* Chains that a GPU runs as one kernel. */
static void draw_fused(drawing *draw) {
    if (one_in(draw, 2)) {
        draw_resize(draw);
        say_one(draw, " ", "--normalize=clip --normalize=imagenet,type=half --gray --flatten");
        return;
    }
    maybe_say(draw, 2, "--gray=", "average bt601");
    for (int count = between(draw, 2, 3); count > 0; count--) {
        say_one(draw, " --convolve ", "lowpass5 highpass5 laplacian emboss sobel-x");
        maybe_say(draw, 3, ",edge=", "clamp zero blank");
    }
    maybe_say(draw, 3, " --threshold ", "100");
}

static void say_for_each_band(drawing *draw, const char *before) {
    for (uint32_t band = 0; band < tl_format_channels(draw->image.format); band++)
        say_number(draw, band ? ":" : before, between(draw, 1, 100));
}

static void draw_for_bands(drawing *draw) {
    static void (*const kinds[])(drawing *) = {draw_resize,  draw_resize, draw_resize, draw_move,
                                               draw_stencil, draw_blur,   draw_warp};
    switch (between(draw, 0, 11)) {
    case 0:
        say_one(draw, "", "--convert=:float --convert=:unorm16 --levels=auto --levels=9:99");
        break;
    case 1: say_for_each_band(draw, "--normalize mean="); break;
    case 2:
        say_for_each_band(draw, one_in(draw, 2) ? "--crop 90x70-9-5,fill=" : "--rotate 20,fill=");
        break;
    default: kinds[between(draw, 0, TL_COUNT(kinds) - 1)](draw);
    }
}

static const struct {
    const char *name;
    void (*draw)(drawing *);
    int most_steps, odd_format_chance; /* the chance is 0 for data and bands */
} SUITES[] = {
    {"resize", draw_resize, 1, 10}, {"move", draw_move, 2, 4},
    {"point", draw_point, 2, 2},    {"stencil", draw_stencil, 1, 8},
    {"blur", draw_blur, 1, 8},      {"threshold", draw_threshold, 1, 6},
    {"warp", draw_warp, 1, 8},      {"fused", draw_fused, 1, 20},
    {"chain", draw_any, 5, 4},      {"bands", draw_for_bands, 3, 0},
    {"tone", draw_tone, 2, 10},     {"matched", draw_matched_move, 1, 8},
    {"halve", draw_halving, 1, 50}, {"tall", draw_tall, 1, 4},
};

const char *suite_name(size_t index) {
    return index < TL_COUNT(SUITES) ? SUITES[index].name : NULL;
}

static tl_image_desc draw_image(drawing *draw, int odd_format_chance) {
    tl_image_desc image = {.struct_size = sizeof image, .slices = 1};
    image.format = draw_format(draw, odd_format_chance ? odd_format_chance : 1000);
    image.flags = one_in(draw, 4) ? TL_IMAGE_PREMULTIPLIED : 0;
    if (!odd_format_chance) {
        const int bands = one_in(draw, 6) ? between(draw, 17, 34) : between(draw, 0, 16);
        image.flags = TL_IMAGE_DATA;
        if (bands > 1)
            image.format =
                TL_FORMAT(TL_ORDER_WITH_BANDS(TL_ORDER_GRAY, bands), TL_FORMAT_TYPE(image.format));
    }
    image.width = draw_side(draw);
    image.height = draw_side(draw);
    if (one_in(draw, 12)) { /* long and thin, for long filters */
        const bool is_wide = one_in(draw, 2);
        *(is_wide ? &image.width : &image.height) *= 20;
        *(is_wide ? &image.height : &image.width) = between(draw, 1, 20);
    } else if (one_in(draw, 8)) {
        image.kind = (uint32_t)between(draw, TL_KIND_2D_ARRAY, TL_KIND_3D);
        image.slices = between(draw, 2, 4);
    }
    return image;
}

/* Tries one more step. Combinations that are refused, or grow too large, are simply not kept. */
static bool try_step(drawing *draw, void (*draw_step)(drawing *), test_case *drawn,
                     tl_pipeline **pipeline) {
    const size_t before = draw->text.length;
    tl_image_desc output = {.struct_size = sizeof output};
    tl_pipeline *longer;
    draw_step(draw);
    tl_text_print(&draw->text, " ");
    CHECK_OK(tl_pipeline_create(&longer));
    if (draw->text.length >= sizeof drawn->steps ||
        tl_pipeline_parse(longer, draw->text.data) != TL_OK ||
        tl_pipeline_output(longer, &drawn->input, &output) != TL_OK ||
        output.width * output.height > 8 * draw->side * draw->side + 4096) {
        draw->text.length = before;
        tl_pipeline_free(longer);
        return false;
    }
    memcpy(drawn->steps, draw->text.data, draw->text.length + 1);
    draw->image = output;
    tl_pipeline_free(*pipeline);
    *pipeline = longer;
    return true;
}

test_case draw_case(const char *suite, uint64_t *seed, int64_t side, tl_pipeline **pipeline) {
    size_t index = 0;
    while (suite_name(index) && strcmp(suite_name(index), suite) != 0)
        index++;
    CHECK(suite_name(index) != NULL);
    drawing draw = {.seed = seed, .side = side};
    test_case drawn = {0};
    for (*pipeline = NULL; !*pipeline;) {
        drawn.input = draw_image(&draw, SUITES[index].odd_format_chance);
        if (SUITES[index].draw == draw_halving) {
            drawn.input.width = 2 * (int64_t)between(&draw, 350, 600);
            drawn.input.height = between(&draw, 1, 20);
        } else if (SUITES[index].draw == draw_tall) {
            drawn.input.width = between(&draw, 10, 140);
            drawn.input.height = between(&draw, 200, 600);
        }
        draw.image = drawn.input;
        const int most = SUITES[index].most_steps;
        for (int steps = between(&draw, most > 2 ? 2 : 1, most), tries = 0; steps && tries < 12;
             tries++)
            steps -= try_step(&draw, SUITES[index].draw, &drawn, pipeline);
    }
    tl_free(draw.text.data);
    return drawn;
}
