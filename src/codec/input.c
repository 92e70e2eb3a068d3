#include "codec/input.h"

#include "base/numbers.h"
#include "base/system.h"

#include <errno.h>
#include <string.h>

enum { BLOCK_BYTES = 64 << 10, HELD_BYTES = 8 << 20 };

tl_status tl_input_open(tl_input *input, const tl_origin *origin) {
    *input = (tl_input){.origin = *origin, .file.descriptor = -1, .size = TL_UNKNOWN_SIZE};
    if (origin->path) {
        TL_TRY(tl_input_file_open(&input->file, origin->path));
        if (input->file.is_seekable)
            input->size = input->file.size;
    } else if (!origin->read) {
        input->window = origin->memory.data ? origin->memory.data : (const uint8_t *)"";
        input->size = input->filled = origin->memory.size;
        input->is_whole = true;
    }
    return TL_OK;
}

void tl_input_close(tl_input *input) {
    tl_input_file_close(&input->file);
    tl_free(input->buffer);
    input->buffer = NULL;
}

/* Gets some of the bytes that follow the window; none at the end. */
static tl_status fetch(tl_input *input, uint8_t *bytes, size_t capacity, size_t *got) {
    *got = 0;
    if (input->has_ended)
        return TL_OK;
    if (input->file.descriptor >= 0) {
        TL_TRY(
            tl_input_file_read(&input->file, input->start + input->filled, bytes, capacity, got));
    } else {
        errno = 0;
        const int64_t count = input->origin.read(input->origin.user, bytes, capacity);
        if (count < 0 && errno)
            return tl_fail_from_errno();
        if (count < 0 || (uint64_t)count > capacity)
            return TL_FAIL(TL_ERROR_IO, "reading failed");
        *got = (size_t)count;
    }
    input->has_ended = *got == 0;
    return TL_OK;
}

static void drop_used(tl_input *input) {
    if (input->used)
        memmove(input->buffer, input->buffer + input->used, input->filled - input->used);
    input->start += input->used;
    input->filled -= input->used;
    input->used = 0;
}

static tl_status reserve(tl_input *input, size_t capacity) {
    if (capacity > (size_t)BLOCK_BYTES << 10 && capacity / 2 > tl_usable_memory() / 4)
        return TL_FAIL(TL_ERROR_LIMIT, "the input is too large to hold in memory");
    uint8_t *buffer = tl_reallocate(input->buffer, capacity, 1);
    if (!buffer)
        return TL_ERROR_MEMORY;
    input->window = input->buffer = buffer;
    input->capacity = capacity;
    return TL_OK;
}

/* The buffer grows with the bytes that really come, not with `least`, which a file may claim. */
static tl_status fill(tl_input *input, size_t least) {
    if (!input->may_look_back || input->file.is_seekable || input->start ||
        input->filled >= HELD_BYTES)
        drop_used(input);
    if (input->file.is_seekable && input->start < input->size && least > 2 * input->capacity &&
        least > BLOCK_BYTES && input->size - input->start >= input->capacity)
        TL_TRY(reserve(input, least > input->size - input->start ? input->size - input->start + 1
                                                                 : least));
    for (size_t got = 1; got && input->filled - input->used < least; input->filled += got) {
        if (input->filled == input->capacity)
            TL_TRY(reserve(input, input->capacity ? 2 * input->capacity : BLOCK_BYTES));
        TL_TRY(fetch(input, input->buffer + input->filled, input->capacity - input->filled, &got));
    }
    return TL_OK;
}

tl_status tl_input_peek(tl_input *input, size_t least, tl_bytes *bytes) {
    *bytes = (tl_bytes){0};
    if (!input->is_whole && (input->filled - input->used < least || !input->window))
        TL_TRY(fill(input, least ? least : 1));
    *bytes = (tl_bytes){input->window + input->used, input->filled - input->used};
    return TL_OK;
}

tl_status tl_input_take(tl_input *input, size_t size, const uint8_t **bytes) {
    tl_bytes seen;
    TL_TRY(tl_input_peek(input, size, &seen));
    if (seen.size < size)
        return tl_fail_cut_off();
    *bytes = seen.data;
    tl_input_consume(input, size);
    return TL_OK;
}

tl_status tl_input_take_at(tl_input *input, uint64_t position, size_t size, const uint8_t **bytes) {
    TL_TRY(tl_input_seek(input, position));
    return tl_input_take(input, size, bytes);
}

tl_status tl_input_read_some(tl_input *input, void *bytes, size_t size, size_t *got) {
    *got = 0;
    for (size_t now = 1; now && *got < size; *got += now) {
        uint8_t *to = (uint8_t *)bytes + *got;
        const size_t left = size - *got;
        if (!input->is_whole && input->used == input->filled && left >= BLOCK_BYTES) {
            drop_used(input);
            TL_TRY(fetch(input, to, left, &now));
            input->start += now;
        } else {
            tl_bytes seen;
            TL_TRY(tl_input_peek(input, 1, &seen));
            now = seen.size < left ? seen.size : left;
            if (seen.data) /* an empty input has no window */
                memcpy(to, seen.data, now);
            tl_input_consume(input, now);
        }
    }
    return TL_OK;
}

tl_status tl_input_read(tl_input *input, void *bytes, size_t size) {
    size_t got;
    TL_TRY(tl_input_read_some(input, bytes, size, &got));
    return got == size ? TL_OK : tl_fail_cut_off();
}

tl_status tl_input_expect(const tl_input *input, uint64_t size) {
    const bool fits = input->expects_nothing || input->size == TL_UNKNOWN_SIZE ||
                      tl_size_sum(tl_input_position(input), size) <= input->size;
    return fits ? TL_OK : tl_fail_cut_off();
}

tl_status tl_input_seek(tl_input *input, uint64_t position) {
    if (position > input->size)
        return tl_fail_cut_off();
    const bool is_in_window = position >= input->start && position - input->start <= input->filled;
    if (!is_in_window && input->file.is_seekable) {
        input->start = position;
        input->filled = 0;
        input->has_ended = false;
    }
    if (!tl_input_can_seek(input, position))
        return TL_FAIL(TL_ERROR_UNSUPPORTED, "this input cannot be read from a pipe");
    while (position - input->start > input->filled) {
        input->used = input->filled;
        TL_TRY(fill(input, 1));
        if (input->filled == input->used)
            return tl_fail_cut_off();
    }
    input->used = (size_t)(position - input->start);
    return TL_OK;
}

/* Empties the window into `spool` until the input ends. */
static tl_status drain_into(tl_input *input, tl_input_file *spool) {
    for (input->used = input->filled;; input->used = input->filled) {
        TL_TRY(fill(input, 1));
        if (!input->filled)
            return TL_OK;
        TL_TRY(tl_input_file_spool(spool, input->window, input->filled));
    }
}

tl_status tl_input_make_seekable(tl_input *input) {
    tl_bytes seen;
    if (input->size != TL_UNKNOWN_SIZE)
        return TL_OK;
    TL_TRY(tl_input_peek(input, HELD_BYTES, &seen));
    tl_input_file spool = {.descriptor = -1};
    if (input->has_ended || tl_input_file_spool(&spool, seen.data, seen.size) != TL_OK) {
        tl_input_file_close(&spool);
        return tl_input_whole(input, &seen);
    }
    const tl_status status = drain_into(input, &spool);
    tl_input_close(input);
    *input =
        (tl_input){.file = spool, .size = spool.size, .expects_nothing = input->expects_nothing};
    return status;
}

tl_status tl_input_whole(tl_input *input, tl_bytes *bytes) {
    *bytes = (tl_bytes){0};
    if (!input->is_whole) {
        const uint64_t position = tl_input_position(input);
        TL_TRY(tl_input_seek(input, 0));
        TL_TRY(fill(input, SIZE_MAX));
        input->is_whole = true;
        input->size = input->filled;
        TL_TRY(tl_input_seek(input, position));
    }
    *bytes = (tl_bytes){input->window, input->filled};
    return TL_OK;
}
