#include "pending_file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../signals.h"
#include "../text.h"

/* The library's threads block signals, so the handler interrupts the thread that edits this list,
 * and finds it whole at any moment. */
static pending_file *_Atomic newest;

static void remove_hidden_and_die(int number)
{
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

/* mkstemp keeps a file to its owner; a result should be like any other new file. */
static FILE *create_hidden(char *pattern)
{
    mode_t mask = umask(0);
    umask(mask);
    int fd = mkstemp(pattern);
    if (fd < 0)
        return NULL;
    fchmod(fd, 0666 & ~mask);
    FILE *file = fdopen(fd, "w");
    if (!file) {
        close(fd);
        unlink(pattern);
    }
    return file;
}

/* Returns 0 or the cause of failure. */
static int start(pending_file *self, const char *folder, const char *name, const char *extension)
{
    struct stat status;
    if (snprintf(self->path, PATH_MAX, "%s/%s%s", folder, name, extension) >= PATH_MAX ||
        snprintf(self->hidden_path, PATH_MAX, "%s/.pinfeed-XXXXXX", folder) >= PATH_MAX)
        return ENAMETOOLONG;
    if (strchr(name, '/'))
        return EINVAL;
    if (lstat(self->path, &status) == 0 && S_ISDIR(status.st_mode))
        return EISDIR; /* now, not after the whole run */
    self->file = create_hidden(self->hidden_path);
    return self->file ? 0 : errno;
}

pending_file *pending_file_create(const char *folder, const char *name, const char *extension)
{
    pending_file *self = calloc(1, sizeof *self);
    if (!self) {
        complain("out of memory");
        return NULL;
    }
    catch_stop_signals(remove_hidden_and_die);
    self->older = newest;
    newest = self;
    int cause = start(self, folder, name, extension);
    if (cause == 0)
        return self;
    self->hidden_path[0] = '\0';
    cannot("create", self->path, cause);
    return NULL;
}

pending_file *pending_file_create_at(const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode)) {
        complain("cannot replace %s: it is not a regular file", path);
        return NULL;
    }
    const char *slash = strrchr(path, '/');
    if (!slash)
        return pending_file_create(".", path, "");
    char *folder = allocated(strndup(path, (size_t)(slash - path)));
    pending_file *self = pending_file_create(folder, slash + 1, "");
    free(folder);
    return self;
}

bool pending_file_check(const pending_file *self)
{
    return !ferror(self->file) || cannot("write", self->path, errno);
}

bool pending_files_publish(void)
{
    for (pending_file *each = newest; each; each = each->older) {
        FILE *file = each->file;
        each->file = NULL;
        if (fclose(file) != 0)
            return cannot("write", each->path, errno);
    }
    for (pending_file *each = newest; each; each = each->older) {
        if (rename(each->hidden_path, each->path) != 0)
            return cannot("write", each->path, errno);
        each->hidden_path[0] = '\0';
    }
    return true;
}

void pending_files_discard(void)
{
    while (newest) {
        pending_file *self = newest;
        if (self->file)
            fclose(self->file);
        if (self->hidden_path[0])
            unlink(self->hidden_path);
        newest = self->older;
        free(self);
    }
}
