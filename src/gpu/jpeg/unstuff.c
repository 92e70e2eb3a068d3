/* This is most of the host's work for a file that a GPU decodes. */
#include "gpu/jpeg/unstuff.h"

#include <string.h>

#ifdef __SSE2__
#include <emmintrin.h>

enum {
    VECTOR = sizeof(__m128i),
    STRIDE = 4 * VECTOR,    /* and a line of the cache */
    REACH = 2 * STRIDE + 1, /* of what is read for a stride */
    /* The outer cache can await more lines at once than the inner. */
    OUTER_READ_AHEAD = 16384,
    INNER_READ_AHEAD = 512,
    BUFFER_BYTES = 4096
};

/* A bit for each byte of a stride that is FF. */
static uint64_t find_marks(const uint8_t *bytes) {
    uint64_t marks = 0;
    for (int at = 0; at < STRIDE; at += VECTOR) {
        const __m128i some = _mm_loadu_si128((const void *)(bytes + at));
        marks |= (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(some, _mm_set1_epi8(-1))) << at;
    }
    return marks;
}

/* Copies whole strides until one has a marker. A search for each FF would cost more than all the
 * copying, in branches that cannot be foreseen. So a stride is copied, and what follows its first
 * zero is copied again over that, whether it has one or not. */
static void copy_strides(const uint8_t **cursor, const uint8_t *end, uint8_t **to) {
    const uint64_t last = (uint64_t)1 << (STRIDE - 1);
    const uint8_t *from = *cursor;
    uint8_t *next = *to;
    while (end - from >= REACH) {
        __builtin_prefetch((const void *)((uintptr_t)from + OUTER_READ_AHEAD), 0, 2);
        __builtin_prefetch((const void *)((uintptr_t)from + INNER_READ_AHEAD));
        uint64_t marks = find_marks(from);
        const int zero_follows = marks >= last;
        int stuffing = 0, dropped = 0;
        memcpy(next, from, STRIDE);
        do {
            const int zero = __builtin_ctzll(marks | last) + 1, is_there = marks != 0;
            stuffing |= from[zero] & -is_there;
            memcpy(next + zero - dropped, from + zero + 1, STRIDE);
            dropped += is_there;
        } while (marks &= marks - 1);
        if (stuffing)
            break;
        from += STRIDE + zero_follows;
        next += STRIDE + zero_follows - dropped;
    }
    *cursor = from;
    *to = next;
}

/* The same through a buffer, and from there in whole lines that the core need not fetch first. Only
 * the device will read them. */
static void stream_strides(const uint8_t **cursor, const uint8_t *end, uint8_t **to) {
    _Alignas(STRIDE) uint8_t buffer[STRIDE + BUFFER_BYTES];
    size_t held = (uintptr_t)*to % STRIDE;
    uint8_t *line = *to - held;
    memcpy(buffer, line, held);
    const uint8_t *before;
    do {
        uint8_t *next = buffer + held;
        before = *cursor;
        copy_strides(cursor, end - before > BUFFER_BYTES ? before + BUFFER_BYTES : end, &next);
        held = (size_t)(next - buffer) % STRIDE;
        for (const uint8_t *part = buffer; part < next - held; part += VECTOR, line += VECTOR)
            _mm_stream_si128((void *)line, _mm_load_si128((const void *)part));
        memmove(buffer, next - held, held);
    } while (*cursor != before);
    _mm_sfence();
    memcpy(line, buffer, held);
    *to = line + held;
}

#endif

int tl_jpeg_unstuff(const uint8_t **cursor, const uint8_t *end, uint8_t **to, bool is_long) {
#ifdef __SSE2__
    (is_long ? stream_strides : copy_strides)(cursor, end, to);
#else
    (void)is_long;
#endif
    for (const uint8_t *from = *cursor, *mark; (mark = memchr(from, 0xFF, (size_t)(end - from)));
         from = mark + 2) {
        if (mark + 1 == end)
            break;
        const size_t length = (size_t)(mark - from) + !mark[1];
        memcpy(*to, from, length);
        *to += length;
        if (!mark[1])
            continue;
        while (mark + 1 < end && *mark == 0xFF) /* more of them may pad a marker */
            mark++;
        *cursor = mark + 1;
        return *mark;
    }
    return 0;
}
