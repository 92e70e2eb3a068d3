#include "steps/arguments.h"

#include "base/file.h"
#include "steps/colours.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_FILE_BYTES = 16 << 20 };

static bool starts_name(char sign) {
    return (sign >= 'a' && sign <= 'z') || (sign >= 'A' && sign <= 'Z') || sign == '_';
}

/* The length of the name in " name=", with its leading spaces; 0 if the text is something else. */
static size_t key_length(const char *text) {
    size_t length = strspn(text, " ");
    if (!starts_name(text[length]))
        return 0;
    while (starts_name(text[length]) || (text[length] >= '0' && text[length] <= '9') ||
           text[length] == '-')
        length++;
    return text[length] == '=' ? length : 0;
}

/* Ends the value that starts at `text`, drops its escapes, and returns the next pair or NULL. */
static char *cut_value(char *text) {
    char *out = text;
    for (; *text && !(*text == ',' && key_length(text + 1)); text++) {
        text += text[0] == '\\' && text[1] == ',';
        *out++ = *text;
    }
    char *next = *text ? text + 1 : NULL;
    *out = '\0';
    return next;
}

tl_status tl_arguments_split(tl_arguments *arguments, const char *text) {
    size_t most = 0;
    for (const char *sign = text; (sign = strchr(sign, '=')); sign++)
        most++;
    const size_t size = strlen(text) + 1;
    tl_pair *pairs = tl_arena_allocate(arguments->arena, most * sizeof *pairs + size, 1);
    if (!pairs)
        return TL_ERROR_MEMORY;
    char *next = memcpy(pairs + most, text, size);
    if (!key_length(next)) {
        arguments->value = next;
        next = cut_value(next);
    }
    arguments->pairs = pairs;
    while (next) {
        char *value = next + key_length(next);
        *value++ = '\0';
        pairs[arguments->count++] = (tl_pair){next + strspn(next, " "), value};
        next = cut_value(value);
    }
    return TL_OK;
}

static const tl_key_info *find_key(const tl_arguments *arguments, const char *name) {
    for (size_t i = 0; i < arguments->key_count; i++)
        if (tl_same_name(name, arguments->keys[i].name))
            return &arguments->keys[i];
    return NULL;
}

static tl_status fail_on_key(const tl_arguments *arguments, const char *key) {
    tl_message_set("there is no key '%s': %s", key,
                   arguments->key_count ? "the keys are" : "this step has none");
    for (size_t i = 0; i < arguments->key_count; i++)
        tl_message_set("%s%s %s", tl_error_message(), i ? "," : "", arguments->keys[i].name);
    return TL_ERROR_ARGUMENT;
}

tl_status tl_arguments_check_keys(const tl_arguments *arguments) {
    for (size_t i = 0; i < arguments->count; i++) {
        const tl_pair *pair = &arguments->pairs[i];
        if (!find_key(arguments, pair->key))
            return fail_on_key(arguments, pair->key);
        if (tl_key_given(arguments, pair->key) != pair->value)
            return TL_FAIL(TL_ERROR_ARGUMENT, "the key '%s' is given twice", pair->key);
    }
    return TL_OK;
}

void tl_reject(tl_arguments *arguments, const char *format, ...) {
    if (arguments->status != TL_OK)
        return;
    char text[TL_MESSAGE_BYTES];
    va_list values;
    va_start(values, format);
    vsnprintf(text, sizeof text, format, values);
    va_end(values);
    arguments->status = TL_FAIL(TL_ERROR_ARGUMENT, "%s", text);
}

const char *tl_key_given(const tl_arguments *arguments, const char *key) {
    for (size_t i = 0; i < arguments->count; i++)
        if (tl_same_name(arguments->pairs[i].key, key))
            return arguments->pairs[i].value;
    return NULL;
}

const char *tl_key_text(const tl_arguments *arguments, const char *key) {
    const char *given = tl_key_given(arguments, key);
    return given ? given : find_key(arguments, key)->fallback;
}

/* The commonest slip is a key without its name, as in "100x100,bicubic". */
static const char *comma_hint(const char *text) {
    return strchr(text, ',') ? " (a comma starts a key=value pair)" : "";
}

int tl_read_choice(tl_arguments *arguments, const char *what, const char *text,
                   const char *choices) {
    const int choice = tl_find_choice(choices, text);
    if (choice < 0)
        tl_reject(arguments, "%s must be %s, not '%s'%s", what, choices, text, comma_hint(text));
    return choice < 0 ? 0 : choice;
}

int tl_key_choice(tl_arguments *arguments, const char *key) {
    return tl_read_choice(arguments, key, tl_key_text(arguments, key),
                          find_key(arguments, key)->values);
}

bool tl_key_is_yes(tl_arguments *arguments, const char *key) {
    return tl_read_choice(arguments, key, tl_key_text(arguments, key), "no|yes") == 1;
}

double tl_read_number(tl_arguments *arguments, const char *what, const char *text, double low,
                      double high) {
    const char *cursor = text;
    double value;
    if (tl_scan_number(&cursor, &value) && !*cursor && value >= low && value <= high)
        return value;
    tl_text range = {0};
    tl_text_print(&range, " from %.10g to %.10g", low, high);
    tl_reject(arguments, "%s must be a number%s, not '%s'%s", what, range.data ? range.data : "",
              text, strchr(text, ',') ? " (decimals take a point)" : "");
    tl_free(range.data);
    return low;
}

int64_t tl_read_integer(tl_arguments *arguments, const char *what, const char *text, int64_t low,
                        int64_t high) {
    const char *cursor = text;
    int64_t value;
    if (tl_scan_integer(&cursor, &value) && !*cursor && value >= low && value <= high)
        return value;
    tl_reject(arguments, "%s must be a whole number from %" PRId64 " to %" PRId64 ", not '%s'%s",
              what, low, high, text, comma_hint(text));
    return low;
}

double tl_key_number(tl_arguments *arguments, const char *key, double low, double high) {
    return tl_read_number(arguments, key, tl_key_text(arguments, key), low, high);
}

const double *tl_read_list(tl_arguments *arguments, const char *text, size_t *count) {
    size_t most = 1;
    for (const char *colon = text; (colon = strchr(colon, ':')); colon++)
        most++;
    double *values = tl_arena_allocate(arguments->arena, most, sizeof *values);
    if (!values && arguments->status == TL_OK)
        arguments->status = TL_ERROR_MEMORY;
    *count = values ? tl_scan_list(text, values, most) : 0;
    return *count ? values : NULL;
}

tl_fill tl_read_fill(tl_arguments *arguments, const char *text) {
    static const double NO_DATA = NAN;
    tl_fill fill = {.is_given = true};
    if (tl_same_name(text, "nan"))
        return (tl_fill){.is_given = true, .numbers = &NO_DATA, .count = 1};
    if (!tl_colour_parse(text, &fill.colour) &&
        !(fill.numbers = tl_read_list(arguments, text, &fill.count)))
        tl_reject(
            arguments,
            "'%s' is no colour: use a CSS name, #rrggbb[aa], or numbers as in 255 or 255:128:0",
            text);
    return fill;
}

tl_fill tl_key_fill(tl_arguments *arguments, const char *key) {
    const char *text = tl_key_given(arguments, key);
    return text ? tl_read_fill(arguments, text) : (tl_fill){0};
}

const char *tl_take_text(tl_arguments *arguments, const char *path, const tl_text *content,
                         const char *what) {
    static const char BYTE_ORDER_MARK[] = "\uFEFF";
    if (strlen(content->data) < content->length) {
        tl_reject(arguments, "%s: no %s can be read: it is UTF-16 or not text; save it as UTF-8",
                  path, what);
        return NULL;
    }
    const char *copy = tl_arena_duplicate(arguments->arena, content->data, content->length + 1);
    if (!copy) {
        arguments->status = TL_ERROR_MEMORY;
        return NULL;
    }
    tl_text_append(arguments->identity, copy, content->length + 1);
    const size_t mark = strlen(BYTE_ORDER_MARK);
    return strncmp(copy, BYTE_ORDER_MARK, mark) == 0 ? copy + mark : copy;
}

const char *tl_read_text(tl_arguments *arguments, const char *path, const char *what) {
    if (arguments->status != TL_OK)
        return NULL;
    tl_text content = {0};
    const tl_status status = tl_file_read_all(path, MAX_FILE_BYTES, &content);
    if (status != TL_OK)
        arguments->status = TL_FAIL_IN(status, "%s", path);
    const char *text = status == TL_OK ? tl_take_text(arguments, path, &content, what) : NULL;
    tl_free(content.data);
    return text;
}

size_t tl_scan_list(const char *text, double *values, size_t capacity) {
    for (size_t count = 0; count < capacity && tl_scan_number(&text, &values[count]); text++) {
        count++;
        if (*text != ':')
            return *text ? 0 : count;
    }
    return 0;
}

static bool skip_times_sign(const char **cursor) {
    const char *const times = "\xC3\x97";
    const size_t length = **cursor == 'x' || **cursor == 'X' ? 1
                          : strncmp(*cursor, times, 2) == 0  ? 2
                                                             : 0;
    *cursor += length;
    return length > 0;
}

int tl_scan_sides(tl_arguments *arguments, const char **cursor, int64_t sides[3]) {
    int places = 0;
    sides[0] = sides[1] = sides[2] = 0;
    do {
        const char *digits = *cursor;
        int64_t *side = &sides[places++];
        if (*digits >= '0' && *digits <= '9' &&
            (!tl_scan_integer(cursor, side) || *side < 1 || *side > TL_MAX_SIDE))
            tl_reject(arguments, "a side must be from 1 to %d, not %.*s", TL_MAX_SIDE,
                      (int)strspn(digits, "0123456789"), digits);
    } while (places < 3 && skip_times_sign(cursor));
    return places;
}

void tl_read_size(tl_arguments *arguments, const char *text, int64_t *width, int64_t *height) {
    const char *cursor = text;
    int64_t sides[3];
    if (tl_scan_sides(arguments, &cursor, sides) != 2 || *cursor || !sides[0] || !sides[1])
        tl_reject(arguments, "'%s' is no size: write WxH, such as 640x480%s", text,
                  comma_hint(text));
    *width = sides[0];
    *height = sides[1];
}
