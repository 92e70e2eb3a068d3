/* These loops stay within bytes and have no branches, so that compilers vectorise them. */
#include "codec/png/filter.h"

#include <string.h>

static inline uint8_t least(uint8_t a, uint8_t b) {
    return a < b ? a : b;
}

static inline uint8_t distance(uint8_t a, uint8_t b) {
    return (uint8_t)((a > b ? a : b) - least(a, b));
}

static inline uint8_t paeth(uint8_t left, uint8_t up, uint8_t corner) {
    const uint8_t to_left = distance(up, corner), to_up = distance(left, corner);
    /* The corner can win only if it lies between the other two. */
    const uint8_t same_side = (left >= corner) == (up >= corner) ? UINT8_MAX : 0;
    const uint8_t to_corner = distance(to_left, to_up) | same_side;
    const uint8_t other = to_up <= to_corner ? up : corner;
    return to_left <= least(to_up, to_corner) ? left : other;
}

void tl_png_apply_filter(tl_png_filter filter, const uint8_t *row, const uint8_t *above,
                         size_t size, size_t step, uint8_t *restrict residuals) {
    const uint8_t *left = row - step, *corner = above - step;
    switch (filter) {
    case TL_PNG_SUB:
        for (size_t at = 0; at < size; at++)
            residuals[at] = (uint8_t)(row[at] - left[at]);
        break;
    case TL_PNG_UP:
        for (size_t at = 0; at < size; at++)
            residuals[at] = (uint8_t)(row[at] - above[at]);
        break;
    case TL_PNG_AVERAGE:
        for (size_t at = 0; at < size; at++)
            residuals[at] = (uint8_t)(row[at] - ((left[at] + above[at]) >> 1));
        break;
    case TL_PNG_PAETH:
        for (size_t at = 0; at < size; at++)
            residuals[at] = (uint8_t)(row[at] - paeth(left[at], above[at], corner[at]));
        break;
    default: memcpy(residuals, row, size); break;
    }
}

tl_png_filter tl_png_choose_filter(const uint8_t *row, const uint8_t *above, size_t size,
                                   size_t step) {
    enum { PIECE = 256 };
    if (memcmp(row, above, size) == 0)
        return TL_PNG_UP;
    tl_png_filter best = TL_PNG_NONE;
    uint64_t best_cost = UINT64_MAX;
    for (tl_png_filter filter = 0; filter < TL_PNG_FILTERS; filter++) {
        uint64_t cost = 0;
        for (size_t first = 0; first < size && cost < best_cost; first += PIECE) {
            uint8_t residuals[PIECE];
            const size_t count = size - first < PIECE ? size - first : PIECE;
            tl_png_apply_filter(filter, row + first, above + first, count, step, residuals);
            uint16_t sum = 0;
            for (size_t at = 0; at < count; at++)
                sum += least(residuals[at], (uint8_t)-residuals[at]);
            cost += sum;
        }
        if (cost < best_cost) {
            best = filter;
            best_cost = cost;
        }
    }
    return best;
}
