/* Integer helpers, and size arithmetic that cannot wrap. */
#ifndef TL_BASE_NUMBERS_H
#define TL_BASE_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TL_COUNT(array) (sizeof(array) / sizeof((array)[0]))

static inline int64_t tl_min(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t tl_max(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int64_t tl_clamp(int64_t value, int64_t low, int64_t high) {
    return tl_min(tl_max(value, low), high);
}

/* For values that are not negative. */
static inline int64_t tl_divide_up(int64_t value, int64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline int64_t tl_round_up(int64_t value, int64_t multiple) {
    return tl_divide_up(value, multiple) * multiple;
}

/* Sizes saturate at SIZE_MAX, which no limit admits and no allocation gives. */
static inline size_t tl_size_product(size_t a, size_t b) {
    size_t product;
    return __builtin_mul_overflow(a, b, &product) ? SIZE_MAX : product;
}

static inline size_t tl_size_sum(size_t a, size_t b) {
    size_t sum;
    return __builtin_add_overflow(a, b, &sum) ? SIZE_MAX : sum;
}

#endif
