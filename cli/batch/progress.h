/* The progress bar. It is drawn only on a terminal, and only once a run has taken a while. */
#ifndef CLI_PROGRESS_H
#define CLI_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>

typedef struct progress_bar {
    bool is_visible;
    double start, next_drawing;
    size_t files;
} progress_bar;

progress_bar start_progress(size_t files);
/* `share` is from 0 to 1. */
void draw_progress(progress_bar *bar, size_t files_done, double share);
double seconds_since_start(const progress_bar *bar);

#endif
