#include "steps/gaussian.h"

static const tl_key_info KEYS[] = {
    {"amount", "NUMBER", "1", "how much of the difference from the blur is added"},
    {"threshold", "NUMBER", "0", "leave smaller differences alone; in the image's own range"},
    TL_KEY_WINDOW_EDGE,
};

static tl_status parse(tl_arguments *arguments, void *settings) {
    tl_gaussian *gaussian = settings;
    *gaussian = tl_read_gaussian(arguments);
    gaussian->sharpens = true;
    gaussian->amount = tl_key_number(arguments, "amount", -100, 100);
    gaussian->threshold = tl_key_number(arguments, "threshold", 0, UINT32_MAX);
    return TL_OK;
}

const tl_step_type tl_step_sharpen = {
    .info = {.name = "sharpen",
             .value = "SIGMA",
             .help = "Sharpen with an unsharp mask",
             .example = "1,amount=0.8",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(tl_gaussian),
    .parse = parse,
    .lower = tl_gaussian_lower,
};
