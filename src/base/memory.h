/* All of the library's host memory comes from here, and goes back through tl_free. A call that
 * returns NULL has set the message, so its caller just returns TL_ERROR_MEMORY. */
#ifndef TL_BASE_MEMORY_H
#define TL_BASE_MEMORY_H

#include <trilobe/trilobe.h>

enum { TL_ALIGNMENT = 64 }; /* a cache line, and the widest vector */

typedef struct tl_bytes {
    const uint8_t *data;
    size_t size;
} tl_bytes;

/* Zeroed. */
void *tl_allocate(size_t count, size_t size);
#define TL_NEW(type) ((type *)tl_allocate(1, sizeof(type)))
/* For pixels and tables: aligned to TL_ALIGNMENT, not cleared, on huge pages if large. */
void *tl_allocate_aligned(size_t count, size_t size);
/* On failure `memory` is still valid. */
void *tl_reallocate(void *memory, size_t count, size_t size);
void *tl_duplicate(const void *bytes, size_t size);
char *tl_duplicate_text(const char *text);

/* Allocations that are freed together. Zero it to start. */
typedef struct tl_arena {
    struct tl_arena_block *blocks;
    size_t bytes;
} tl_arena;

/* Zeroed, and aligned to TL_ALIGNMENT. */
void *tl_arena_allocate(tl_arena *arena, size_t count, size_t size);
void *tl_arena_duplicate(tl_arena *arena, const void *bytes, size_t size);
void tl_arena_free(tl_arena *arena);

/* The allocator keeps what each thread has freed, for that thread. This gives it to the system. */
void tl_return_free_memory(void);

#endif
