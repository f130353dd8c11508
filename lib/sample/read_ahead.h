/* The tasks that one worker has claimed, oldest first, while their files are read ahead.
 *
 * A short queue keeps a file in the CPU's cache from read to decode, and leaves tasks to threads
 * that are free. A long one hides a slow disk. So it doubles whenever the worker has had to wait
 * for a file, and shrinks slowly while it has not. For a server it is always as long as may be. */
#pragma once

#include "lib/ring/tasks.h"
#include "workers/store/reader.h"

/* A task that is under way. If it has files, it has one row. */
typedef struct pf_job {
    pf_task task;
    pf_run run;
    int64_t own_index; /* see pf_task_begin */
    pf_counts counts;
    int64_t time_judged; /* the part of its reading time that has steered the depth */
} pf_job;

typedef struct pf_job_file {
    pf_read read;
    uint8_t *buffer; /* its room in the read-ahead memory, or NULL if it has found none */
    pf_location location;
} pf_job_file;

/* A taken part of the read-ahead memory. */
typedef struct pf_room {
    size_t start, end;
} pf_room;

/* What the records take for each step of depth. The files go further: the last are not open yet. */
enum {
    PF_BYTES_PER_DEPTH = sizeof(pf_job) + sizeof(pf_job_file) + sizeof(pf_room),
    PF_SPARE_DEPTH = PF_MOST_FILES - 1,
};

/* Both queues are circular. */
typedef struct pf_read_ahead {
    pf_reader reader;
    pf_pages memory;
    pf_job *jobs;
    pf_job_file *files;
    pf_room *rooms; /* in rising order */
    int capacity;   /* of each */
    int room_count;
    int first_job, job_count;
    int first_file, file_count;
    int depth, most_depth;
    int prompt_reads; /* since the depth last changed */
} pf_read_ahead;

/* The room that a file, or a seek table, of this size takes with its padding. */
static inline size_t pf_padded_cost(size_t size)
{
    return pf_arena_cost(pf_add(size, PF_PADDING));
}

bool pf_read_ahead_init(pf_read_ahead *ahead, size_t bytes, int most_depth, pf_io io,
                        pinfeed_error *err);
void pf_read_ahead_destroy(pf_read_ahead *ahead);

/* `is_adding` says that the caller has just pushed a task. */
bool pf_read_ahead_wants_more(const pf_read_ahead *ahead, bool is_adding);

/* Queues a task, and starts opening those of its files that are not cached. */
void pf_read_ahead_push(pf_read_ahead *ahead, const pf_task *task, pf_arena source_scratch);

pf_job *pf_read_ahead_oldest(pf_read_ahead *ahead);

/* Closes the oldest job's files, which pf_read_ahead_await would open again. */
void pf_read_ahead_close_all(pf_read_ahead *ahead);

/* Does that, and forgets the job. */
void pf_read_ahead_pop(pf_read_ahead *ahead);

/* Moves every read along as far as it goes without waiting. */
void pf_read_ahead_advance(pf_read_ahead *ahead);

/* Waits until the oldest job's file for `input` is read, or open but too large for the room that is
 * left. NULL if it cannot be read. */
pf_job_file *pf_read_ahead_await(pf_read_ahead *ahead, const pf_input *input, pinfeed_error *err);

/* Reads such a file, which found no room, into the caller's buffer. */
bool pf_read_ahead_read_into(pf_read_ahead *ahead, pf_job_file *file, uint8_t *buffer,
                             pinfeed_error *err);

/* Frees that file's room. */
void pf_read_ahead_close(pf_read_ahead *ahead, const pf_input *input);
