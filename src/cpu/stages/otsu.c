/* Otsu's threshold: a survey counts the slice into bins, a part for each thread, and picks the
 * threshold; bands then apply it. */
#include "cpu/stages/kinds.h"
#include "cpu/stages/window.h"

enum {
    MAX_PARTS = 16,
    BYTE_BINS = 1 << 8,
    WORD_BINS = 1 << 16,
    RUN_BYTES = 32,
    PAIRED_PIXELS = 1 << 19, /* for fewer, clearing and adding up the pairs' tallies does not pay */
    BYTE_TALLIES = 8 /* neighbours go to different tallies, so that equal ones do not wait */
};

/* Scores in double are good to about 1e-10. Those this near the best are compared exactly. */
static const double CONTENDER = 1 - 1e-8;

typedef struct otsu_found {
    uint32_t threshold; /* 0 if there is none */
    float least, scale;
} otsu_found;

typedef struct otsu_survey {
    const tl_filter_kernels *kernels;
    const tl_view *whole;
    otsu_found *found;
    size_t parts, bins;
    uint64_t *counts; /* `bins` for each part */
    float least[MAX_PARTS], greatest[MAX_PARTS];
} otsu_survey;

static tl_status prepare(tl_cpu_setup *setup) {
    setup->tables = tl_filter_kernels_for(setup->isa);
    setup->survey_bytes = sizeof(otsu_found);
    setup->wants_whole = true;
    setup->skips = true;
    return TL_OK;
}

static int64_t first_row(const otsu_survey *survey, size_t part) {
    return survey->whole->height * (int64_t)part / (int64_t)survey->parts;
}

static tl_status find_range(void *argument, size_t part) {
    otsu_survey *survey = argument;
    const tl_view *whole = survey->whole;
    float least = INFINITY, greatest = -INFINITY;
    for (int64_t y = first_row(survey, part); y < first_row(survey, part + 1); y++) {
        const uint8_t *row = tl_view_row(whole, y, 0);
        for (int64_t x = 0; x < whole->width; x++) {
            const float value = tl_float_of(tl_word_at(row, TL_F32, x * whole->pixel.channels));
            if (isfinite(value)) {
                least = value < least ? value : least;
                greatest = value > greatest ? value : greatest;
            }
        }
    }
    survey->least[part] = least;
    survey->greatest[part] = greatest;
    return TL_OK;
}

/* tl_otsu_bin, for up to a strip of floats. */
static void find_bins(const tl_filter_kernels *kernels, const otsu_found *found,
                      const uint8_t *floats, uint16_t *bins, int64_t count) {
    const float least = found->least, scale = found->scale;
    float scaled[TL_STRIP_SAMPLES + TL_ROW_SLACK / sizeof(float)];
    for (int64_t i = 0; i < count; i++)
        scaled[i] = (0.5f * tl_float_of(tl_word_at(floats, TL_F32, i)) - 0.5f * least) * scale;
    memset(scaled + count, 0, TL_ROW_SLACK);
    kernels->store_floats(scaled, 0, (tl_pixel){.sample = TL_U16, .channels = 1}, false,
                          (uint8_t *)bins, count);
}

INLINE void tally_bytes(const uint8_t *row, int64_t width, int channels,
                        uint32_t tallies[BYTE_TALLIES][BYTE_BINS]) {
    int64_t x = 0;
    for (; x + BYTE_TALLIES <= width; x += BYTE_TALLIES)
        for (int k = 0; k < BYTE_TALLIES; k++)
            tallies[k][row[(x + k) * channels]]++;
    for (; x < width; x++)
        tallies[0][row[x * channels]]++;
}

static void count_bytes(const tl_view *whole, int64_t top, int64_t bottom, uint64_t *counts) {
    const int64_t rows_that_fit = UINT32_MAX / whole->width;
    for (int64_t y = top; y < bottom;) {
        uint32_t tallies[BYTE_TALLIES][BYTE_BINS] = {{0}};
        for (const int64_t end = tl_min(y + rows_that_fit, bottom); y < end; y++) {
            if (whole->pixel.channels == 1)
                tally_bytes(tl_view_row(whole, y, 0), whole->width, 1, tallies);
            else
                tally_bytes(tl_view_row(whole, y, 0), whole->width, 2, tallies);
        }
        for (int k = 0; k < BYTE_TALLIES; k++)
            for (int bin = 0; bin < BYTE_BINS; bin++)
                counts[bin] += tallies[k][bin];
    }
}

/* Counting is bound by its stores, and a tally for each pair of neighbours halves them. A run of
 * one value, such as blank paper, would make each wait for the last, and is counted at once. */
static void tally_pairs(const uint8_t *row, int64_t runs, uint32_t *tallies) {
    for (; runs > 0; runs--, row += RUN_BYTES) {
        uint64_t words[RUN_BYTES / sizeof(uint64_t)], differences = 0;
        memcpy(words, row, RUN_BYTES);
        for (size_t i = 0; i < TL_COUNT(words); i++)
            differences |= words[i] ^ row[0] * (UINT64_MAX / UINT8_MAX);
        if (!differences) {
            tallies[tl_word_at(row, TL_U16, 0)] += RUN_BYTES / 2;
            continue;
        }
#pragma GCC unroll 16
        for (int i = 0; i < RUN_BYTES / 2; i++)
            tallies[tl_word_at(row, TL_U16, i)]++;
    }
}

static tl_status count_bytes_in_pairs(const tl_view *whole, int64_t top, int64_t bottom,
                                      uint64_t *counts) {
    uint32_t *tallies = tl_allocate(WORD_BINS, sizeof *tallies);
    if (!tallies)
        return TL_ERROR_MEMORY;
    const int64_t runs = whole->width / RUN_BYTES;
    for (int64_t y = top; y < bottom; y++) {
        const uint8_t *row = tl_view_row(whole, y, 0);
        tally_pairs(row, runs, tallies);
        for (int64_t x = runs * RUN_BYTES; x < whole->width; x++)
            counts[row[x]]++;
    }
    for (int first = 0; first < BYTE_BINS; first++) {
        uint32_t sum = 0;
        for (int second = 0; second < BYTE_BINS; second++) {
            sum += tallies[first * BYTE_BINS + second];
            counts[second] += tallies[first * BYTE_BINS + second];
        }
        counts[first] += sum;
    }
    tl_free(tallies);
    return TL_OK;
}

static tl_status count_part(void *argument, size_t part) {
    const otsu_survey *survey = argument;
    const tl_view *whole = survey->whole;
    const tl_pixel pixel = whole->pixel;
    const int64_t top = first_row(survey, part), bottom = first_row(survey, part + 1);
    const int64_t samples = whole->width * pixel.channels;
    uint64_t *counts = survey->counts + part * survey->bins;
    const int64_t pixels = whole->width * (bottom - top);
    if (tl_pixel_bytes(pixel) == 1 && pixels >= PAIRED_PIXELS && pixels <= UINT32_MAX)
        return count_bytes_in_pairs(whole, top, bottom, counts);
    if (pixel.sample == TL_U8) {
        count_bytes(whole, top, bottom, counts);
        return TL_OK;
    }
    for (int64_t y = top; y < bottom; y++) {
        const uint8_t *row = tl_view_row(whole, y, 0);
        for (int64_t first = 0; first < samples; first += TL_STRIP_SAMPLES) {
            const int64_t count = tl_min(TL_STRIP_SAMPLES, samples - first);
            const uint8_t *bins = row + first * pixel.sample;
            uint16_t of_floats[TL_STRIP_SAMPLES];
            if (pixel.sample == TL_F32) {
                find_bins(survey->kernels, survey->found, bins, of_floats, count);
                bins = (const uint8_t *)of_floats;
            }
            for (int64_t i = 0; i < count; i += pixel.channels)
                counts[tl_word_at(bins, TL_U16, i)]++;
        }
    }
    return TL_OK;
}

static double score_of(tl_otsu_class under, tl_otsu_class all) {
    const double low = (double)under.count, high = (double)(all.count - under.count);
    const double gap = (double)(all.sum - under.sum) / high - (double)under.sum / low;
    return low * high * gap * gap;
}

static tl_otsu_class with_bin(tl_otsu_class class, const uint64_t *counts, size_t bin) {
    return (tl_otsu_class){class.count + counts[bin], class.sum + counts[bin] * bin};
}

/* The lowest threshold that makes a split is the one just above a bin with pixels. */
static uint32_t best_threshold(const uint64_t *counts, size_t bins) {
    tl_otsu_class all = {0, 0}, under = {0, 0}, best = {0, 0};
    for (size_t bin = 0; bin < bins; bin++)
        all = with_bin(all, counts, bin);
    double top_score = 0;
    for (size_t bin = 0; bin < bins; bin++) {
        under = with_bin(under, counts, bin);
        if (counts[bin] && under.count < all.count && score_of(under, all) > top_score)
            top_score = score_of(under, all);
    }
    uint32_t threshold = 0;
    under = (tl_otsu_class){0, 0};
    for (size_t bin = 0; bin < bins; bin++) {
        under = with_bin(under, counts, bin);
        if (!counts[bin] || under.count == all.count ||
            score_of(under, all) < top_score * CONTENDER)
            continue;
        if (!threshold || tl_otsu_beats(under, best, all)) {
            threshold = (uint32_t)bin + 1;
            best = under;
        }
    }
    return threshold;
}

static tl_status choose_bins(otsu_survey *survey, tl_pool *pool, tl_monitor *monitor) {
    TL_TRY(tl_parallel(pool, monitor, survey->parts, find_range, survey));
    float least = INFINITY, greatest = -INFINITY;
    for (size_t part = 0; part < survey->parts; part++) {
        least = fminf(least, survey->least[part]);
        greatest = fmaxf(greatest, survey->greatest[part]);
    }
    if (least <= greatest)
        *survey->found = (otsu_found){0, least, tl_otsu_scale(least, greatest)};
    return TL_OK;
}

static tl_status survey_slice(const tl_cpu_setup *setup, const tl_view *whole, tl_pool *pool,
                              tl_monitor *monitor, void *found) {
    otsu_survey survey = {.kernels = setup->tables,
                          .whole = whole,
                          .found = found,
                          .parts = (size_t)tl_min(tl_pool_threads(pool), MAX_PARTS),
                          .bins = whole->pixel.sample == TL_U8 ? BYTE_BINS : WORD_BINS};
    *survey.found = (otsu_found){0};
    if (whole->pixel.sample == TL_F32)
        TL_TRY(choose_bins(&survey, pool, monitor));
    survey.counts = tl_allocate(survey.parts * survey.bins, sizeof *survey.counts);
    if (!survey.counts)
        return TL_ERROR_MEMORY;
    const tl_status status = tl_parallel(pool, monitor, survey.parts, count_part, &survey);
    for (size_t i = survey.bins; i < survey.parts * survey.bins; i++)
        survey.counts[i & (survey.bins - 1)] += survey.counts[i];
    survey.found->threshold = best_threshold(survey.counts, survey.bins);
    tl_free(survey.counts);
    return status;
}

static void split_floats(const tl_cpu_band *band, const uint8_t *in, uint8_t *out,
                         int64_t samples) {
    const otsu_found *found = band->survey;
    const uint32_t threshold = found->threshold;
    const tl_otsu otsu = band->stage->otsu;
    for (int64_t first = 0; first < samples; first += TL_STRIP_SAMPLES) {
        const int64_t count = tl_min(TL_STRIP_SAMPLES, samples - first);
        uint16_t bins[TL_STRIP_SAMPLES];
        find_bins(band->tables, found, in + first * TL_F32, bins, count);
        for (int64_t i = 0; i < count; i++)
            tl_set_word(out, TL_F32, first + i, bins[i] < threshold ? otsu.below : otsu.above);
    }
}

static void make(tl_cpu_band *band, int64_t y, int count, uint8_t *const *rows) {
    (void)count;
    const tl_filter_kernels *kernels = band->tables;
    const tl_otsu *otsu = &band->stage->otsu;
    const otsu_found *found = band->survey;
    const tl_frame *frame = &band->stage->in;
    const tl_sample sample = frame->pixel.sample;
    const int64_t samples = tl_frame_row_samples(frame);
    const uint8_t *in = tl_cpu_input_row(band, y);
    if (sample != TL_F32 && found->threshold) {
        kernels->split(in, sample, found->threshold, otsu->below, otsu->above, rows[0], samples);
    } else if (found->threshold) {
        split_floats(band, in, rows[0], samples);
    } else {
        for (int64_t i = 0; i < samples; i += frame->pixel.channels) {
            const bool is_under = tl_load(tl_word_at(in, sample, i), sample) < otsu->half;
            tl_set_word(rows[0], sample, i, is_under ? otsu->below : otsu->above);
        }
    }
    if (frame->pixel.channels > 1)
        kernels->copy_alpha(in, frame->pixel, rows[0], frame->width);
}

const tl_cpu_kind tl_cpu_otsu = {.prepare = prepare, .survey = survey_slice, .make = make};
