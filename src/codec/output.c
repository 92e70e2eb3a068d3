#include "codec/output.h"

#include "base/numbers.h"

#include <errno.h>
#include <string.h>

enum { BLOCK_BYTES = 128 << 10 };

tl_status tl_output_open(tl_output *output, const tl_target *target) {
    *output =
        (tl_output){.target = *target, .file.descriptor = -1, .is_held = target->collected != NULL};
    output->target.path = NULL; /* it is not borrowed past this call */
    return target->path ? tl_new_file_open(&output->file, target->path, target->is_in_place)
                        : TL_OK;
}

static bool is_file(const tl_output *output) {
    return output->file.descriptor >= 0;
}

static tl_status deliver(tl_output *output, const uint8_t *bytes, size_t size) {
    output->start += size;
    if (is_file(output))
        return tl_write_all(output->file.descriptor, bytes, size);
    for (size_t done = 0; done < size;) {
        errno = 0;
        const int64_t wrote = output->target.write(output->target.user, bytes + done, size - done);
        if (wrote < 0 && errno)
            return tl_fail_from_errno();
        if (wrote <= 0 || (uint64_t)wrote > size - done)
            return TL_FAIL(TL_ERROR_IO, "writing failed");
        done += (size_t)wrote;
    }
    return TL_OK;
}

static tl_status flush(tl_output *output) {
    const size_t size = output->filled;
    output->filled = 0;
    return deliver(output, output->buffer, size);
}

static tl_status store(tl_output *output, const void *bytes, size_t size) {
    const size_t place = (size_t)(output->position - output->start), end = tl_size_sum(place, size);
    if (end > output->capacity) {
        const size_t capacity = end <= BLOCK_BYTES ? BLOCK_BYTES : tl_size_sum(end, end / 2);
        uint8_t *buffer = tl_reallocate(output->buffer, capacity, 1);
        if (!buffer)
            return TL_ERROR_MEMORY;
        output->buffer = buffer;
        output->capacity = capacity;
    }
    if (place > output->filled)
        memset(output->buffer + output->filled, 0, place - output->filled);
    memcpy(output->buffer + place, bytes, size);
    if (end > output->filled)
        output->filled = end;
    return TL_OK;
}

tl_status tl_output_write(tl_output *output, const void *bytes, size_t size) {
    if (!size)
        return TL_OK;
    const bool is_large = !output->is_held && size >= BLOCK_BYTES / 2;
    if (is_large || (!output->is_held && output->filled + size > BLOCK_BYTES))
        TL_TRY(flush(output));
    TL_TRY(is_large ? deliver(output, bytes, size) : store(output, bytes, size));
    output->position += size;
    if (output->position > output->size)
        output->size = output->position;
    return TL_OK;
}

void tl_output_make_seekable(tl_output *output) {
    if (!is_file(output) || output->file.is_direct)
        output->is_held = true;
}

tl_status tl_output_seek(tl_output *output, uint64_t position) {
    if (!output->is_held && position != output->position) {
        TL_TRY(flush(output));
        TL_TRY(tl_new_file_seek(&output->file, position));
        output->start = position;
    }
    output->position = position;
    return TL_OK;
}

tl_status tl_output_read(tl_output *output, void *bytes, size_t size, size_t *got) {
    *got = 0;
    if (output->position >= output->size)
        return TL_OK;
    if (size > output->size - output->position)
        size = (size_t)(output->size - output->position);
    if (output->is_held) {
        memcpy(bytes, output->buffer + output->position, size);
        *got = size;
    } else {
        TL_TRY(flush(output));
        const tl_input_file written = {.descriptor = output->file.descriptor, .is_seekable = true};
        TL_TRY(tl_input_file_read(&written, output->position, bytes, size, got));
    }
    return tl_output_seek(output, output->position + *got);
}

tl_status tl_output_commit(tl_output *output) {
    if (output->target.collected) {
        uint8_t *trimmed = tl_reallocate(output->buffer, output->filled, 1);
        if (!trimmed)
            return TL_ERROR_MEMORY;
        *output->target.collected = (tl_bytes){trimmed, output->filled};
        output->buffer = NULL;
        return TL_OK;
    }
    TL_TRY(flush(output));
    return is_file(output) ? tl_new_file_commit(&output->file) : TL_OK;
}

void tl_output_close(tl_output *output) {
    tl_new_file_discard(&output->file);
    tl_free(output->buffer);
    output->buffer = NULL;
}
