#include "interrupt.h"

#include "text.h"

#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { SECONDS_TO_STOP = 2 };

static atomic_int caught;

void die_if_interrupted(void) {
    if (!caught)
        return;
    signal(caught, SIG_DFL);
    raise(caught);
}

static void on_signal(int number) {
    if (caught || number == SIGALRM) {
        caught = caught ? caught : number;
        die_if_interrupted();
    }
    caught = number;
    alarm(SECONDS_TO_STOP);
}

void catch_interrupts(void) {
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGALRM};
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < COUNT(SIGNALS); i++) {
        struct sigaction before;
        /* One that is ignored, as under nohup, stays so. */
        if (sigaction(SIGNALS[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(SIGNALS[i], &action, NULL);
    }
}

bool is_interrupted(void) {
    return caught != 0;
}
