/* For LD_PRELOAD: the process gets SIGKILL just before it would replace the file $PREEMPT_FILE for
 * the $PREEMPT_AT'th time. So a test can kill at a known step, with no race. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
__attribute__((visibility("default"))) int rename(const char *from, const char *to)
{
    static long seen;
    const char *path = getenv("PREEMPT_FILE");
    const char *at = getenv("PREEMPT_AT");
    if (path && at && strcmp(to, path) == 0 && ++seen == strtol(at, NULL, 10))
        raise(SIGKILL);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}
