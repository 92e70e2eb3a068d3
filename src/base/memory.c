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
enum { SHARED_BLOCK_BYTES = 8 << 10, MOST_SPARE_BLOCKS = 2048, SPARE_STACKS = 16 };

struct tl_arena_block {
    struct tl_arena_block *next;
    struct spare_stack *home; /* NULL unless it is shared */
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
 * their pages back to the system each time, and fault them in again. So shared blocks wait here, in
 * stacks whose places change hands by exchange alone, which needs no lock and survives a fork. A
 * block goes back to the stack of the thread that filled it, whose cache still has it. */
typedef struct spare_stack {
    _Alignas(TL_ALIGNMENT) atomic_int count;
    _Atomic(struct tl_arena_block *) blocks[MOST_SPARE_BLOCKS];
} spare_stack;

static spare_stack spare_stacks[SPARE_STACKS];

static spare_stack *own_stack(void) {
    static atomic_uint threads;
    static _Thread_local spare_stack *own;
    if (!own)
        own = &spare_stacks[threads++ % SPARE_STACKS];
    return own;
}

static struct tl_arena_block *take_from(spare_stack *stack) {
    int count = stack->count;
    while (count > 0 && !atomic_compare_exchange_weak(&stack->count, &count, count - 1))
        continue;
    return count > 0 ? atomic_exchange(&stack->blocks[count - 1], NULL) : NULL;
}

static struct tl_arena_block *take_spare_block(const spare_stack *own) {
    struct tl_arena_block *block = NULL;
    for (size_t i = 0; !block && i < SPARE_STACKS; i++)
        block = take_from(&spare_stacks[((size_t)(own - spare_stacks) + i) % SPARE_STACKS]);
    return block;
}

/* Only a stack that is over its share need ask the others. */
static bool has_room(const spare_stack *stack) {
    if (stack->count < MOST_SPARE_BLOCKS / SPARE_STACKS)
        return true;
    int total = 0;
    for (size_t i = 0; i < SPARE_STACKS; i++)
        total += spare_stacks[i].count;
    return total < MOST_SPARE_BLOCKS;
}

static void keep_or_free(struct tl_arena_block *block) {
    spare_stack *home = block->home;
    int count = home && has_room(home) ? home->count : MOST_SPARE_BLOCKS;
    while (count < MOST_SPARE_BLOCKS &&
           !atomic_compare_exchange_weak(&home->count, &count, count + 1))
        continue;
    tl_free(count < MOST_SPARE_BLOCKS ? atomic_exchange(&home->blocks[count], block) : block);
}

void tl_free_spare_blocks(void) {
    for (spare_stack *stack = spare_stacks; stack < spare_stacks + SPARE_STACKS; stack++) {
        for (size_t i = 0; i < MOST_SPARE_BLOCKS; i++)
            if (stack->blocks[i])
                tl_free(atomic_exchange(&stack->blocks[i], NULL));
        stack->count = 0;
    }
}

/* Plain malloc is several times as fast as an aligned allocation. */
static uint8_t *add_block(tl_arena *arena, size_t bytes, bool is_shared) {
    bytes = tl_size_sum(bytes, sizeof *arena->blocks + TL_ALIGNMENT - 1);
    spare_stack *home = is_shared ? own_stack() : NULL;
    struct tl_arena_block *block = home ? take_spare_block(home) : NULL;
    if (!block && !(block = tl_reallocate(NULL, bytes, 1)))
        return NULL;
    *block = (struct tl_arena_block){arena->blocks, home};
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
