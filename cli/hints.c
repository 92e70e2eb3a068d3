#include "hints.h"

#include "options.h"
#include "text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LONGEST = 32, SHORTEST_PREFIX = 3 };

/* What other tools call the same thing. */
static const char *const SYNONYMS[][2] = {{"greyscale", "gray"},
                                          {"scale", "resize"},
                                          {"size", "resize"},
                                          {"width", "resize"},
                                          {"height", "resize"},
                                          {"mirror", "flip"},
                                          {"gaussian-blur", "blur"},
                                          {"unsharp", "sharpen"},
                                          {"strip", "metadata"},
                                          {"density", "dpi"},
                                          {"jobs", "threads"},
                                          {"j", "threads"},
                                          {"q", "quality"},
                                          {"gpu", "device"},
                                          {"dry-run", "explain"},
                                          {"force", "overwrite"},
                                          {"interlace", "progressive"},
                                          {"negate", "invert"},
                                          {"despeckle", "median"},
                                          {"binarize", "threshold"}};

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours. */
static size_t count_edits(const char *a, const char *b) {
    const size_t rows = strlen(a), columns = strlen(b);
    if (rows >= LONGEST || columns >= LONGEST)
        return SIZE_MAX;
    size_t edits[LONGEST][LONGEST] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0)
                best = smaller(smaller(edits[i - 1][j], edits[i][j - 1]) + 1,
                               edits[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = smaller(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    return edits[rows][columns];
}

typedef struct guess {
    const char *typed, *best;
    size_t edits;
} guess;

static void consider(guess *search, const char *name) {
    const size_t shared = smaller(strlen(search->typed), strlen(name));
    const size_t allowed = shared <= 4 ? 1 : 2;
    size_t edits = count_edits(search->typed, name);
    if (edits > allowed && shared >= SHORTEST_PREFIX &&
        strncasecmp(search->typed, name, shared) == 0)
        edits = allowed;
    if (edits <= allowed && (!search->best || edits < search->edits)) {
        search->best = name;
        search->edits = edits;
    }
}

const char *nearest_flag(const char *name) {
    for (size_t i = 0; i < COUNT(SYNONYMS); i++)
        if (same_name(name, SYNONYMS[i][0]))
            return SYNONYMS[i][1];
    guess search = {.typed = name};
    for (size_t index = 0; tl_step_at(index); index++)
        consider(&search, tl_step_at(index)->name);
    for (int id = 0; id < OPTION_COUNT; id++)
        consider(&search, OPTIONS[id].name);
    return search.best;
}

const char *nearest_subcommand(const char *name) {
    guess search = {.typed = name};
    for (int id = RUN + 1; id < SUBCOMMAND_COUNT && !strpbrk(name, "./"); id++)
        consider(&search, SUBCOMMANDS[id].name);
    return search.best;
}
