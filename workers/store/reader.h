/* Reading files or parts of them, several at a time, for one thread. A location is opened, which
 * tells its size, and then read into a buffer that the caller finds for it. */
#pragma once

#include "workers/store/store.h"
#include "workers/store/zip/format.h"

#define PF_DEFAULT_MAX_FILE_BYTES (INT64_C(1) << 30)

/* At once, for each reader: from a disk, and from servers. */
enum { PF_MAX_READS = 32, PF_MAX_REQUESTS = 128 };
enum { PF_MOST_STORE_KINDS = 4 };

typedef enum pf_io { PF_IO_ANY, PF_IO_URING, PF_IO_PREAD } pf_io;

typedef enum pf_read_state {
    PF_READ_IDLE,
    PF_READ_OPENING,
    PF_READ_OPEN,
    PF_READ_READING,
    PF_READ_DONE,
    PF_READ_FAILED,
} pf_read_state;

/* While a read is busy, the kernel may write to its buffer and read its location. */
typedef struct pf_read {
    pf_read_state state;
    size_t size, filled; /* of what is transferred; see pf_read_yield */

    /* The reader's own */
    const pf_store_kind *kind;
    const pf_location *location;
    pf_file_extent extent;
    const pf_zip_member *member; /* or NULL; the two above are then of its zip */
    pf_file file;
    uint8_t *buffer;
    bool is_queued; /* if it is busy and not queued, waiting for it makes a blocking call */
    bool is_cancelled;
    pinfeed_error failure;
} pf_read;

/* Zeroed, it works, and every step blocks. */
typedef struct pf_reader {
    void *queues[PF_MOST_STORE_KINDS];
} pf_reader;

/* Fails only if io_uring was asked for by name and cannot be had. */
bool pf_reader_init(pf_reader *reader, pf_io io, pinfeed_error *err);

/* PF_IO_URING or PF_IO_PREAD. */
pf_io pf_reader_io(const pf_reader *reader);

/* No read may be busy. */
void pf_reader_destroy(pf_reader *reader);

/* These begin a step, which may take until pf_reader_wait. A file may be read more than once. A
 * NULL location stands for one whose path was too long, and fails as that would. */
void pf_reader_open(pf_reader *reader, pf_read *read, const pf_location *location);
void pf_reader_read(pf_reader *reader, pf_read *read, uint8_t *buffer);

/* Hands what was begun to the kernel, and takes note of what has finished. */
void pf_reader_poll(pf_reader *reader);

/* Sleeps until a busy `read`, or some other one, has moved on; or for a moment, if it is remote. */
void pf_reader_wait(pf_reader *reader, pf_read *read);

/* Sleeps until `read` is no longer busy. */
void pf_reader_finish(pf_reader *reader, pf_read *read);

/* Closes a read in any state, and returns once nothing can touch its buffer or its location. */
void pf_reader_cancel(pf_reader *reader, pf_read *read);

static inline bool pf_read_busy(const pf_read *read)
{
    return read->state == PF_READ_OPENING || read->state == PF_READ_READING;
}

/* Once it is open: the bytes that the read gives, and those that its buffer must have. A zip's
 * member comes with its header, and is inflated from the buffer's end to its start. */
static inline size_t pf_read_yield(const pf_read *read)
{
    return read->member ? read->member->size : read->size;
}

static inline size_t pf_read_room(const pf_read *read)
{
    bool inflates = read->member && read->member->method == PF_ZIP_DEFLATED;
    return read->size + (inflates ? read->member->size : 0);
}

/* False, with the cause but not the name, if the read has failed. pf_store_blames_system
 * tells whose fault that is. */
bool pf_read_check(const pf_read *read, pinfeed_error *err);

/* The same for a file of more than `most` bytes. */
bool pf_check_file_size(size_t size, int64_t most, pinfeed_error *err);

/* The read must not be busy. */
void pf_read_close(pf_read *read);

/* Returns a buffer for `size` bytes and whatever padding its user wants, or fails with NULL. */
typedef uint8_t *pf_room_fn(void *user, size_t size, pinfeed_error *err);

/* Opens, checks, reads and closes a location at once, without a reader. `size` is 0 unless it could
 * be opened. The location and the error are as above. */
bool pf_read_location(const pf_location *location, int64_t most, pf_room_fn *room, void *user,
                      size_t *size, pinfeed_error *err);

/* Starts the disk on up to `most` bytes that will be read soon, without waiting for them. */
void pf_read_expect(const pf_location *location, size_t most);
