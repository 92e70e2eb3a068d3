#include "base/signals.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

static void *handler_of(const struct sigaction *action) {
    void *address;
    memcpy(&address, &action->sa_handler, sizeof address);
    return address;
}

static bool is_a_drivers(void *handler) {
    static const char *const NAMES[] = {"pocl", "LLVM", "clang", "oclgrind"};
    Dl_info place;
    if (!dladdr(handler, &place) || !place.dli_fname)
        return false;
    const char *slash = strrchr(place.dli_fname, '/'), *file = slash ? slash : place.dli_fname;
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++)
        if (strstr(file, NAMES[i]))
            return true;
    return false;
}

void tl_signals_save(tl_signals *saved) {
    memset(saved, 0, sizeof *saved);
    for (int number = 1; number < TL_STANDARD_SIGNALS; number++)
        sigaction(number, NULL, &saved->action[number]);
}

void tl_signals_restore(const tl_signals *saved) {
    tl_signals now;
    tl_signals_save(&now);
    for (int number = 1; number < TL_STANDARD_SIGNALS; number++) {
        void *handler = handler_of(&now.action[number]);
        if (handler != handler_of(&saved->action[number]) && is_a_drivers(handler))
            sigaction(number, &saved->action[number], NULL);
    }
}
