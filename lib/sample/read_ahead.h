/* The tasks that one worker has claimed, oldest first, while their files are read ahead.
 *
 * A short backlog keeps a file in the CPU's cache from read to decode, and leaves tasks to threads
 * that are free. A long one hides a slow disk. So it doubles whenever the worker has had to wait
 * for a file, and shrinks slowly while it has not. */
#pragma once

#include "lib/ring/tasks.h"
#include "workers/store/reader.h"

typedef struct pf_item {
    pf_task task;
    pf_run run;
    int64_t own_index; /* see pf_task_begin */
    pf_tally tally;

    pf_read read;
    uint8_t *buffer; /* its room in the read-ahead memory, or NULL if it has found none */
    pf_location location;

    /* A sample's mask is read as an item of its own, which follows the image's. */
    struct pf_item *mask;
    bool is_mask;
} pf_item;

enum { PF_MAX_ITEMS = PF_MAX_READS + 1 }; /* the last may be a mask that is not open yet */

typedef struct pf_backlog {
    pf_reader reader;
    pf_pages memory;
    pf_item items[PF_MAX_ITEMS]; /* a circular queue */
    int first, count;
    int depth, most_depth;
    int prompt_reads; /* since the depth last changed */
} pf_backlog;

/* The room that a file, or a seek table, of this size takes with its padding. */
static inline size_t pf_padded_cost(size_t size)
{
    return pf_arena_cost(pf_add(size, PF_PADDING));
}

bool pf_backlog_init(pf_backlog *backlog, size_t bytes, int most_depth, pf_io io,
                     pinfeed_error *err);
void pf_backlog_destroy(pf_backlog *backlog);

bool pf_backlog_wants_more(pf_backlog *backlog);
pf_item *pf_backlog_push(pf_backlog *backlog, const pf_task *task, pf_arena source_scratch);
pf_item *pf_backlog_push_mask(pf_backlog *backlog, pf_item *image);
pf_item *pf_backlog_oldest(pf_backlog *backlog);

/* Waits for the item's read if one is under way, closes its file and frees its room. */
void pf_backlog_close(pf_backlog *backlog, pf_item *item);

/* Closes the oldest item and forgets it. */
void pf_backlog_pop(pf_backlog *backlog);

/* Starts opening the item's file. */
void pf_backlog_open(pf_backlog *backlog, pf_item *item);

/* Moves every read along as far as it goes without waiting. */
void pf_backlog_advance(pf_backlog *backlog);

/* Waits until the item's file is read, or open but too large for the room that is left. */
bool pf_backlog_await(pf_backlog *backlog, pf_item *item, pinfeed_error *err);

/* Reads a file that found no room into the caller's buffer. */
bool pf_backlog_read_into(pf_backlog *backlog, pf_item *item, uint8_t *buffer, pinfeed_error *err);
