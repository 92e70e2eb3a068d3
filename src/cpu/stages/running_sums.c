/* Each column's sum slides down the image. Along a row those sums are accumulated, so that a
 * window is the difference of two totals. */
#include "cpu/stages/running_sums.h"

#include "cpu/stages/kinds.h"
#include "cpu/stages/window.h"

enum { DOUBLE_BITS = 52 };

/* A window much longer than its axis: a shorter one, and whole multiples of what lies outside. */
typedef struct folded_window {
    int64_t radius;
    uint32_t all;  /* further times that every pixel counts */
    uint32_t ends; /* and the first and the last */
} folded_window;

typedef struct sum_tables {
    tl_method method;
    const tl_filter_kernels *kernels;
    const tl_sum_kernels *sums;
    int planes, channels;
    folded_window x, y;
    /* In scratch. Columns have a pixel of zeros before their left pad, for the first total. */
    size_t columns[TL_MAX_PLANES], totals[TL_MAX_PLANES], starts[TL_MAX_PLANES], zero_row;
    int64_t margin; /* bytes before a plane's first column, which is aligned */
} sum_tables;

static folded_window fold(int64_t radius, int64_t size, tl_edge edge) {
    if (radius < 2 * size)
        return (folded_window){radius, 0, 0};
    if (edge == TL_EDGE_MIRROR || edge == TL_EDGE_WRAP) /* both repeat after twice the size */
        return (folded_window){radius % (2 * size), (uint32_t)(radius / (2 * size) * 4), 0};
    return (folded_window){size, 0, edge == TL_EDGE_CLAMP ? (uint32_t)(radius - size) : 0};
}

static bool is_folded(const folded_window *window) {
    return window->all || window->ends;
}

static int64_t pixel_bytes(const sum_tables *tables) {
    return (int64_t)tables->channels * tables->sums->word_bytes;
}

static const tl_sum_kernels *choose_sums(const tl_stage *stage, const sum_tables *tables) {
    const tl_pixel pixel = stage->in.pixel;
    const bool is_sauvola = stage->kind == TL_STAGE_SAUVOLA;
    const bool has_products = is_sauvola || stage->window.alpha == TL_ALPHA_WEIGHTED;
    /* More than any term, to leave room for rounding. */
    const int64_t word = tl_greatest_word(pixel.sample),
                  term = (has_products ? word : 1) * (word + 1);
    const int64_t greatest = term * tl_window_pixels(&stage->window);
    const bool is_plain = greatest >> DOUBLE_BITS || (is_sauvola && tl_pixel_bytes(pixel) > 4);
    const tl_filter_kernels *kernels = is_plain ? &tl_filter_kernels_c : tables->kernels;
    const tl_sum_kernels *sums = is_sauvola ? kernels->sauvola : kernels->box;
    const bool is_narrow = sums[TL_SUMS_NARROW].slide && !is_folded(&tables->x) &&
                           greatest < (has_products ? INT32_MAX : UINT32_MAX);
    return &sums[is_narrow ? TL_SUMS_NARROW : TL_SUMS_WIDE];
}

static uint8_t *columns_of(const tl_cpu_band *band, int plane) {
    const sum_tables *tables = band->tables;
    return band->scratch + tables->columns[plane] + tables->margin;
}

static void slide(tl_cpu_band *band, const uint8_t *entering, const uint8_t *leaving,
                  uint32_t times) {
    const sum_tables *tables = band->tables;
    void *columns[TL_MAX_PLANES] = {columns_of(band, 0), columns_of(band, tables->planes - 1)};
    tables->sums->slide(band->stage, entering, leaving, times, columns);
}

static void add_row(tl_cpu_band *band, int64_t y, uint32_t times) {
    const size_t zero_row = ((const sum_tables *)band->tables)->zero_row;
    if (times)
        slide(band, tl_edge_row(band, zero_row, y), band->scratch + zero_row, times);
}

static void start(tl_cpu_band *band) {
    const sum_tables *tables = band->tables;
    const int64_t height = band->stage->in.height;
    const int64_t bytes = tables->margin + band->stage->in.width * pixel_bytes(tables);
    for (int p = 0; p < tables->planes; p++)
        memset(band->scratch + tables->columns[p], 0, (size_t)bytes);
    tl_clear_zero_row(band, tables->zero_row);
    for (int64_t y = band->top - tables->y.radius; y <= band->top + tables->y.radius; y++)
        add_row(band, y, 1);
    for (int64_t y = 0; tables->y.all && y < height; y++)
        add_row(band, y, tables->y.all);
    add_row(band, 0, tables->y.ends);
    add_row(band, height - 1, tables->y.ends);
}

/* Starts that take in what folding left out of each window. Sums are 64-bit. */
static void unfold(const sum_tables *tables, int64_t width, const uint64_t *columns,
                   const uint64_t *totals, uint64_t *starts) {
    const int channels = tables->channels;
    for (int c = 0; c < channels; c++) {
        uint64_t extra = tables->x.ends * (columns[c] + columns[(width - 1) * channels + c]);
        for (int64_t x = 0; x < width; x++)
            extra += tables->x.all * columns[x * channels + c];
        for (int64_t x = 0; x < width; x++)
            starts[x * channels + c] = totals[x * channels + c] - extra;
    }
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    (void)count;
    const sum_tables *tables = band->tables;
    const tl_stage *stage = band->stage;
    if (y > band->top) {
        const uint8_t *entering = tl_edge_row(band, tables->zero_row, y + stage->window.radius_y);
        slide(band, entering, tl_edge_row(band, tables->zero_row, y - stage->window.radius_y - 1),
              1);
    }
    const int64_t bytes = pixel_bytes(tables), width = stage->in.width, radius = tables->x.radius;
    const void *starts[TL_MAX_PLANES], *ends[TL_MAX_PLANES];
    for (int p = 0; p < tables->planes; p++) {
        uint8_t *columns = columns_of(band, p), *totals = band->scratch + tables->totals[p];
        tl_pad_row(columns, width, radius, tables->sums->word_bytes, tables->channels,
                   stage->window.edge, 0);
        tables->sums->accumulate(columns - (radius + 1) * bytes, tables->channels, totals,
                                 (width + 2 * radius + 1) * tables->channels);
        starts[p] = totals;
        ends[p] = totals + (2 * radius + 1) * bytes;
        if (is_folded(&tables->x)) {
            uint64_t *unfolded = (uint64_t *)(band->scratch + tables->starts[p]);
            unfold(tables, width, (const uint64_t *)columns, (const uint64_t *)totals, unfolded);
            starts[p] = unfolded;
        }
    }
    tables->sums->finish(stage, starts, ends, tl_cpu_input_row(band, y), rows[0]);
    tl_finish_row(band, tables->kernels, y, rows[0]);
}

tl_status tl_running_sums_prepare(tl_cpu_setup *setup) {
    const tl_stage *stage = setup->stage;
    const tl_window *window = &stage->window;
    sum_tables *tables = tl_arena_allocate(setup->arena, 1, sizeof *tables);
    if (!tables)
        return TL_ERROR_MEMORY;
    tables->method = (tl_method){start, make};
    tables->kernels = tl_filter_kernels_for(setup->isa);
    tables->planes = stage->kind == TL_STAGE_SAUVOLA ? 2 : 1;
    tables->channels = stage->kind == TL_STAGE_SAUVOLA ? 1 : stage->in.pixel.channels;
    tables->x = fold(window->radius_x, stage->in.width, window->edge);
    tables->y = fold(window->radius_y, stage->in.height, window->edge);
    tables->sums = choose_sums(stage, tables);

    const int64_t bytes = pixel_bytes(tables), width = stage->in.width, radius = tables->x.radius;
    tables->margin = tl_round_up((TL_ZEROS_BEFORE_TERMS + 1 + radius) * bytes, TL_ALIGNMENT);
    for (int p = 0; p < tables->planes; p++) {
        tables->columns[p] =
            tl_cpu_reserve(setup, (size_t)(tables->margin + (width + radius) * bytes), 1);
        tables->totals[p] = tl_cpu_reserve(setup, (size_t)(width + 2 * radius + 1), (size_t)bytes);
        if (is_folded(&tables->x))
            tables->starts[p] = tl_cpu_reserve(setup, (size_t)width, (size_t)bytes);
    }
    tables->zero_row = tl_reserve_zero_row(setup);
    tl_hold_rows(setup, tl_window_side(window->radius_y) + 1);
    setup->tables = tables;
    setup->method = tables->sums->word_bytes == sizeof(uint32_t) ? "32-bit running sums"
                                                                 : "64-bit running sums";
    return TL_OK;
}

const tl_cpu_kind tl_cpu_sauvola = {
    .prepare = tl_running_sums_prepare, .start = tl_start_by_method, .make = tl_make_by_method};
