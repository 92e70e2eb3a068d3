/* The bytes of a file, of memory or of a callback, read through a buffer. */
#ifndef TL_CODEC_INPUT_H
#define TL_CODEC_INPUT_H

#include "base/file.h"
#include "codec/codec.h"

#define TL_UNKNOWN_SIZE UINT64_MAX

typedef struct tl_input {
    tl_origin origin;
    tl_input_file file;
    uint64_t size;         /* TL_UNKNOWN_SIZE for a pipe or callback that was not made seekable */
    const uint8_t *window; /* `filled` bytes from position `start` on, of which `used` are read */
    uint64_t start;
    size_t used, filled;
    uint8_t *buffer;
    size_t capacity;
    bool is_whole;        /* the window holds all that is left */
    bool has_ended;       /* so a terminal or callback is not asked again */
    bool expects_nothing; /* tl_input_expect always succeeds */
    bool may_look_back;   /* so the first few MiB of a pipe or callback stay in the window */
} tl_input;

tl_status tl_input_open(tl_input *input, const tl_origin *origin);
void tl_input_close(tl_input *input);

/* Sets the message for a file that ends too soon. */
static inline tl_status tl_fail_cut_off(void) {
    return TL_FAIL(TL_ERROR_DATA, "the file is cut off");
}

static inline uint64_t tl_input_position(const tl_input *input) {
    return input->start + input->used;
}

/* Shows all that is buffered, which is less than `least` only at the end of the input. The bytes
 * are valid until the next call here, tl_input_consume aside. */
tl_status tl_input_peek(tl_input *input, size_t least, tl_bytes *bytes);
/* Moves past bytes that were just peeked at. */
static inline void tl_input_consume(tl_input *input, size_t size) {
    input->used += size;
}

/* These fail with "cut off" unless there are `size` more bytes. tl_input_take lends them, like a
 * peek, and tl_input_expect only checks, where the input's size is known. */
tl_status tl_input_read(tl_input *input, void *bytes, size_t size);
tl_status tl_input_take(tl_input *input, size_t size, const uint8_t **bytes);
tl_status tl_input_expect(const tl_input *input, uint64_t size);
/* tl_input_take, from a place in a seekable input. */
tl_status tl_input_take_at(tl_input *input, uint64_t position, size_t size, const uint8_t **bytes);
/* Reads less than `size` only at the end of the input. */
tl_status tl_input_read_some(tl_input *input, void *bytes, size_t size, size_t *got);

static inline bool tl_input_can_seek(const tl_input *input, uint64_t position) {
    return input->file.is_seekable || position >= input->start;
}
/* Going past the end is "cut off". */
tl_status tl_input_seek(tl_input *input, uint64_t position);
/* Makes `size` known. A pipe or callback is read to its end for it, into memory or if it is long
 * into a temporary file, so call this before anything is consumed. */
tl_status tl_input_make_seekable(tl_input *input);
/* The whole input, valid until it is closed; likewise called first. It stays seekable. */
tl_status tl_input_whole(tl_input *input, tl_bytes *bytes);

#endif
