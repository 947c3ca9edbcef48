#include "base/arena.h"

#include "base/platform.h"

enum {
    SMALLEST_BLOCK = 16 * 1024
};

struct DkArenaBlock {
    DkArenaBlock *older;
    size_t size;
    char bytes[];
};

void dk_arena_grow(DkArena *arena, size_t size)
{
    size = MAX(size + 8, MAX(arena->size, SMALLEST_BLOCK));
    DkArenaBlock *block = g_malloc(sizeof *block + size);
    dk_platform_prefer_huge_pages(block, sizeof *block + size);
    block->older = arena->blocks;
    block->size = size;
    *arena = (DkArena){block, block->bytes, size, arena->size + size};
}

static void free_blocks(DkArenaBlock *block)
{
    while (block) {
        DkArenaBlock *older = block->older;
        g_free(block);
        block = older;
    }
}

void dk_arena_reset(DkArena *arena)
{
    DkArenaBlock *newest = arena->blocks;
    if (!newest)
        return;
    free_blocks(g_steal_pointer(&newest->older));
    *arena = (DkArena){newest, newest->bytes, newest->size, newest->size};
}

void dk_arena_adopt(DkArena *arena, DkArena *other)
{
    DkArenaBlock **end = &arena->blocks;
    while (*end)
        end = &(*end)->older;
    *end = other->blocks;
    arena->size += other->size;
    *other = (DkArena){0};
}

void dk_arena_clear(DkArena *arena)
{
    free_blocks(arena->blocks);
    *arena = (DkArena){0};
}
