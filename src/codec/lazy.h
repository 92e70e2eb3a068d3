/* A library that is opened on first need, so that a run which does not use it starts faster. With
 * TL_LINK_CODECS it is linked instead, which lets packaging tools find and bundle it.
 *
 *     #define GIF_FUNCTIONS(F) F(DGifOpen) F(DGifCloseFile)
 *     TL_DECLARE_LIBRARY(tl_gif, GIF_FUNCTIONS);                in a header, or the one C file
 *     TL_DEFINE_LIBRARY(tl_gif, GIF_FUNCTIONS, TL_GIF_SONAME)   in one C file
 *
 *     TL_TRY(tl_gif_load());
 *     tl_gif.DGifOpen(...);
 */
#ifndef TL_CODEC_LAZY_H
#define TL_CODEC_LAZY_H

#include "base/library.h"
#include "base/numbers.h"

static inline tl_status tl_load_codec(const char *soname, const char *const *symbols, size_t count,
                                      void *table) {
    void *library = tl_library_open(soname);
    if (library && tl_find_functions(library, symbols, count, table))
        return TL_OK;
    return TL_FAIL_IN(TL_ERROR_UNSUPPORTED, "this format needs the package that has %s", soname);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names
#define TL_LIBRARY_FIELD(function) __typeof__(function) *function;
#define TL_DECLARE_LIBRARY(name, FUNCTIONS)                                                        \
    extern struct name##_functions { FUNCTIONS(TL_LIBRARY_FIELD) } name;                           \
    tl_status name##_load(void)

#ifdef TL_LINK_CODECS
#define TL_LIBRARY_ENTRY(function) function,
#define TL_DEFINE_LIBRARY(name, FUNCTIONS, library_soname)                                         \
    struct name##_functions name = {FUNCTIONS(TL_LIBRARY_ENTRY)};                                  \
    tl_status name##_load(void) {                                                                  \
        return TL_OK;                                                                              \
    }
#else
#define TL_LIBRARY_ENTRY(function) #function,
#define TL_DEFINE_LIBRARY(name, FUNCTIONS, library_soname)                                         \
    struct name##_functions name;                                                                  \
    static tl_status name##_resolve(void) {                                                        \
        static const char *const SYMBOLS[] = {FUNCTIONS(TL_LIBRARY_ENTRY)};                        \
        return tl_load_codec(library_soname, SYMBOLS, TL_COUNT(SYMBOLS), &name);                   \
    }                                                                                              \
    tl_status name##_load(void) {                                                                  \
        static tl_loader loader = TL_LOADER(name##_resolve);                                       \
        return tl_load_once(&loader);                                                              \
    }
#endif
// NOLINTEND(bugprone-macro-parentheses)

#endif
