#include "steps/step.h"

static const tl_step_type *const STEPS[] = {
    &tl_step_resize,    &tl_step_thumbnail,  &tl_step_crop,         &tl_step_flip,
    &tl_step_rotate,    &tl_step_affine,     &tl_step_gray,         &tl_step_convolve,
    &tl_step_box_blur,  &tl_step_blur,       &tl_step_sharpen,      &tl_step_threshold,
    &tl_step_convert,   &tl_step_flatten,    &tl_step_srgb,         &tl_step_levels,
    &tl_step_normalize, &tl_step_kernel,     &tl_step_perspective,  &tl_step_transform,
    &tl_step_separable, &tl_step_brightness, &tl_step_contrast,     &tl_step_saturation,
    &tl_step_hue,       &tl_step_sharpness,  &tl_step_invert,       &tl_step_posterize,
    &tl_step_solarize,  &tl_step_equalize,   &tl_step_autocontrast, &tl_step_table,
    &tl_step_median,    &tl_step_deskew,
};

const tl_step_type *tl_step_type_find(const char *name) {
    for (size_t i = 0; i < TL_COUNT(STEPS); i++)
        if (tl_same_name(name, STEPS[i]->info.name))
            return STEPS[i];
    return NULL;
}

const tl_step_info *tl_step_at(size_t step) {
    return step < TL_COUNT(STEPS) ? &STEPS[step]->info : NULL;
}

const tl_key_info *tl_step_key_at(size_t step, size_t key) {
    return tl_step_at(step) && key < STEPS[step]->info.key_count ? &STEPS[step]->keys[key] : NULL;
}
