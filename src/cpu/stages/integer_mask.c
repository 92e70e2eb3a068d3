/* A mask is one weighted sum of rows in the ring. If it is separable or flat it may instead be a
 * sum down the columns, then one along those; a flat mask's middle is a second, one-tap column.
 * Sums wrap, so only the last must fit its lanes, and any that is widened on the way. */
#include "cpu/stages/integer_mask.h"

#include "cpu/stages/window.h"

#include <stdlib.h>

enum {
    BYTE_WEIGHT_LIMIT = 64, /* a pair of products then fits 16 bits */
    MAX_COLUMNS = 2,
    STRIP_SAMPLES = 2 * TL_STRIP_SAMPLES,
    COLUMN_COST = 8 /* of storing one, in the units of `tap_cost` */
};

typedef struct tap {
    int32_t row, x;
    int64_t weight;
} tap;

typedef struct whole_sum {
    tl_whole_kind kind;
    tap *taps; /* those that are not zero */
    int count;
    const uint32_t *weights;
} whole_sum;

typedef struct mask_tables {
    tl_method method;
    const tl_filter_kernels *kernels;
    tl_ring ring;
    int ring_bytes, column_count;
    whole_sum columns[MAX_COLUMNS], last;
    tl_quotient quotient;
    size_t pointers, column_rows[MAX_COLUMNS]; /* in scratch */
} mask_tables;

/* ---- Running ------------------------------------------------------------------------------ */

static int row_bytes_of(tl_whole_kind kind) {
    return kind == TL_BYTE_PAIRS || kind == TL_BYTE_GROUPS ? 1 : kind == TL_INTEGERS ? 4 : 2;
}

static void fill_slot(tl_cpu_band *band, const uint8_t *const *inputs, uint8_t *const *slots,
                      int count) {
    (void)count;
    const mask_tables *tables = band->tables;
    const tl_stage *stage = band->stage;
    const tl_pixel pixel = stage->in.pixel;
    const int64_t samples = tl_frame_row_samples(&stage->in);
    void *middle = slots[0] + stage->window.radius_x * pixel.channels * tables->ring_bytes;
    if (tables->ring_bytes == 1)
        memcpy(middle, inputs[0], (size_t)samples);
    else
        tables->kernels->load_shorts(inputs[0], pixel.sample, middle, samples);
    tl_pad_row(middle, stage->in.width, stage->window.radius_x, tables->ring_bytes, pixel.channels,
               stage->window.edge, stage->window.zero - tl_short_centre(pixel.sample));
}

static void start(tl_cpu_band *band) {
    tl_ring_start(band, &((const mask_tables *)band->tables)->ring);
}

/* Takes its pointers from *space. */
static tl_taps point_taps(const whole_sum *sum, const uint8_t *const *rows, int channels,
                          const uint8_t ***space) {
    const tl_taps taps = {*space, sum->weights, sum->count};
    const int64_t step = (int64_t)channels * row_bytes_of(sum->kind);
    for (int j = 0; j < sum->count; j++)
        *(*space)++ = rows[sum->taps[j].row] + sum->taps[j].x * step;
    return taps;
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    const mask_tables *tables = band->tables;
    const tl_filter_kernels *kernels = tables->kernels;
    const tl_stage *stage = band->stage;
    const tl_pixel pixel = stage->in.pixel;
    const uint8_t *const *window = tl_ring_window(band, &tables->ring, y, count);
    const uint8_t **space = (const uint8_t **)(band->scratch + tables->pointers);
    const uint8_t *column_rows[MAX_COLUMNS] = {NULL};
    tl_taps columns[MAX_COLUMNS];
    for (int k = 0; k < tables->column_count; k++) {
        column_rows[k] = band->scratch + tables->column_rows[k];
        columns[k] = point_taps(&tables->columns[k], window, pixel.channels, &space);
    }
    const bool is_direct = tables->column_count == 0;
    const tl_taps last =
        point_taps(&tables->last, is_direct ? window : column_rows, pixel.channels, &space);

    const int64_t samples = tl_frame_row_samples(&stage->in);
    const int64_t pad = 2 * (int64_t)stage->window.radius_x * pixel.channels;
    for (int64_t first = 0; first < samples; first += STRIP_SAMPLES) {
        const int64_t length = tl_min(STRIP_SAMPLES, samples - first);
        /* The first and the last sum each ask for half. */
        tl_cpu_ahead ahead = tl_cpu_read_ahead(band, length, samples);
        for (int k = 0; k < tables->column_count; k++)
            kernels->sum_whole[tables->columns[k].kind](
                &columns[k], first, NULL, tl_take_lines(&ahead, k ? 0 : ahead.lines / 2),
                band->scratch + tables->column_rows[k], length + pad);
        kernels->sum_whole[tables->last.kind](&last, is_direct ? first : 0, &tables->quotient,
                                              ahead, rows[0] + first * pixel.sample, length);
    }
    tl_finish_row(band, kernels, y, rows[0]);
}

/* ---- Choosing the sums -------------------------------------------------------------------- */

/* With room for a tap of padding. */
static tl_status start_sum(tl_arena *arena, int64_t taps, whole_sum *sum) {
    sum->taps = tl_arena_allocate(arena, (size_t)taps + 1, sizeof(tap));
    return sum->taps ? TL_OK : TL_ERROR_MEMORY;
}

static void add_tap(whole_sum *sum, int64_t row, int64_t x, int64_t weight) {
    if (weight)
        sum->taps[sum->count++] = (tap){(int32_t)row, (int32_t)x, weight};
}

typedef struct weight_facts {
    int64_t largest, positive, negative; /* magnitudes: the greatest, and the two signs' sums */
} weight_facts;

static weight_facts facts_of(const whole_sum *sum) {
    weight_facts facts = {0};
    for (int j = 0; j < sum->count; j++) {
        const int64_t weight = sum->taps[j].weight;
        facts.largest = tl_max(facts.largest, llabs(weight));
        *(weight > 0 ? &facts.positive : &facts.negative) += llabs(weight);
    }
    return facts;
}

static tl_status factor(tl_arena *arena, const tl_window *window, const tl_stencil *mask,
                        mask_tables *tables) {
    const int64_t across = tl_window_side(window->radius_x),
                  down = tl_window_side(window->radius_y);
    const bool is_separable = mask->row != NULL;
    tables->column_count = is_separable || !mask->middle ? 1 : 2;
    for (int k = 0; k < tables->column_count; k++)
        TL_TRY(start_sum(arena, down, &tables->columns[k]));
    TL_TRY(start_sum(arena, across + 1, &tables->last));
    for (int64_t j = 0; j < down; j++)
        add_tap(&tables->columns[0], j, 0, is_separable ? mask->column[j] : 1);
    for (int64_t i = 0; i < across; i++)
        add_tap(&tables->last, 0, i, is_separable ? mask->row[i] : mask->flat);
    if (tables->column_count == 2) {
        add_tap(&tables->columns[1], window->radius_y, 0, 1);
        add_tap(&tables->last, 1, window->radius_x, mask->middle);
    }
    return TL_OK;
}

/* Picks the kernels, or gives false. `is_short`: the whole mask's sum fits 16 bits. */
static bool choose_kinds(mask_tables *tables, tl_sample sample, bool is_short) {
    const bool is_direct = tables->column_count == 0;
    const weight_facts first = facts_of(is_direct ? &tables->last : &tables->columns[0]);
    const bool is_small = sample == TL_U8 && first.largest <= BYTE_WEIGHT_LIMIT;
    const bool widens = tl_max(first.positive, first.negative) <= INT16_MAX / UINT8_MAX &&
                        facts_of(&tables->last).largest <= INT16_MAX;
    const bool reads_bytes = is_small && (is_short || (widens && !is_direct));
    const tl_whole_kind kind = reads_bytes             ? TL_BYTE_PAIRS
                               : is_small && is_direct ? TL_BYTE_GROUPS
                                                       : TL_SHORT_PAIRS;
    tables->ring_bytes = row_bytes_of(kind);
    tables->columns[0].kind = tables->columns[1].kind = kind;
    tables->last.kind = is_direct      ? kind
                        : !reads_bytes ? TL_INTEGERS
                        : is_short     ? TL_SHORTS
                                       : TL_SHORT_PAIRS;
    return first.largest <= INT16_MAX;
}

static int64_t cost_of(const mask_tables *tables) {
    static const int tap_cost[TL_WHOLE_KINDS] = {[TL_BYTE_PAIRS] = 2,
                                                 [TL_BYTE_GROUPS] = 3,
                                                 [TL_SHORTS] = 3,
                                                 [TL_SHORT_PAIRS] = 4,
                                                 [TL_INTEGERS] = 6};
    int64_t cost = (int64_t)tables->last.count * tap_cost[tables->last.kind];
    for (int k = 0; k < tables->column_count; k++)
        cost += (int64_t)tables->columns[k].count * tap_cost[tables->columns[k].kind] +
                (int64_t)COLUMN_COST * tables->ring_bytes;
    return cost;
}

/* Puts the two words of its heading before each group of packed pairs. */
static tl_status group_weights(tl_arena *arena, whole_sum *sum) {
    uint32_t *grouped = tl_arena_allocate(arena, (size_t)sum->count / 2 * 3, sizeof *grouped);
    if (!grouped)
        return TL_ERROR_MEMORY;
    uint32_t *next = grouped, *heading = NULL;
    int64_t room = 0;
    for (int j = 0; j < sum->count; j += 2) {
        const weight_facts pair = facts_of(&(whole_sum){.taps = sum->taps + j, .count = 2});
        if (!heading || pair.positive + pair.negative > room) {
            heading = next;
            next += 2;
            room = UINT16_MAX / UINT8_MAX;
        }
        room -= pair.positive + pair.negative;
        heading[0]++;
        heading[1] += (uint32_t)pair.negative * UINT8_MAX * 0x10001u;
        *next++ = sum->weights[j / 2];
    }
    sum->weights = grouped;
    return TL_OK;
}

/* A word for each tap or pair of taps, which repeats to fill a vector. */
static tl_status pack_weights(tl_arena *arena, whole_sum *sum) {
    const bool in_pairs = sum->kind != TL_SHORTS && sum->kind != TL_INTEGERS;
    if (in_pairs && sum->count % 2) {
        sum->taps[sum->count] = sum->taps[sum->count - 1];
        sum->taps[sum->count++].weight = 0;
    }
    const int words = in_pairs ? sum->count / 2 : sum->count, bytes = row_bytes_of(sum->kind);
    uint32_t *weights = tl_arena_allocate(arena, (size_t)words + 1, sizeof *weights);
    if (!weights)
        return TL_ERROR_MEMORY;
    for (int w = 0; w < words; w++)
        for (int i = 0; i < 4 / bytes; i++)
            tl_set_word((uint8_t *)&weights[w], (tl_sample)bytes, i,
                        (uint32_t)sum->taps[in_pairs ? 2 * w + i % 2 : w].weight);
    sum->weights = weights;
    return sum->kind == TL_BYTE_GROUPS ? group_weights(arena, sum) : TL_OK;
}

static tl_status adopt(tl_cpu_setup *setup, const mask_tables *chosen) {
    const tl_stage *stage = setup->stage;
    mask_tables *tables = tl_arena_duplicate(setup->arena, chosen, sizeof *chosen);
    if (!tables)
        return TL_ERROR_MEMORY;
    const int64_t pad = 2 * (int64_t)stage->window.radius_x * stage->in.pixel.channels;
    TL_TRY(pack_weights(setup->arena, &tables->last));
    size_t taps = (size_t)tables->last.count;
    for (int k = 0; k < tables->column_count; k++) {
        TL_TRY(pack_weights(setup->arena, &tables->columns[k]));
        taps += (size_t)tables->columns[k].count;
        tables->column_rows[k] =
            tl_cpu_reserve(setup, (size_t)(STRIP_SAMPLES + pad + TL_WHOLE_ROUND_BYTES),
                           2 * (size_t)tables->ring_bytes);
    }
    tables->pointers = tl_cpu_reserve(setup, taps, sizeof(uint8_t *));
    tl_ring_reserve(setup, &tables->ring,
                    (tl_frame_row_samples(&stage->in) + pad) * tables->ring_bytes);
    setup->tables = tables;
    return TL_OK;
}

tl_status tl_integer_mask_prepare(tl_cpu_setup *setup, const tl_stencil *mask) {
    const tl_window *window = &setup->stage->window;
    const tl_sample sample = setup->stage->in.pixel.sample;
    mask_tables direct = {.method = {start, make},
                          .kernels = tl_filter_kernels_for(setup->isa),
                          .ring = {.fill = fill_slot, .group = 1}};
    mask_tables factored = direct, *best = NULL;
    if (!direct.kernels->load_shorts)
        return TL_OK;
    const int64_t across = tl_window_side(window->radius_x), taps = tl_window_pixels(window);
    TL_TRY(start_sum(setup->arena, taps, &direct.last));
    for (int64_t j = 0; j < taps; j++)
        add_tap(&direct.last, j / across, j % across, mask->whole[j]);

    const weight_facts facts = facts_of(&direct.last);
    const int64_t lowest = mask->bias - facts.negative * tl_greatest_word(sample);
    const int64_t highest = mask->bias + facts.positive * tl_greatest_word(sample);
    const int64_t span = tl_max(highest, 0) - tl_min(lowest, 0);
    if (span >= UINT32_MAX)
        return TL_OK;
    if (choose_kinds(&direct, sample, span < UINT16_MAX))
        best = &direct;
    if (mask->row || mask->is_flat) {
        TL_TRY(factor(setup->arena, window, mask, &factored));
        if (choose_kinds(&factored, sample, span < UINT16_MAX) &&
            (!best || cost_of(&factored) < cost_of(best)))
            best = &factored;
    }
    if (!best)
        return TL_OK;
    const bool is_short = best->last.kind == TL_BYTE_PAIRS || best->last.kind == TL_SHORTS;
    const int64_t bias =
        best->last.kind == TL_BYTE_GROUPS
            ? lowest
            : mask->bias + (facts.positive - facts.negative) * tl_short_centre(sample);
    best->quotient = tl_quotient_for(bias, mask->divisor, lowest, is_short ? 16 : 32, sample);
    static const char *const methods[2][2] = {{"32-bit sums", "32-bit sums, an axis at a time"},
                                              {"16-bit sums", "16-bit sums, an axis at a time"}};
    setup->method = methods[is_short][best == &factored];
    return adopt(setup, best);
}
