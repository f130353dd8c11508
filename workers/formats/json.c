#include "workers/formats/json.h"

#include <string.h>

enum { PARSER_BYTES = 16384, PARSER_GROWTH = 12 };

static void *reallocate(void *arena, void *old, size_t size)
{
    void *memory = pf_arena_take(arena, size);
    return old ? memmove(memory, old, size) : memory;
}

static void *allocate(void *arena, size_t size)
{
    return pf_arena_take(arena, size);
}

static void keep(void *arena, void *memory)
{
    (void)arena, (void)memory;
}

bool pf_json_parser_open(pf_json_parser *parser, size_t longest, const yajl_callbacks *callbacks,
                         void *context, pinfeed_error *err)
{
    if (!pf_storage_allocate(&parser->memory, PARSER_BYTES + PARSER_GROWTH * longest, err))
        return false;
    parser->unused = (pf_arena){parser->memory.owned, parser->memory.size};
    yajl_alloc_funcs functions = {allocate, reallocate, keep, &parser->unused};
    parser->yajl = yajl_alloc(callbacks, &functions, context);
    return true;
}

void pf_json_parser_close(pf_json_parser *parser)
{
    pf_storage_close(&parser->memory);
}
