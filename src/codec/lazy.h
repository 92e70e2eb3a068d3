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

#include "base/error.h"
#include "base/system.h"
#include "base/thread.h"

typedef struct tl_lazy_library {
    const char *soname;
    void *handle;
    char problem[256]; /* "" if all is well */
} tl_lazy_library;

/* Opens the library if need be. A failure is noted in `problem`. */
tl_function tl_lazy_function(tl_lazy_library *library, const char *name);
tl_status tl_lazy_status(const tl_lazy_library *library);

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
#define TL_LIBRARY_ENTRY(function) (__typeof__(function) *)tl_lazy_function(library, #function),
#define TL_DEFINE_LIBRARY(name, FUNCTIONS, library_soname)                                         \
    struct name##_functions name;                                                                  \
    static tl_lazy_library name##_library = {.soname = (library_soname)};                          \
    static void name##_resolve(void) {                                                             \
        tl_lazy_library *library = &name##_library;                                                \
        name = (struct name##_functions){FUNCTIONS(TL_LIBRARY_ENTRY)};                             \
    }                                                                                              \
    tl_status name##_load(void) {                                                                  \
        static tl_once once = TL_ONCE_INIT;                                                        \
        tl_call_once(&once, name##_resolve);                                                       \
        return tl_lazy_status(&name##_library);                                                    \
    }
#endif
// NOLINTEND(bugprone-macro-parentheses)

#endif
