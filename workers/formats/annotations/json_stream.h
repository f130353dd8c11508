/* JSON of any size as a series of events, in bounded memory. Python's NaN and Infinity are read. */
#pragma once

#include "workers/arrays/storage.h"
#include "workers/formats/table/cell.h"

/* The caller sets the first group, and zeroes the rest. An event that fails sets `err`. */
typedef struct pf_json_stream {
    /* A string, a number, "true" or "false"; null and NaN are empty. */
    bool (*on_value)(struct pf_json_stream *stream, pf_cell value);
    bool (*on_key)(struct pf_json_stream *stream, pf_cell key);
    bool (*on_open)(struct pf_json_stream *stream); /* a list or an object */
    bool (*on_close)(struct pf_json_stream *stream);
    pinfeed_error *err;

    int depth;    /* how many of those are open, with one that opens or closes */
    bool is_done; /* `on_close` sets it to leave the rest unread */
} pf_json_stream;

bool pf_json_stream_read(pf_json_stream *stream, const pf_storage *file);

/* The key's place, from 1, among `keys`, which have commas between them; or 0. */
int pf_json_key_among(pf_cell key, const char *keys);
