/* An affine map, in blocks whose footprints stay in the cache. Vector kernels know nothing of
 * edges or of sample types: where a footprint leaves the image, or must become floats, they are
 * given a patch that was made from it. */
#include "cpu/c/warp.h"
#include "cpu/stages/kinds.h"
#include "cpu/stages/window.h"
#include "plan/bands.h"
#include "plan/skew.h"

#include <stdlib.h>

enum {
    PATCH_BYTES = 64 << 10,
    PATCH_SIDE = 1024,
    SPARSE_PATCH = 256, /* more of a patch's pixels for each output, and plain C is faster */
    SPARSE_FETCH = 8,   /* and than this, it is not asked for ahead of time */
    SPLIT_UNIT = 16     /* pixels: whole vectors, for every instruction set */
};

typedef struct warp_tables {
    const tl_filter_kernels *kernels;
    tl_warp warp; /* the stage's, with slack after `fixed` */
    uint32_t fill[TL_MOST_BANDS];
    tl_warp_kernel kernel;
    bool is_real, converts;
    bool rounds_fill;           /* the kernel's sums of it may be off in their last bit */
    size_t patch, floats, sums; /* in scratch */
} warp_tables;

static bool is_quarter_turn(const tl_warp *warp) {
    const int64_t one = (int64_t)1 << TL_WARP_BITS;
    return warp->u_per_x == 0 && warp->v_per_y == 0 && llabs(warp->u_per_y) == one &&
           llabs(warp->v_per_x) == one;
}

static tl_status prepare(tl_cpu_setup *setup) {
    const tl_stage *stage = setup->stage;
    const tl_warp *warp = stage->kind == TL_STAGE_DESKEW ? &stage->deskew.warp : &stage->warp;
    const tl_pixel pixel = setup->stage->in.pixel;
    warp_tables *tables = tl_arena_allocate(setup->arena, 1, sizeof *tables);
    if (!tables)
        return TL_ERROR_MEMORY;
    const tl_filter_kernels *kernels = tables->kernels = tl_filter_kernels_for(setup->isa);
    const bool has_bands = pixel.channels > TL_MAX_CHANNELS;
    const tl_warp_kernels *warps = has_bands ? &kernels->warp_bands : &kernels->warp;
    tables->warp = *warp;
    for (int c = 0; c < pixel.channels; c++)
        tables->fill[c] = tl_fill_word(setup->stage, warp->fill, c);
    if (warp->taps == 1) {
        tables->kernel = is_quarter_turn(warp) ? warps->turn : warps->nearest;
    } else if (warp->fixed) {
        const size_t bytes = (size_t)(TL_WARP_PHASES + 1) * (size_t)warp->taps * sizeof(int16_t);
        void *copy = tl_arena_allocate(setup->arena, bytes + TL_ROW_SLACK, 1);
        if (!copy)
            return TL_ERROR_MEMORY;
        tables->warp.fixed = memcpy(copy, warp->fixed, bytes);
        tables->kernel = warps->fixed;
    } else {
        tables->kernel = warps->real;
        tables->is_real = true;
        tables->converts = pixel.sample != TL_F32 || warp->alpha == TL_ALPHA_WEIGHTED;
        for (int c = 0; c < pixel.channels; c++)
            tables->rounds_fill |= pixel.sample == TL_F32 && tables->fill[c];
        tables->floats = tl_cpu_reserve(setup, PATCH_BYTES, 1);
        tables->sums = tl_cpu_reserve(setup, (size_t)TL_WARP_BLOCK * (TL_WARP_BLOCK + 1),
                                      (size_t)pixel.channels * sizeof(float));
    }
    tables->patch = tl_cpu_reserve(setup, PATCH_BYTES, 1);
    setup->tables = tables;
    setup->method = tables->kernel ? "in blocks" : NULL;
    setup->batch_rows = tables->kernel ? TL_WARP_BLOCK : 1;
    setup->wants_whole = setup->skips = true;
    return TL_OK;
}

/* ---- Footprints --------------------------------------------------------------------------- */

/* The input pixels that the taps of `part` of the output read, before edges. */
static tl_rect footprint_of(const tl_warp *warp, tl_rect part) {
    int64_t left = INT64_MAX, top = INT64_MAX, right = INT64_MIN, bottom = INT64_MIN;
    for (int corner = 0; corner < 4; corner++) {
        const int64_t x = part.x + (corner & 1) * (part.width - 1);
        const int64_t y = part.y + (corner >> 1) * (part.height - 1);
        const int64_t u = tl_warp_floor(tl_warp_u(warp, x, y));
        const int64_t v = tl_warp_floor(tl_warp_v(warp, x, y));
        left = tl_min(left, u), right = tl_max(right, u);
        top = tl_min(top, v), bottom = tl_max(bottom, v);
    }
    const int lead = tl_warp_lead(warp->taps);
    return (tl_rect){left - lead, top - lead, right - left + warp->taps, bottom - top + warp->taps};
}

static tl_rect inside_of(tl_rect area, const tl_view *image) {
    const int64_t x = tl_max(area.x, 0), y = tl_max(area.y, 0);
    return (tl_rect){x, y, tl_max(tl_min(area.x + area.width, image->width) - x, 0),
                     tl_max(tl_min(area.y + area.height, image->height) - y, 0)};
}

/* Whether kernels may read it where it lies: with slack, and by 32-bit offsets. */
static bool is_readable(tl_rect area, const tl_view *image) {
    const tl_rect inside = inside_of(area, image);
    if (inside.width < area.width || inside.height < area.height)
        return false;
    const int64_t stride = llabs(image->y_stride);
    const int64_t rows_after = image->y_stride < 0 ? area.y : image->height - area.y - area.height;
    const int64_t pixels_after = image->width - area.x - area.width;
    return rows_after * stride + pixels_after * tl_pixel_bytes(image->pixel) >= TL_ROW_SLACK &&
           stride <= (INT32_MAX - tl_view_row_bytes(image)) / area.height;
}

/* The input of the part that is one block to the right, unless it is too thinly spread. */
static tl_warp_ahead ahead_of(const tl_cpu_band *band, tl_rect part) {
    const tl_view *image = band->whole;
    part.x += TL_WARP_BLOCK;
    part.width = tl_min(part.width, band->stage->out.width - part.x);
    if (part.width <= 0 || tl_view_row_bytes(image) * image->height < TL_FETCHED_IMAGE_BYTES / 4)
        return (tl_warp_ahead){0};
    const tl_rect inside =
        inside_of(footprint_of(&((const warp_tables *)band->tables)->warp, part), image);
    const int64_t bytes = tl_pixel_bytes(image->pixel), pixels = inside.width * inside.height;
    if (!pixels || pixels > SPARSE_FETCH * part.width * part.height)
        return (tl_warp_ahead){0};
    return (tl_warp_ahead){tl_view_row(image, inside.y, 0) + inside.x * bytes, image->y_stride,
                           inside.width * bytes, inside.height,
                           tl_divide_up(inside.height, part.height)};
}

/* ---- Patches ------------------------------------------------------------------------------ */

/* Makes all of `count` pixels like the first. */
static void repeat_pixel(uint8_t *row, int64_t count, int64_t bytes) {
    for (int64_t done = 1; done < count; done *= 2)
        memcpy(row + done * bytes, row, (size_t)(tl_min(done, count - done) * bytes));
}

INLINE void pick_columns(const uint8_t *row, const int32_t *columns, uint8_t *out, int64_t count,
                         int64_t bytes) {
    for (int64_t i = 0; i < count; i++)
        memcpy(out + i * bytes, row + columns[i] * bytes, (size_t)bytes);
}

static void copy_columns(const uint8_t *row, const int32_t *columns, uint8_t *out, int64_t count,
                         int64_t bytes) {
    switch (bytes) { /* a constant size makes each copy a move or two */
    case 1: pick_columns(row, columns, out, count, 1); break;
    case 2: pick_columns(row, columns, out, count, 2); break;
    case 3: pick_columns(row, columns, out, count, 3); break;
    case 4: pick_columns(row, columns, out, count, 4); break;
    case 6: pick_columns(row, columns, out, count, 6); break;
    case 8: pick_columns(row, columns, out, count, 8); break;
    case 12: pick_columns(row, columns, out, count, 12); break;
    case 16: pick_columns(row, columns, out, count, 16); break;
    default: pick_columns(row, columns, out, count, bytes);
    }
}

/* Copies `area` as the edge mode extends the image, into tight rows. */
static void make_patch(const warp_tables *tables, const tl_view *image, tl_rect area,
                       uint8_t *patch) {
    const tl_warp *warp = &tables->warp;
    const int64_t bytes = tl_pixel_bytes(image->pixel), stride = area.width * bytes;
    const tl_rect inside = inside_of(area, image);
    const int64_t before = tl_min(inside.x - area.x, area.width), after = before + inside.width;
    const bool fills = warp->edge == TL_EDGE_ZERO;
    int32_t columns[PATCH_SIDE];
    if (fills) {
        for (int c = 0; c < image->pixel.channels; c++)
            tl_set_word(patch, image->pixel.sample, c, tables->fill[c]);
        repeat_pixel(patch, area.width * area.height, bytes);
    } else {
        for (int64_t i = 0; i < area.width; i++)
            columns[i] = tl_edge_index((int32_t)(area.x + i), (int32_t)image->width, warp->edge);
    }
    for (int64_t j = 0, last = -1; j < area.height; j++) {
        const int64_t y = tl_edge_index((int32_t)(area.y + j), (int32_t)image->height, warp->edge);
        if (y < 0)
            continue;
        const uint8_t *row = tl_view_row(image, y, 0);
        uint8_t *out = patch + j * stride;
        if (y == last) {
            memcpy(out, out - stride, (size_t)stride);
            continue;
        }
        last = y;
        if (inside.width)
            memcpy(out + before * bytes, row + inside.x * bytes, (size_t)(inside.width * bytes));
        if (!fills) {
            copy_columns(row, columns, out, before, bytes);
            copy_columns(row, columns + after, out + after * bytes, area.width - after, bytes);
        }
    }
}

/* ---- Blocks ------------------------------------------------------------------------------- */

/* `block` reads samples, and is to write the output's rows. */
static void run_in_floats(const tl_cpu_band *band, tl_rect area, tl_warp_block block) {
    const warp_tables *tables = band->tables;
    const tl_pixel pixel = block.pixel;
    const bool weighted = tables->warp.alpha == TL_ALPHA_WEIGHTED;
    if (tables->converts) {
        float *floats = (float *)(band->scratch + tables->floats);
        const int64_t samples = area.width * pixel.channels;
        for (int64_t j = 0; j < area.height; j++)
            tables->kernels->load_floats(block.source + j * block.stride, pixel, weighted,
                                         floats + j * samples, samples);
        block.source = (const uint8_t *)floats;
        block.stride = (int32_t)(samples * TL_F32);
    }
    uint8_t *const *rows = block.rows;
    const int64_t skip = block.skip, samples = (int64_t)block.width * pixel.channels;
    uint8_t *sums[TL_WARP_BLOCK];
    for (int y = 0; y < block.height; y++)
        sums[y] = band->scratch + tables->sums + y * samples * TL_F32;
    block.rows = sums;
    block.skip = 0;
    tables->kernel(&tables->warp, &block);
    for (int y = 0; y < block.height; y++) /* adding -0 changes nothing */
        tables->kernels->store_floats((const float *)sums[y], -0.0f, pixel, weighted,
                                      rows[y] + skip, samples);
}

/* `rows` are those of `part`. */
static void make_part(const tl_cpu_band *band, tl_rect part, uint8_t *const *rows) {
    const warp_tables *tables = band->tables;
    const tl_warp *warp = &tables->warp;
    const tl_view *image = band->whole;
    const int64_t bytes = tl_pixel_bytes(image->pixel), skip = part.x * bytes;
    const tl_rect area = footprint_of(warp, part), inside = inside_of(area, image);
    if (warp->edge == TL_EDGE_ZERO && !(inside.width && inside.height)) {
        tl_warp_plain(warp, tables->fill, image, part.x, part.y, 1, rows[0]);
        repeat_pixel(rows[0] + skip, part.width, bytes);
        for (int64_t y = 1; y < part.height; y++)
            memcpy(rows[y] + skip, rows[0] + skip, (size_t)(part.width * bytes));
        return;
    }
    const bool in_place = is_readable(area, image);
    if (!in_place || tables->converts) {
        const int64_t pixels = area.width * area.height;
        if (pixels > SPARSE_PATCH * part.width * part.height) {
            for (int64_t y = 0; y < part.height; y++)
                tl_warp_plain(warp, tables->fill, image, part.x, part.y + y, part.width, rows[y]);
            return;
        }
        const int64_t patch_bytes = tables->converts ? image->pixel.channels * TL_F32 : bytes;
        if (pixels * patch_bytes > PATCH_BYTES || area.width > PATCH_SIDE) {
            tl_rect first = part, second = part;
            if (part.width > tl_max(part.height, SPLIT_UNIT) || part.height == 1) {
                second.x += first.width = part.width > SPLIT_UNIT
                                              ? tl_round_up(part.width / 2, SPLIT_UNIT)
                                              : part.width / 2;
                second.width -= first.width;
            } else {
                second.y += first.height /= 2;
                second.height -= first.height;
            }
            make_part(band, first, rows);
            make_part(band, second, rows + (second.y - part.y));
            return;
        }
    }
    const int64_t one = (int64_t)1 << TL_WARP_BITS, lead = tl_warp_lead(warp->taps);
    tl_warp_block block = {.source = band->scratch + tables->patch,
                           .stride = (int32_t)(area.width * bytes),
                           .pixel = image->pixel,
                           .u = tl_warp_u(warp, part.x, part.y) - (area.x + lead) * one,
                           .v = tl_warp_v(warp, part.x, part.y) - (area.y + lead) * one,
                           .width = (int)part.width,
                           .height = (int)part.height,
                           .rows = rows,
                           .skip = skip,
                           .ahead = ahead_of(band, part)};
    if (in_place) {
        block.source = tl_view_row(image, area.y, 0) + area.x * bytes;
        block.stride = (int32_t)image->y_stride;
    } else {
        make_patch(tables, image, area, band->scratch + tables->patch);
    }
    /* A kernel of floats writes past its block, where only a later block may lie. */
    const bool spills = part.x + part.width + 2 * SPLIT_UNIT > band->stage->out.width;
    if (tables->is_real && (tables->converts || spills))
        run_in_floats(band, area, block);
    else
        tables->kernel(warp, &block);
    for (int64_t y = 0; tables->rounds_fill && !in_place && y < part.height; y++)
        tl_warp_restore_fill(warp, tables->fill, image, part.x, part.y + y, part.width, rows[y]);
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const warp_tables *tables = band->tables;
    const int64_t width = band->stage->out.width;
    if (!tables->kernel) {
        tl_warp_plain(&tables->warp, tables->fill, band->whole, 0, y, width, rows[0]);
        return;
    }
    for (int64_t x = 0; x < width; x += TL_WARP_BLOCK)
        make_part(band, (tl_rect){x, y, tl_min(TL_WARP_BLOCK, width - x), count}, rows);
}

const tl_cpu_kind tl_cpu_warp = {.prepare = prepare, .make = make};

/* ---- TL_STAGE_DESKEW: the same, with each slice's own map and fill ------------------------- */

static tl_status prepare_deskew(tl_cpu_setup *setup) {
    setup->survey_bytes = sizeof(tl_skew);
    return prepare(setup);
}

static tl_status find_skew(const tl_cpu_setup *setup, const tl_view *whole, tl_pool *pool,
                           tl_monitor *monitor, void *found) {
    (void)pool, (void)monitor;
    TL_TRY(tl_find_skew(whole, setup->stage->deskew.most_degrees, found));
    *setup->stage->deskew.found = ((const tl_skew *)found)->degrees;
    return TL_OK;
}

static void make_level(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const tl_skew *skew = band->survey;
    if (skew->degrees == 0) {
        for (int i = 0; i < count; i++)
            memcpy(rows[i], tl_view_row(band->whole, y + i, 0),
                   (size_t)tl_view_row_bytes(band->whole));
        return;
    }
    warp_tables tables = *(const warp_tables *)band->tables;
    tl_undo_skew(skew, band->whole, &tables.warp);
    memcpy(tables.fill, tables.warp.fill, sizeof tables.warp.fill);
    tables.rounds_fill = band->whole->pixel.sample == TL_F32;
    tl_cpu_band own = *band;
    own.tables = &tables;
    make(&own, y, count, rows);
}

const tl_cpu_kind tl_cpu_deskew = {
    .prepare = prepare_deskew, .survey = find_skew, .make = make_level};
