/* TL_STAGE_TONE, and TL_STAGE_HISTOGRAM, which first counts the slice, a part for each thread. */
#include "cpu/matched_kernels.h"
#include "cpu/stages/kinds.h"

enum { MOST_COLOURS = 3 };

static tl_status prepare(tl_cpu_setup *setup) {
    setup->tables = tl_matched_kernels_for(setup->isa);
    setup->skips = true;
    setup->wants_whole = setup->stage->kind == TL_STAGE_HISTOGRAM;
    setup->survey_bytes = setup->wants_whole ? MOST_COLOURS * TL_LEVELS : 0;
    return TL_OK;
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const tl_stage *stage = band->stage;
    const tl_matched_kernels *kernels = band->tables;
    const bool was_surveyed = stage->kind == TL_STAGE_HISTOGRAM;
    const tl_tone surveyed = {TL_TONE_TABLE, .table = band->survey};
    for (int i = 0; i < count; i++)
        kernels->tone(was_surveyed ? &surveyed : &stage->tone, stage->in.pixel.channels,
                      was_surveyed ? tl_view_row(band->whole, y + i, 0)
                                   : tl_cpu_input_row(band, y + i),
                      rows[i], stage->in.width);
}

static void make_by_bits(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const tl_stage *stage = band->stage;
    const tl_matched_kernels *kernels = band->tables;
    const uint8_t *table = stage->tone.table;
    for (int i = 0; i < count; i++)
        kernels->mask_bits(stage->in.pixel.channels, table[0] ^ table[UINT8_MAX], table[0],
                           tl_cpu_input_row(band, y + i), rows[i], stage->in.width);
}

/* The tables of --invert and --posterize only flip or clear bits. */
static bool is_bitwise(const tl_stage *stage) {
    const uint8_t *table = stage->tone.rule == TL_TONE_TABLE ? stage->tone.table : NULL;
    for (int i = 0;
         table && i < (stage->in.pixel.channels < MOST_COLOURS ? 1 : MOST_COLOURS) * TL_LEVELS; i++)
        if (table[i] != ((i & (table[0] ^ table[UINT8_MAX])) ^ table[0]))
            return false;
    return table != NULL;
}

const tl_cpu_kind *tl_cpu_tone_kind(const tl_stage *stage) {
    static const tl_cpu_kind by_rule = {.prepare = prepare, .make = make};
    static const tl_cpu_kind by_bits = {.prepare = prepare, .make = make_by_bits};
    return is_bitwise(stage) ? &by_bits : &by_rule;
}

typedef struct census {
    const tl_cpu_setup *setup;
    const tl_view *whole;
    tl_monitor *monitor;
    int64_t parts;
    _Atomic uint32_t counts[MOST_COLOURS][TL_LEVELS];
} census;

/* Neighbours are often equal, and would wait for each other in one set of counts. */
typedef uint32_t own_counts[2][MOST_COLOURS][TL_LEVELS];

static void count_colours(const uint8_t *row, int64_t pixels, int channels, own_counts counts) {
    for (int64_t x = 0; x < pixels; x++, row += channels)
        for (int c = 0; c < MOST_COLOURS; c++)
            counts[x % 2][c][row[c]]++;
}

static void count_luma(const tl_matched_kernels *kernels, const uint8_t *row, int64_t pixels,
                       int channels, own_counts counts) {
    enum { STRIP = 1024 };
    uint8_t levels[STRIP];
    for (int64_t first = 0; first < pixels; first += STRIP) {
        const int64_t count = tl_min(STRIP, pixels - first);
        kernels->luma(channels, row + first * channels, levels, count);
        for (int64_t x = 0; x < count; x++)
            counts[x % 2][0][levels[x]]++;
    }
}

static bool counts_luma(const tl_stage *stage) {
    return stage->tone.rule == TL_TONE_CONTRAST || tl_colours_of(stage->in.pixel) == 1;
}

static tl_status count_part(void *argument, size_t part) {
    census *all = argument;
    const tl_view *whole = all->whole;
    own_counts counts = {{{0}}};
    for (int64_t y = whole->height * (int64_t)part / all->parts;
         y < whole->height * (int64_t)(part + 1) / all->parts; y++) {
        const uint8_t *row = tl_view_row(whole, y, 0);
        if (y % 64 == 0)
            TL_TRY(tl_monitor_poll(all->monitor));
        if (counts_luma(all->setup->stage))
            count_luma(all->setup->tables, row, whole->width, whole->pixel.channels, counts);
        else
            count_colours(row, whole->width, whole->pixel.channels, counts);
    }
    for (int c = 0; c < MOST_COLOURS; c++)
        for (int level = 0; level < TL_LEVELS; level++)
            if (counts[0][c][level] || counts[1][c][level])
                all->counts[c][level] += counts[0][c][level] + counts[1][c][level];
    return TL_OK;
}

static tl_status survey(const tl_cpu_setup *setup, const tl_view *whole, tl_pool *pool,
                        tl_monitor *monitor, void *found) {
    const tl_tone *tone = &setup->stage->tone;
    census all = {setup, whole, monitor, .parts = pool ? tl_pool_threads(pool) : 1};
    TL_TRY(pool ? tl_parallel(pool, monitor, (size_t)all.parts, count_part, &all)
                : count_part(&all, 0));
    uint8_t *table = found;
    for (int c = 0; c < tl_colours_of(whole->pixel); c++) {
        const _Atomic uint32_t *counts = all.counts[counts_luma(setup->stage) ? 0 : c];
        tl_histogram_summary summary = {0};
        uint32_t below = 0;
        for (int32_t level = 0; level < TL_LEVELS; level++)
            summary = tl_summarize_level(summary, level, counts[level]);
        for (int32_t level = 0; level < TL_LEVELS; below += counts[level++])
            *table++ = (uint8_t)tl_surveyed_level(tone->rule, summary, level, below, tone->factor);
    }
    return TL_OK;
}

const tl_cpu_kind tl_cpu_histogram = {.prepare = prepare, .survey = survey, .make = make};
