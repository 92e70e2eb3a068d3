/* Draws the sample picture: a balloon over hills, with the sharp edges, smooth skies and fine rings
 * that show what a filter does. It is drawn at three times the size, and shrunk. */
#include <trilobe/trilobe.h>

#include <math.h>
#include <stdio.h>

enum { WIDTH = 3 * 640, HEIGHT = 3 * 360, HILLS = 4 };

typedef struct colour {
    double red, green, blue;
} colour;

static colour mix(colour a, colour b, double share) {
    share = fmin(fmax(share, 0), 1);
    return (colour){a.red + (b.red - a.red) * share, a.green + (b.green - a.green) * share,
                    a.blue + (b.blue - a.blue) * share};
}

static colour sky(double x, double y) {
    const colour plain = mix((colour){40, 90, 170}, (colour){255, 205, 150}, y * 1.5);
    const double from_sun = hypot(x - 1.35, y - 0.36);
    const double ring = 0.5 + 0.5 * cos(900 * from_sun * from_sun);
    return mix(plain, (colour){255, 250, 215}, from_sun < 0.07 ? 1 : ring * (1 - from_sun / 0.4));
}

static colour with_hills(colour behind, double x, double y) {
    for (int hill = 0; hill < HILLS; hill++) {
        const double crest =
            0.6 + 0.09 * hill + 0.05 * sin(x * (7 - hill) + 2 * hill) + 0.012 * sin(23 * x + hill);
        const double furrow = hill == HILLS - 1 && sin(260 * (y - crest) + 30 * x) > 0 ? 0.3 : 0;
        if (y > crest)
            behind = mix((colour){120, 140, 170}, (colour){20, 80, 45}, hill / 3.0 - furrow);
    }
    return behind;
}

static colour with_balloon(colour behind, double x, double y) {
    static const colour gores[] = {{215, 45, 50}, {255, 245, 230}, {250, 180, 30}, {25, 50, 100}};
    const double across = (x - 0.58) / 0.2, down = (y - 0.31) / 0.2; /* in its own radii */
    const double half_width = down < 0.6 ? sqrt(fmax(1 - down * down, 0)) : 1.25 - 0.75 * down;
    if (down < 1.4 && fabs(across) < half_width) {
        const double turn = asin(across / half_width);
        return mix(gores[(int)(4 * turn + 8) % 4], (colour){0, 0, 20}, 0.2 - 0.2 * turn);
    }
    if (down > 1.4 && down < 1.65 && fabs(fabs(across) - (0.58 - 0.28 * down)) < 0.012)
        return (colour){40, 30, 25};
    return down > 1.65 && down < 1.88 && fabs(across) < 0.14 ? (colour){110, 70, 35} : behind;
}

static void draw(unsigned char *pixels) {
    for (int row = 0; row < HEIGHT; row++)
        for (int column = 0; column < WIDTH; column++) {
            const double x = (double)column / HEIGHT, y = (double)row / HEIGHT;
            const colour here = with_balloon(with_hills(sky(x, y), x, y), x, y);
            *pixels++ = (unsigned char)lround(here.red);
            *pixels++ = (unsigned char)lround(here.green);
            *pixels++ = (unsigned char)lround(here.blue);
        }
}

int main(int count, char **arguments) {
    static unsigned char pixels[WIDTH * HEIGHT * 3];
    if (count != 2) {
        fprintf(stderr, "usage: draw_sample OUTPUT\n");
        return 2;
    }
    draw(pixels);
    const tl_image_desc desc = {.struct_size = sizeof desc,
                                .format = TL_FORMAT(TL_ORDER_RGB, TL_TYPE_UNORM8),
                                .width = WIDTH,
                                .height = HEIGHT};
    tl_context *context = NULL;
    tl_pipeline *shrink = NULL;
    tl_image *image = NULL;
    tl_source *source = NULL;
    tl_sink *sink = NULL;
    const int failed =
        tl_context_create(NULL, &context) || tl_pipeline_create(&shrink) ||
        tl_pipeline_add(shrink, "resize", "640x360") || tl_image_wrap(&desc, pixels, &image) ||
        tl_source_from_image(image, &source) || tl_sink_to_path(arguments[1], &sink) ||
        tl_run(context, shrink, source, sink, NULL);
    if (failed)
        fprintf(stderr, "draw_sample: %s\n", tl_error_message());
    tl_sink_free(sink);
    tl_source_free(source);
    tl_image_free(image);
    tl_pipeline_free(shrink);
    tl_context_free(context);
    return failed;
}
