#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[TL_MESSAGE_BYTES];

const char *tl_error_message(void) {
    return message;
}

/* Both functions format into a copy, because an argument may be the message itself. */
void tl_message_set(const char *format, ...) {
    char text[TL_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(message, text, strlen(text) + 1);
}

void tl_message_prefix(const char *format, ...) {
    char context[TL_MESSAGE_BYTES / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    tl_message_set("%s: %s", context, message);
}
