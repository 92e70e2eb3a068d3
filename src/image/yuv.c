#include "image/yuv.h"

#include "base/numbers.h"
#include "base/text.h"

#include <stdio.h>

/* In the order of TL_YUV_NAMES. */
static const tl_yuv_layout LAYOUTS[] = {
    {2, TL_U8, 0, 1, 1, 1, 0, 2, 0, 1},  {2, TL_U8, 0, 1, 1, 1, 0, 2, 1, 0},
    {3, TL_U8, 0, 1, 1, 1, 0, 1, 0, 0},  {1, TL_U8, 0, 1, 0, 2, 0, 4, 1, 3},
    {1, TL_U8, 0, 1, 0, 2, 1, 4, 0, 2},  {2, TL_U16, 6, 1, 1, 1, 0, 2, 0, 1},
    {3, TL_U8, 0, 1, 0, 1, 0, 1, 0, 0},  {3, TL_U8, 0, 0, 0, 1, 0, 1, 0, 0},
    {3, TL_U16, 0, 1, 1, 1, 0, 1, 0, 0}, {3, TL_U16, 0, 1, 0, 1, 0, 1, 0, 0},
    {3, TL_U16, 0, 0, 0, 1, 0, 1, 0, 0}};

/* ---- Formats -------------------------------------------------------------------------------- */

bool tl_yuv_find_layout(const char *name, tl_yuv_layout *layout) {
    const int index = tl_find_choice(TL_YUV_NAMES, name);
    if (index >= 0)
        *layout = LAYOUTS[index];
    return index >= 0;
}

tl_status tl_yuv_set(tl_yuv_format *format, const char *key, const char *value) {
    static const char *const CHOICES[] = {"bt601|bt709|bt2020", "limited|full", "left|center"};
    const int index = tl_find_choice(TL_YUV_KEYS, key);
    if (index < 0)
        return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is none of " TL_YUV_KEYS, key);
    const int choice = 1 + tl_find_choice(CHOICES[index], value);
    if (!choice)
        return TL_FAIL(TL_ERROR_ARGUMENT, "%s '%s' is none of %s", key, value, CHOICES[index]);
    if (index == 0)
        format->matrix = choice;
    else if (index == 1)
        format->range = choice;
    else
        format->siting = choice;
    return TL_OK;
}

tl_status tl_yuv_parse(const char *text, tl_yuv_format *format) {
    for (*format = (tl_yuv_format){0}; *text; text += *text == ',') {
        char part[64];
        const int length = (int)tl_min((int64_t)strcspn(text, ","), sizeof part - 1);
        snprintf(part, sizeof part, "%.*s", length, text);
        text += strcspn(text, ",");
        char *value = strchr(part, '=');
        if (value) {
            *value = '\0';
            TL_TRY(tl_yuv_set(format, part, value + 1));
        } else if (!tl_yuv_find_layout(part, &format->layout)) {
            return TL_FAIL(TL_ERROR_ARGUMENT, "'%s' is none of " TL_YUV_NAMES, part);
        }
    }
    return TL_OK;
}

static double quantized(double factor, bool is_deep) {
    return is_deep ? (float)factor
                   : ldexp(rint(ldexp(factor, TL_YUV_FRACTION_BITS)), -TL_YUV_FRACTION_BITS);
}

static int32_t word_of(double factor, bool is_deep) {
    return is_deep ? (int32_t)tl_bits_of((float)factor)
                   : (int32_t)rint(ldexp(factor, TL_YUV_FRACTION_BITS));
}

static int32_t added_word(double added, bool is_deep) {
    return is_deep ? word_of(added, true) : 4 * word_of(added / 4, false);
}

static tl_yuv_factors factors_of(const tl_yuv_format *format) {
    static const double WEIGHTS[][2] = {{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}};
    const double *weights = WEIGHTS[format->matrix ? format->matrix - 1 : 0];
    const double red = weights[0], blue = weights[1], green = 1 - red - blue;
    const bool is_deep = format->layout.sample == TL_U16, is_full = format->range == TL_YUV_FULL;
    const double step = is_deep ? 4 : 1, white = is_deep ? UINT16_MAX : UINT8_MAX;
    const double black = is_full ? 0 : 16 * step, grey = 16 * 128 * step;
    const double of_chroma = white / (is_full ? 256 * step - 1 : 224 * step) / 16;
    /* What is added follows from the rounded factors, so that grey stays grey. */
    const double luma = quantized(white / (is_full ? 256 * step - 1 : 219 * step), is_deep),
                 red_v = quantized(of_chroma * 2 * (1 - red), is_deep),
                 blue_u = quantized(of_chroma * 2 * (1 - blue), is_deep),
                 green_u = quantized(-of_chroma * 2 * (1 - blue) * blue / green, is_deep),
                 green_v = quantized(-of_chroma * 2 * (1 - red) * red / green, is_deep);
    const double added = (is_deep ? 0 : 0.5) - luma * black;
    return (tl_yuv_factors){word_of(luma, is_deep),
                            word_of(red_v, is_deep),
                            word_of(green_u, is_deep),
                            word_of(green_v, is_deep),
                            word_of(blue_u, is_deep),
                            added_word(added - red_v * grey, is_deep),
                            added_word(added - (green_u + green_v) * grey, is_deep),
                            added_word(added - blue_u * grey, is_deep)};
}

/* ---- Planes --------------------------------------------------------------------------------- */

/* The samples of a plane that lie before pixel (x, y); a pair that is begun counts. */
static tl_rect samples_before(const tl_yuv_layout *layout, int plane, int64_t x, int64_t y) {
    if (plane == 0 && layout->planes > 1)
        return (tl_rect){.width = x, y};
    return (tl_rect){.width =
                         ((x + layout->across_shift) >> layout->across_shift) * layout->chroma_step,
                     (y + layout->down_shift) >> layout->down_shift};
}

tl_yuv tl_yuv_of(tl_yuv_format format, int64_t width, int64_t height, int64_t slices) {
    tl_yuv frame = {format, factors_of(&format), .width = width, height};
    for (int i = 0; i < format.layout.planes; i++) {
        const tl_rect size = samples_before(&format.layout, i, width, height);
        frame.planes[i] = tl_view_of_rows(TL_MEMORY_HOST, NULL, (tl_pixel){format.layout.sample, 1},
                                          size.width, size.height, slices, 0);
    }
    return frame;
}

size_t tl_yuv_lay_out(tl_yuv *frame, int64_t stride, const tl_view *bytes) {
    const tl_yuv_layout *layout = &frame->format.layout;
    int64_t total = 0;
    for (int i = 0; i < layout->planes; i++) {
        tl_view *plane = &frame->planes[i];
        const int shift = i > 0 && layout->planes == 3 ? layout->across_shift : 0;
        plane->memory = bytes->memory;
        plane->is_pointer = bytes->is_pointer;
        plane->base = bytes->base;
        plane->offset = bytes->offset + total;
        plane->y_stride =
            tl_max(tl_round_up(stride >> shift, layout->sample), tl_view_row_bytes(plane));
        total += plane->y_stride * plane->height;
    }
    for (int i = 0; i < layout->planes; i++)
        frame->planes[i].slice_stride = total;
    return (size_t)total;
}

tl_view tl_yuv_view(const tl_yuv *frame) {
    const tl_view *luma = frame->planes;
    return (tl_view){
        luma->memory, luma->is_pointer, luma->base,   luma->offset, {luma->pixel.sample, 3},
        frame->width, frame->height,    luma->slices, .yuv = frame};
}

tl_shape tl_yuv_shape(const tl_yuv *frame) {
    const tl_view *luma = frame->planes;
    return (tl_shape){.width = frame->width,
                      .height = frame->height,
                      .slices = luma->slices,
                      .kind = luma->slices > 1 ? TL_KIND_2D_ARRAY : TL_KIND_2D,
                      .format =
                          TL_FORMAT(TL_ORDER_RGB, luma->pixel.sample == TL_U8 ? TL_TYPE_UNORM8
                                                                              : TL_TYPE_UNORM16)};
}

tl_view tl_yuv_narrow(const tl_view *view, tl_yuv *part) {
    enum { MARGIN = 2, ALIGNMENT = 32 };
    const tl_yuv *whole = view->yuv;
    const int64_t left = tl_max(view->at.x - MARGIN, 0) & -ALIGNMENT,
                  top = tl_max(view->at.y - MARGIN, 0) & -2;
    const int64_t right = tl_min(view->at.x + view->width + MARGIN, whole->width),
                  bottom = tl_min(view->at.y + view->height + MARGIN, whole->height);
    *part = *whole;
    part->width = right - left;
    part->height = bottom - top;
    for (int i = 0; i < whole->format.layout.planes; i++) {
        const tl_rect start = samples_before(&whole->format.layout, i, left, top),
                      size = samples_before(&whole->format.layout, i, part->width, part->height);
        const tl_view slices = tl_view_slices(&whole->planes[i], view->at.slice, view->slices);
        part->planes[i] =
            tl_view_crop(&slices, (tl_rect){start.width, start.height, size.width, size.height});
    }
    const tl_view all = tl_yuv_view(part);
    return tl_view_crop(&all,
                        (tl_rect){view->at.x - left, view->at.y - top, view->width, view->height});
}

/* ---- Pixels --------------------------------------------------------------------------------- */

tl_yuv_rows tl_yuv_rows_of(const tl_view *view, int64_t y, int64_t slice) {
    const tl_yuv_layout *layout = &view->yuv->format.layout;
    const tl_view *luma = view->yuv->planes, *u = luma + (layout->planes > 1),
                  *v = luma + layout->planes - 1;
    y += view->at.y;
    slice += view->at.slice;
    tl_yuv_rows rows = {.luma = tl_view_row(luma, y, slice)};
    for (int i = 0; i < 2; i++) {
        const int64_t row = !layout->down_shift ? y
                            : i ? tl_yuv_neighbour((int32_t)y, (int32_t)u->height - 1)
                                : y / 2;
        rows.u[i] = tl_view_row(u, row, slice);
        rows.v[i] = tl_view_row(v, row, slice);
    }
    return rows;
}

static int32_t interpolate(const tl_yuv *frame, const uint8_t *const rows[2], int at, int32_t x) {
    const tl_yuv_layout *layout = &frame->format.layout;
    const int32_t weight =
        layout->across_shift * tl_yuv_neighbours_weight(x, frame->format.siting == TL_YUV_CENTER);
    const int64_t own = (int64_t)(x >> layout->across_shift) * layout->chroma_step + at,
                  other = (int64_t)tl_yuv_neighbour(x, (int32_t)(frame->width - 1) / 2) *
                              layout->chroma_step +
                          at;
    int32_t sum = 0;
    for (int i = 0; i < 2; i++)
        sum += (i ? 1 : 3) * ((4 - weight) * tl_yuv_sample(layout, rows[i], own) +
                              weight * tl_yuv_sample(layout, rows[i], other));
    return sum;
}

static void convert_row(const tl_view *from, tl_yuv_rows rows, const tl_view *to, uint8_t *out) {
    const tl_yuv *frame = from->yuv;
    const tl_yuv_layout *layout = &frame->format.layout;
    for (int32_t i = 0, x = from->at.x; i < from->width; i++, x++) {
        const int32_t y = tl_yuv_sample(layout, rows.luma,
                                        (int64_t)x * layout->luma_step + layout->luma_at),
                      u = interpolate(frame, rows.u, layout->u_at, x),
                      v = interpolate(frame, rows.v, layout->v_at, x);
        for (int c = 0; c < 3; c++) {
            const int32_t level = tl_yuv_level(&frame->factors, layout->sample, c, y, u, v);
            uint8_t *place = out + (i * to->x_stride + c * to->channel_stride);
            if (layout->sample == TL_U8)
                *place = (uint8_t)tl_clamp(level, 0, UINT8_MAX);
            else
                memcpy(place, &(uint16_t){(uint16_t)level}, TL_U16);
        }
    }
}

void tl_yuv_copy(const tl_view *from, const tl_view *to) {
    for (int64_t slice = 0; slice < from->slices; slice++)
        for (int64_t y = 0; y < from->height; y++)
            convert_row(from, tl_yuv_rows_of(from, y, slice), to, tl_view_row(to, y, slice));
}
