#include "workers/store/posix.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "workers/base/digest.h"
#include "workers/base/size.h"

enum {
    MOST_HELD = 1024,
    HELD_SHARE_DIVISOR = 4, /* of the process's limit on descriptors */
    MOST_PAUSES = 8,        /* of 1 ms, 2 ms and so on: a quarter of a second in all */
};

/* A descriptor saves a look-up, and follows its file through a rename. But only low ones are held
 * for a source's life, and the kernel gives the lowest that is free, so their number is bounded
 * with nothing to count. Later sources go by absolute paths. */
static bool may_hold(int fd)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           (rlim_t)fd < PF_MIN(limit.rlim_cur / HELD_SHARE_DIVISOR, MOST_HELD);
}

/* Whether to repeat a call that failed. It pauses first if the system is busy. */
static bool may_pass(int cause, int failures)
{
    if (cause != EAGAIN || failures >= MOST_PAUSES)
        return cause == EINTR;
    usleep(1000U << failures);
    return true;
}

/* ---- What is there ---- */

static pf_file_type type_of(mode_t mode)
{
    return S_ISREG(mode)    ? PF_FILE_REGULAR
           : S_ISDIR(mode)  ? PF_FILE_FOLDER
           : S_ISFIFO(mode) ? PF_FILE_FIFO
                            : PF_FILE_SPECIAL;
}

static pf_stat describe(const struct stat *status)
{
    uint64_t edition = pf_digest_number(0, (uint64_t)status->st_size);
    edition = pf_digest_number(edition, (uint64_t)status->st_mtim.tv_sec);
    edition = pf_digest_number(edition, (uint64_t)status->st_mtim.tv_nsec) | 1;
    return (pf_stat){type_of(status->st_mode),
                     0,
                     (uint64_t)status->st_size,
                     edition,
                     status->st_dev,
                     status->st_ino};
}

static pf_stat stat_at(int base, const char *path)
{
    struct stat status;
    if (fstatat(base, path, &status, 0) == 0)
        return describe(&status);
    bool is_missing = errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
    return (pf_stat){is_missing ? PF_FILE_MISSING : PF_FILE_UNREACHABLE, errno};
}

static pf_stat stat_location(const pf_location *location)
{
    return stat_at(pf_posix_base(location), location->path);
}

/* ---- Stores ---- */

static bool attach(pf_store *store, const char *folder, pinfeed_error *err)
{
    const char *path = *folder ? folder : ".";
    store->fd = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (store->fd < 0)
        return pf_fail_errno(err, errno, "cannot open this folder");
    store->device = stat_at(store->fd, ".").device;
    store->keeps_times = pf_posix_keeps_times(store->fd);
    if (may_hold(store->fd))
        return true;
    close(store->fd);
    store->fd = AT_FDCWD;
    store->prefix = realpath(path, NULL);
    return store->prefix || pf_fail_errno(err, errno, "cannot find this folder's full path");
}

static void detach(pf_store *store)
{
    if (!store->prefix)
        close(store->fd);
}

/* ---- Folders ---- */

static bool open_folder(pf_file *folder, const pf_location *location, pinfeed_error *err)
{
    const char *path = *location->path ? location->path : ".";
    struct stat status;
    int fd = openat(pf_posix_base(location), path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *stream = fd >= 0 && fstat(fd, &status) == 0 ? fdopendir(fd) : NULL;
    if (stream) {
        *folder = (pf_file){.stat = describe(&status), .fd = fd, .handle = stream};
        return true;
    }
    pf_error_set_errno(err, errno, "cannot list this folder");
    if (fd >= 0)
        close(fd);
    return false;
}

/* Most file systems tell the type without a stat. */
static pf_entry describe_entry(int fd, const struct dirent *found)
{
    struct stat own = {.st_mode = DTTOIF(found->d_type)};
    bool is_known =
        found->d_type != DT_UNKNOWN || fstatat(fd, found->d_name, &own, AT_SYMLINK_NOFOLLOW) == 0;
    if (is_known && !S_ISLNK(own.st_mode))
        return (pf_entry){found->d_name, type_of(own.st_mode)};
    pf_stat target = stat_at(fd, found->d_name);
    return (pf_entry){found->d_name, target.type, target.cause, is_known};
}

static pinfeed_status next_entry(pf_file *folder, pf_entry *entry, pinfeed_error *err)
{
    const struct dirent *found;
    do {
        errno = 0;
        found = readdir(folder->handle);
    } while (found && (strcmp(found->d_name, ".") == 0 || strcmp(found->d_name, "..") == 0));
    if (found) {
        *entry = describe_entry(folder->fd, found);
        return PINFEED_OK;
    }
    if (errno == 0)
        return PINFEED_END;
    pf_error_set_errno(err, errno, "cannot list this folder");
    return PINFEED_ERROR_IO;
}

/* ---- Files. One that is kept without a descriptor has its absolute path for a handle. ---- */

bool pf_posix_adopt(pf_file *file, int fd, pinfeed_error *err)
{
    struct stat status;
    /* With O_NONBLOCK left on, some kernels fail an uncached read instead of finishing it. */
    if (fstat(fd, &status) != 0 || fcntl(fd, F_SETFL, 0) != 0) {
        pf_error_set_errno(err, errno, "cannot open");
    } else if (!S_ISREG(status.st_mode)) {
        pf_error_set(err, PINFEED_ERROR_IO, "not a regular file");
    } else {
        *file = (pf_file){.stat = describe(&status), .fd = fd};
        return true;
    }
    close(fd);
    return false;
}

static bool open_at(pf_file *file, int base, const char *path, pinfeed_error *err)
{
    int fd, flags = PF_OPEN_FLAGS, failures = 0;
    while ((fd = openat(base, path, flags)) < 0) {
        int cause = errno;
        if (!may_pass(cause, failures++))
            return pf_fail_errno(err, cause, "cannot open");
        /* Another program has a lease on it, and a blocking open waits for that to be given up. */
        if (cause == EAGAIN && stat_at(base, path).type == PF_FILE_REGULAR)
            flags &= ~O_NONBLOCK;
    }
    return pf_posix_adopt(file, fd, err);
}

static bool open_file(pf_file *file, const pf_location *location, pinfeed_error *err)
{
    return open_at(file, pf_posix_base(location), location->path, err);
}

static bool keep(pf_file *file, const char *path, pinfeed_error *err)
{
    if (may_hold(file->fd))
        return true;
    file->handle = realpath(path, NULL);
    if (!file->handle)
        return pf_fail_errno(err, errno, "cannot find its full path");
    close(file->fd);
    file->fd = -1;
    return true;
}

static void close_file(pf_file *file)
{
    if (file->stat.type == PF_FILE_FOLDER)
        closedir(file->handle);
    else if (file->handle)
        free(file->handle);
    else
        close(file->fd);
}

static bool check(const pf_file *file, pinfeed_error *err)
{
    struct stat status;
    if ((file->handle ? stat(file->handle, &status) : fstat(file->fd, &status)) != 0)
        return errno == ENOENT ? pf_fail_changed("the file", err)
                               : pf_fail_errno(err, errno, "cannot read");
    return describe(&status).edition == file->stat.edition || pf_fail_changed("the file", err);
}

__attribute__((cold, noinline)) static bool fail_shrunk(const pf_file *file, pinfeed_error *err)
{
    struct stat status = {0};
    fstat(file->fd, &status);
    pf_error_set(err, PINFEED_ERROR_IO,
                 "the file has changed: it shrank from %" PRIu64 " to %" PRId64
                 " bytes while it was open",
                 file->stat.size, (int64_t)status.st_size);
    if (err)
        err->system_error = ESTALE;
    return false;
}

static bool read_open(const pf_file *file, uint64_t offset, void *out, size_t size,
                      pinfeed_error *err)
{
    int failures = 0;
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(file->fd, (uint8_t *)out + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0)
            return fail_shrunk(file, err);
        else if (!may_pass(errno, failures++))
            return pf_fail_errno(err, errno, "cannot read");
    }
    return true;
}

__attribute__((noinline)) static bool reopen_and_read(const pf_file *file, uint64_t offset,
                                                      void *out, size_t size, pinfeed_error *err)
{
    pf_file again;
    if (!open_at(&again, AT_FDCWD, file->handle, err)) {
        check(file, err); /* if it is gone, that is the cause */
        return false;
    }
    bool ok = again.stat.edition == file->stat.edition ? read_open(&again, offset, out, size, err)
                                                       : pf_fail_changed("the file", err);
    close(again.fd);
    return ok;
}

static bool read_file(const pf_file *file, uint64_t offset, void *out, size_t size,
                      pinfeed_error *err)
{
    return (file->handle ? reopen_and_read : read_open)(file, offset, out, size, err);
}

static bool is_cold(const pf_file *file, uint64_t offset)
{
    uint8_t byte;
    struct iovec into = {&byte, sizeof byte};
    return !file->handle && preadv2(file->fd, &into, 1, (off_t)offset, RWF_NOWAIT) < 0 &&
           errno == EAGAIN;
}

static void expect(const pf_file *file, uint64_t offset, size_t size)
{
    if (!file->handle)
        posix_fadvise(file->fd, (off_t)offset, (off_t)size, POSIX_FADV_WILLNEED);
}

const pf_store_kind pf_posix_store = {
    .attach = attach,
    .detach = detach,
    .stat = stat_location,
    .open_folder = open_folder,
    .next_entry = next_entry,
    .open = open_file,
    .read = read_file,
    .check = check,
    .close = close_file,
    .keep = keep,
    .is_cold = is_cold,
    .expect = expect,
    .stamp = pf_posix_stamp,
    .queue = &pf_posix_queue,
};
