/* Blocks of scratch memory that runs borrow, so that a warm run allocates nothing. */
#ifndef TL_CPU_ENGINE_WORKSPACE_H
#define TL_CPU_ENGINE_WORKSPACE_H

#include <stddef.h>

/* Zero it to start. Threads may share it, and a forked child may go on using it. */
typedef struct tl_workspaces {
    struct tl_workspace *idle;
} tl_workspaces;

/* Aligned to TL_ALIGNMENT, and not cleared. NULL, with the message set, if memory ran out. */
void *tl_workspace_borrow(tl_workspaces *pool, size_t bytes);
/* Takes NULL too. */
void tl_workspace_return(tl_workspaces *pool, void *memory);
void tl_workspaces_free(tl_workspaces *pool);

#endif
