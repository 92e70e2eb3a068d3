#include "base/text.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/system.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool reserve(tl_text *text, size_t more) {
    const size_t needed = tl_size_sum(tl_size_sum(text->length, more), 1);
    if (text->failed || needed <= text->capacity)
        return !text->failed;
    const size_t capacity = tl_size_sum(needed, needed / 2 + 224);
    char *data = tl_reallocate(text->data, capacity, 1);
    text->failed = !data;
    if (data) {
        text->data = data;
        text->capacity = capacity;
    }
    return !text->failed;
}

void tl_text_append(tl_text *text, const void *bytes, size_t size) {
    if (!reserve(text, size))
        return;
    if (size)
        memcpy(text->data + text->length, bytes, size);
    text->length += size;
    text->data[text->length] = '\0';
}

void tl_text_print(tl_text *text, const char *format, ...) {
    void *before = tl_enter_plain_locale();
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    const int size = vsnprintf(NULL, 0, format, arguments);
    if (size >= 0 && reserve(text, (size_t)size)) {
        vsnprintf(text->data + text->length, (size_t)size + 1, format, again);
        text->length += (size_t)size;
    }
    va_end(again);
    va_end(arguments);
    tl_leave_plain_locale(before);
}

tl_status tl_text_status(const tl_text *text) {
    return text->failed ? TL_FAIL(TL_ERROR_MEMORY, "out of memory") : TL_OK;
}

static int lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool is_same_letter(char a, char b) {
    return a == b || lower(a) == lower(b);
}

bool tl_same_name_n(const char *text, size_t length, const char *name) {
    for (size_t i = 0; i < length; i++)
        if (!name[i] || !is_same_letter(text[i], name[i]))
            return false;
    return !name[length];
}

bool tl_same_name(const char *a, const char *b) {
    for (; is_same_letter(*a, *b); a++, b++)
        if (!*a)
            return true;
    return false;
}

int tl_find_choice(const char *choices, const char *name) {
    for (int index = 0;; index++) {
        size_t length = 0;
        while (choices[length] && choices[length] != '|')
            length++;
        if (tl_same_name_n(choices, length, name))
            return index;
        if (!choices[length])
            return -1;
        choices += length + 1;
    }
}

char *tl_take_part(char **rest, char separator) {
    char *part = *rest;
    if (part && (*rest = strchr(part, separator)))
        *(*rest)++ = '\0';
    return part;
}

static size_t count_digits(const char *text) {
    size_t count = 0;
    while (text[count] >= '0' && text[count] <= '9')
        count++;
    return count;
}

static const char *skip_sign(const char *text) {
    return text + (*text == '-' || *text == '+');
}

bool tl_scan_integer(const char **cursor, int64_t *value) {
    const char *digits = skip_sign(*cursor);
    const size_t count = count_digits(digits);
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        if (__builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, digits[i] - '0', &sum))
            return false;
    if (count == 0)
        return false;
    *value = **cursor == '-' ? -sum : sum;
    *cursor = digits + count;
    return true;
}

/* Most numbers are small and whole, and need no strtod. */
static bool scan_whole_number(const char **cursor, const char *end, double *value) {
    enum { EXACT_DIGITS = 15 };
    const char *after = *cursor;
    int64_t whole;
    if (end - *cursor > EXACT_DIGITS || !tl_scan_integer(&after, &whole) || after != end)
        return false;
    *value = copysign((double)whole, **cursor == '-' ? -1 : 1);
    *cursor = end;
    return true;
}

bool tl_scan_number(const char **cursor, double *value) {
    /* The extent is found here, because strtod would also take "0x10", "inf" and "nan". */
    const char *end = skip_sign(*cursor);
    size_t digits = count_digits(end);
    end += digits;
    if (*end == '.') {
        const size_t decimals = count_digits(end + 1);
        digits += decimals;
        end += 1 + decimals;
    }
    if (lower(*end) == 'e' && count_digits(skip_sign(end + 1)))
        end = skip_sign(end + 1) + count_digits(skip_sign(end + 1));
    if (scan_whole_number(cursor, end, value))
        return true;
    char copy[400];
    const size_t length = (size_t)(end - *cursor);
    if (digits == 0 || length >= sizeof copy)
        return false;
    memcpy(copy, *cursor, length);
    copy[length] = '\0';
    void *before = tl_enter_plain_locale();
    const double number = strtod(copy, NULL);
    tl_leave_plain_locale(before);
    if (!isfinite(number))
        return false;
    *value = number;
    *cursor = end;
    return true;
}

static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 32) * 0x9E3779B97F4A7C15u;
    return value ^ value >> 29;
}

uint64_t tl_hash(const void *bytes, size_t size, uint64_t seed) {
    enum { LANES = 4 }; /* whose products do not wait for each other */
    uint64_t hash = mix(seed + size), lanes[LANES] = {0}, words[LANES];
    size_t at = 0;
    for (; size - at >= 2 * sizeof lanes; at += sizeof lanes) {
        memcpy(words, (const uint8_t *)bytes + at, sizeof words);
        for (int i = 0; i < LANES; i++)
            lanes[i] = mix(lanes[i] ^ (words[i] + hash));
    }
    for (int i = 0; at && i < LANES; i++)
        hash = mix(hash ^ lanes[i]);
    for (; at < size; at += sizeof hash) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, (const uint8_t *)bytes + at, sizeof word);
        else
            memcpy(&word, (const uint8_t *)bytes + at, size - at);
        hash = mix(hash ^ word);
    }
    return mix(hash);
}

tl_status tl_text_keep(tl_text *text, tl_arena *arena, tl_bytes *kept) {
    tl_status status = tl_text_status(text);
    *kept = (tl_bytes){0};
    if (status == TL_OK && text->length) {
        *kept = (tl_bytes){tl_arena_duplicate(arena, text->data, text->length + 1), text->length};
        status = kept->data ? TL_OK : TL_ERROR_MEMORY;
    }
    tl_free(text->data);
    *text = (tl_text){0};
    return status;
}
