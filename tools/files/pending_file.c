#include "pending_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "../signals.h"
#include "../text.h"

/* The library hides an unfinished index under such a name too. */
#define HIDDEN_FORMAT ".pinfeed-%08x%08x.tmp"
#define HIDDEN_PATTERN ".pinfeed-????????????????.tmp"

enum { MODE = 0666, SECONDS_TO_LOCK = 60 };

/* The library's threads block signals, so the handler interrupts the thread that edits this list,
 * and finds it whole at any moment. */
static pending_file *_Atomic newest;
static atomic_bool holds_signals;
static atomic_int held_signal;

static void remove_hidden_and_die(int number)
{
    held_signal = number;
    if (holds_signals)
        return;
    for (const pending_file *each = newest; each; each = each->older)
        unlink(each->hidden_path);
    die_by_signal(number);
}

static bool cannot(const char *verb, const char *path, int cause)
{
    complain("cannot %s %s: %s", verb, path, strerror(cause));
    return false;
}

bool make_folder(const char *folder)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/", folder) >= (int)sizeof path)
        return cannot("make the folder", folder, ENAMETOOLONG);
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        struct stat status;
        *slash = '\0';
        bool exists = stat(path, &status) == 0;
        if (exists && !S_ISDIR(status.st_mode))
            return cannot("make the folder", path, EEXIST);
        if (!exists && mkdir(path, 0777) != 0 && errno != EEXIST)
            return cannot("make the folder", path, errno);
        *slash = '/';
    }
    return true;
}

/* ---- Hidden names ---- */

static const char *folder_of(const char *path, char buffer[PATH_MAX])
{
    snprintf(buffer, PATH_MAX, "%s", path);
    return dirname(buffer);
}

/* A run locks its file before it writes to it, and the lock ends with the run. */
static bool is_abandoned(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 &&
           (status.st_size > 0 || time(NULL) - status.st_mtime > SECONDS_TO_LOCK) &&
           flock(fd, LOCK_SH | LOCK_NB) == 0;
}

void remove_abandoned_beside(const char *path)
{
    DIR *folder = opendir(folder_of(path, (char[PATH_MAX]){0}));
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (fnmatch(HIDDEN_PATTERN, entry->d_name, 0) != 0)
            continue;
        int fd = openat(dirfd(folder), entry->d_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (fd < 0)
            continue;
        if (is_abandoned(fd))
            unlinkat(dirfd(folder), entry->d_name, 0);
        close(fd);
    }
    closedir(folder);
}

static bool choose_hidden_path(pending_file *self)
{
    uint32_t bits[2];
    char path[PATH_MAX];
    if (getentropy(bits, sizeof bits) != 0)
        return false;
    errno = ENAMETOOLONG;
    if (snprintf(path, sizeof path, "%s/" HIDDEN_FORMAT,
                 folder_of(self->real_path, (char[PATH_MAX]){0}), bits[0], bits[1]) >= PATH_MAX)
        return false;
    memcpy(self->hidden_path, path, sizeof path);
    return true;
}

/* ---- Writing ---- */

typedef struct fd_path {
    char text[32];
} fd_path;

static fd_path path_of_fd(int fd)
{
    fd_path path;
    snprintf(path.text, sizeof path.text, "/proc/self/fd/%d", fd);
    return path;
}

/* Without /proc, a file that has no name could never be given one. */
static int open_unseen(pending_file *self)
{
    int fd = open(folder_of(self->real_path, (char[PATH_MAX]){0}), O_WRONLY | O_TMPFILE | O_CLOEXEC,
                  MODE);
    if (fd >= 0 && access(path_of_fd(fd).text, F_OK) == 0)
        return fd;
    if (fd >= 0)
        close(fd);
    if (!choose_hidden_path(self))
        return -1;
    return open(self->hidden_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, MODE);
}

/* Works for a file that does not exist yet. */
static bool follow_links(const char *path, char real_path[PATH_MAX])
{
    char folder[PATH_MAX];
    const char *slash = strrchr(path, '/');
    const char *name = slash ? slash + 1 : path;
    if (realpath(path, real_path))
        return true;
    if (errno != ENOENT || !*name || !realpath(folder_of(path, (char[PATH_MAX]){0}), folder))
        return false;
    errno = ENAMETOOLONG;
    return snprintf(real_path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

static bool start(pending_file *self, const char *path)
{
    snprintf(self->path, sizeof self->path, "%s", path);
    if (!follow_links(path, self->real_path))
        return cannot("create", path, errno);
    for (const pending_file *other = self->older; other; other = other->older) {
        if (strcmp(other->real_path, self->real_path) == 0) {
            complain("two results would be written to %s; give each a name of its own", path);
            return false;
        }
    }
    remove_abandoned_beside(self->real_path);
    int fd = open_unseen(self);
    if (fd < 0)
        return cannot("create", path, errno);
    flock(fd, LOCK_EX | LOCK_NB); /* where this fails, so does is_abandoned */
    self->file = allocated(fdopen(fd, "w"));
    return true;
}

pending_file *pending_file_create(const char *path)
{
    pending_file *self = allocated(calloc(1, sizeof *self));
    catch_stop_signals(remove_hidden_and_die);
    self->older = newest;
    newest = self;
    return start(self, path) ? self : NULL;
}

bool pending_file_check(const pending_file *self)
{
    return !ferror(self->file) || cannot("write", self->path, errno);
}

bool pending_file_finish(const pending_file *self)
{
    return (fflush(self->file) == 0 && !ferror(self->file) && fsync(fileno(self->file)) == 0) ||
           cannot("write", self->path, errno);
}

/* ---- Naming ---- */

static bool link_as(const pending_file *self, const char *path)
{
    fd_path own = path_of_fd(fileno(self->file));
    return linkat(AT_FDCWD, own.text, AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

bool pending_file_replace(pending_file *self)
{
    bool is_hidden =
        *self->hidden_path || (choose_hidden_path(self) && link_as(self, self->hidden_path));
    return (is_hidden && rename(self->hidden_path, self->real_path) == 0) ||
           cannot("write", self->path, errno);
}

bool pending_file_add(pending_file *self)
{
    if (*self->hidden_path ? link(self->hidden_path, self->real_path) == 0
                           : link_as(self, self->real_path))
        return true;
    bool may_lack_links = *self->hidden_path && errno != EEXIST; /* as FAT and buckets do */
    return may_lack_links ? pending_file_replace(self) : cannot("write", self->path, errno);
}

void pending_files_hold_signals(void)
{
    holds_signals = true;
}

void pending_files_discard(void)
{
    while (newest) {
        pending_file *self = newest;
        if (self->file)
            fclose(self->file);
        if (*self->hidden_path)
            unlink(self->hidden_path);
        newest = self->older;
        free(self);
    }
    holds_signals = false;
    if (held_signal)
        die_by_signal(held_signal);
}
