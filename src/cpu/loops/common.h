/* What the loops share. */
#ifndef TL_CPU_LOOPS_COMMON_H
#define TL_CPU_LOOPS_COMMON_H

#include "base/numbers.h"
#include "cpu/matched_kernels.h"
#include "cpu/words.h"

#include <string.h>

/* Calls function(count, ...) with a constant for `count`, which is from 1 to 4. */
#define WITH_CONSTANT(function, count, ...)                                                        \
    ((count) == 1   ? function(1, __VA_ARGS__)                                                     \
     : (count) == 2 ? function(2, __VA_ARGS__)                                                     \
     : (count) == 3 ? function(3, __VA_ARGS__)                                                     \
                    : function(4, __VA_ARGS__))

/* Before a loop whose rounds touch none of each other's results. */
#ifdef __clang__
#define INDEPENDENT _Pragma("clang loop vectorize(assume_safety)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define INDEPENDENT _Pragma("GCC ivdep")
#endif

/* A pixel, with an element for each channel. */
typedef int32_t whole_pixel __attribute__((vector_size(16), aligned(4), may_alias));
typedef float float_pixel __attribute__((vector_size(16), aligned(4), may_alias));

#endif
