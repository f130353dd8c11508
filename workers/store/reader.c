#include "workers/store/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/base/url.h"
#include "workers/store/posix.h"
#include "workers/store/zip/zip.h"

/* ---- The steps of a read ---- */

static void clear(pf_read *read)
{
    memset(read, 0, offsetof(pf_read, failure));
}

static void fail(pf_read *read)
{
    pinfeed_error *why = &read->failure;
    bool has_changed = why->system_error == ESTALE;
    if (read->extent.edition && (has_changed || pf_store_lacks(why)))
        pf_fail_changed("its archive", why);
    else if (has_changed && read->state == PF_READ_READING)
        why->system_error = 0; /* a whole file is one sample, and casts no doubt on any other */
    read->state = PF_READ_FAILED;
}

static void note_opened(pf_read *read)
{
    const pf_file_extent *part = &read->extent;
    read->file.kind = read->kind;
    read->size = part->edition ? part->length : read->file.stat.size;
    read->state = PF_READ_OPEN;
    if (part->edition && part->edition != read->file.stat.edition) {
        pf_fail_changed("its archive", &read->failure);
        read->state = PF_READ_FAILED;
    }
}

static size_t room_before(const pf_read *read)
{
    return pf_read_room(read) - read->size;
}

static bool unpack(pf_read *read)
{
    size_t skip;
    return pf_zip_skip_header(read->member, read->buffer, &skip, &read->failure) &&
           pf_zip_unpack(read->member, read->buffer + skip, read->buffer - room_before(read),
                         &read->failure);
}

static void note_filled(pf_read *read)
{
    read->filled = read->size;
    if ((!read->extent.edition || pf_file_check(&read->file, &read->failure)) &&
        (!read->member || unpack(read)))
        read->state = PF_READ_DONE;
    else
        fail(read);
}

static void open_now(pf_read *read)
{
    if (read->kind->open(&read->file, read->location, &read->failure))
        note_opened(read);
    else
        fail(read);
}

static void read_now(pf_read *read)
{
    if (pf_file_read(&read->file, read->extent.offset + read->filled, read->buffer + read->filled,
                     read->size - read->filled, &read->failure))
        note_filled(read);
    else
        fail(read);
}

/* ---- Queues ---- */

static void *queue_for(const pf_reader *reader, const pf_store_kind *kind)
{
    for (int row = 0; pf_store_kinds[row]; row++) {
        if (pf_store_kinds[row] == kind)
            return reader->queues[row];
    }
    return NULL;
}

static void enqueue(void *queue, pf_read *read)
{
    read->is_queued = queue && read->kind->queue->begin(queue, read);
}

static void exchange(const pf_queue_ops *ops, void *queue, bool wait)
{
    ops->submit(queue, wait);
    pf_step_end end;
    for (pf_read *read; (read = ops->reap(queue, &end));) {
        read->is_queued = false;
        if (end == PF_STEP_GIVEN_UP)
            continue;
        if (end == PF_STEP_FAILED)
            fail(read);
        else if (read->state == PF_READ_OPENING)
            note_opened(read);
        else if (read->filled == read->size)
            note_filled(read);
        else if (!read->is_cancelled)
            enqueue(queue, read);
    }
}

bool pf_reader_init(pf_reader *reader, pf_io io, pinfeed_error *err)
{
    *reader = (pf_reader){0};
    for (int row = 0; pf_store_kinds[row]; row++) {
        const pf_queue_ops *ops = pf_store_kinds[row]->queue;
        if (ops && !ops->create(&reader->queues[row], io, err)) {
            pf_reader_destroy(reader);
            return false;
        }
    }
    return true;
}

pf_io pf_reader_io(const pf_reader *reader)
{
    return queue_for(reader, &pf_posix_store) ? PF_IO_URING : PF_IO_PREAD;
}

void pf_reader_destroy(pf_reader *reader)
{
    for (int row = 0; pf_store_kinds[row]; row++) {
        if (reader->queues[row])
            pf_store_kinds[row]->queue->destroy(reader->queues[row]);
    }
    *reader = (pf_reader){0};
}

/* ---- Reading ---- */

/* With `in_place`, a zip's member is read as a part of its zip, in one step that can be queued. */
static void open_location(pf_reader *reader, pf_read *read, const pf_location *location,
                          bool in_place)
{
    clear(read);
    if (!location) {
        read->state = PF_READ_FAILED;
        pf_error_set_errno(&read->failure, ENAMETOOLONG, "cannot open");
        return;
    }
    read->state = PF_READ_OPENING;
    read->location = location;
    read->extent = location->extent;
    if (in_place && !location->extent.edition)
        read->member = pf_zip_locate(location, &read->location, &read->extent);
    read->kind = read->member ? pf_kind_under(read->location) : pf_kind_at(location);
    enqueue(queue_for(reader, read->kind), read);
    if (read->is_queued)
        return;
    open_now(read);
    /* The page cache reads ahead where a queue would. */
    if (read->state == PF_READ_OPEN)
        pf_file_expect(&read->file, read->extent.offset, read->size);
}

void pf_reader_open(pf_reader *reader, pf_read *read, const pf_location *location)
{
    open_location(reader, read, location, true);
}

void pf_reader_read(pf_reader *reader, pf_read *read, uint8_t *buffer)
{
    read->buffer = buffer + room_before(read);
    read->filled = 0;
    read->state = read->size ? PF_READ_READING : PF_READ_DONE;
    if (read->size)
        enqueue(queue_for(reader, read->kind), read);
}

void pf_reader_poll(pf_reader *reader)
{
    for (int row = 0; pf_store_kinds[row]; row++) {
        if (reader->queues[row])
            exchange(pf_store_kinds[row]->queue, reader->queues[row], false);
    }
}

void pf_reader_wait(pf_reader *reader, pf_read *read)
{
    if (read->is_queued)
        exchange(read->kind->queue, queue_for(reader, read->kind), true);
    else if (read->state == PF_READ_OPENING)
        open_now(read);
    else
        read_now(read);
}

void pf_reader_finish(pf_reader *reader, pf_read *read)
{
    while (pf_read_busy(read))
        pf_reader_wait(reader, read);
}

void pf_reader_cancel(pf_reader *reader, pf_read *read)
{
    read->is_cancelled = true;
    if (read->is_queued && read->kind->queue->cancel)
        read->kind->queue->cancel(queue_for(reader, read->kind), read);
    while (read->is_queued)
        pf_reader_wait(reader, read);
    pf_read_close(read);
}

bool pf_read_check(const pf_read *read, pinfeed_error *err)
{
    if (read->state == PF_READ_FAILED && err)
        *err = read->failure;
    return read->state != PF_READ_FAILED;
}

bool pf_check_file_size(size_t size, int64_t most, pinfeed_error *err)
{
    return size <= (size_t)most || pf_fail(err, PINFEED_ERROR_DATA,
                                           "the file has %zu bytes, over the limit of %" PRId64
                                           "; raise max_file_bytes to allow it",
                                           size, most);
}

void pf_read_close(pf_read *read)
{
    pf_file_close(&read->file);
    clear(read);
}

bool pf_read_location(const pf_location *location, int64_t most, pf_room_fn *room, void *user,
                      size_t *size, pinfeed_error *err)
{
    pf_reader reader = {0};
    pf_read read;
    open_location(&reader, &read, location, false);
    *size = read.size;
    bool fits = pf_read_check(&read, err) && pf_check_file_size(read.size, most, err);
    uint8_t *buffer = fits ? room(user, read.size, err) : NULL;
    if (buffer) {
        pf_reader_read(&reader, &read, buffer);
        pf_reader_finish(&reader, &read);
    }
    bool ok = buffer && pf_read_check(&read, err);
    pf_read_close(&read);
    return ok;
}

void pf_read_expect(const pf_location *location, size_t most)
{
    const pf_file_extent *extent = &location->extent;
    pf_file file = {0};
    if (pf_is_url(location->path) || !pf_kind_at(location)->open(&file, location, NULL))
        return;
    file.kind = pf_kind_at(location);
    pf_file_expect(&file, extent->offset, extent->edition ? PF_MIN(extent->length, most) : most);
    pf_file_close(&file);
}
