/* For LD_PRELOAD: the process gets signal number $STOP_SIGNAL just before its $STOP_AT'th change to
 * a name. With $STOP_HIDDEN, files cannot be nameless, as on NFS. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define EXPORT __attribute__((visibility("default")))

static void count_change(void)
{
    static long seen;
    const char *at = getenv("STOP_AT");
    const char *number = getenv("STOP_SIGNAL");
    if (at && number && ++seen == strtol(at, NULL, 10))
        raise((int)strtol(number, NULL, 10));
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
EXPORT int renameat(int from_folder, const char *from, int to_folder, const char *to)
{
    count_change();
    return (int)syscall(SYS_renameat2, from_folder, from, to_folder, to, 0);
}

EXPORT int rename(const char *from, const char *to)
{
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

EXPORT int linkat(int from_folder, const char *from, int to_folder, const char *to, int flags)
{
    count_change();
    return (int)syscall(SYS_linkat, from_folder, from, to_folder, to, flags);
}

EXPORT int link(const char *from, const char *to)
{
    return linkat(AT_FDCWD, from, AT_FDCWD, to, 0);
}

EXPORT int unlink(const char *path)
{
    count_change();
    return (int)syscall(SYS_unlinkat, AT_FDCWD, path, 0);
}

EXPORT int access(const char *path, int mode)
{
    if (!getenv("STOP_HIDDEN") || strncmp(path, "/proc/self/fd/", strlen("/proc/self/fd/")) != 0)
        return (int)syscall(SYS_faccessat, AT_FDCWD, path, mode);
    errno = ENOENT;
    return -1;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
