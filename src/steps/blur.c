#include "steps/gaussian.h"

static const tl_key_info KEYS[] = {TL_KEY_WINDOW_EDGE};

static tl_status parse(tl_arguments *arguments, void *settings) {
    *(tl_gaussian *)settings = tl_read_gaussian(arguments);
    return TL_OK;
}

const tl_step_type tl_step_blur = {
    .info = {.name = "blur",
             .value = "SIGMA",
             .help = "Blur with a true Gaussian",
             .example = "2",
             .key_count = TL_COUNT(KEYS)},
    .keys = KEYS,
    .settings_size = sizeof(tl_gaussian),
    .parse = parse,
    .lower = tl_gaussian_lower,
};
