#include "lib/source/folder/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "lib/source/folder/stamp.h"

enum { MOST_NAMED = 3 }; /* of the entries that are left out */

/* A folder on the way from the root to where the walk is. */
typedef struct node {
    const struct node *parent; /* NULL for the root */
    size_t number;             /* in the listing */
    int depth;                 /* 0 for a class */
    dev_t device;
    ino_t inode;
    pf_names children;
    bool has_oddities; /* entries that were left out, or links other than samples */
} node;

typedef struct walker {
    pf_walk *walk;
    pinfeed_error *err;
    char path[PATH_MAX]; /* of the folder being read, from the root */
    struct timespec began;
    size_t left_out;
    pf_names loose;      /* the images in the root itself */
    uint64_t root_stamp; /* none if the root has subfolders, which a flat listing does not record */

    /* The last file system seen */
    dev_t device;
    bool keeps_times;
} walker;

static bool cannot_list(const walker *w, int cause)
{
    if (cause == EACCES)
        return pf_fail(w->err, PINFEED_ERROR_IO,
                       "%s%s: no permission to list this folder; make it readable (chmod +rx)",
                       w->walk->prefix, w->path);
    return pf_fail_errno(w->err, cause, "%s%s: cannot list this folder", w->walk->prefix, w->path);
}

/* `name` is in the folder being read; if empty, the entry is that folder itself. */
static void leave_out(walker *w, const char *name, const char *what)
{
    char *text = w->walk->left_out;
    size_t used = strlen(text);
    if (w->left_out++ < MOST_NAMED)
        snprintf(text + used, sizeof w->walk->left_out - used, "%s%.140s%s%.100s (%s)",
                 used ? ", " : "left out ", w->path, *w->path && *name ? "/" : "", name, what);
}

/* Sets `type` to S_IFDIR, S_IFREG and so on, through any link; or to 0 if nothing is there. Most
 * file systems tell without a stat. */
static bool find_type(walker *w, node *folder, int fd, const struct dirent *entry, mode_t *type)
{
    struct stat status = {.st_mode = DTTOIF(entry->d_type)};
    if (entry->d_type == DT_UNKNOWN && fstatat(fd, entry->d_name, &status, AT_SYMLINK_NOFOLLOW))
        return errno == ENOENT || cannot_list(w, errno);
    *type = status.st_mode & S_IFMT;
    if (*type != S_IFLNK)
        return true;

    int cause = fstatat(fd, entry->d_name, &status, 0) ? errno : 0;
    bool is_broken = cause == ENOENT || cause == ENOTDIR || cause == ELOOP;
    /* A target that is merely out of reach counts as a file: reading it will say what is wrong. */
    *type = is_broken ? 0 : cause ? S_IFREG : status.st_mode & S_IFMT;
    if (*type == S_IFREG && pf_name_is_image(entry->d_name))
        return true;
    folder->has_oddities = true;
    if (is_broken)
        leave_out(w, entry->d_name,
                  cause == ELOOP ? "a link that is a loop" : "a link that leads nowhere");
    else if (cause)
        return pf_fail_errno(w->err, cause, "%s%s%s%s: cannot follow this link", w->walk->prefix,
                             w->path, *w->path ? "/" : "", entry->d_name);
    return true;
}

static bool take_entry(walker *w, node *folder, int fd, const struct dirent *entry)
{
    const char *name = entry->d_name;
    mode_t type = 0;
    if (pf_name_is_hidden(name))
        return true;
    if (!find_type(w, folder, fd, entry, &type))
        return false;
    if (type == S_IFDIR)
        return pf_names_add(&folder->children, name, w->err);
    if (type == 0 || !pf_name_is_image(name))
        return true;
    if (type != S_IFREG) {
        folder->has_oddities = true;
        leave_out(w, name, type == S_IFIFO ? "a FIFO" : "a socket or a device");
        return true;
    }
    return folder->parent ? pf_listing_add_file(w->walk->listing, name, w->err)
                          : pf_names_add(&w->loose, name, w->err);
}

static bool read_entries(walker *w, node *folder, DIR *stream)
{
    pf_names *files = &w->walk->listing->files;
    size_t first_file = files->count;
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (!entry && errno)
            return cannot_list(w, errno);
        if (!entry)
            break;
        if (!take_entry(w, folder, dirfd(stream), entry))
            return false;
    }
    pf_names_sort(files, first_file);
    pf_names_sort(&folder->children, 0);
    return true;
}

/* What follows `stem` in `name`, if that sorts no later than a slash; otherwise NULL. */
static const char *early_suffix(const char *name, const char *stem)
{
    size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && (uint8_t)name[length] <= '/' ? name + length : NULL;
}

/* Takes the folder's files and children from the known listing, where all that is below it follows
 * it, mixed only with siblings such as "a-b" for "a". */
static bool copy_entries(walker *w, node *folder, const pf_folder *from)
{
    const pf_listing *known = w->walk->known;
    for (size_t i = 0; i < from->file_count; i++) {
        const char *name = pf_names_at(&known->files, from->first_file + i);
        if (!pf_listing_add_file(w->walk->listing, name, w->err))
            return false;
    }
    for (size_t i = (size_t)(from - known->folders) + 1; i < known->paths.count; i++) {
        const char *suffix = early_suffix(pf_names_at(&known->paths, i), w->path);
        if (!suffix)
            break;
        bool is_child = *suffix == '/' && !strchr(suffix + 1, '/');
        if (is_child && !pf_names_add(&folder->children, suffix + 1, w->err))
            return false;
    }
    return true;
}

/* Whether the folder holds the root: ".." after "..", up to the top, where ".." is itself.
 * Inlined, its buffer would be in every frame of the recursion. */
__attribute__((noinline)) static bool holds_root(int root, const node *folder)
{
    char path[PATH_MAX] = "..";
    struct stat above;
    struct stat below = {0};
    for (char *end = path + 2; end + sizeof "/.." < path + sizeof path; end = stpcpy(end, "/..")) {
        if (fstatat(root, path, &above, 0) != 0 ||
            (above.st_dev == below.st_dev && above.st_ino == below.st_ino))
            break;
        if (above.st_dev == folder->device && above.st_ino == folder->inode)
            return true;
        below = above;
    }
    return false;
}

static bool is_loop(const walker *w, const node *folder)
{
    bool may_be_link = folder->parent->has_oddities;
    for (const node *above = folder->parent; above; above = above->parent) {
        if (above->device == folder->device && above->inode == folder->inode)
            return true;
    }
    return may_be_link && holds_root(w->walk->root, folder);
}

static uint64_t stamp_of(walker *w, int fd, const struct stat *status)
{
    if (status->st_dev != w->device) {
        w->device = status->st_dev;
        w->keeps_times = pf_folder_times_are_kept(fd);
    }
    return w->keeps_times ? pf_folder_stamp(status, w->began) : PF_NO_STAMP;
}

/* NULL unless the known listing has the folder at `path` just as it is now. */
static const pf_folder *find_unchanged(const walker *w, const char *path, uint64_t stamp)
{
    const pf_folder *known = pf_listing_find(w->walk->known, path);
    return known && stamp != PF_NO_STAMP && known->stamp == stamp ? known : NULL;
}

static bool list_root(walker *w, node *root, DIR *stream, uint64_t stamp)
{
    const pf_folder *known = find_unchanged(w, PF_FLAT_ROOT, stamp);
    for (size_t i = 0; known && i < known->file_count; i++) {
        if (!pf_names_add(&w->loose, pf_names_at(&w->walk->known->files, i), w->err))
            return false;
    }
    if (!known && !read_entries(w, root, stream))
        return false;
    if (!known)
        pf_names_sort(&w->loose, 0);
    w->root_stamp = root->has_oddities || root->children.count > 0 ? PF_NO_STAMP : stamp;
    return true;
}

static bool list_open_folder(walker *w, node *folder, DIR *stream)
{
    struct stat status;
    if (fstat(dirfd(stream), &status) != 0)
        return cannot_list(w, errno);
    folder->device = status.st_dev;
    folder->inode = status.st_ino;
    uint64_t stamp = stamp_of(w, dirfd(stream), &status);
    if (!folder->parent)
        return list_root(w, folder, stream, stamp);
    if (is_loop(w, folder)) {
        leave_out(w, "", "a link that loops back to a folder that holds it");
        return true;
    }
    if (folder->depth > w->walk->max_depth)
        return pf_fail(w->err, PINFEED_ERROR_DATA,
                       "%s%s: this folder is %d deep in its class, over the limit of %d; raise "
                       "max_depth to allow it",
                       w->walk->prefix, w->path, folder->depth, w->walk->max_depth);

    pf_listing *listing = w->walk->listing;
    folder->number = listing->paths.count;
    if (!pf_listing_add_folder(listing, w->path, stamp, w->err))
        return false;
    if (w->walk->classes_only)
        return true;
    const pf_folder *known = find_unchanged(w, w->path, stamp);
    if (known)
        return copy_entries(w, folder, known);
    if (!read_entries(w, folder, stream))
        return false;
    /* A link's target changes without a trace in the folder that has the link, and what is left out
     * must be mentioned every time. */
    if (folder->has_oddities)
        listing->folders[folder->number].stamp = PF_NO_STAMP;
    return true;
}

/* Adds the folder and its files to the listing, and finds its children. */
static bool list_folder(walker *w, node *folder, const char *name)
{
    const node *parent = folder->parent;
    bool nested = parent && parent->parent;
    const char *above = nested ? pf_names_at(&w->walk->listing->paths, parent->number) : "";
    if (snprintf(w->path, sizeof w->path, "%s%s%s", above, nested ? "/" : "", name) >= PATH_MAX)
        return cannot_list(w, ENAMETOOLONG);

    int fd = openat(w->walk->root, parent ? w->path : ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return cannot_list(w, errno);
    DIR *stream = fdopendir(fd);
    if (!stream) {
        close(fd);
        return pf_fail_memory(w->err);
    }
    bool ok = list_open_folder(w, folder, stream);
    closedir(stream);
    return ok;
}

static bool visit_children(walker *w, const node *folder);

/* Visits the parent's child number `*next`, and all that is below it. Within a class, folders sort
 * by their whole paths, so a sibling "a-b" has its turn between "a" and "a/b". */
static bool visit_child(walker *w, const node *parent, size_t *next)
{
    const pf_names *siblings = &parent->children;
    const char *name = pf_names_at(siblings, (*next)++);
    node folder = {.parent = parent, .depth = parent->depth + 1};
    bool ok = list_folder(w, &folder, name);
    while (ok && parent->parent && *next < siblings->count &&
           early_suffix(pf_names_at(siblings, *next), name))
        ok = visit_child(w, parent, next);
    ok = ok && visit_children(w, &folder);
    pf_names_free(&folder.children);
    return ok;
}

static bool visit_children(walker *w, const node *folder)
{
    for (size_t next = 0; next < folder->children.count;) {
        if (!visit_child(w, folder, &next))
            return false;
    }
    return true;
}

/* Puts the root's own images in the place of class folders that have none. */
static bool flatten(walker *w)
{
    pf_listing *listing = w->walk->listing;
    pf_listing_free(listing);
    if (!pf_listing_add_folder(listing, PF_FLAT_ROOT, w->root_stamp, w->err))
        return false;
    listing->folders[0].file_count = w->loose.count;
    listing->files = w->loose;
    w->loose = (pf_names){0};
    return true;
}

bool pf_walk_root(pf_walk *walk, pinfeed_error *err)
{
    walker w = {.walk = walk, .err = err};
    clock_gettime(CLOCK_REALTIME, &w.began);
    node root = {.depth = -1};
    bool ok = list_folder(&w, &root, "") && visit_children(&w, &root);
    if (ok && !walk->classes_only && walk->listing->files.count == 0 && w.loose.count > 0)
        ok = flatten(&w);
    walk->ignored_images = w.loose.count;
    pf_names_free(&root.children);
    pf_names_free(&w.loose);

    size_t used = strlen(walk->left_out);
    if (w.left_out > MOST_NAMED)
        snprintf(walk->left_out + used, sizeof walk->left_out - used, " and %zu more of the kind",
                 w.left_out - MOST_NAMED);
    return ok;
}
