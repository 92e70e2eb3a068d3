#include "base/memory.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/system.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

enum { HUGE_PAGE = 2 << 20 };

struct tl_arena_block {
    _Alignas(TL_ALIGNMENT) struct tl_arena_block *next;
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
    free(memory);
}

void tl_return_free_memory(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void *tl_allocate(size_t count, size_t size) {
    const size_t bytes = tl_size_product(count, size);
    return checked(is_possible(bytes) ? calloc(1, bytes ? bytes : 1) : NULL, bytes);
}

void *tl_allocate_aligned(size_t count, size_t size) {
    const size_t bytes = tl_size_product(count, size);
    void *memory = NULL;
    if (!is_possible(bytes) || posix_memalign(&memory, TL_ALIGNMENT, bytes ? bytes : 1) != 0)
        return checked(NULL, bytes);
    if (bytes >= (size_t)8 * HUGE_PAGE)
        tl_prefer_huge_pages(memory, bytes);
    return memory;
}

void *tl_reallocate(void *memory, size_t count, size_t size) {
    const size_t bytes = tl_size_product(count, size);
    return checked(is_possible(bytes) ? realloc(memory, bytes ? bytes : 1) : NULL, bytes);
}

void *tl_duplicate(const void *bytes, size_t size) {
    void *copy = tl_reallocate(NULL, size, 1);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *tl_duplicate_text(const char *text) {
    return tl_duplicate(text, strlen(text) + 1);
}

void *tl_arena_allocate(tl_arena *arena, size_t count, size_t size) {
    const size_t bytes = tl_size_sum(tl_size_product(count, size), sizeof(struct tl_arena_block));
    struct tl_arena_block *block = tl_allocate_aligned(bytes, 1);
    if (!block)
        return NULL;
    memset(block, 0, bytes);
    block->next = arena->blocks;
    arena->blocks = block;
    arena->bytes += bytes;
    return block + 1;
}

void *tl_arena_duplicate(tl_arena *arena, const void *bytes, size_t size) {
    void *copy = tl_arena_allocate(arena, size, 1);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

void tl_arena_free(tl_arena *arena) {
    while (arena->blocks) {
        struct tl_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        tl_free(block);
    }
    arena->bytes = 0;
}
