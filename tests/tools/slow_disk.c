/* For LD_PRELOAD: makes every pread take a twentieth of a second, as a slow disk would. */
#include <time.h>

#include "tests/tools/pread.h"

ssize_t pread(int fd, void *buffer, size_t size, off_t offset)
{
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    return syscall(SYS_pread64, fd, buffer, size, offset);
}
