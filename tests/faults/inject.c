#include "tests/faults/inject.h"

#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "workers/store/reader.h"
#include "workers/store/uring.h"

static atomic_int armed_kind = -1, countdown, bad_file = -1;

void fault_arm(fault_kind kind, int number)
{
    countdown = number;
    armed_kind = kind;
}

bool fault_disarm(void)
{
    armed_kind = bad_file = -1;
    return countdown <= 0;
}

static bool strikes(fault_kind kind, int cause)
{
    if (armed_kind != (int)kind || --countdown != 0)
        return false;
    errno = cause;
    return true;
}

/* The linker chooses these names. */
/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses) */
#define WRAPPED(type, name, ...)                                                                   \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAPPED(void *, malloc, size_t size)
{
    return strikes(FAULT_ALLOCATION, ENOMEM) ? NULL : __real_malloc(size);
}

WRAPPED(void *, calloc, size_t count, size_t size)
{
    return strikes(FAULT_ALLOCATION, ENOMEM) ? NULL : __real_calloc(count, size);
}

WRAPPED(void *, realloc, void *memory, size_t size)
{
    return strikes(FAULT_ALLOCATION, ENOMEM) ? NULL : __real_realloc(memory, size);
}

WRAPPED(void *, reallocarray, void *memory, size_t count, size_t size)
{
    return strikes(FAULT_ALLOCATION, ENOMEM) ? NULL : __real_reallocarray(memory, count, size);
}

WRAPPED(int, posix_memalign, void **memory, size_t alignment, size_t size)
{
    return strikes(FAULT_ALLOCATION, ENOMEM) ? ENOMEM
                                             : __real_posix_memalign(memory, alignment, size);
}

WRAPPED(DIR *, opendir, const char *path)
{
    return strikes(FAULT_ALLOCATION, ENOMEM) ? NULL : __real_opendir(path);
}

WRAPPED(DIR *, fdopendir, int fd)
{
    return strikes(FAULT_ALLOCATION, ENOMEM) ? NULL : __real_fdopendir(fd);
}

WRAPPED(char *, strndup, const char *text, size_t most)
{
    return strikes(FAULT_ALLOCATION, ENOMEM) ? NULL : __real_strndup(text, most);
}

WRAPPED(char *, strdup, const char *text)
{
    return strikes(FAULT_ALLOCATION, ENOMEM) ? NULL : __real_strdup(text);
}

WRAPPED(void *, mmap, void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    return strikes(FAULT_ALLOCATION, ENOMEM)
               ? MAP_FAILED
               : __real_mmap(address, size, protection, flags, fd, offset);
}

WRAPPED(int, pthread_create, pthread_t *thread, const pthread_attr_t *attributes,
        void *(*run)(void *), void *argument)
{
    return strikes(FAULT_THREAD, EAGAIN) ? EAGAIN
                                         : __real_pthread_create(thread, attributes, run, argument);
}

WRAPPED(ssize_t, pread, int fd, void *buffer, size_t size, off_t offset)
{
    if (fd == bad_file) {
        bad_file = -1;
        errno = EIO;
        return -1;
    }
    if (strikes(FAULT_READ, EIO))
        return -1;
    return __real_pread(fd, buffer, strikes(FAULT_SHORT_READ, 0) ? (size + 1) / 2 : size, offset);
}

WRAPPED(void *, pf_uring_reap, pf_uring *uring, int *result)
{
    pf_read *read = __real_pf_uring_reap(uring, result);
    if (read && read->state == PF_READ_READING && strikes(FAULT_READ, EIO)) {
        *result = -EIO;
        bad_file = read->file.fd; /* the blocking call that follows must fail too */
    } else if (read && read->state == PF_READ_READING && strikes(FAULT_SHORT_READ, 0))
        *result = (*result + 1) / 2;
    return read;
}
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */
