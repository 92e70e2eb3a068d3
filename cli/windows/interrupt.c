#include "interrupt.h"

#include "base/windows/windows.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MILLISECONDS_TO_STOP = 2000 };

static atomic_bool caught;

void die_if_interrupted(void) {
    if (caught)
        exit((int)STATUS_CONTROL_C_EXIT);
}

/* Each event has a thread of its own. If this returns, Windows' handler ends the process. */
static BOOL WINAPI on_event(DWORD event) {
    (void)event;
    if (!atomic_exchange(&caught, true))
        Sleep(MILLISECONDS_TO_STOP);
    return FALSE;
}

void catch_interrupts(void) {
    SetConsoleCtrlHandler(on_event, TRUE);
}

bool is_interrupted(void) {
    return caught;
}
