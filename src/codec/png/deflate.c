#include "codec/png/deflate.h"

#include "base/error.h"
#include "base/numbers.h"
#include "codec/bytes.h"

#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

enum { PIECE_BYTES = 128 << 10, WINDOW_BYTES = 32 << 10, MOST_PIECES = 32 };
enum { HEADER_BYTES = 2, CHECKSUM_BYTES = 4, LEVEL = 5 };
enum { SAMPLES = 4, SAMPLE_BYTES = 2 << 10 };

typedef struct piece {
    z_stream stream;
    uint8_t *deflated;
    size_t size;
    uint32_t checksum;
} piece;

struct tl_deflater {
    tl_pool *pool;
    tl_deflated take;
    void *user;
    uint64_t total, done;
    uint32_t checksum;
    uint8_t *buffer; /* the last WINDOW_BYTES that are done, then `filled` that wait */
    size_t filled, capacity;
    piece pieces[MOST_PIECES];
};

tl_status tl_deflater_create(uint64_t total, tl_pool *pool, tl_deflated take, void *user,
                             tl_deflater **deflater) {
    const int threads = tl_pool_threads(pool);
    const int64_t pieces = threads == 1 ? 1 : tl_min(2 * threads, MOST_PIECES);
    const size_t capacity = (size_t)tl_min(pieces * PIECE_BYTES, (int64_t)total);
    uint8_t *buffer = tl_allocate_aligned(WINDOW_BYTES + capacity, 1);
    *deflater = buffer ? TL_NEW(tl_deflater) : NULL;
    if (!*deflater) {
        tl_free(buffer);
        return TL_ERROR_MEMORY;
    }
    **deflater = (tl_deflater){.pool = pool,
                               .take = take,
                               .user = user,
                               .total = total,
                               .checksum = 1,
                               .buffer = buffer,
                               .capacity = capacity};
    return TL_OK;
}

static size_t piece_bytes(const tl_deflater *deflater, size_t index) {
    return (size_t)tl_min(PIECE_BYTES, (int64_t)(deflater->filled - index * PIECE_BYTES));
}

static size_t room_for(size_t size) {
    return size + size / 8 + 64;
}

static void restart(piece *part, size_t size, int strategy) {
    z_stream *stream = &part->stream;
    deflateReset(stream);
    stream->avail_in = 0;
    stream->next_out = part->deflated + HEADER_BYTES;
    stream->avail_out = (uInt)room_for(size);
    deflateParams(stream, LEVEL, strategy);
}

static size_t deflate_samples(piece *part, const uint8_t *bytes, size_t size, int strategy) {
    restart(part, size, strategy);
    for (size_t sample = 0; sample < SAMPLES; sample++) {
        part->stream.next_in = bytes + sample * (size / SAMPLES);
        part->stream.avail_in = SAMPLE_BYTES;
        deflate(&part->stream, sample + 1 < SAMPLES ? Z_NO_FLUSH : Z_FINISH);
    }
    return part->stream.total_out;
}

/* Drawings repeat themselves and need every match. A photograph's short matches cost more than they
 * save, and a noisy one has no others: looking only for runs is then four times as fast. */
static int choose_strategy(piece *part, const uint8_t *bytes, size_t size) {
    enum { DRAWING_RATIO = 5, TOLERATED_PERCENT = 101 };
    if (size < (size_t)2 * SAMPLES * SAMPLE_BYTES)
        return Z_DEFAULT_STRATEGY;
    const size_t with_matches = deflate_samples(part, bytes, size, Z_FILTERED);
    if (with_matches < SAMPLES * SAMPLE_BYTES / DRAWING_RATIO)
        return Z_DEFAULT_STRATEGY;
    const size_t with_runs = deflate_samples(part, bytes, size, Z_RLE);
    return 100 * with_runs <= TOLERATED_PERCENT * with_matches ? Z_RLE : Z_FILTERED;
}

/* A piece ends on a byte and may refer to the bytes before it, so pieces are simply joined. */
static tl_status deflate_piece(void *argument, size_t index) {
    tl_deflater *deflater = argument;
    piece *part = &deflater->pieces[index];
    z_stream *stream = &part->stream;
    const uint8_t *bytes = deflater->buffer + WINDOW_BYTES + index * PIECE_BYTES;
    const size_t size = piece_bytes(deflater, index), room = room_for(size);
    const uint64_t start = deflater->done + index * PIECE_BYTES;
    if (!part->deflated) {
        part->deflated = tl_allocate_aligned(HEADER_BYTES + room + CHECKSUM_BYTES, 1);
        if (!part->deflated ||
            deflateInit2(stream, LEVEL, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK)
            return TL_FAIL(TL_ERROR_MEMORY, "out of memory");
    }
    const int strategy = choose_strategy(part, bytes, size);
    restart(part, size, strategy);
    if (start > 0 && strategy != Z_RLE)
        deflateSetDictionary(stream, bytes - WINDOW_BYTES, WINDOW_BYTES);
    stream->next_in = bytes;
    stream->avail_in = (uInt)size;
    if (deflate(stream, start + size == deflater->total ? Z_FINISH : Z_SYNC_FLUSH) < 0 ||
        !stream->avail_out)
        return TL_FAIL(TL_ERROR_IO, "zlib failed to compress");
    part->size = room - stream->avail_out;
    part->checksum = (uint32_t)adler32(1, bytes, (uInt)size);
    return TL_OK;
}

static tl_status drain(tl_deflater *deflater) {
    static const uint8_t HEADER[HEADER_BYTES] = {0x78, 0x5E}; /* deflate, with a 32 KiB window */
    const size_t count = (size_t)tl_divide_up((int64_t)deflater->filled, PIECE_BYTES);
    TL_TRY(tl_parallel(deflater->pool, NULL, count, deflate_piece, deflater));
    for (size_t index = 0; index < count; index++) {
        const piece *part = &deflater->pieces[index];
        const size_t size = piece_bytes(deflater, index);
        const uint8_t *start = part->deflated + (deflater->done ? HEADER_BYTES : 0);
        uint8_t *end = part->deflated + HEADER_BYTES + part->size;
        memcpy(part->deflated, HEADER, HEADER_BYTES);
        deflater->checksum =
            (uint32_t)adler32_combine(deflater->checksum, part->checksum, (z_off_t)size);
        if ((deflater->done += size) == deflater->total) {
            tl_store_be32(end, deflater->checksum);
            end += CHECKSUM_BYTES;
        }
        TL_TRY(deflater->take(deflater->user, (tl_bytes){start, (size_t)(end - start)}));
    }
    if (deflater->done < deflater->total)
        memcpy(deflater->buffer, deflater->buffer + deflater->filled, WINDOW_BYTES);
    deflater->filled = 0;
    return TL_OK;
}

tl_status tl_deflater_write(tl_deflater *deflater, const uint8_t *bytes, size_t size) {
    while (size > 0) {
        const size_t now =
            (size_t)tl_min((int64_t)size, (int64_t)(deflater->capacity - deflater->filled));
        memcpy(deflater->buffer + WINDOW_BYTES + deflater->filled, bytes, now);
        deflater->filled += now;
        bytes += now;
        size -= now;
        if (deflater->filled == deflater->capacity ||
            deflater->done + deflater->filled == deflater->total)
            TL_TRY(drain(deflater));
    }
    return TL_OK;
}

void tl_deflater_free(tl_deflater *deflater) {
    if (!deflater)
        return;
    for (size_t index = 0; index < MOST_PIECES; index++) {
        deflateEnd(&deflater->pieces[index].stream);
        tl_free(deflater->pieces[index].deflated);
    }
    tl_free(deflater->buffer);
    tl_free(deflater);
}
