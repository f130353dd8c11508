/* For LD_PRELOAD: reading the file $BAD_DISK_FILE fails with an I/O error. With $BAD_DISK_COMMAND,
 * the first read of it runs that shell command instead, and then goes ahead. */
#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "tests/tools/pread.h"

static bool is_chosen(int fd)
{
    const char *path = getenv("BAD_DISK_FILE");
    struct stat chosen, opened;
    return path && stat(path, &chosen) == 0 && fstat(fd, &opened) == 0 &&
           chosen.st_dev == opened.st_dev && chosen.st_ino == opened.st_ino;
}

ssize_t pread(int fd, void *buffer, size_t size, off_t offset)
{
    static atomic_flag has_run = ATOMIC_FLAG_INIT;
    const char *command = getenv("BAD_DISK_COMMAND");
    if (is_chosen(fd)) {
        if (!command) {
            errno = EIO;
            return -1;
        }
        if (!atomic_flag_test_and_set(&has_run) && system(command) != 0) // NOLINT(cert-env33-c)
            abort();
    }
    return syscall(SYS_pread64, fd, buffer, size, offset);
}
