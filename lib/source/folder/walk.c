#include "lib/source/folder/walk.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lib/source/images.h"

enum {
    MOST_NAMED = 3,         /* of the entries that are left out */
    ENTRIES_A_CHECK = 4096, /* of the allowance */
};

/* A folder on the way from the root to where the walk is. */
typedef struct node {
    const struct node *parent; /* NULL for the root */
    size_t number;             /* in the listing */
    int depth;                 /* 0 for a class */
    pf_stat stat;
    pf_names children;
    bool has_oddities; /* entries that were left out, or links other than samples */
} node;

typedef struct walker {
    pf_walk *walk;
    pinfeed_error *err;
    char path[PATH_MAX]; /* of the folder being read, from the root */
    size_t left_out;
    pf_names loose;      /* the images in the root itself */
    uint64_t root_stamp; /* none if the root has subfolders, which a flat listing does not record */
} walker;

/* After the store has failed. */
static bool cannot_list(const walker *w)
{
    if (w->err && w->err->system_error == EACCES)
        pf_error_set(w->err, PINFEED_ERROR_IO,
                     "no permission to list this folder; make it readable (chmod +rx)");
    return pf_fail_in(w->err, "%s%s", w->walk->prefix, w->path);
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

static void leave_out_link(walker *w, const node *folder, const pf_entry *link)
{
    if (!folder->parent && link->cause != ELOOP && pf_name_may_be_folder(link->name))
        snprintf(w->walk->lost_class, sizeof w->walk->lost_class, "%s", link->name);
    else
        leave_out(w, link->name,
                  link->cause == ELOOP ? "a link that is a loop" : "a link that leads nowhere");
}

static bool add_image(walker *w, const node *folder, const char *name)
{
    return folder->parent ? pf_listing_add_file(w->walk->listing, name, w->err)
                          : pf_names_add(&w->loose, name, w->err);
}

static bool take_entry(walker *w, node *folder, const pf_entry *entry)
{
    const char *name = entry->name;
    if (pf_name_is_hidden(name))
        return true;
    pf_extensions extension = entry->type == PF_FILE_FOLDER ? 0 : pf_extension_of(name);
    bool is_image = extension & w->walk->filter.listed;
    /* One that is merely out of reach counts as a file: reading it will say what is wrong. */
    if (extension && (entry->type == PF_FILE_REGULAR || entry->type == PF_FILE_UNREACHABLE)) {
        w->walk->seen |= extension;
        if (extension & w->walk->filter.refused)
            return pf_refuse_extension(name, w->err) ||
                   pf_fail_in(w->err, "%s%s%s%s", w->walk->prefix, w->path, *w->path ? "/" : "",
                              name);
        return !is_image || add_image(w, folder, name);
    }

    folder->has_oddities |= entry->is_link || is_image;
    if (entry->type == PF_FILE_FOLDER)
        return pf_names_add(&folder->children, name, w->err);
    if (entry->type == PF_FILE_UNREACHABLE)
        return pf_fail_errno(w->err, entry->cause, "%s%s%s%s: cannot %s", w->walk->prefix, w->path,
                             *w->path ? "/" : "", name,
                             entry->is_link ? "follow this link" : "tell what this is");
    if (entry->type == PF_FILE_MISSING && entry->is_link)
        leave_out_link(w, folder, entry);
    else if (entry->type != PF_FILE_MISSING && is_image)
        leave_out(w, name, entry->type == PF_FILE_FIFO ? "a FIFO" : "a socket or a device");
    return true;
}

static size_t bytes_of(const pf_names *names)
{
    return names->text_size + names->count * sizeof *names->starts;
}

static bool fits_allowance(const walker *w)
{
    const pf_listing *listing = w->walk->listing;
    size_t bytes = bytes_of(&listing->files) + bytes_of(&listing->paths) + bytes_of(&w->loose) +
                   listing->paths.count * sizeof *listing->folders;
    return pf_allowance_fits(w->walk->allowance, bytes, w->err) ||
           pf_fail_in(w->err, "%s", w->walk->prefix);
}

static bool read_entries(walker *w, node *folder, pf_file *open_folder)
{
    pf_names *files = &w->walk->listing->files;
    size_t first_file = files->count;
    pf_entry entry;
    pinfeed_status status;
    for (size_t taken = 1; (status = pf_file_next_entry(open_folder, &entry, w->err)) == PINFEED_OK;
         taken++) {
        if (!take_entry(w, folder, &entry) || (taken % ENTRIES_A_CHECK == 0 && !fits_allowance(w)))
            return false;
    }
    pf_names_sort(files, first_file);
    pf_names_sort(&folder->children, 0);
    return status == PINFEED_END || cannot_list(w);
}

/* What follows `stem` in `name`, if that sorts no later than a slash; otherwise NULL. */
static const char *early_suffix(const char *name, const char *stem)
{
    size_t length = strlen(stem);
    return strncmp(name, stem, length) == 0 && (uint8_t)name[length] <= '/' ? name + length : NULL;
}

static bool copy_files(walker *w, const node *folder, const pf_folder *from)
{
    for (size_t i = 0; i < from->file_count; i++) {
        const char *name = pf_names_at(&w->walk->known->files, from->first_file + i);
        w->walk->seen |= pf_extension_of(name);
        if (!add_image(w, folder, name))
            return false;
    }
    return true;
}

/* Takes the folder's files and children from the known listing, where all that is below it follows
 * it, mixed only with siblings such as "a-b" for "a". */
static bool copy_entries(walker *w, node *folder, const pf_folder *from)
{
    const pf_listing *known = w->walk->known;
    if (!copy_files(w, folder, from))
        return false;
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
__attribute__((noinline)) static bool holds_root(const pf_store *root, const node *folder)
{
    char path[PATH_MAX] = "..";
    pf_stat below = {.cause = ENOENT};
    for (char *end = path + 2; end + sizeof "/.." < path + sizeof path; end = stpcpy(end, "/..")) {
        pf_stat above = pf_store_stat(root, path);
        if (above.cause || pf_same_file(&above, &below))
            break;
        if (pf_same_file(&above, &folder->stat))
            return true;
        below = above;
    }
    return false;
}

static bool is_loop(const walker *w, const node *folder)
{
    bool may_be_link = folder->parent->has_oddities;
    for (const node *above = folder->parent; above; above = above->parent) {
        if (pf_same_file(&above->stat, &folder->stat))
            return true;
    }
    return may_be_link && holds_root(w->walk->root, folder);
}

/* NULL unless the known listing has the folder at `path` just as it is now. */
static const pf_folder *find_unchanged(const walker *w, const char *path, uint64_t stamp)
{
    const pf_folder *known = pf_listing_find(w->walk->known, path);
    return known && stamp && known->stamp == stamp ? known : NULL;
}

static bool list_root(walker *w, node *root, pf_file *open_folder, uint64_t stamp)
{
    const pf_folder *known = find_unchanged(w, PF_FLAT_ROOT, stamp);
    if (!(known ? copy_files(w, root, known) : read_entries(w, root, open_folder)))
        return false;
    if (!known)
        pf_names_sort(&w->loose, 0);
    w->root_stamp = root->has_oddities || root->children.count > 0 ? 0 : stamp;
    return true;
}

static bool list_open_folder(walker *w, node *folder, pf_file *open_folder)
{
    folder->stat = open_folder->stat;
    uint64_t stamp =
        pf_file_filter_stamp(w->walk->filter, pf_store_stamp(w->walk->root, open_folder));
    if (!folder->parent)
        return list_root(w, folder, open_folder, stamp);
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
    if (!read_entries(w, folder, open_folder))
        return false;
    /* A link's target changes without a trace in the folder that has the link, and what is left out
     * must be mentioned every time. */
    if (folder->has_oddities)
        listing->folders[folder->number].stamp = 0;
    return true;
}

/* Adds the folder and its files to the listing, and finds its children. */
static bool list_folder(walker *w, node *folder, const char *name)
{
    const node *parent = folder->parent;
    bool nested = parent && parent->parent;
    const char *above = nested ? pf_names_at(&w->walk->listing->paths, parent->number) : "";
    if (snprintf(w->path, sizeof w->path, "%s%s%s", above, nested ? "/" : "", name) >= PATH_MAX)
        return pf_fail_errno(w->err, ENAMETOOLONG, "%s%s: cannot list this folder", w->walk->prefix,
                             w->path);

    pf_file open_folder = {0};
    if (!pf_file_open_folder(&open_folder, w->walk->root, parent ? w->path : ".", w->err))
        return cannot_list(w);
    bool ok = list_open_folder(w, folder, &open_folder) && fits_allowance(w);
    pf_file_close(&open_folder);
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
