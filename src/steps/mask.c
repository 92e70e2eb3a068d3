/* The text is first made plain: ASCII, with no comments, titles or brackets, and with its lines
 * still in place. Then the whole of it decides what commas and semicolons mean. */
#include "steps/mask.h"

#include "base/numbers.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

enum { MAX_VALUES = TL_MAX_MASK_SIDE * TL_MAX_MASK_SIDE, QUOTED_AT_MOST = 40 };

static const char SEPARATORS[] = " \t\n,;";
static const char DIGITS[] = "0123456789";
static const char DECIMAL_COMMA = '\1'; /* stands for a comma inside a number */

/* ---- Making the text plain ---------------------------------------------------------------- */

/* What word processors and web pages put in place of a minus or a space; and line ends. */
static const struct {
    const char *typed;
    char plain;
} LOOKALIKES[] = {{"\u2212", '-'}, {"\u2013", '-'}, {"\u00A0", ' '},
                  {"\u202F", ' '}, {"\u200B", ' '}, {"\uFEFF", ' '},
                  {"\x1A", ' '},   {"\r\n", '\n'},  {"\r", '\n'}};

static void replace_lookalikes(const char *in, char *out) {
    while (*in) {
        size_t length = 1;
        *out = (*in >= ' ' && *in < 0x7F) || *in == '\t' || *in == '\n' ? *in : '?';
        for (size_t i = 0; *out == '?' && i < TL_COUNT(LOOKALIKES); i++)
            if (strncmp(in, LOOKALIKES[i].typed, strlen(LOOKALIKES[i].typed)) == 0) {
                length = strlen(LOOKALIKES[i].typed);
                *out = LOOKALIKES[i].plain;
            }
        in += length;
        out++;
    }
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool is_spreadsheet_error(const char *word) {
    static const char *const ERRORS[] = {"#DIV/0!", "#N/A",  "#NAME?", "#NULL!",
                                         "#NUM!",   "#REF!", "#VALUE!"};
    for (size_t i = 0; i < TL_COUNT(ERRORS); i++)
        if (strncmp(word, ERRORS[i], strlen(ERRORS[i])) == 0)
            return true;
    return false;
}

/* Blanks comments, brackets and quotes. A comma between digits inside quotes is a decimal one. */
static void blank_decoration(char *line, size_t length) {
    bool in_quotes = false;
    for (size_t i = 0; i < length; i++) {
        const bool starts_word = i == 0 || line[i - 1] == ' ';
        if ((line[i] == '#' && !is_spreadsheet_error(line + i)) ||
            (line[i] == '/' && line[i + 1] == '/') || (line[i] == '%' && starts_word))
            memset(line + i, ' ', length - i);
        in_quotes ^= line[i] == '"';
        if (in_quotes && line[i] == ',' && i > 0 && is_digit(line[i - 1]) && is_digit(line[i + 1]))
            line[i] = DECIMAL_COMMA;
        if (strchr("\"`[]{}", line[i]))
            line[i] = ' ';
    }
}

/* A number, or a fraction such as 1/9. */
static bool read_value(const char *word, size_t length, double *value) {
    char copy[64];
    if (length >= sizeof copy)
        return false;
    for (size_t i = 0; i < length; i++)
        copy[i] = word[i] == DECIMAL_COMMA ? '.' : word[i];
    copy[length] = '\0';
    const char *cursor = copy;
    double below = 1;
    if (!tl_scan_number(&cursor, value))
        return false;
    if (*cursor == '/' && (cursor++, !tl_scan_number(&cursor, &below)))
        return false;
    *value /= below;
    return !*cursor;
}

/* A title has at least as many words as numbers; a row with a slip in it has fewer. */
static bool is_title(const char *line, size_t length, bool *has_content) {
    int numbers = 0, words = 0;
    for (size_t at = 0; (at += strspn(line + at, " \t,;")) < length;) {
        const size_t size = strcspn(line + at, SEPARATORS), sign = strspn(line + at, "+-") > 0;
        double value;
        const bool is_number = read_value(line + at, size, &value) ||
                               tl_same_name_n(line + at + sign, size - sign, "nan") ||
                               tl_same_name_n(line + at + sign, size - sign, "inf");
        *(is_number ? &numbers : &words) += 1;
        at += size;
    }
    *has_content = numbers + words > 0;
    return *has_content && words >= numbers;
}

static void make_plain(char *text, bool may_have_title) {
    for (char *line = text; *line;) {
        const size_t length = strcspn(line, "\n");
        blank_decoration(line, length);
        bool has_content = false;
        if (may_have_title && is_title(line, length, &has_content))
            memset(line, ' ', length);
        else if (has_content)
            may_have_title = false;
        line += length + (line[length] != '\0');
    }
}

/* ---- What commas and semicolons mean ------------------------------------------------------ */

/* The separators between two words. */
typedef struct gap {
    int lines, commas, semicolons;
} gap;

static gap skip_gap(const char **cursor) {
    gap found = {0};
    for (; **cursor && strchr(SEPARATORS, **cursor); ++*cursor) {
        found.lines += **cursor == '\n';
        found.commas += **cursor == ',';
        found.semicolons += **cursor == ';';
    }
    return found;
}

/* Whether two words of one line are ever parted by something that has no comma in it; or, if
 * `but_for_semicolons`, no semicolon. */
static bool has_gap_without(const char *text, bool but_for_semicolons) {
    for (skip_gap(&text); *text;) {
        text += strcspn(text, SEPARATORS);
        const gap next = skip_gap(&text);
        if (*text && !next.lines && !(but_for_semicolons ? next.semicolons : next.commas))
            return true;
    }
    return false;
}

/* Commas are decimal if something else parts the numbers, and each could be a number's only one. */
static void mark_decimal_commas(char *text) {
    if (strchr(text, '.') || !has_gap_without(text, false))
        return;
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++)
        if (comma == text || !is_digit(comma[-1]) || !is_digit(comma[1]) ||
            comma[1 + strspn(comma + 1, DIGITS)] == ',')
            return;
    for (char *comma = text; (comma = strchr(comma, ','));)
        *comma = DECIMAL_COMMA;
}

/* The first number such as "1,250", unless another shows that its comma is no thousands mark. */
static const char *find_ambiguous(const char *text) {
    const char *first = NULL;
    for (const char *comma = text; (comma = strchr(comma, DECIMAL_COMMA)); comma++) {
        const char *start = comma;
        while (start > text && is_digit(start[-1]))
            start--;
        if (*start == '0' || comma - start > 3 || strspn(comma + 1, DIGITS) != 3)
            return NULL;
        first = first ? first : start;
    }
    return first;
}

/* ---- Rows --------------------------------------------------------------------------------- */

typedef struct reader {
    const char *unit; /* "line" or "row" */
    int line, first_line;
    int in_row;
    tl_mask mask;
    double *values;
} reader;

static tl_status fail_on_word(const reader *table, const char *word, size_t length,
                              const char *cause) {
    char shown[QUOTED_AT_MOST + 1] = {0};
    for (size_t i = 0; i < length && i < QUOTED_AT_MOST; i++)
        shown[i] = word[i] == DECIMAL_COMMA ? ',' : word[i];
    return TL_FAIL(TL_ERROR_ARGUMENT, "%s %d: '%s' %s", table->unit, table->line, shown, cause);
}

static tl_status add_value(reader *table, const char *word, size_t length) {
    const size_t at =
        (size_t)table->mask.height * (size_t)table->mask.width + (size_t)table->in_row;
    double value;
    if (!read_value(word, length, &value) || isnan(value))
        return fail_on_word(table, word, length, "is not a number");
    if (fabs(value) > TL_MAX_MASK_VALUE)
        return fail_on_word(table, word, length, "is out of range: the largest value is 1e9");
    if (at >= MAX_VALUES)
        return TL_FAIL(TL_ERROR_ARGUMENT, "%s %d: there are more than %dx%d numbers", table->unit,
                       table->line, TL_MAX_MASK_SIDE, TL_MAX_MASK_SIDE);
    table->values[at] = value;
    table->in_row++;
    return TL_OK;
}

static tl_status end_row(reader *table) {
    if (table->mask.height++ == 0) {
        table->mask.width = table->in_row;
        table->first_line = table->line;
    }
    if (table->in_row != table->mask.width)
        return TL_FAIL(TL_ERROR_ARGUMENT, "%s %d has %d number%s, but %s %d has %d", table->unit,
                       table->line, table->in_row, table->in_row == 1 ? "" : "s", table->unit,
                       table->first_line, table->mask.width);
    table->in_row = 0;
    return TL_OK;
}

static tl_status read_rows(const char *text, bool is_inline, reader *table) {
    const bool semicolons_end_rows = is_inline || has_gap_without(text, true);
    const char *ambiguous = find_ambiguous(text);
    const int blank_lines = skip_gap(&text).lines;
    table->line = 1 + (is_inline ? 0 : blank_lines);
    while (*text) {
        const size_t length = strcspn(text, SEPARATORS);
        if (ambiguous && ambiguous >= text && ambiguous < text + length)
            return fail_on_word(table, text, length,
                                "may be thousands or decimals: write it with a point or no mark");
        TL_TRY(add_value(table, text, length));
        text += length;
        const gap next = skip_gap(&text);
        if (!*text || next.lines || (next.semicolons && semicolons_end_rows)) {
            TL_TRY(end_row(table));
            table->line += is_inline ? 1 : next.lines;
        } else if (next.commas + next.semicolons > 1) {
            return TL_FAIL(TL_ERROR_ARGUMENT, "%s %d has an empty cell after number %d: write 0",
                           table->unit, table->line, table->in_row);
        }
    }
    return table->mask.height ? TL_OK : TL_FAIL(TL_ERROR_ARGUMENT, "it holds no numbers");
}

tl_status tl_mask_parse(const char *text, bool is_inline, tl_arena *arena, tl_mask *mask) {
    const size_t length = strlen(text);
    reader table = {.unit = is_inline ? "row" : "line"};
    char *plain = tl_allocate(tl_size_sum(length, 3), 1); /* comments look two characters ahead */
    table.values = tl_arena_allocate(arena, (size_t)tl_min((int64_t)(length / 2 + 1), MAX_VALUES),
                                     sizeof *table.values);
    tl_status status = TL_ERROR_MEMORY;
    if (plain && table.values) {
        replace_lookalikes(text, plain);
        make_plain(plain, !is_inline);
        mark_decimal_commas(plain);
        status = read_rows(plain, is_inline, &table);
    }
    tl_free(plain);
    *mask = table.mask;
    mask->values = table.values;
    return status;
}
