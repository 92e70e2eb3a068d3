/* Text is where upright edges are dense; rules, dark borders and sky have few. Those edges are
 * counted in narrow strips of a shrunken page, row by row. Sheared by the right slope, neighbouring
 * strips start and end their lines together, so the sum of their changes has the most energy.
 *
 * Strips are summed only within windows. Across the whole page, columns whose baselines differ
 * would pull the angle towards joining them. A window across a gutter still does, so in the end
 * small cells of the page each give an angle, and those that disagree count for little. */
#include "plan/skew.h"

#include "base/memory.h"
#include "base/numbers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    LEVELS = 256,
    SHRUNKEN_SIDE = 1150, /* about 100 dpi */
    STRIP = 8,            /* columns */
    WINDOW = 24,          /* strips; each window overlaps half of the next */
    PHASES = 8,           /* of a row, by which a strip is shifted */
    TAPS = 6,
    BLOCK = 16,
    MARGIN =
        WINDOW * STRIP / 2 + 2 * TAPS, /* rows, for shifts of up to 45 degrees and a little more */
    SAMPLES_A_SIDE = 96
};
static const double COARSE_STEP = 0.75, FINE_STEP = 0.2, LEAST_DEGREES = 0.04;
/* Of the best slope's energy, over that of slopes this far to either side. */
static const double LEAST_PROMINENCE = 1.6, FAR_DEGREES = 4;

/* ---- Levels and paper ----------------------------------------------------------------------- */

typedef struct scale {
    float low, gain;  /* from a sample to a level */
    int32_t contrast; /* in levels */
} scale;

static uint32_t word_at(const tl_view *page, const uint8_t *row, int64_t x, int channel) {
    uint32_t word = 0;
    memcpy(&word, row + x * page->x_stride + channel * page->channel_stride, page->pixel.sample);
    return word;
}

/* Green stands for brightness. */
static float value_at(const tl_view *page, const uint8_t *row, int64_t x) {
    return tl_load(word_at(page, row, x, page->pixel.channels > 2), page->pixel.sample);
}

static int32_t level_of(scale range, float value) {
    return (int32_t)tl_store((value - range.low) * range.gain, TL_U8);
}

/* Of a grid over the middle of the page, clear of its borders. */
static int64_t sample_place(int index, int64_t side) {
    return side / 10 + index * (side - side / 5) / SAMPLES_A_SIDE;
}

static const uint8_t *sample_row(const tl_view *page, int index) {
    return tl_view_row(page, sample_place(index / SAMPLES_A_SIDE, page->height), 0);
}

static int64_t sample_column(const tl_view *page, int index) {
    return sample_place(index % SAMPLES_A_SIDE, page->width);
}

static scale find_scale(const tl_view *page) {
    float low = INFINITY, high = -INFINITY;
    for (int i = 0; i < SAMPLES_A_SIDE * SAMPLES_A_SIDE; i++) {
        const float value = value_at(page, sample_row(page, i), sample_column(page, i));
        low = isfinite(value) ? fminf(low, value) : low;
        high = isfinite(value) ? fmaxf(high, value) : high;
    }
    if (page->pixel.sample == TL_U8 || !(high > low))
        return (scale){0, 1, high > low ? (int32_t)(high - low) : 0};
    return (scale){low, (LEVELS - 1) / (high - low), LEVELS - 1};
}

/* The mean colour of the commonest level in the lighter half. */
static void find_paper(const tl_view *page, scale range, uint32_t *paper) {
    enum { SAMPLES = SAMPLES_A_SIDE * SAMPLES_A_SIDE };
    int32_t counts[LEVELS] = {0}, commonest = LEVELS - 1;
    uint8_t levels[SAMPLES];
    for (int i = 0; i < SAMPLES; i++)
        counts[levels[i] = (uint8_t)level_of(
                   range, value_at(page, sample_row(page, i), sample_column(page, i)))]++;
    for (int32_t level = LEVELS - 1, lighter = 0; lighter < SAMPLES / 2; lighter += counts[level--])
        commonest = counts[level] > counts[commonest] ? level : commonest;
    for (int c = 0; c < page->pixel.channels; c++) {
        double sum = 0;
        for (int i = 0; i < SAMPLES; i++)
            if (levels[i] == commonest)
                sum += tl_load(word_at(page, sample_row(page, i), sample_column(page, i), c),
                               page->pixel.sample);
        paper[c] = tl_store((float)(sum / counts[commonest]), page->pixel.sample);
    }
}

/* ---- Strips --------------------------------------------------------------------------------- */

typedef struct strips {
    int64_t count, rows, pitch;
    int16_t *changes; /* of each strip's edges, from row to row, between margins of zeros */
    float *sums;      /* room for a window's, by phase */
} strips;

static void add_levels(const tl_view *page, scale range, const uint8_t *row, int64_t width,
                       uint16_t *restrict sums) {
    const int64_t step = page->x_stride;
    if (page->pixel.sample != TL_U8) {
        for (int64_t x = 0; x < width; x++)
            sums[x] += (uint16_t)level_of(range, value_at(page, row, x));
    } else if (step == 1) {
        for (int64_t x = 0; x < width; x++)
            sums[x] += row[x];
    } else {
        for (int64_t x = 0; x < width; x++)
            sums[x] += row[x * step + (step > 2)];
    }
}

/* Faint edges are noise, and strong ones count no more than print. */
static int32_t count_edges(const uint16_t *sums, int64_t shrink, int32_t faintest,
                           int32_t strongest) {
    int32_t edges = 0;
    for (int64_t x = 0, last = 0; x <= STRIP; x++) {
        int32_t sum = 0;
        for (int64_t i = 0; i < shrink; i++)
            sum += sums[x * shrink + i];
        edges += x ? (int32_t)tl_clamp(llabs(sum - last) - faintest, 0, strongest) : 0;
        last = sum;
    }
    return edges;
}

static tl_status measure_strips(const tl_view *page, scale range, int64_t shrink, strips *all) {
    const int64_t width = (all->count * STRIP + 1) * shrink;
    const int32_t area = (int32_t)(shrink * shrink), contrast = (int32_t)tl_max(range.contrast, 40);
    uint16_t *sums = tl_allocate((size_t)width, sizeof *sums);
    int16_t *above = tl_allocate((size_t)all->count, sizeof *above);
    for (int64_t y = 0; sums && above && y < all->rows; y++) {
        memset(sums, 0, (size_t)width * sizeof *sums);
        for (int64_t j = 0; j < shrink; j++)
            add_levels(page, range, tl_view_row(page, y * shrink + j, 0), width, sums);
        for (int64_t strip = 0; strip < all->count; strip++) {
            const int32_t total = count_edges(sums + strip * STRIP * shrink, shrink,
                                              area * contrast / 12, area * contrast / 4);
            const int16_t edges = (int16_t)((float)total / (float)area);
            all->changes[strip * all->pitch + MARGIN + y] = (int16_t)(y ? edges - above[strip] : 0);
            above[strip] = edges;
        }
    }
    const tl_status status = sums && above ? TL_OK : TL_ERROR_MEMORY;
    tl_free(sums);
    tl_free(above);
    return status;
}

/* ---- Energy --------------------------------------------------------------------------------- */

/* A bell, so wide that no phase loses more than another: that would favour whole shifts. */
static float bell(int tap, int phase) {
    const float distance = ((float)tap - 2 - (float)phase / PHASES) / 3.2f;
    const float root = fmaxf(1 - distance * distance, 0);
    return root * root * root * root;
}

/* The rows by which the ends of a window are shifted, at most. */
static int64_t reach_of(int64_t count, double degrees) {
    const double slope = tan(fabs(degrees) * (M_PI / 180));
    return tl_min((int64_t)ceil(slope * STRIP * (double)count / 2), MARGIN - 2 * TAPS);
}

/* Fills all->sums, and gives their number: whole blocks. */
static int64_t sum_window(const strips *all, int64_t first, int64_t count, double degrees,
                          int64_t reach) {
    const double slope = tan(degrees * (M_PI / 180));
    const int64_t length = tl_round_up(all->rows + 2 * reach, BLOCK);
    int16_t *phases = (int16_t *)(all->sums + all->pitch);
    memset(phases, 0, (size_t)(PHASES * all->pitch) * sizeof *phases);
    for (int64_t strip = 0; strip < count; strip++) {
        const double rise = slope * STRIP * ((double)strip - (double)(count - 1) / 2);
        const int64_t place =
            tl_clamp(llround(((double)reach - rise) * PHASES), 0, 2 * reach * PHASES);
        const int16_t *restrict from = all->changes + (first + strip) * all->pitch + MARGIN;
        int16_t *restrict to = phases + place % PHASES * all->pitch + 2 * reach - place / PHASES;
        for (int64_t y = 0; y < all->rows; y++)
            to[y] = (int16_t)(to[y] + from[y]);
    }
    float *restrict sums = all->sums;
    memset(sums, 0, (size_t)length * sizeof *sums);
    for (int phase = 0; phase < PHASES; phase++) {
        const int16_t *row = phases + phase * all->pitch;
        float weights[TAPS];
        for (int tap = 0; tap < TAPS; tap++)
            weights[tap] = bell(tap, phase);
        for (int64_t y = 0; y < length; y++)
            for (int tap = 0; tap < TAPS; tap++)
                sums[y] += weights[tap] * (float)row[y + tap];
    }
    return length;
}

static double energy_of(const float *sums, int64_t length) {
    float lanes[BLOCK] = {0};
    for (int64_t y = 0; y < length; y += BLOCK)
        for (int i = 0; i < BLOCK; i++)
            lanes[i] += sums[y + i] * sums[y + i];
    double energy = 0;
    for (int i = 0; i < BLOCK; i++)
        energy += lanes[i];
    return energy;
}

static double energy_at(const strips *all, double degrees, int64_t hop) {
    const int64_t count = tl_min(WINDOW, all->count), reach = reach_of(count, degrees);
    double energy = 0;
    for (int64_t first = (all->count - count) % hop / 2; first + count <= all->count; first += hop)
        energy += energy_of(all->sums, sum_window(all, first, count, degrees, reach));
    return energy;
}

/* Climbs in steps, and then takes the top of a parabola. */
static double refine(const strips *all, double degrees, double *peak) {
    double energies[3];
    for (int i = 0; i < 3; i++)
        energies[i] = energy_at(all, degrees + (i - 1) * FINE_STEP, WINDOW / 2);
    const int uphill = energies[2] > energies[0] ? 1 : -1;
    for (int steps = 0; energies[1 + uphill] > energies[1] && steps < 2 * COARSE_STEP / FINE_STEP;
         steps++) {
        degrees += uphill * FINE_STEP;
        energies[1 - uphill] = energies[1];
        energies[1] = energies[1 + uphill];
        energies[1 + uphill] = energy_at(all, degrees + uphill * FINE_STEP, WINDOW / 2);
    }
    const double bend = 2 * energies[1] - energies[0] - energies[2];
    *peak = energies[1 + uphill] > energies[1] || bend <= 0 ? 0 : energies[1];
    return *peak > 0 ? degrees + FINE_STEP * (energies[2] - energies[0]) / (2 * bend) : 0;
}

/* ---- Cells ---------------------------------------------------------------------------------- */

enum { CELL_STRIPS = 16, CELL_HOP = 4, CELL_ROWS = 128, ROUNDS = 12 };
static const double CELL_STEP = 0.4, AGREEMENT = 0.08; /* degrees */

typedef struct cell {
    double energies[3]; /* a step below the page's angle, at it, and a step above */
} cell;

/* The mean of the cells' own peaks, by their sharpness and by how near they lie to that mean. */
static double agreed_offset(const cell *cells, int64_t count) {
    double mean = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double sum = 0, weights = 0;
        for (const cell *own = cells; own < cells + count; own++) {
            const double *energies = own->energies;
            const double bend = 2 * energies[1] - energies[0] - energies[2];
            if (bend <= 0)
                continue;
            const double offset = CELL_STEP * (energies[2] - energies[0]) / (2 * bend);
            const double distance = (offset - mean) / AGREEMENT;
            sum += offset * bend / (1 + distance * distance);
            weights += bend / (1 + distance * distance);
        }
        mean = weights > 0 ? sum / weights : 0;
    }
    return mean;
}

static tl_status settle(const strips *all, double *degrees) {
    const int64_t count = tl_min(CELL_STRIPS, all->count);
    const int64_t across = (all->count - count) / CELL_HOP + 1;
    const int64_t down = tl_divide_up(all->pitch, CELL_ROWS);
    const int64_t reach = reach_of(count, fabs(*degrees) + CELL_STEP);
    cell *cells = tl_allocate((size_t)(across * down), sizeof *cells);
    if (!cells)
        return TL_ERROR_MEMORY;
    for (int64_t x = 0; x < across; x++)
        for (int step = -1; step <= 1; step++) {
            const int64_t length =
                sum_window(all, x * CELL_HOP, count, *degrees + step * CELL_STEP, reach);
            for (int64_t y = 0; y < length; y += CELL_ROWS)
                cells[x * down + y / CELL_ROWS].energies[step + 1] =
                    energy_of(all->sums + y, tl_min(CELL_ROWS, length - y));
        }
    *degrees += agreed_offset(cells, across * down);
    tl_free(cells);
    return TL_OK;
}

/* ---- The page ------------------------------------------------------------------------------- */

static tl_status find_angle(const strips *all, double most_degrees, double *found) {
    const int steps = (int)ceil(most_degrees / COARSE_STEP);
    double best = 0, peak = 0;
    for (int step = -steps; step <= steps; step++) {
        const double energy = energy_at(all, step * COARSE_STEP, WINDOW);
        best = energy > peak ? step * COARSE_STEP : best;
        peak = fmax(energy, peak);
    }
    best = refine(all, best, &peak);
    const double beside = fmax(energy_at(all, best - FAR_DEGREES, WINDOW / 2),
                               energy_at(all, best + FAR_DEGREES, WINDOW / 2));
    if (peak <= LEAST_PROMINENCE * beside)
        return TL_OK;
    TL_TRY(settle(all, &best));
    if (fabs(best) >= LEAST_DEGREES && fabs(best) <= most_degrees + FINE_STEP)
        *found = round(fmin(fmax(best, -most_degrees), most_degrees) * 100) / 100;
    return TL_OK;
}

tl_status tl_find_skew(const tl_view *page, double most_degrees, tl_skew *skew) {
    enum { MOST_SHRINK = 255, FEWEST_STRIPS = 4, FEWEST_ROWS = 8 };
    const double side = sqrt((double)page->width * (double)page->height * M_SQRT2);
    const int64_t shrink = tl_clamp(llround(side / SHRUNKEN_SIDE), 1, MOST_SHRINK);
    strips all = {(page->width / shrink - 1) / STRIP, .rows = page->height / shrink};
    *skew = (tl_skew){0};
    if (all.count < FEWEST_STRIPS || all.rows < FEWEST_ROWS)
        return TL_OK;
    const scale range = find_scale(page);
    all.pitch = tl_round_up(all.rows + 2 * MARGIN + 16, 16);
    all.changes = tl_allocate((size_t)all.count, (size_t)all.pitch * sizeof *all.changes);
    all.sums = tl_allocate((size_t)all.pitch, sizeof(float) + PHASES * sizeof(int16_t));
    tl_status status =
        all.changes && all.sums ? measure_strips(page, range, shrink, &all) : TL_ERROR_MEMORY;
    if (status == TL_OK)
        status = find_angle(&all, most_degrees, &skew->degrees);
    if (skew->degrees != 0)
        find_paper(page, range, skew->paper);
    tl_free(all.changes);
    tl_free(all.sums);
    return status;
}

void tl_undo_skew(const tl_skew *skew, const tl_view *page, tl_warp *warp) {
    const double sine = sin(skew->degrees * (M_PI / 180)),
                 cosine = cos(skew->degrees * (M_PI / 180));
    const double x = (double)(page->width - 1) / 2, y = (double)(page->height - 1) / 2;
    warp->u_per_x = warp->v_per_y = llround(ldexp(cosine, TL_WARP_BITS));
    warp->u_per_y = llround(ldexp(sine, TL_WARP_BITS));
    warp->v_per_x = -warp->u_per_y;
    warp->u0 = llround(ldexp(x - cosine * x - sine * y, TL_WARP_BITS));
    warp->v0 = llround(ldexp(y + sine * x - cosine * y, TL_WARP_BITS));
    memcpy(warp->fill, skew->paper, sizeof warp->fill);
}
