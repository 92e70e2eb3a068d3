#include "base/memory.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/system.h"

#include <stdatomic.h>
#include <string.h>

#ifdef TL_SANITIZED /* which can only guard whole blocks */
enum { MOST_SHARING_BYTES = 0 };
#else
enum { MOST_SHARING_BYTES = 4 << 10 };
#endif
enum { SHARED_BLOCK_BYTES = 8 << 10, MOST_SPARE_BLOCKS = 2048 };

struct tl_arena_block {
    struct tl_arena_block *next;
    bool is_shared;
};

static void *checked(void *memory, size_t bytes) {
    if (!memory)
        tl_message_set("out of memory: %zu bytes were needed", bytes);
    return memory;
}

static bool is_possible(size_t bytes) {
    return bytes < PTRDIFF_MAX / 2;
}

void tl_free(void *memory) {
    tl_system_free(memory);
}

void *tl_allocate(size_t count, size_t size) {
    const size_t bytes = tl_size_product(count, size);
    return checked(is_possible(bytes) ? tl_system_allocate_zeros(bytes ? bytes : 1) : NULL, bytes);
}

void *tl_allocate_aligned(size_t count, size_t size) {
    const size_t bytes = tl_size_product(count, size);
    return checked(is_possible(bytes) ? tl_system_allocate_aligned(bytes ? bytes : 1) : NULL,
                   bytes);
}

void *tl_reallocate(void *memory, size_t count, size_t size) {
    const size_t bytes = tl_size_product(count, size);
    return checked(is_possible(bytes) ? tl_system_reallocate(memory, bytes ? bytes : 1) : NULL,
                   bytes);
}

void *tl_duplicate(const void *bytes, size_t size) {
    void *copy = tl_reallocate(NULL, size, 1);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *tl_duplicate_text(const char *text) {
    return tl_duplicate(text, strlen(text) + 1);
}

const void *tl_find_bytes(const void *bytes, size_t size, const void *wanted, size_t length) {
    for (const uint8_t *at = bytes, *found; size >= length; at = found + 1) {
        if (!(found = memchr(at, *(const uint8_t *)wanted, size - length + 1)) ||
            memcmp(found, wanted, length) == 0)
            return found;
        size -= (size_t)(found + 1 - at);
    }
    return NULL;
}

/* A run makes thousands of arenas and frees them together, on other threads. malloc would give
 * their pages back to the system each time, and fault them in again. So shared blocks wait here: a
 * stack whose places change hands by exchange alone, which needs no lock and survives a fork. */
static _Atomic(struct tl_arena_block *) spare_blocks[MOST_SPARE_BLOCKS];
static atomic_int spare_count;

static struct tl_arena_block *take_spare_block(void) {
    int count = spare_count;
    while (count > 0 && !atomic_compare_exchange_weak(&spare_count, &count, count - 1))
        continue;
    return count > 0 ? atomic_exchange(&spare_blocks[count - 1], NULL) : NULL;
}

static void keep_or_free(struct tl_arena_block *block) {
    int count = block->is_shared ? spare_count : MOST_SPARE_BLOCKS;
    while (count < MOST_SPARE_BLOCKS &&
           !atomic_compare_exchange_weak(&spare_count, &count, count + 1))
        continue;
    tl_free(count < MOST_SPARE_BLOCKS ? atomic_exchange(&spare_blocks[count], block) : block);
}

void tl_free_spare_blocks(void) {
    for (size_t i = 0; i < MOST_SPARE_BLOCKS; i++)
        if (spare_blocks[i])
            tl_free(atomic_exchange(&spare_blocks[i], NULL));
    spare_count = 0;
}

/* Plain malloc is several times as fast as an aligned allocation. */
static uint8_t *add_block(tl_arena *arena, size_t bytes, bool is_shared) {
    bytes = tl_size_sum(bytes, sizeof *arena->blocks + TL_ALIGNMENT - 1);
    struct tl_arena_block *block = is_shared ? take_spare_block() : NULL;
    if (!block && !(block = tl_reallocate(NULL, bytes, 1)))
        return NULL;
    *block = (struct tl_arena_block){arena->blocks, is_shared};
    arena->blocks = block;
    arena->bytes += bytes;
    return (uint8_t *)(block + 1) + -(uintptr_t)(block + 1) % TL_ALIGNMENT;
}

/* The caller is to fill the first `filled` bytes, and the rest are zeros. */
static void *take(tl_arena *arena, size_t bytes, size_t filled) {
    if (bytes > MOST_SHARING_BYTES) {
        uint8_t *own = add_block(arena, bytes, false);
        if (own)
            memset(own + filled, 0, bytes - filled);
        return own;
    }
    const size_t taken = (bytes / TL_ALIGNMENT + 1) * TL_ALIGNMENT;
    if (arena->spare_bytes < taken) {
        uint8_t *shared = add_block(arena, SHARED_BLOCK_BYTES, MOST_SHARING_BYTES > 0);
        if (!shared)
            return NULL;
        arena->spare = shared;
        arena->spare_bytes = SHARED_BLOCK_BYTES;
    }
    uint8_t *piece = arena->spare;
    arena->spare += taken;
    arena->spare_bytes -= taken;
    memset(piece + filled, 0, taken - filled);
    return piece;
}

void *tl_arena_allocate(tl_arena *arena, size_t count, size_t size) {
    return take(arena, tl_size_product(count, size), 0);
}

void *tl_arena_duplicate(tl_arena *arena, const void *bytes, size_t size) {
    void *copy = take(arena, size, size);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

void tl_arena_free(tl_arena *arena) {
    while (arena->blocks) {
        struct tl_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        keep_or_free(block);
    }
    *arena = (tl_arena){0};
}

void *tl_array_add(tl_array *array, size_t size) {
    if (array->count == array->capacity) {
        void *items = tl_reallocate(array->items, 2 * array->capacity + 8, size);
        if (!items)
            return NULL;
        array->items = items;
        array->capacity = 2 * array->capacity + 8;
    }
    return (uint8_t *)array->items + array->count++ * size;
}

tl_status tl_array_append(tl_array *array, const void *item, size_t size) {
    void *place = tl_array_add(array, size);
    if (place)
        memcpy(place, item, size);
    return place ? TL_OK : TL_ERROR_MEMORY;
}
