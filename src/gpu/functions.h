/* Tables of a library's functions, filled in at run time. An API lists them once, as
 * X(result, member, "symbol", parameters). */
#ifndef TL_GPU_FUNCTIONS_H
#define TL_GPU_FUNCTIONS_H

#include "base/system.h"

#include <string.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration */
#define TL_FUNCTION_MEMBER(result, member, symbol, parameters) result(*member) parameters;
#define TL_FUNCTION_SYMBOL(result, member, symbol, parameters) symbol,

/* `table` is a struct of one pointer for each symbol. On failure the message says why. */
static inline bool tl_find_functions(void *library, const char *const *symbols, size_t count,
                                     void *table) {
    for (size_t i = 0; i < count; i++) {
        const tl_function function = tl_library_function(library, symbols[i]);
        if (!function)
            return false;
        memcpy((char *)table + i * sizeof function, &function, sizeof function);
    }
    return true;
}

#endif
