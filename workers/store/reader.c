#include "workers/store/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "workers/base/size.h"
#include "workers/store/uring.h"

enum { NOT_A_FILE = -1, SHRANK = -2, REWRITTEN = -3 };

/* Without O_NONBLOCK, a FIFO with an image's name would hang the open. */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)
#define LONGEST_READ PF_GIB

static void fail(pf_read *read, int failure)
{
    read->state = PF_READ_FAILED;
    read->failure = failure;
}

static void note_opened(pf_read *read, int result)
{
    if (result < 0) {
        fail(read, -result);
        return;
    }
    read->fd = result;
    struct stat status;
    /* With O_NONBLOCK left on, some kernels fail an uncached read instead of finishing it. */
    if (fstat(read->fd, &status) != 0 || fcntl(read->fd, F_SETFL, 0) != 0) {
        fail(read, errno);
    } else if (!S_ISREG(status.st_mode)) {
        fail(read, NOT_A_FILE);
    } else if (read->extent.edition && read->extent.edition != pf_file_edition(&status)) {
        fail(read, REWRITTEN);
    } else {
        read->size = read->extent.edition ? read->extent.length : (size_t)status.st_size;
        read->state = PF_READ_OPEN;
    }
}

/* A write changes a file's time before its bytes, so one that could have reached the read shows. */
static void finish(pf_read *read)
{
    struct stat status;
    uint64_t edition = read->extent.edition;
    if (edition && fstat(read->fd, &status) != 0)
        fail(read, errno);
    else if (edition && edition != pf_file_edition(&status))
        fail(read, REWRITTEN);
    else
        read->state = PF_READ_DONE;
}

static void note_read(pf_read *read, ssize_t result)
{
    if (result > 0)
        read->filled += (size_t)result;
    if (read->filled == read->size)
        finish(read);
    else if (result == 0)
        fail(read, SHRANK);
    else if (result < 0 && result != -EINTR)
        fail(read, (int)-result);
}

static unsigned next_length(const pf_read *read)
{
    return (unsigned)PF_MIN(read->size - read->filled, LONGEST_READ);
}

static size_t next_offset(const pf_read *read)
{
    return read->extent.offset + read->filled;
}

static void queue_rest(pf_reader *reader, pf_read *read)
{
    if (reader->uring && read->state == PF_READ_READING)
        pf_uring_read(reader->uring, read, read->fd, read->buffer + read->filled, next_length(read),
                      next_offset(read));
}

static void exchange(pf_reader *reader, bool wait)
{
    pf_uring_submit(reader->uring, wait);
    int result;
    for (pf_read *read; (read = pf_uring_reap(reader->uring, &result));) {
        if (read->state == PF_READ_OPENING)
            note_opened(read, result);
        else
            note_read(read, result);
        queue_rest(reader, read);
    }
}

bool pf_reader_init(pf_reader *reader, pf_io io, pinfeed_error *err)
{
    bool required = io == PF_IO_URING;
    reader->uring = io == PF_IO_PREAD ? NULL : pf_uring_create(PF_MAX_READS, required ? err : NULL);
    return reader->uring || !required;
}

void pf_reader_destroy(pf_reader *reader)
{
    if (reader->uring)
        pf_uring_destroy(reader->uring);
    reader->uring = NULL;
}

void pf_reader_open(pf_reader *reader, pf_read *read, const pf_location *location)
{
    *read = (pf_read){.state = PF_READ_OPENING, .fd = -1};
    if (!location) {
        fail(read, ENAMETOOLONG);
        return;
    }
    read->extent = location->extent;
    if (reader->uring) {
        pf_uring_open(reader->uring, read, location->directory, location->path, OPEN_FLAGS);
        return;
    }
    int fd = openat(location->directory, location->path, OPEN_FLAGS);
    note_opened(read, fd < 0 ? -errno : fd);
    /* The page cache reads ahead where io_uring would. A length of 0 would mean all the rest. */
    if (read->state == PF_READ_OPEN && read->size > 0)
        posix_fadvise(fd, (off_t)read->extent.offset, (off_t)read->size, POSIX_FADV_WILLNEED);
}

void pf_reader_read(pf_reader *reader, pf_read *read, uint8_t *buffer)
{
    read->buffer = buffer;
    read->filled = 0;
    read->state = read->size ? PF_READ_READING : PF_READ_DONE;
    queue_rest(reader, read);
}

void pf_reader_poll(pf_reader *reader)
{
    if (reader->uring)
        exchange(reader, false);
}

void pf_reader_wait(pf_reader *reader, pf_read *read)
{
    if (reader->uring) {
        exchange(reader, true);
        return;
    }
    ssize_t result =
        pread(read->fd, read->buffer + read->filled, next_length(read), (off_t)next_offset(read));
    note_read(read, result < 0 ? -errno : result);
}

void pf_reader_finish(pf_reader *reader, pf_read *read)
{
    while (pf_read_busy(read))
        pf_reader_wait(reader, read);
}

bool pf_read_check(const pf_read *read, pinfeed_error *err)
{
    if (read->state != PF_READ_FAILED)
        return true;
    if (read->failure == NOT_A_FILE)
        return pf_fail(err, PINFEED_ERROR_IO, "not a regular file");
    if (read->failure == REWRITTEN)
        return pf_fail(err, PINFEED_ERROR_IO,
                       "its archive has changed since the dataset was opened; open it again");
    if (read->failure == SHRANK)
        return pf_fail(err, PINFEED_ERROR_IO,
                       "shrank from %zu to %zu bytes while it was being read", read->size,
                       read->filled);
    return pf_fail_errno(err, read->failure, "cannot %s", read->fd < 0 ? "open" : "read");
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
    if (read->state != PF_READ_IDLE && read->fd >= 0)
        close(read->fd);
    *read = (pf_read){.state = PF_READ_IDLE};
}

bool pf_read_location(const pf_location *location, int64_t most, pf_room_fn *room, void *user,
                      size_t *size, pinfeed_error *err)
{
    pf_reader reader = {0};
    pf_read read;
    pf_reader_open(&reader, &read, location);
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
    size_t size = extent->edition ? PF_MIN(extent->length, most) : most;
    int fd = size > 0 ? openat(location->directory, location->path, OPEN_FLAGS) : -1;
    if (fd >= 0) {
        posix_fadvise(fd, (off_t)extent->offset, (off_t)size, POSIX_FADV_WILLNEED);
        close(fd);
    }
}
