/* Libraries that are opened at run time. They stay loaded for good. */
#ifndef TL_BASE_LIBRARY_H
#define TL_BASE_LIBRARY_H

#include "base/error.h"
#include "base/thread.h"

/* Chooses a library's name, or a place for it, by the system. */
#ifdef _WIN32
#define TL_ON_WINDOWS_OR(windows, elsewhere) windows
#else
#define TL_ON_WINDOWS_OR(windows, elsewhere) elsewhere
#endif

/* NULL, with a message, if it does not load. In a pattern, * stands for any text. */
void *tl_library_open(const char *name);
void *tl_library_open_matching(const char *pattern);
/* The libraries that the program already has, if that function is among them. */
void *tl_library_having(const char *function);
void *tl_find_function(void *library, const char *symbol);
/* The file of the library or program that holds an address, with slashes between its parts. */
bool tl_library_path(const void *address, char *path, size_t capacity);

/* An API lists its functions once, as X(result, member, "symbol", parameters). */
/* NOLINTNEXTLINE(bugprone-macro-parentheses): these are parts of a declaration */
#define TL_FUNCTION_MEMBER(result, member, symbol, parameters) result(*member) parameters;
#define TL_FUNCTION_SYMBOL(result, member, symbol, parameters) symbol,

/* `table` is a struct of one pointer for each symbol. On failure the message says why. */
bool tl_find_functions(void *library, const char *const *symbols, size_t count, void *table);

typedef struct tl_loader {
    tl_status (*load)(void);
    tl_mutex lock;
    _Atomic bool has_run;
    tl_status status;
    char problem[512];
} tl_loader;

#define TL_LOADER(function)                                                                        \
    { .load = (function), .lock = TL_STATIC_MUTEX }

/* Calls `load` the first time. Every call gives its status and message. */
tl_status tl_load_once(tl_loader *loader);

#endif
