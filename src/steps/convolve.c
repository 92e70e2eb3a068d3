/* --convolve: its masks and keys. */
#include "steps/convolve.h"

static const struct {
    const char *name, *rows;
} NAMED[] = {
    {"lowpass5", "1 1 1 1 1;1 1 1 1 1;1 1 1 1 1;1 1 1 1 1;1 1 1 1 1"},
    {"highpass5", "-1 -1 -1 -1 -1;-1 -1 -1 -1 -1;-1 -1 24 -1 -1;-1 -1 -1 -1 -1;-1 -1 -1 -1 -1"},
    {"laplacian", "0 1 0;1 -4 1;0 1 0"},
    {"emboss", "-2 -1 0;-1 1 1;0 1 2"},
    {"sobel-x", "1 0 -1;2 0 -2;1 0 -1"},
    {"sobel-y", "1 2 1;0 0 0;-1 -2 -1"},
};

#define NAMES "lowpass5, highpass5, laplacian, emboss, sobel-x or sobel-y"

static const tl_key_info KEYS[] = {
    {"divisor", "NUMBER", NULL, "the mask's sum if it is all integers and that is not 0; else 1"},
    {"offset", "NUMBER", "0", "added after dividing; in the image's own range"},
    TL_KEY_WINDOW_EDGE,
};

static tl_status check_sides(const tl_mask *mask) {
    if (mask->width > TL_MAX_MASK_SIDE || mask->height > TL_MAX_MASK_SIDE)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the mask is %dx%d, and a side is at most %d",
                       mask->width, mask->height, TL_MAX_MASK_SIDE);
    if (mask->width % 2 == 0 || mask->height % 2 == 0)
        return TL_FAIL(TL_ERROR_ARGUMENT, "the mask is %d wide and %d high: its sides must be odd",
                       mask->width, mask->height);
    return TL_OK;
}

static tl_status read_mask(tl_arguments *arguments, tl_mask *mask) {
    const char *text = arguments->value;
    if (*text == '@') {
        const char *content = tl_read_text(arguments, text + 1, "numbers");
        if (!content)
            return arguments->status;
        tl_status status = tl_mask_parse(content, false, arguments->arena, mask);
        if (status == TL_OK)
            status = check_sides(mask);
        return status == TL_OK ? TL_OK : TL_FAIL_IN(status, "%s", text + 1);
    }
    for (size_t i = 0; i < TL_COUNT(NAMED); i++)
        if (tl_same_name(text, NAMED[i].name))
            text = NAMED[i].rows;
    const char lower = (char)(*text | 0x20);
    if (lower >= 'a' && lower <= 'z' && !strpbrk(text, " ;"))
        return TL_FAIL(TL_ERROR_ARGUMENT,
                       "there is no mask '%s': use " NAMES ", rows such as '1 2 1;2 4 2;1 2 1', or "
                       "@FILE",
                       text);
    TL_TRY(tl_mask_parse(text, true, arguments->arena, mask));
    return check_sides(mask);
}

static tl_status parse(tl_arguments *arguments, void *settings) {
    tl_convolution *convolution = settings;
    const tl_mask *mask = &convolution->mask;
    TL_TRY(read_mask(arguments, &convolution->mask));
    double sum = 0;
    convolution->is_integer = true;
    for (int i = 0; i < mask->width * mask->height; i++) {
        sum += mask->values[i];
        convolution->is_integer &= mask->values[i] == rint(mask->values[i]);
    }
    convolution->divisor = convolution->is_integer && sum != 0 ? sum : 1;
    if (tl_key_given(arguments, "divisor"))
        convolution->divisor = tl_key_number(arguments, "divisor", -1e15, 1e15);
    if (fabs(convolution->divisor) < 1e-15)
        tl_reject(arguments, "the divisor cannot be 0");
    convolution->offset = tl_key_number(arguments, "offset", -(double)UINT32_MAX, UINT32_MAX);
    convolution->edge = (tl_edge)tl_key_choice(arguments, "edge");
    return TL_OK;
}

const tl_step_type tl_step_convolve = {
    .info = {.name = "convolve",
             .value = "NAME | ROWS | @FILE",
             .help = "Convolve with a mask: " NAMES "; rows; or a file",
             .example = "1 2 1;2 4 2;1 2 1",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(tl_convolution),
    .parse = parse,
    .lower = tl_convolve_lower,
};
