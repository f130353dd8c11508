/* For LD_PRELOAD: makes every pread take a twentieth of a second, as a slow disk would. */
#include <sys/syscall.h>
#include <sys/types.h>
#include <time.h>

/* <unistd.h> would rename or wrap the function that is defined here. */
long syscall(long number, ...);

#define EXPORT __attribute__((visibility("default")))

EXPORT ssize_t pread(int fd, void *buffer, size_t size, off_t offset);
EXPORT ssize_t pread64(int fd, void *buffer, size_t size, off_t offset)
    __attribute__((alias("pread")));

ssize_t pread(int fd, void *buffer, size_t size, off_t offset)
{
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
    return syscall(SYS_pread64, fd, buffer, size, offset);
}
