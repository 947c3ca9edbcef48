/* Many small allocations that end together and never move. Start it zeroed. */
#pragma once

#include <glib.h>
#include <string.h>

typedef struct DkArenaBlock DkArenaBlock;

typedef struct {
    DkArenaBlock *blocks; /* newest first */
    char *next;           /* the free part of the newest block */
    size_t left;
    size_t size; /* of all blocks */
} DkArena;

void dk_arena_grow(DkArena *arena, size_t size);

/* Ends every allocation, and keeps memory for the next ones. */
void dk_arena_reset(DkArena *arena);

/* Takes over the allocations of `other`, which is left empty. */
void dk_arena_adopt(DkArena *arena, DkArena *other);

void dk_arena_clear(DkArena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DkArena, dk_arena_clear)

static inline void *dk_arena_alloc(DkArena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (G_UNLIKELY(arena->left <= size))
        dk_arena_grow(arena, size);
    char *place = arena->next;
    arena->next += size;
    arena->left -= size;
    return place;
}

static inline void *dk_arena_copy(DkArena *arena, const void *bytes, size_t size)
{
    void *place = dk_arena_alloc(arena, size);
    return size && bytes ? memcpy(place, bytes, size) : place;
}
