#include "codec/pnm/header.h"

#include "base/numbers.h"
#include "codec/driver.h"

#include <string.h>

enum { WORD_BYTES = 64 };

static tl_status damaged(const char *cause) {
    return TL_FAIL(TL_ERROR_DATA, "the PNM file is damaged: %s", cause);
}

static bool is_space(char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

typedef struct scanner {
    tl_input *input;
    tl_text *comments; /* may be NULL */
} scanner;

static tl_status read_comment(const scanner *text) {
    for (bool has_ended = false; !has_ended;) {
        const uint8_t *letter;
        TL_TRY(tl_input_take(text->input, 1, &letter));
        has_ended = *letter == '\n' || *letter == '\r';
        if (text->comments && text->comments->length < TL_MAX_METADATA_BYTES)
            tl_text_append(text->comments, has_ended ? "\n" : (const char *)letter, 1);
    }
    return TL_OK;
}

/* A comment counts as one space. */
static tl_status read_letter(const scanner *text, char *letter) {
    const uint8_t *byte;
    TL_TRY(tl_input_take(text->input, 1, &byte));
    *letter = (char)(*byte == '#' ? ' ' : *byte);
    return *byte == '#' ? read_comment(text) : TL_OK;
}

static tl_status read_first_letter(const scanner *text, char *letter) {
    do
        TL_TRY(read_letter(text, letter));
    while (is_space(*letter));
    return TL_OK;
}

/* Takes the one space after the word too, unless the file ends there. */
static tl_status read_word(const scanner *text, char word[WORD_BYTES]) {
    TL_TRY(read_first_letter(text, word));
    for (size_t length = 1; length < WORD_BYTES; length++) {
        tl_bytes rest;
        word[length] = ' ';
        TL_TRY(tl_input_peek(text->input, 1, &rest));
        if (rest.size)
            TL_TRY(read_letter(text, &word[length]));
        if (is_space(word[length])) {
            word[length] = '\0';
            return strlen(word) == length ? TL_OK : damaged("its text holds a zero byte");
        }
    }
    return damaged("a word in it is too long");
}

static tl_status read_integer(const scanner *text, int64_t *value) {
    char word[WORD_BYTES];
    const char *cursor = word;
    TL_TRY(read_word(text, word));
    if (!tl_scan_integer(&cursor, value) || *cursor || *value < 0)
        return damaged("a whole number is missing");
    return TL_OK;
}

tl_status tl_pnm_read_plain(tl_input *input, const tl_pnm_header *header, int64_t *sample) {
    const scanner *text = &(scanner){input, NULL};
    if (!header->is_bits)
        return read_integer(text, sample);
    char digit; /* bits need no space between them */
    TL_TRY(read_first_letter(text, &digit));
    *sample = digit - '0';
    return digit == '0' || digit == '1' ? TL_OK : damaged("a bit is neither 0 nor 1");
}

static tl_status read_pam_fields(const scanner *text, tl_pnm_header *header) {
    int64_t *const numbers[] = {&header->width, &header->height, &header->channels,
                                &header->largest};
    for (;;) {
        char word[WORD_BYTES];
        TL_TRY(read_word(text, word));
        const int field = tl_find_choice("width|height|depth|maxval", word);
        if (field >= 0)
            TL_TRY(read_integer(text, numbers[field]));
        else if (strcmp(word, "ENDHDR") == 0)
            return TL_OK;
        else if (strncmp(word, "CMYK", 4) == 0) /* any other word belongs to the TUPLTYPE */
            return TL_FAIL(TL_ERROR_UNSUPPORTED, "a PAM file of inks cannot be read");
    }
}

/* Only its sign is used. */
static tl_status read_scale(const scanner *text, tl_pnm_header *header) {
    char word[WORD_BYTES];
    const char *cursor = word;
    double scale;
    TL_TRY(read_word(text, word));
    if (!tl_scan_number(&cursor, &scale) || *cursor || scale == 0)
        return damaged("its scale is no number other than 0");
    header->is_big_endian = scale > 0;
    return TL_OK;
}

static tl_status read_fields(const scanner *text, tl_pnm_header *header) {
    TL_TRY(read_integer(text, &header->width));
    TL_TRY(read_integer(text, &header->height));
    if (header->is_float)
        return read_scale(text, header);
    return header->is_bits ? TL_OK : read_integer(text, &header->largest);
}

tl_status tl_pnm_header_read(tl_input *input, tl_pnm_header *header, tl_text *comments) {
    const scanner *text = &(scanner){input, comments};
    const uint8_t *magic;
    TL_TRY(tl_input_take(input, 2, &magic));
    const int kind = magic[1];
    *header = (tl_pnm_header){.channels = strchr("36F", kind) ? 3 : 1,
                              .largest = 1,
                              .is_plain = strchr("123", kind) != NULL,
                              .is_bits = strchr("14", kind) != NULL,
                              .is_float = strchr("Ff", kind) != NULL,
                              .is_big_endian = true};
    if (kind == '7')
        header->channels = header->largest = 0;
    TL_TRY(kind == '7' ? read_pam_fields(text, header) : read_fields(text, header));
    if (header->largest < 1 || header->largest > UINT16_MAX)
        return damaged("its largest value is not from 1 to 65535");
    if (header->channels < 1 || header->channels > TL_MAX_BANDS)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "a PAM file must have 1 to %d channels", TL_MAX_BANDS);
    return TL_OK;
}
