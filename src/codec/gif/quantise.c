/* Colours are counted in cells that are as fine as a table of fixed size allows. The group of cells
 * with the most squared error is split at its mean until the palette is full, and a few rounds of
 * k-means then move each colour to the centre of the cells that are nearest to it. */
#include "codec/gif/quantise.h"

#include "base/error.h"
#include "base/numbers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { SLOT_BITS = 16, SLOTS = 1 << SLOT_BITS, MOST_CELLS = SLOTS / 2, ROUNDS = 3, GREEN = 1 };

typedef struct cell {
    uint32_t key;
    uint64_t weight, sum[3];
} cell;

typedef struct group {
    cell *cells;
    size_t count;
    cell total;
    double error; /* along `axis`, where it is greatest */
    int axis;
} group;

typedef struct workspace {
    cell cells[MOST_CELLS];
    size_t count;
    uint16_t places[SLOTS]; /* a cell's index plus 1, by the hash of its key */
    uint32_t known[SLOTS];  /* pixels whose index was looked up, by their hash */
    uint8_t known_index[SLOTS];
} workspace;

static uint32_t slot_of(uint32_t pixel) {
    return pixel * 0x9E3779B1U >> (32 - SLOT_BITS);
}

static int channel_of(uint32_t pixel, int channel) {
    return (int)(pixel >> 8 * channel & 0xFF);
}

static void add_cell(cell *to, const cell *from) {
    to->weight += from->weight; /* NOLINT(clang-analyzer-core.NullDereference): cells exist */
    for (int c = 0; c < 3; c++)
        to->sum[c] += from->sum[c];
}

static double mean_of(const cell *some, int channel) {
    return (double)some->sum[channel] / (double)some->weight;
}

static void centre_of(const cell *some, uint8_t colour[3]) {
    for (int c = 0; c < 3; c++)
        colour[c] = (uint8_t)(some->weight ? (some->sum[c] + some->weight / 2) / some->weight : 0);
}

/* Returns false if cells that are 2^dropped_bits wide are too many. */
static bool count_cells(workspace *work, const uint32_t *pixels, size_t count, int dropped_bits,
                        bool *has_clear) {
    const uint32_t mask = (0xFFU << dropped_bits & 0xFF) * 0x010101U;
    memset(work->places, 0, sizeof work->places);
    work->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (pixels[i] == TL_CLEAR_PIXEL) {
            *has_clear = true;
            continue;
        }
        const uint32_t key = pixels[i] & mask;
        uint32_t slot = slot_of(key);
        while (work->places[slot] && work->cells[work->places[slot] - 1].key != key)
            slot = (slot + 1) % SLOTS;
        if (!work->places[slot]) {
            if (work->count == MOST_CELLS)
                return false;
            work->cells[work->count++] = (cell){.key = key};
            work->places[slot] = (uint16_t)work->count;
        }
        cell *found = &work->cells[work->places[slot] - 1];
        found->weight++;
        for (int c = 0; c < 3; c++)
            found->sum[c] += (uint64_t)channel_of(pixels[i], c);
    }
    return true;
}

static group measure(cell *cells, size_t count) {
    group made = {.cells = cells, .count = count};
    for (size_t i = 0; i < count; i++)
        add_cell(&made.total, &cells[i]);
    for (int c = 0; c < 3 && count > 1; c++) {
        const double mean = mean_of(&made.total, c);
        double error = 0;
        for (size_t i = 0; i < count; i++) {
            const double apart = mean_of(&cells[i], c) - mean;
            error += apart * apart * (double)cells[i].weight;
        }
        if (error > made.error) {
            made.error = error;
            made.axis = c;
        }
    }
    return made;
}

static void split(group *whole, group *upper) {
    const double mean = mean_of(&whole->total, whole->axis);
    size_t below = 0;
    for (size_t i = 0; i < whole->count; i++) {
        if (mean_of(&whole->cells[i], whole->axis) < mean) {
            const cell moved = whole->cells[i];
            whole->cells[i] = whole->cells[below];
            whole->cells[below++] = moved;
        }
    }
    below = (size_t)tl_clamp((int64_t)below, 1, (int64_t)whole->count - 1);
    *upper = measure(whole->cells + below, whole->count - below);
    *whole = measure(whole->cells, below);
}

static void choose_colours(workspace *work, int most, tl_quantised *palette) {
    group groups[TL_PALETTE_COLOURS] = {measure(work->cells, work->count)};
    for (palette->count = 1; palette->count < most; palette->count++) {
        group *worst = groups;
        for (int i = 1; i < palette->count; i++)
            worst = groups[i].error > worst->error ? &groups[i] : worst;
        if (worst->error == 0)
            break;
        split(worst, &groups[palette->count]);
    }
    for (int i = 0; i < palette->count; i++)
        centre_of(&groups[i].total, palette->colours[i]);
}

static int compare_greens(const void *a, const void *b) {
    const uint8_t *one = a, *other = b;
    return one[GREEN] != other[GREEN] ? one[GREEN] - other[GREEN] : memcmp(a, b, 3);
}

/* Sorts the palette by green, and notes where the search for each green starts. */
static void prepare_search(tl_quantised *palette, uint8_t starts[256]) {
    qsort(palette->colours, (size_t)palette->count, sizeof *palette->colours, compare_greens);
    for (int green = 0, index = 0; green < 256; green++) {
        while (index + 1 < palette->count && palette->colours[index][GREEN] < green)
            index++;
        starts[green] = (uint8_t)index;
    }
}

/* Goes each way until green alone is too far. */
static int find_nearest(const tl_quantised *palette, const uint8_t starts[256],
                        const uint8_t colour[3]) {
    int nearest = 0, least = INT_MAX;
    for (int step = 1; step >= -1; step -= 2) {
        for (int i = starts[colour[GREEN]] - (step < 0); i >= 0 && i < palette->count; i += step) {
            const uint8_t *other = palette->colours[i];
            const int red = other[0] - colour[0], green = other[1] - colour[1];
            const int blue = other[2] - colour[2];
            if (green * green >= least)
                break;
            const int distance = red * red + green * green + blue * blue;
            nearest = distance < least ? i : nearest;
            least = distance < least ? distance : least;
        }
    }
    return nearest;
}

static void refine(const workspace *work, tl_quantised *palette) {
    uint8_t starts[256], colour[3];
    prepare_search(palette, starts);
    cell totals[TL_PALETTE_COLOURS] = {0};
    for (size_t i = 0; i < work->count; i++) {
        centre_of(&work->cells[i], colour);
        add_cell(&totals[find_nearest(palette, starts, colour)], &work->cells[i]);
    }
    for (int i = 0; i < palette->count; i++)
        if (totals[i].weight)
            centre_of(&totals[i], palette->colours[i]);
}

static void map_pixels(workspace *work, const uint32_t *pixels, size_t count, tl_quantised *palette,
                       uint8_t *indices) {
    uint8_t starts[256];
    prepare_search(palette, starts);
    memset(work->known, 0xFF, sizeof work->known);
    for (size_t i = 0; i < count; i++) {
        const uint32_t pixel = pixels[i], slot = slot_of(pixel);
        if (pixel != TL_CLEAR_PIXEL && work->known[slot] != pixel) {
            const uint8_t colour[3] = {(uint8_t)pixel, (uint8_t)(pixel >> 8),
                                       (uint8_t)(pixel >> 16)};
            work->known[slot] = pixel;
            work->known_index[slot] = (uint8_t)find_nearest(palette, starts, colour);
        }
        indices[i] = pixel == TL_CLEAR_PIXEL ? (uint8_t)palette->count : work->known_index[slot];
    }
}

tl_status tl_quantise(const uint32_t *pixels, size_t count, tl_quantised *palette,
                      uint8_t *indices) {
    workspace *work = tl_allocate_aligned(1, sizeof *work);
    if (!work)
        return TL_ERROR_MEMORY;
    *palette = (tl_quantised){.has_clear = palette->has_clear};
    for (int bits = 0; !count_cells(work, pixels, count, bits, &palette->has_clear); bits++)
        palette->is_reduced = true;
    if (work->count > 0)
        choose_colours(work, TL_PALETTE_COLOURS - palette->has_clear, palette);
    palette->is_reduced |= work->count > (size_t)palette->count;
    for (int round = 0; round < ROUNDS && work->count > (size_t)palette->count; round++)
        refine(work, palette);
    map_pixels(work, pixels, count, palette, indices);
    tl_free(work);
    return TL_OK;
}
