#include "lib/sample/read_ahead.h"

#include <stdlib.h>
#include <string.h>

#include "lib/index/reader.h"
#include "lib/sample/caches.h"
#include "workers/base/clock.h"
#include "workers/base/trace.h"
#include "workers/store/remote/remote.h"

enum {
    LEAST_DEPTH = 2,
    PROMPT_READS_TO_SHRINK = 16,
    PROMPT_NS = 40000, /* a file from the page cache takes less than this, plus its copy */
    COPIED_BYTES_PER_NS = 2,
    BURSTS_IN_A_QUEUE = 6,
};

bool pf_read_ahead_init(pf_read_ahead *ahead, size_t bytes, int most_depth, pf_io io,
                        pinfeed_error *err)
{
    ahead->most_depth = most_depth;
    ahead->depth = PF_MIN(LEAST_DEPTH, most_depth);
    ahead->capacity = most_depth + PF_SPARE_DEPTH;
    ahead->jobs = calloc((size_t)ahead->capacity, sizeof *ahead->jobs);
    ahead->files = calloc((size_t)ahead->capacity, sizeof *ahead->files);
    ahead->rooms = calloc((size_t)ahead->capacity, sizeof *ahead->rooms);
    if (!ahead->jobs || !ahead->files || !ahead->rooms)
        return pf_fail_memory(err);
    if (!pf_pages_map(&ahead->memory, bytes, err))
        return false;
    pf_pages_touch(&ahead->memory);
    return pf_reader_init(&ahead->reader, io, err);
}

void pf_read_ahead_destroy(pf_read_ahead *ahead)
{
    pf_reader_destroy(&ahead->reader);
    pf_pages_unmap(&ahead->memory);
    free(ahead->jobs);
    free(ahead->files);
    free(ahead->rooms);
}

/* ---- The queues ---- */

static pf_job_file *file_at(pf_read_ahead *ahead, int age)
{
    int place = ahead->first_file + age;
    return &ahead->files[place < ahead->capacity ? place : place - ahead->capacity];
}

pf_job *pf_read_ahead_oldest(pf_read_ahead *ahead)
{
    return &ahead->jobs[ahead->first_job];
}

/* For a server it takes its tasks in bursts. Only reads that begin together can share a request,
 * and requests that are made together find libcurl's code and data in the CPU's cache. */
bool pf_read_ahead_wants_more(const pf_read_ahead *ahead, bool is_adding)
{
    if (ahead->job_count == 0)
        return true;
    const pf_job *newest =
        &ahead->jobs[(ahead->first_job + ahead->job_count - 1) % ahead->capacity];
    const pf_pipeline *pipeline = newest->task.slot->pipeline;
    bool is_remote = pipeline->source->remote;
    int depth = PF_MIN(is_remote ? ahead->most_depth : ahead->depth, pipeline->plan.most_reads);
    if (is_remote && !is_adding)
        depth -= depth / BURSTS_IN_A_QUEUE;
    return PF_MAX(ahead->job_count, ahead->file_count) < depth;
}

static void open_file(pf_read_ahead *ahead, const pf_job *job, int field, pf_job_file *file)
{
    pf_origin at = pf_resolve(job->task.slot->pipeline->source, field, job->run.indices[0]);
    bool located = at.source->ops->locate(at, &file->location);
    pf_reader_open(&ahead->reader, &file->read, located ? &file->location : NULL);
    if (at.source->index && at.source->fields[at.field].kind == PF_FIELD_FILES)
        pf_index_expect_table(at.source->index, (size_t)at.index);
}

void pf_read_ahead_push(pf_read_ahead *ahead, const pf_task *task, pf_arena source_scratch)
{
    const pf_pipeline *pipeline = task->slot->pipeline;
    const pf_layout *layout = &pipeline->layout;
    pf_job *job = &ahead->jobs[(ahead->first_job + ahead->job_count++) % ahead->capacity];
    job->task = *task;
    job->run = pf_task_begin(task, &job->own_index, source_scratch);
    job->counts = (pf_counts){0};
    job->time_judged = 0;
    if (layout->file_count == 0)
        return;

    int64_t start = pf_now();
    for (const pf_input *input = layout->inputs; input < layout->inputs + layout->input_count;
         input++) {
        int age = ahead->file_count + input->file;
        if (input->file >= 0 && age < ahead->most_depth &&
            !pf_caches_have(pipeline->caches, input, job->run.indices[0]))
            open_file(ahead, job, input->field, file_at(ahead, age));
    }
    ahead->file_count += layout->file_count;
    pf_read_ahead_oldest(ahead)->counts.read_time += pf_now() - start;
}

static void close_file(pf_read_ahead *ahead, pf_job_file *file)
{
    if (file->read.state != PF_READ_IDLE)
        pf_reader_cancel(&ahead->reader, &file->read);
    if (!file->buffer)
        return;
    pf_room *room = ahead->rooms, *end = room + --ahead->room_count;
    while (ahead->memory.base + room->start != file->buffer)
        room++;
    memmove(room, room + 1, (size_t)(end - room) * sizeof *room);
    file->buffer = NULL;
}

void pf_read_ahead_close(pf_read_ahead *ahead, const pf_input *input)
{
    close_file(ahead, file_at(ahead, input->file));
}

static int files_of_oldest(pf_read_ahead *ahead)
{
    return pf_read_ahead_oldest(ahead)->task.slot->pipeline->layout.file_count;
}

void pf_read_ahead_close_all(pf_read_ahead *ahead)
{
    for (int age = 0; age < files_of_oldest(ahead); age++)
        close_file(ahead, file_at(ahead, age));
}

void pf_read_ahead_pop(pf_read_ahead *ahead)
{
    pf_read_ahead_close_all(ahead);
    ahead->first_file = (ahead->first_file + files_of_oldest(ahead)) % ahead->capacity;
    ahead->file_count -= files_of_oldest(ahead);
    ahead->first_job = (ahead->first_job + 1) % ahead->capacity;
    ahead->job_count--;
    pf_remote_heed(NULL);
}

/* ---- Reading ---- */

static size_t room_for(const pf_job_file *file)
{
    return pf_padded_cost(pf_read_room(&file->read));
}

/* The lowest gap that is large enough: memory that was just used is still in the cache. */
static uint8_t *take_room(pf_read_ahead *ahead, size_t size)
{
    size_t at = 0;
    pf_room *next = ahead->rooms, *end = next + ahead->room_count;
    for (; next < end && size > next->start - at; next++)
        at = next->end;
    if (size > ahead->memory.size - at)
        return NULL;
    memmove(next + 1, next, (size_t)(end - next) * sizeof *next);
    *next = (pf_room){at, at + size};
    ahead->room_count++;
    return ahead->memory.base + at;
}

/* Older files first. One that must wait for room holds the younger ones back, or they would keep
 * taking it. */
static void start_reads(pf_read_ahead *ahead)
{
    for (int age = 0; age < ahead->file_count; age++) {
        pf_job_file *file = file_at(ahead, age);
        if (file->read.state != PF_READ_OPEN || room_for(file) > ahead->memory.size)
            continue;
        file->buffer = take_room(ahead, room_for(file));
        if (!file->buffer)
            return;
        pf_reader_read(&ahead->reader, &file->read, file->buffer);
    }
}

void pf_read_ahead_advance(pf_read_ahead *ahead)
{
    pf_remote_heed(pf_read_ahead_oldest(ahead)->run.dropped);
    if (ahead->file_count == 0)
        return;
    pf_reader_poll(&ahead->reader);
    start_reads(ahead);
    pf_reader_poll(&ahead->reader);
}

static void adapt_depth(pf_read_ahead *ahead, pf_job *job, size_t size)
{
    int64_t taken = job->counts.read_time - job->time_judged;
    job->time_judged = job->counts.read_time;
    bool prompt = taken < PROMPT_NS + (int64_t)size / COPIED_BYTES_PER_NS;
    if (prompt && ++ahead->prompt_reads < PROMPT_READS_TO_SHRINK)
        return;
    int depth = prompt ? PF_MAX(ahead->depth - 1, LEAST_DEPTH) : ahead->depth * 2;
    ahead->depth = PF_MIN(depth, ahead->most_depth);
    ahead->prompt_reads = 0;
}

pf_job_file *pf_read_ahead_await(pf_read_ahead *ahead, const pf_input *input, pinfeed_error *err)
{
    PF_TRACE("read");
    int64_t start = pf_now();
    pf_job *job = pf_read_ahead_oldest(ahead);
    pf_job_file *file = file_at(ahead, input->file);
    if (file->read.state == PF_READ_IDLE)
        open_file(ahead, job, input->field, file);
    start_reads(ahead);
    while (pf_read_busy(&file->read)) {
        if (!pf_remote_may_wait(err))
            return NULL;
        pf_reader_wait(&ahead->reader, &file->read);
        start_reads(ahead);
    }
    pf_reader_poll(&ahead->reader);
    job->counts.read_time += pf_now() - start;
    job->counts.bytes_read += file->read.filled;
    adapt_depth(ahead, job, file->read.size);
    return pf_read_check(&file->read, err) ? file : NULL;
}

bool pf_read_ahead_read_into(pf_read_ahead *ahead, pf_job_file *file, uint8_t *buffer,
                             pinfeed_error *err)
{
    PF_TRACE("read");
    int64_t start = pf_now();
    pf_job *job = pf_read_ahead_oldest(ahead);
    pf_reader_read(&ahead->reader, &file->read, buffer);
    while (pf_read_busy(&file->read)) {
        if (!pf_remote_may_wait(err)) {
            close_file(ahead, file); /* the buffer is about to be given up */
            return false;
        }
        pf_reader_wait(&ahead->reader, &file->read);
    }
    job->counts.read_time += pf_now() - start;
    job->counts.bytes_read += file->read.filled;
    job->time_judged = job->counts.read_time;
    return pf_read_check(&file->read, err);
}
