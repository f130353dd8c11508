/* Splits JSON Lines, or a JSON list of objects, into objects and their members.
 *
 * The libraries that distributions ship build a tree for each object. On rows of a path and a
 * label, Jansson took 16 times as long as this, and cJSON twice as long. They also turn numbers
 * into binary, where this leaves them as written, to get the same checks as those of a CSV file. */
#pragma once

#include "workers/base/error.h"
#include "workers/formats/table/csv_scan.h"

/* A place in the text. Copy it to come back there. */
typedef struct pf_jsonl_cursor {
    const char *at, *end;
    int64_t line; /* from 1 */
    bool in_list;
    bool after_member;
} pf_jsonl_cursor;

/* Strings are without their quotes, but still escaped. A value that is null is empty. */
typedef struct pf_jsonl_member {
    pf_csv_cell key, value;
} pf_jsonl_member;

/* False if the text starts like neither. */
bool pf_jsonl_start(pf_jsonl_cursor *cursor, const char *start, const char *end);

/* These give PINFEED_OK, PINFEED_END or an error. Read each object's members to their end. */
pinfeed_status pf_jsonl_next_object(pf_jsonl_cursor *cursor, pinfeed_error *err);
pinfeed_status pf_jsonl_next_member(pf_jsonl_cursor *cursor, pf_jsonl_member *member,
                                    pinfeed_error *err);

/* For a member's value that is not empty. */
static inline bool pf_jsonl_is_string(pf_csv_cell value)
{
    return value.text[-1] == '"';
}

/* Writes a string's characters, which take no more room than the string, and returns their end. */
char *pf_jsonl_unescape(pf_csv_cell string, char *out);
