/* Telling from its times that a file or a folder is as it was in an earlier run. */
#include <sys/stat.h>
#include <sys/vfs.h>
#include <time.h>

#include "workers/base/random.h"
#include "workers/base/size.h"
#include "workers/store/posix.h"

bool pf_posix_keeps_times(int fd)
{
    /* Left out: buckets mounted through FUSE invent their folders' times, FAT's depend on who wrote
     * the disk, and images such as SquashFS are often built with fixed ones. */
    static const uint32_t trusted[] = {
        0x0000ef53, /* ext2, ext3, ext4 */
        0x58465342, /* XFS */
        0x9123683e, /* Btrfs */
        0x2fc12fc1, /* ZFS */
        0xf2f52010, /* F2FS */
        0x01021994, /* tmpfs */
        0x794c7630, /* overlayfs */
        0x00006969, /* NFS */
        0x0bd00bd0, /* Lustre */
        0x47504653, /* GPFS */
        0x19830326, /* BeeGFS */
        0x00c36400, /* CephFS */
    };
    struct statfs system;
    if (fstatfs(fd, &system) != 0)
        return false;
    for (size_t i = 0; i < PF_COUNT(trusted); i++) {
        if ((uint32_t)system.f_type == trusted[i])
            return true;
    }
    return false;
}

uint64_t pf_posix_stamp_times(uint64_t which, const struct stat *status, struct timespec now)
{
    /* The change time, because rsync, tar and cp put the modification time back. Times with a
     * fraction advance by the kernel's tick; those without, by up to two seconds. */
    struct timespec changed = status->st_ctim;
    double age = ((double)now.tv_sec - (double)changed.tv_sec) +
                 (double)(now.tv_nsec - changed.tv_nsec) * 1e-9;
    if (age < (changed.tv_nsec ? 0.1 : 3.0))
        return 0;

    const uint64_t facts[] = {
        which,
        (uint64_t)changed.tv_sec,
        (uint64_t)changed.tv_nsec,
        (uint64_t)status->st_mtim.tv_sec,
        (uint64_t)status->st_mtim.tv_nsec,
    };
    uint64_t stamp = 0;
    for (size_t i = 0; i < PF_COUNT(facts); i++)
        stamp = pf_subkey(stamp, facts[i]);
    return stamp;
}

/* A mounted bucket does know its files' times, but numbers their inodes anew at each mount. */
static bool is_dated_object(int fd, const struct stat *status)
{
    enum { FUSE = 0x65735546 };
    struct statfs system;
    return fstatfs(fd, &system) == 0 && system.f_type == FUSE && status->st_ctime > 0;
}

uint64_t pf_posix_stamp(const pf_store *store, const pf_file *file)
{
    struct timespec now;
    struct stat status;
    clock_gettime(CLOCK_REALTIME, &now);
    if (fstat(file->fd, &status) != 0)
        return 0;
    bool are_kept = store && store->device == status.st_dev ? store->keeps_times
                                                            : pf_posix_keeps_times(file->fd);
    if (S_ISDIR(status.st_mode))
        return are_kept ? pf_posix_stamp_times(status.st_ino, &status, now) : 0;
    return are_kept || is_dated_object(file->fd, &status)
               ? pf_posix_stamp_times((uint64_t)status.st_size, &status, now)
               : 0;
}
