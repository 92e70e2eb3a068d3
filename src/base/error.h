/* Statuses with a message, kept per thread. */
#ifndef TL_BASE_ERROR_H
#define TL_BASE_ERROR_H

#include <trilobe/trilobe.h>

#define TL_PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))

enum { TL_MESSAGE_BYTES = 8192 }; /* room for a long path, or the start of a compiler's log */

void tl_message_set(const char *format, ...) TL_PRINTF(1, 2);
void tl_message_prefix(const char *format, ...) TL_PRINTF(1, 2);

/* Sets the message and gives `status`. A macro, so that analysers see which status comes back. */
#define TL_FAIL(status, ...) (tl_message_set(__VA_ARGS__), (tl_status)(status))
/* Puts "CONTEXT: " before the message of a failure that is being passed on. */
#define TL_FAIL_IN(status, ...) (tl_message_prefix(__VA_ARGS__), (tl_status)(status))

#define TL_TRY(call)                                                                               \
    do {                                                                                           \
        const tl_status tried_ = (call);                                                           \
        if (tried_ != TL_OK)                                                                       \
            return tried_;                                                                         \
    } while (0)

#endif
