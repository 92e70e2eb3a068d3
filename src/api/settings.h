/* Reads the values of a source's or sink's keys. Messages name the key as the command's flag. */
#ifndef TL_API_SETTINGS_H
#define TL_API_SETTINGS_H

#include "codec/codec.h"

/* Finds `key` among `keys`, such as "page|name", and checks that nothing is NULL. */
tl_status tl_setting_find(const void *handle, const char *keys, const char *key, const char *value,
                          int *index);

tl_status tl_setting_choice(const char *key, const char *value, const char *choices, int *index);
tl_status tl_setting_yes(const char *key, const char *value, bool *yes);
tl_status tl_setting_layout(const char *value, tl_layout *layout);
/* Replaces *text with a copy of `value`. */
tl_status tl_setting_text(const char *value, char **text);
/* Whether all of `value` is a whole number from `low` to `high`. */
bool tl_setting_integer(const char *value, int64_t low, int64_t high, int64_t *number);
/* "WxH,pixel=FORMAT[,stride=BYTES][,alpha=premultiplied]" */
tl_status tl_setting_raw(const char *value, tl_decode_options *options);
tl_status tl_setting_yuv(const char *value, tl_yuv_format *format);

#endif
