#include "dump_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "earlier_dump.h"

enum { LOCK_TRIES = 500, MICROSECONDS_BETWEEN_TRIES = 10000 };

/* What an earlier dump may have, though this one does not. A file of another name is the user's
 * even if it is a dump's array, for then it was copied or renamed to be kept. */
static const struct {
    const char *name;
    bool is_of_arrays; /* no dump of image files has it */
} usual_fields[] = {
    {"image"},      {"label"},      {"mask"},    {"mixed_label"},
    {"mix_weight"}, {"hard_label"}, {"x", true}, {"y", true},
};

/* Whether the earlier dump has each of those, and this one lacks it. */
typedef struct outdated_fields {
    bool has[COUNT(usual_fields)];
} outdated_fields;

typedef struct file_path {
    char text[PATH_MAX + NAME_MAX]; /* so that one which is too long is refused, and not cut */
} file_path;

static file_path path_in(const dump_folder *self, const char *name, const char *extension)
{
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s%s", self->path, name, extension);
    return path;
}

static file_path path_of_file(const dump_folder *self, int number)
{
    const pinfeed_tensor *field = pinfeed_describe_field_at(self->feed->loader, number);
    return field ? path_in(self, field->name, ".npy") : path_in(self, "samples", ".jsonl");
}

/* ---- What is there already ---- */

/* NULL unless it is a regular file. */
static FILE *open_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
}

static earlier_dump find_earlier_dump(const dump_folder *self)
{
    FILE *list = open_regular(path_of_file(self, self->field_count).text);
    if (!list)
        return (earlier_dump){0};
    earlier_dump earlier = read_earlier_dump(list);
    fclose(list);
    return earlier;
}

static bool recognise_list(FILE *file, const void *earlier)
{
    (void)file;
    return ((const earlier_dump *)earlier)->exists;
}

static bool recognise_array(FILE *file, const void *earlier)
{
    return is_array_of(earlier, file);
}

static bool is_outdated(const dump_folder *self, const earlier_dump *earlier, size_t field)
{
    const char *name = usual_fields[field].name;
    if (feed_has_field(self->feed, name) ||
        (usual_fields[field].is_of_arrays && earlier->has_paths))
        return false;
    FILE *file = open_regular(path_in(self, name, ".npy").text);
    if (!file)
        return false;
    bool is_own = is_array_of(earlier, file);
    fclose(file);
    return is_own;
}

static bool may_publish(const dump_folder *self, outdated_fields *outdated)
{
    const batch_feed *feed = self->feed;
    earlier_dump earlier = find_earlier_dump(self);
    if (earlier.rows > 0 && earlier.rank != feed->info->rank) {
        complain("%s holds the dump of rank %" PRId64 ", and this is rank %d; give each rank an "
                 "--out of its own, or delete that dump first",
                 self->path, earlier.rank, feed->info->rank);
        return false;
    }
    result_kind kind = {"part of an earlier dump", "--out", .user = &earlier};
    for (int i = 0; i <= self->field_count; i++) {
        file_path path = path_of_file(self, i);
        kind.recognise = i < self->field_count ? recognise_array : recognise_list;
        if (!spares_dataset(path.text, &kind, feed->settings, feed->source) ||
            !may_replace(path.text, &kind))
            return false;
    }
    for (size_t i = 0; i < COUNT(usual_fields); i++) {
        outdated->has[i] = is_outdated(self, &earlier, i);
        if (outdated->has[i] && !spares_dataset(path_in(self, usual_fields[i].name, ".npy").text,
                                                &kind, feed->settings, feed->source))
            return false;
    }
    return true;
}

/* Ranks take turns at the folder, so that one finds the whole of another's dump or none of it. The
 * wait is bounded, as the lock may be that of a script which runs us. */
static int lock_folder(const char *path)
{
    int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    for (int i = 0; i < LOCK_TRIES && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EAGAIN; i++)
        usleep(MICROSECONDS_BETWEEN_TRIES);
    return fd;
}

static void close_if_open(int fd)
{
    if (fd >= 0)
        close(fd);
}

bool dump_folder_open(dump_folder *self)
{
    self->field_count = self->feed->info->field_count;
    self->files = allocated(calloc((size_t)self->field_count + 1, sizeof(pending_file *)));
    int lock = lock_folder(self->path);
    bool ok = may_publish(self, &(outdated_fields){0});
    close_if_open(lock);
    for (int i = 0; ok && i <= self->field_count; i++) {
        self->files[i] = pending_file_create(path_of_file(self, i).text);
        ok = self->files[i] != NULL;
    }
    return ok;
}

/* ---- Taking its place ---- */

static bool finish_files(const dump_folder *self)
{
    const struct timespec times[2] = {{.tv_nsec = UTIME_OMIT}, time_for_dump()};
    for (int i = 0; i <= self->field_count; i++)
        if (!pending_file_finish(self->files[i]))
            return false;
    for (int i = 0; i <= self->field_count; i++)
        futimens(fileno(self->files[i]->file), times); /* else they are close, as in a copy */
    return true;
}

/* Freeing a large file's blocks takes long, and keeping it open puts that off until after the swap.
 */
typedef struct removed_files {
    int *fds;
    int64_t count;
} removed_files;

static bool remove_file(const char *path, removed_files *removed)
{
    removed->fds = room_for_one(removed->fds, removed->count, sizeof *removed->fds);
    removed->fds[removed->count++] = open(path, O_PATH | O_CLOEXEC);
    if (unlink(path) == 0 || errno == ENOENT)
        return true;
    complain("cannot remove %s: %s", path, strerror(errno));
    return false;
}

/* The old files go before the new ones come, and the list is the last to go and the first to come.
 * So not even SIGKILL leaves a mixture, or an array that the next run would not recognise. */
static bool swap_files(const dump_folder *self, const outdated_fields *outdated,
                       removed_files *removed)
{
    pending_files_hold_signals();
    for (size_t i = 0; i < COUNT(usual_fields); i++)
        if (outdated->has[i] &&
            !remove_file(path_in(self, usual_fields[i].name, ".npy").text, removed))
            return false;
    for (int i = 0; i <= self->field_count; i++)
        if (!remove_file(self->files[i]->real_path, removed))
            return false;
    for (int i = self->field_count; i >= 0; i--)
        if (!pending_file_add(self->files[i]))
            return false;
    return true;
}

bool dump_folder_publish(const dump_folder *self)
{
    if (!finish_files(self))
        return false;
    int lock = lock_folder(self->path);
    outdated_fields outdated;
    removed_files removed = {0};
    bool ok = may_publish(self, &outdated) && swap_files(self, &outdated, &removed);
    close_if_open(lock);
    while (removed.count > 0)
        close_if_open(removed.fds[--removed.count]);
    free(removed.fds);
    return ok;
}
