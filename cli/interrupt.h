/* Ctrl-C, SIGTERM and SIGHUP stop a run cleanly. A second one stops it at once, and so does a run
 * that has not stopped within two seconds. */
#ifndef CLI_INTERRUPT_H
#define CLI_INTERRUPT_H

#include <stdbool.h>

void catch_interrupts(void);
bool is_interrupted(void);
/* Ends the process by the signal that came, so that a shell's loop stops too. */
void die_if_interrupted(void);

#endif
