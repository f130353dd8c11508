#include "workers/arrays/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "workers/base/size.h"

#define HUGE_PAGE (2 * PF_MIB)

bool pf_storage_open(pf_storage *bytes, const char *path, pinfeed_error *err)
{
    *bytes = (pf_storage){0};
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* or a FIFO would block for ever */
    if (fd < 0)
        return pf_fail_errno(err, errno, "cannot open it");
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        close(fd);
        return pf_fail(err, PINFEED_ERROR_IO, "not a regular file");
    }
    *bytes = (pf_storage){.size = (uint64_t)status.st_size, .in_file = true, .fd = fd};
    return true;
}

/* Shuffled rows miss the TLB less on huge pages. pf_pages would hide them from a forked child,
 * which may well open a loader on its parent's source. */
bool pf_storage_allocate(pf_storage *bytes, size_t size, pinfeed_error *err)
{
    *bytes = (pf_storage){0};
    bool huge = size >= HUGE_PAGE;
    void *memory;
    if (size > PTRDIFF_MAX ||
        posix_memalign(&memory, huge ? HUGE_PAGE : PF_CACHE_LINE, PF_MAX(size, 1)))
        return pf_fail(err, PINFEED_ERROR_MEMORY, "cannot allocate %zu bytes of memory", size);
    if (huge)
        madvise(memory, size - size % HUGE_PAGE, MADV_HUGEPAGE);
    *bytes = (pf_storage){.size = size, .data = memory, .owned = memory};
    return true;
}

void pf_storage_close(pf_storage *bytes)
{
    if (bytes->in_file)
        close(bytes->fd);
    free(bytes->owned);
    *bytes = (pf_storage){0};
}

void pf_storage_replace(pf_storage *bytes, pf_storage with)
{
    pf_storage_close(bytes);
    *bytes = with;
}

static bool check_within(const pf_storage *bytes, uint64_t offset, uint64_t size,
                         pinfeed_error *err)
{
    if (offset > bytes->size || size > bytes->size - offset)
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "truncated: it has %" PRIu64 " bytes, and needs at least %zu", bytes->size,
                       pf_add(offset, size));
    return true;
}

static bool fail_shrunk(const pf_storage *bytes, pinfeed_error *err)
{
    struct stat status = {0};
    fstat(bytes->fd, &status);
    return pf_fail(err, PINFEED_ERROR_IO,
                   "the file shrank while in use: it has %" PRId64 " bytes, and needs %" PRIu64,
                   (int64_t)status.st_size, bytes->start + bytes->size);
}

bool pf_storage_read(const pf_storage *bytes, uint64_t offset, void *out, size_t size,
                     pinfeed_error *err)
{
    if (!check_within(bytes, offset, size, err))
        return false;
    if (!bytes->in_file) {
        memcpy(out, bytes->data + offset, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(bytes->fd, (uint8_t *)out + done, size - done,
                            (off_t)(bytes->start + offset + done));
        if (got == 0)
            return fail_shrunk(bytes, err);
        if (got < 0 && errno != EINTR)
            return pf_fail_errno(err, errno, "cannot read it");
        done += (size_t)PF_MAX(got, 0);
    }
    return true;
}

bool pf_storage_is_cold(const pf_storage *bytes, uint64_t offset)
{
    uint8_t byte;
    struct iovec into = {&byte, sizeof byte};
    return preadv2(bytes->fd, &into, 1, (off_t)(bytes->start + offset), RWF_NOWAIT) < 0 &&
           errno == EAGAIN;
}

void pf_storage_expect(const pf_storage *bytes, uint64_t offset, size_t size)
{
    posix_fadvise(bytes->fd, (off_t)(bytes->start + offset), (off_t)size, POSIX_FADV_WILLNEED);
}

bool pf_storage_copy(const pf_storage *bytes, uint64_t offset, uint64_t size, pf_storage *copy,
                     pinfeed_error *err)
{
    *copy = (pf_storage){0};
    if (check_within(bytes, offset, size, err) && pf_storage_allocate(copy, size, err) &&
        pf_storage_read(bytes, offset, copy->owned, size, err))
        return true;
    pf_storage_close(copy);
    return false;
}

static bool keep_copy(pf_storage *bytes, uint64_t offset, uint64_t size, pinfeed_error *err)
{
    pf_storage copy;
    if (!pf_storage_copy(bytes, offset, size, &copy, err))
        return false;
    pf_storage_replace(bytes, copy);
    return true;
}

bool pf_storage_narrow(pf_storage *bytes, uint64_t offset, uint64_t size, pinfeed_error *err)
{
    if (!bytes->in_file)
        return keep_copy(bytes, offset, size, err);
    if (!check_within(bytes, offset, size, err))
        return false;
    bytes->start += offset;
    bytes->size = size;
    return true;
}

bool pf_storage_load(pf_storage *bytes, pinfeed_error *err)
{
    return !bytes->in_file || keep_copy(bytes, 0, bytes->size, err);
}
