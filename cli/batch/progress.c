#include "batch/progress.h"

#include "report.h"
#include "system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BAR_CELLS = 24, USUAL_COLUMNS = 80 };
static const double FIRST_DRAWING = 0.25, DRAWING_INTERVAL = 0.1;

progress_bar start_progress(size_t files) {
    const char *terminal = getenv("TERM");
    return (progress_bar){.is_visible =
                              is_terminal(stderr) && !(terminal && same_name(terminal, "dumb")),
                          .start = seconds_now(),
                          .next_drawing = FIRST_DRAWING,
                          .files = files};
}

double seconds_since_start(const progress_bar *bar) {
    return seconds_now() - bar->start;
}

void draw_progress(progress_bar *bar, size_t files_done, double share) {
    const double seconds = seconds_since_start(bar);
    if (!bar->is_visible || seconds < bar->next_drawing || share <= 0)
        return;
    bar->next_drawing = seconds + DRAWING_INTERVAL;
    char cells[BAR_CELLS + 1] = "", files[80] = "", line[160];
    memset(cells, '-', BAR_CELLS);
    memset(cells, '#', (size_t)(share * BAR_CELLS));
    if (bar->files > 1)
        snprintf(files, sizeof files, "  %zu/%zu  %.1f files/s", files_done, bar->files,
                 share * (double)bar->files / seconds);
    const long left = (long)(seconds * (1 - share) / share + 0.5);
    const size_t known = terminal_columns(); /* a line that wraps cannot be replaced */
    const size_t columns = known ? known : USUAL_COLUMNS;
    snprintf(line, columns < sizeof line ? columns : sizeof line,
             "[%s] %3.0f%%%s  %ld:%02ld:%02ld left", cells, share * 100, files, left / 3600,
             left / 60 % 60, left % 60);
    show_status_line(line);
}
