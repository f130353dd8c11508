#include "workers/store/remote/disk_cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libdeflate.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include "workers/store/remote/sha256.h"

/* The entries lie in OWN_FOLDER/00 to OWN_FOLDER/ff, and nothing else is ever removed. */
#define OWN_FOLDER "pinfeed-1"
#define LEDGER "ledger"
#define HEX_DIGITS "0123456789abcdef"

enum { SHELVES = 256, NAME_LENGTH = 40, BLOCK = 4096, LARGE_SHARE = 16 };

struct pf_disk_cache {
    int fd;
    uint64_t most;
    struct timespec opened; /* by the file system's clock */
    atomic_bool is_full;    /* of entries that have been used since then */
};

/* What each shelf holds. It changes under a lock on its file, and is raised before an entry is
 * made, so a kill can only leave it too high. Clearing a shelf sets it right. */
typedef struct ledger {
    uint64_t bytes[SHELVES];
    uint64_t next_to_clear;
} ledger;

typedef struct entry_header {
    uint64_t checksum; /* of the name, the rest of this, and the bytes that follow */
    pf_version version;
} entry_header;

typedef struct entry_name {
    int shelf;
    char path[sizeof "00/" + NAME_LENGTH];
} entry_name;

/* A digest, as the URL may be a signed one. A head has no edition and no range. */
static entry_name name_of(const pf_address *address, uint64_t edition, pf_piece piece)
{
    char which[3 * sizeof "0123456789abcdef"];
    snprintf(which, sizeof which, "%" PRIx64 " %" PRIx64 " %zx", edition, piece.offset, piece.size);
    pf_sha256 digest = pf_hmac_sha256(address->url, strlen(address->url), which);
    entry_name name = {digest.bytes[0]};
    pf_sha256_text hex = pf_sha256_in_hex(digest);
    snprintf(name.path, sizeof name.path, "%.2s/%.*s", hex.text, NAME_LENGTH, hex.text + 2);
    return name;
}

static uint64_t checksum_of(const entry_name *name, const entry_header *header,
                            const uint8_t *bytes, size_t size)
{
    uint32_t sum = libdeflate_crc32(0, name->path, strlen(name->path));
    sum = libdeflate_crc32(sum, &header->version, sizeof header->version);
    return ~(uint64_t)libdeflate_crc32(sum, bytes, size); /* unlike a header of zeros */
}

/* ---- Keeping within the cap ---- */

static uint64_t sum_of(const ledger *held)
{
    uint64_t sum = 0;
    for (int shelf = 0; shelf < SHELVES; shelf++)
        sum = pf_add(sum, held->bytes[shelf]);
    return sum;
}

static bool is_before(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

/* Removes the entries that were last used before that time, and counts the others. */
static void clear_shelf(const pf_disk_cache *cache, ledger *held, int shelf, struct timespec time)
{
    char name[sizeof "00"];
    snprintf(name, sizeof name, "%02x", (uint8_t)shelf);
    int fd = openat(cache->fd, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (folder || errno == ENOENT)
        held->bytes[shelf] = 0;
    struct stat status;
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        bool is_ours = strspn(entry->d_name, HEX_DIGITS) == NAME_LENGTH &&
                       fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0;
        if (is_ours && (!is_before(status.st_mtim, time) || unlinkat(fd, entry->d_name, 0) != 0))
            held->bytes[shelf] += pf_align((size_t)status.st_size, BLOCK);
    }
    if (folder)
        closedir(folder);
    else if (fd >= 0)
        close(fd);
}

/* Only what earlier runs left gives way. An epoch reads everything once, so replacing its own
 * entries would have it find fewer of them the next time. */
static bool make_room(const pf_disk_cache *cache, ledger *held, uint64_t needed)
{
    for (int n = 0; n < SHELVES && sum_of(held) > cache->most - needed; n++)
        clear_shelf(cache, held, (int)(held->next_to_clear++ % SHELVES), cache->opened);
    return sum_of(held) <= cache->most - needed;
}

/* Each call has a descriptor of its own, so the lock keeps out threads as well as processes. */
static int lock_ledger(const pf_disk_cache *cache, ledger *held)
{
    int fd = openat(cache->fd, LEDGER, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return -1;
    while (flock(fd, LOCK_EX) != 0) {
        if (errno == EINTR)
            continue;
        close(fd);
        return -1;
    }
    if (pread(fd, held, sizeof *held, 0) != sizeof *held) {
        *held = (ledger){0};
        for (int shelf = 0; shelf < SHELVES; shelf++)
            clear_shelf(cache, held, shelf, (struct timespec){0});
    }
    return fd;
}

static bool write_ledger(int fd, const ledger *held)
{
    return pwrite(fd, held, sizeof *held, 0) == sizeof *held;
}

/* Closing is not enough if a fork has copied the descriptor meanwhile. */
static void unlock_ledger(int fd)
{
    flock(fd, LOCK_UN);
    close(fd);
}

static int create_file(const pf_disk_cache *cache, const entry_name *name, size_t size)
{
    const int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    int fd = openat(cache->fd, name->path, flags, 0600);
    if (fd < 0 && errno == ENOENT &&
        mkdirat(cache->fd, (char[]){name->path[0], name->path[1], '\0'}, 0700) == 0)
        fd = openat(cache->fd, name->path, flags, 0600);
    if (fd < 0 || ftruncate(fd, (off_t)size) == 0)
        return fd;
    close(fd);
    return -1;
}

/* A new file in the place of any other of that name. It has its whole size before the lock is given
 * up, so that counting its shelf is right at any moment. */
static int reserve(pf_disk_cache *cache, const entry_name *name, size_t size)
{
    ledger held;
    uint64_t needed = pf_align(size, BLOCK);
    int lock = cache->is_full || needed > cache->most ? -1 : lock_ledger(cache, &held), fd = -1;
    if (lock < 0)
        return -1;
    struct stat old;
    uint64_t *shelf = &held.bytes[name->shelf];
    if (fstatat(cache->fd, name->path, &old, 0) == 0 && unlinkat(cache->fd, name->path, 0) == 0)
        *shelf -= PF_MIN(*shelf, pf_align((size_t)old.st_size, BLOCK));
    bool fits = make_room(cache, &held, needed);
    *shelf += fits ? needed : 0;
    if (write_ledger(lock, &held) && fits)
        fd = create_file(cache, name, size);
    cache->is_full = !fits && needed <= cache->most / LARGE_SHARE; /* smaller ones may yet fit */
    unlock_ledger(lock);
    return fd;
}

/* ---- Opening ---- */

static int open_own_folder(const char *folder)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/" OWN_FOLDER "/", folder) >= PATH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int cause = 0;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(path, slash[1] ? 0777 : 0700) != 0 && errno != EEXIST && !cause)
            cause = errno;
        *slash = '/';
    }
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 && cause)
        errno = cause;
    return fd;
}

/* The cap may be lower than it was. */
static bool take_stock(pf_disk_cache *cache)
{
    ledger held;
    struct stat status;
    struct statvfs disk;
    int lock = lock_ledger(cache, &held);
    if (lock < 0)
        return false;
    bool ok = write_ledger(lock, &held) && fstat(lock, &status) == 0 && fstatvfs(lock, &disk) == 0;
    if (ok) {
        cache->opened = status.st_mtim;
        if (cache->most == 0)
            cache->most = pf_add(pf_mul(disk.f_bavail, disk.f_frsize), sum_of(&held)) / 2;
        make_room(cache, &held, 0);
        ok = write_ledger(lock, &held);
    }
    unlock_ledger(lock);
    return ok;
}

pf_disk_cache *pf_disk_cache_open(const char *folder, int64_t most, pinfeed_error *err)
{
    if (!*folder || most < 0 || strstr(folder, "://")) {
        pf_error_set(err, PINFEED_ERROR_USAGE,
                     most < 0 ? "disk_cache_size must be positive"
                              : "disk_cache must name a folder on this machine");
        return NULL;
    }
    pf_disk_cache *cache = malloc(sizeof *cache);
    if (!cache) {
        pf_error_set_memory(err);
        return NULL;
    }
    *cache = (pf_disk_cache){open_own_folder(folder), (uint64_t)most};
    if (cache->fd >= 0 && take_stock(cache))
        return cache;
    pf_error_set_errno(err, errno, "disk_cache must be a folder that you can write to, unlike %s",
                       folder);
    pf_disk_cache_close(cache);
    return NULL;
}

void pf_disk_cache_close(pf_disk_cache *cache)
{
    if (cache && cache->fd >= 0)
        close(cache->fd);
    free(cache);
}

/* ---- Entries ---- */

/* Gives the number of bytes, up to `room`, or -1. */
static ssize_t get(const pf_disk_cache *cache, entry_name name, pf_version *version, uint8_t *out,
                   size_t room)
{
    int fd = openat(cache->fd, name.path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return -1;
    entry_header header;
    struct iovec parts[] = {{&header, sizeof header}, {out, room}};
    ssize_t size = readv(fd, parts, PF_COUNT(parts)) - (ssize_t)sizeof header;
    bool is_sound = size >= 0 && header.checksum == checksum_of(&name, &header, out, (size_t)size);
    if (is_sound) {
        *version = header.version;
        futimens(fd, NULL);
    }
    close(fd);
    return is_sound ? size : -1;
}

static void put(pf_disk_cache *cache, entry_name name, const pf_version *version,
                const uint8_t *bytes, size_t size)
{
    int fd = reserve(cache, &name, sizeof(entry_header) + size);
    if (fd < 0)
        return;
    entry_header header = {.version = *version};
    header.checksum = checksum_of(&name, &header, bytes, size);
    struct iovec parts[] = {{&header, sizeof header}, {(void *)bytes, size}};
    if (writev(fd, parts, PF_COUNT(parts)) != (ssize_t)(sizeof header + size))
        unlinkat(cache->fd, name.path, 0);
    close(fd);
}

static pf_disk_cache *cache_for(const pf_address *address, uint64_t edition)
{
    return edition & PF_LASTING_EDITION ? address->session->cache : NULL;
}

bool pf_cache_get(const pf_address *address, uint64_t edition, pf_piece piece)
{
    const pf_disk_cache *cache = cache_for(address, edition);
    return cache && get(cache, name_of(address, edition, piece), &(pf_version){0}, piece.out,
                        piece.size) == (ssize_t)piece.size;
}

void pf_cache_put(const pf_address *address, uint64_t edition, pf_piece piece)
{
    pf_disk_cache *cache = cache_for(address, edition);
    if (cache)
        put(cache, name_of(address, edition, piece), &(pf_version){0}, piece.out, piece.size);
}

uint8_t *pf_cache_get_head(const pf_address *address, pf_version *version, size_t *size)
{
    const pf_disk_cache *cache = address->session->cache;
    uint8_t *head = cache ? malloc(PF_HEAD_BYTES) : NULL;
    ssize_t got =
        head ? get(cache, name_of(address, 0, (pf_piece){0}), version, head, PF_HEAD_BYTES) : -1;
    if (got < 0) {
        free(head);
        return NULL;
    }
    version->condition[sizeof version->condition - 1] = '\0';
    *size = (size_t)got;
    return head;
}

void pf_cache_put_head(const pf_address *address, const pf_version *version, const uint8_t *head,
                       size_t size)
{
    pf_disk_cache *cache = cache_for(address, version->edition);
    if (cache)
        put(cache, name_of(address, 0, (pf_piece){0}), version, head, size);
}
