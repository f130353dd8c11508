/* A YAJL parser that cannot run out of memory, which YAJL does not expect. */
#pragma once

#include <yajl/yajl_parse.h>

#include "workers/arrays/storage.h"
#include "workers/base/arena.h"

/* The callbacks must stop the parse at this depth. */
enum { PF_JSON_DEEPEST = 200 };

typedef struct pf_json_parser {
    yajl_handle yajl;
    pf_storage memory;
    pf_arena unused;
} pf_json_parser;

/* For text in which no string or number is longer than `longest`. The parser must not move. Close
 * it whether or not this succeeds. */
bool pf_json_parser_open(pf_json_parser *parser, size_t longest, const yajl_callbacks *callbacks,
                         void *context, pinfeed_error *err);
void pf_json_parser_close(pf_json_parser *parser);
