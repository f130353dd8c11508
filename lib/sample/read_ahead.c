#include "lib/sample/read_ahead.h"

#include "lib/index/reader.h"
#include "workers/base/clock.h"

enum {
    LEAST_DEPTH = 2,
    PROMPT_READS_TO_SHRINK = 16,
    PROMPT_NS = 40000, /* a file from the page cache takes less than this, plus its copy */
    COPIED_BYTES_PER_NS = 2,
};

bool pf_backlog_init(pf_backlog *backlog, size_t bytes, int most_depth, pf_io io,
                     pinfeed_error *err)
{
    backlog->most_depth = most_depth;
    backlog->depth = PF_MIN(LEAST_DEPTH, most_depth);
    if (!pf_pages_map(&backlog->memory, bytes, err))
        return false;
    pf_pages_touch(&backlog->memory);
    return pf_reader_init(&backlog->reader, io, err);
}

void pf_backlog_destroy(pf_backlog *backlog)
{
    pf_reader_destroy(&backlog->reader);
    pf_pages_unmap(&backlog->memory);
}

static pf_item *item_at(pf_backlog *backlog, int age)
{
    return &backlog->items[(backlog->first + age) % PF_MAX_ITEMS];
}

pf_item *pf_backlog_oldest(pf_backlog *backlog)
{
    return item_at(backlog, 0);
}

bool pf_backlog_wants_more(pf_backlog *backlog)
{
    if (backlog->count == 0)
        return true;
    int most = item_at(backlog, backlog->count - 1)->task.slot->loader->plan.most_reads;
    return backlog->count < PF_MIN(backlog->depth, most);
}

pf_item *pf_backlog_push(pf_backlog *backlog, const pf_task *task, pf_arena source_scratch)
{
    pf_item *item = item_at(backlog, backlog->count++);
    item->task = *task;
    item->run = pf_task_begin(task, &item->own_index, source_scratch);
    item->tally = (pf_tally){0};
    item->mask = NULL;
    item->is_mask = false;
    return item;
}

pf_item *pf_backlog_push_mask(pf_backlog *backlog, pf_item *image)
{
    pf_item *item = image->mask = item_at(backlog, backlog->count++);
    item->task = image->task;
    item->run = image->run;
    item->tally = (pf_tally){0};
    item->mask = NULL;
    item->is_mask = true;
    return item;
}

void pf_backlog_close(pf_backlog *backlog, pf_item *item)
{
    /* Without io_uring nothing is in flight, and finishing would only read an unwanted file. */
    if (backlog->reader.uring)
        pf_reader_finish(&backlog->reader, &item->read);
    pf_read_close(&item->read);
    item->buffer = NULL;
}

void pf_backlog_pop(pf_backlog *backlog)
{
    pf_backlog_close(backlog, pf_backlog_oldest(backlog));
    backlog->first = (backlog->first + 1) % PF_MAX_ITEMS;
    backlog->count--;
}

void pf_backlog_open(pf_backlog *backlog, pf_item *item)
{
    const pinfeed_source *source = item->task.slot->loader->source;
    int64_t index = item->run.indices[0];
    if (item->is_mask) {
        pf_reader_open(
            &backlog->reader, &item->read,
            pf_source_locate_field(source, source->field_count - 1, index, &item->location));
        return;
    }
    pf_reader_open(&backlog->reader, &item->read, pf_source_locate(source, index, &item->location));
    pf_origin file = pf_resolve(source, 0, index);
    if (file.source->index)
        pf_index_expect_table(file.source->index, (size_t)file.index);
}

static size_t room_for(const pf_item *item)
{
    return pf_padded_cost(item->read.size);
}

/* The lowest gap that is large enough: memory that was just used is still in the cache. */
static uint8_t *find_room(pf_backlog *backlog, size_t size)
{
    size_t at = 0;
    for (int age = 0; age < backlog->count && size <= backlog->memory.size - at; age++) {
        const pf_item *other = item_at(backlog, age);
        if (!other->buffer)
            continue;
        size_t start = (size_t)(other->buffer - backlog->memory.base);
        if (start < at + size && at < start + room_for(other)) {
            at = start + room_for(other);
            age = -1;
        }
    }
    return size <= backlog->memory.size - at ? backlog->memory.base + at : NULL;
}

/* Older files first. One that must wait for room holds the younger ones back, or they would keep
 * taking it. */
static void start_reads(pf_backlog *backlog)
{
    for (int age = 0; age < backlog->count; age++) {
        pf_item *item = item_at(backlog, age);
        if (item->read.state != PF_READ_OPEN || room_for(item) > backlog->memory.size)
            continue;
        item->buffer = find_room(backlog, room_for(item));
        if (!item->buffer)
            return;
        pf_reader_read(&backlog->reader, &item->read, item->buffer);
    }
}

void pf_backlog_advance(pf_backlog *backlog)
{
    pf_reader_poll(&backlog->reader);
    start_reads(backlog);
    pf_reader_poll(&backlog->reader);
}

static void adapt_depth(pf_backlog *backlog, const pf_item *item)
{
    bool prompt =
        item->tally.read_time < PROMPT_NS + (int64_t)item->read.size / COPIED_BYTES_PER_NS;
    if (prompt && ++backlog->prompt_reads < PROMPT_READS_TO_SHRINK)
        return;
    int depth = prompt ? PF_MAX(backlog->depth - 1, LEAST_DEPTH) : backlog->depth * 2;
    backlog->depth = PF_MIN(depth, backlog->most_depth);
    backlog->prompt_reads = 0;
}

bool pf_backlog_await(pf_backlog *backlog, pf_item *item, pinfeed_error *err)
{
    int64_t start = pf_now();
    if (item->read.state == PF_READ_IDLE)
        pf_backlog_open(backlog, item);
    start_reads(backlog);
    while (pf_read_busy(&item->read)) {
        pf_reader_wait(&backlog->reader, &item->read);
        start_reads(backlog);
    }
    pf_reader_poll(&backlog->reader);
    item->tally.read_time += pf_now() - start;
    item->tally.bytes_read += item->read.filled;
    adapt_depth(backlog, item);
    return pf_read_check(&item->read, err);
}

bool pf_backlog_read_into(pf_backlog *backlog, pf_item *item, uint8_t *buffer, pinfeed_error *err)
{
    int64_t start = pf_now();
    pf_reader_read(&backlog->reader, &item->read, buffer);
    pf_reader_finish(&backlog->reader, &item->read);
    item->tally.read_time += pf_now() - start;
    item->tally.bytes_read += item->read.filled;
    return pf_read_check(&item->read, err);
}
