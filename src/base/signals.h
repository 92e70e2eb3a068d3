/* PoCL, and the LLVM inside it and other drivers, install signal handlers when they start or
 * compile. Signals belong to the program, so such calls are put between these two. */
#ifndef TL_BASE_SIGNALS_H
#define TL_BASE_SIGNALS_H

#include <signal.h>

enum { TL_STANDARD_SIGNALS = 32 };

typedef struct tl_signals {
#ifdef _WIN32
    char none;
#else
    struct sigaction action[TL_STANDARD_SIGNALS];
#endif
} tl_signals;

void tl_signals_save(tl_signals *saved);
/* Undoes only what a driver changed: another thread may have set a handler meanwhile. */
void tl_signals_restore(const tl_signals *saved);

#endif
