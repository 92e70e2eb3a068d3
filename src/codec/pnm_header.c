#include "codec/pnm_header.h"

#include "base/numbers.h"
#include "image/format.h"

#include <string.h>

enum { WORD_BYTES = 64 };

static tl_status damaged(const char *cause) {
    return TL_FAIL(TL_ERROR_DATA, "the PNM file is damaged: %s", cause);
}

static bool is_space(char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

static tl_status skip_line(tl_input *input) {
    const uint8_t *letter;
    do
        TL_TRY(tl_input_take(input, 1, &letter));
    while (*letter != '\n' && *letter != '\r');
    return TL_OK;
}

/* A comment counts as one space. */
static tl_status read_letter(tl_input *input, char *letter) {
    const uint8_t *byte;
    TL_TRY(tl_input_take(input, 1, &byte));
    *letter = (char)(*byte == '#' ? ' ' : *byte);
    return *byte == '#' ? skip_line(input) : TL_OK;
}

static tl_status read_first_letter(tl_input *input, char *letter) {
    do
        TL_TRY(read_letter(input, letter));
    while (is_space(*letter));
    return TL_OK;
}

/* Takes the one space after the word too, unless the file ends there. */
static tl_status read_word(tl_input *input, char word[WORD_BYTES]) {
    TL_TRY(read_first_letter(input, word));
    for (size_t length = 1; length < WORD_BYTES; length++) {
        tl_bytes rest;
        word[length] = ' ';
        TL_TRY(tl_input_peek(input, 1, &rest));
        if (rest.size)
            TL_TRY(read_letter(input, &word[length]));
        if (is_space(word[length])) {
            word[length] = '\0';
            return strlen(word) == length ? TL_OK : damaged("its text holds a zero byte");
        }
    }
    return damaged("a word in it is too long");
}

static tl_status read_integer(tl_input *input, int64_t *value) {
    char word[WORD_BYTES];
    const char *cursor = word;
    TL_TRY(read_word(input, word));
    if (!tl_scan_integer(&cursor, value) || *cursor || *value < 0)
        return damaged("a whole number is missing");
    return TL_OK;
}

tl_status tl_pnm_read_plain(tl_input *input, const tl_pnm_header *header, int64_t *sample) {
    if (!header->is_bits)
        return read_integer(input, sample);
    char digit; /* bits need no space between them */
    TL_TRY(read_first_letter(input, &digit));
    *sample = digit - '0';
    return digit == '0' || digit == '1' ? TL_OK : damaged("a bit is neither 0 nor 1");
}

static tl_status read_pam_fields(tl_input *input, tl_pnm_header *header) {
    int64_t *const numbers[] = {&header->width, &header->height, &header->channels,
                                &header->largest};
    for (;;) {
        char word[WORD_BYTES];
        TL_TRY(read_word(input, word));
        const int field = tl_find_choice("width|height|depth|maxval", word);
        if (field >= 0)
            TL_TRY(read_integer(input, numbers[field]));
        else if (strcmp(word, "ENDHDR") == 0)
            return TL_OK;
        else if (strncmp(word, "CMYK", 4) == 0) /* any other word belongs to the TUPLTYPE */
            return TL_FAIL(TL_ERROR_UNSUPPORTED, "a PAM file of inks cannot be read");
    }
}

/* Only its sign is used. */
static tl_status read_scale(tl_input *input, tl_pnm_header *header) {
    char word[WORD_BYTES];
    const char *cursor = word;
    double scale;
    TL_TRY(read_word(input, word));
    if (!tl_scan_number(&cursor, &scale) || *cursor || scale == 0)
        return damaged("its scale is no number other than 0");
    header->is_big_endian = scale > 0;
    return TL_OK;
}

static tl_status read_fields(tl_input *input, tl_pnm_header *header) {
    TL_TRY(read_integer(input, &header->width));
    TL_TRY(read_integer(input, &header->height));
    if (header->is_float)
        return read_scale(input, header);
    return header->is_bits ? TL_OK : read_integer(input, &header->largest);
}

tl_status tl_pnm_header_read(tl_input *input, tl_pnm_header *header) {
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
    TL_TRY(kind == '7' ? read_pam_fields(input, header) : read_fields(input, header));
    if (header->largest < 1 || header->largest > UINT16_MAX)
        return damaged("its largest value is not from 1 to 65535");
    if (header->channels < 1 || header->channels > TL_MAX_CHANNELS)
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "a PAM file must have 1 to 4 channels");
    return TL_OK;
}
