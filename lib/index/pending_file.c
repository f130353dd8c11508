#include "lib/index/pending_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/index/format.h"
#include "workers/base/clock.h"
#include "workers/base/random.h"
#include "workers/base/size.h"
#include "workers/base/url.h"

enum { MODE = 0666, LINK_SIZE = 32 };

static bool cannot_write(const pf_pending_file *file, pinfeed_error *err)
{
    if (errno == ENOSPC || errno == EDQUOT)
        return pf_fail(err, PINFEED_ERROR_IO,
                       "%s: no space for the index; free some, or write it to another disk",
                       file->path);
    return pf_fail_errno(err, errno, "%s: cannot write the index", file->path);
}

/* Finds the folder and the name. A link to an index stays a link. */
static bool locate(pf_pending_file *file, pinfeed_error *err)
{
    char *path = realpath(file->path, NULL);
    if (!path)
        path = strdup(file->path);
    if (!path)
        return pf_fail_memory(err);
    char *slash = strrchr(path, '/');
    char *name = slash ? slash + 1 : path;
    file->name = strdup(*name ? name : ".");
    *name = '\0';
    file->folder = open(slash ? path : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
    bool ok = file->folder >= 0 || cannot_write(file, err);
    free(path);
    return ok && (file->name || pf_fail_memory(err));
}

static bool check_replaceable(const pf_pending_file *file, pinfeed_error *err)
{
    struct stat status;
    if (fstatat(file->folder, file->name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT || cannot_write(file, err);

    if (S_ISREG(status.st_mode)) {
        char magic[sizeof PF_INDEX_MAGIC] = "";
        int fd = openat(file->folder, file->name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0)
            return cannot_write(file, err);
        ssize_t got = read(fd, magic, sizeof magic - 1);
        close(fd);
        if (got == 0 || strcmp(magic, PF_INDEX_MAGIC) == 0)
            return true;
    }
    return pf_fail(err, PINFEED_ERROR_USAGE,
                   "%s: this exists and is not an index; choose another name, or delete it first",
                   file->path);
}

static void spell_link(char link[LINK_SIZE], int fd)
{
    snprintf(link, LINK_SIZE, "/proc/self/fd/%d", fd);
}

/* A file with no name vanishes even if the process is killed. -1 if it could not be named later. */
static int create_nameless(int folder)
{
    char link[LINK_SIZE];
    int fd = openat(folder, ".", O_WRONLY | O_TMPFILE | O_CLOEXEC, MODE);
    spell_link(link, fd);
    if (fd < 0 || access(link, F_OK) == 0)
        return fd;
    close(fd);
    return -1;
}

/* Gives the file a hidden name of its own, creating it if there is no nameless one. */
static bool take_temporary_name(pf_pending_file *file, pinfeed_error *err)
{
    char name[sizeof file->temporary];
    uint64_t unique = pf_subkey(pf_subkey((uintptr_t)file, (uint64_t)getpid()), (uint64_t)pf_now());
    snprintf(name, sizeof name, ".pinfeed-%016llx.tmp", (unsigned long long)unique);
    if (file->fd >= 0) {
        char link[LINK_SIZE];
        spell_link(link, file->fd);
        if (linkat(AT_FDCWD, link, file->folder, name, AT_SYMLINK_FOLLOW) != 0)
            return cannot_write(file, err);
    } else {
        file->fd = openat(file->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, MODE);
        if (file->fd < 0)
            return cannot_write(file, err);
    }
    memcpy(file->temporary, name, sizeof name);
    return true;
}

bool pf_pending_file_open(pf_pending_file *file, const char *path, pinfeed_error *err)
{
    *file = (pf_pending_file){.path = path, .fd = -1, .folder = -1};
    if (pf_is_url(path))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "%s: an index is written on this machine; give a path, and upload the file",
                       path);
    if (!locate(file, err) || !check_replaceable(file, err))
        return false;
    file->fd = create_nameless(file->folder);
    if (file->fd < 0 && !take_temporary_name(file, err))
        return false;
    flock(file->fd,
          LOCK_EX | LOCK_NB); /* the command removes hidden files that nobody has locked */
    return true;
}

bool pf_pending_file_write(const pf_pending_file *file, const void *data, size_t size,
                           uint64_t offset, pinfeed_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t put =
            pwrite(file->fd, (const char *)data + done, size - done, (off_t)(offset + done));
        if (put < 0 && errno != EINTR)
            return cannot_write(file, err);
        done += (size_t)PF_MAX(put, 0);
    }
    return true;
}

bool pf_pending_file_commit(pf_pending_file *file, pinfeed_error *err)
{
    if (fsync(file->fd) != 0)
        return cannot_write(file, err);
    /* Checked again, because writing may have taken hours. */
    if (!check_replaceable(file, err) || !(*file->temporary || take_temporary_name(file, err)))
        return false;
    if (renameat(file->folder, file->temporary, file->folder, file->name) != 0)
        return cannot_write(file, err);
    *file->temporary = '\0';

    /* If this fails, a crash may bring the previous index back, which is whole too. */
    int folder = openat(file->folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return true;
}

void pf_pending_file_close(pf_pending_file *file)
{
    if (file->fd >= 0)
        close(file->fd);
    if (*file->temporary)
        unlinkat(file->folder, file->temporary, 0);
    if (file->folder >= 0)
        close(file->folder);
    free(file->name);
}
