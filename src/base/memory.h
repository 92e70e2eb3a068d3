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
/* memmem, which Windows lacks, for a few bytes. */
const void *tl_find_bytes(const void *bytes, size_t size, const void *wanted, size_t length);

/* Allocations that are freed together. Zero it to start. */
typedef struct tl_arena {
    struct tl_arena_block *blocks;
    size_t bytes;
    uint8_t *spare;
    size_t spare_bytes;
} tl_arena;

/* Zeroed, and aligned to TL_ALIGNMENT. */
void *tl_arena_allocate(tl_arena *arena, size_t count, size_t size);
void *tl_arena_duplicate(tl_arena *arena, const void *bytes, size_t size);
void tl_arena_free(tl_arena *arena);
/* Gives back the 16 MiB at most that freed arenas leave for the next. */
void tl_free_spare_blocks(void);

/* A growing list of items of one size. Zero it to start, and free `items`. */
typedef struct tl_array {
    void *items;
    size_t count, capacity;
} tl_array;

/* Room for one more, which is not cleared. Adding may move them all. */
void *tl_array_add(tl_array *array, size_t size);
tl_status tl_array_append(tl_array *array, const void *item, size_t size);

#endif
