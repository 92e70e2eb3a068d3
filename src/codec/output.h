/* Bytes on their way to a file, to memory or to a callback, through a buffer. */
#ifndef TL_CODEC_OUTPUT_H
#define TL_CODEC_OUTPUT_H

#include "base/new_file.h"
#include "codec/codec.h"

typedef struct tl_output {
    tl_target target;
    tl_new_file file;
    uint64_t position, size;
    uint8_t *buffer; /* `filled` bytes that belong at position `start` */
    uint64_t start;
    size_t filled, capacity;
    bool is_held; /* everything stays in the buffer until the end */
} tl_output;

tl_status tl_output_open(tl_output *output, const tl_target *target);
tl_status tl_output_write(tl_output *output, const void *bytes, size_t size);

/* Allows the next two calls; call it before writing. Output for a pipe or callback is then held in
 * memory until the end. */
void tl_output_make_seekable(tl_output *output);
/* A gap that is left past the end reads as zeros. */
tl_status tl_output_seek(tl_output *output, uint64_t position);
/* Reads back what was written; less than `size` only at the end. */
tl_status tl_output_read(tl_output *output, void *bytes, size_t size, size_t *got);

tl_status tl_output_commit(tl_output *output);
/* Discards what was not committed. */
void tl_output_close(tl_output *output);

#endif
