#include "lib/source/mask/pairs.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "lib/index/listing.h"
#include "workers/codec/extensions.h"

#define SEPARATORS "_-."

typedef struct matcher {
    pf_mask_pairs *pairs;
    const pinfeed_source *images;
    pf_names files;    /* in the folders that masks belong in: paths from the root, sorted */
    bool *is_used;     /* for each of those */
    bool among_images; /* the masks' folder is the images' own */
    pinfeed_error *err;
} matcher;

/* What is there for one image. */
typedef struct candidates {
    char stem[PATH_MAX]; /* of its mask, from the root, with the dot */
    int count;
    size_t files[2];
    const char *unreadable; /* a file of that stem in some other format */
} candidates;

/* ---- Names ---- */

static const char *noun_of(const pf_mask_pairs *pairs)
{
    return pairs->are_masks ? "mask" : "pair";
}

/* Super-resolution sets have "0001x4.png" beside "0001.png". */
static bool starts_a_word(const pf_mask_pairs *pairs, char letter)
{
    return strchr(SEPARATORS, letter) || (!pairs->are_masks && letter == 'x');
}

static size_t folder_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (size_t)(slash + 1 - path) : 0;
}

static size_t stem_length(const char *path)
{
    const char *dot = strrchr(path + folder_length(path), '.');
    return dot ? (size_t)(dot - path) : strlen(path);
}

static bool is_readable(const char *name)
{
    return pf_format_of_name(name) != PF_FORMAT_COUNT;
}

/* The image's path within its dataset, less the folders that masks do not repeat. */
static const char *name_of(const pf_mask_pairs *pairs, const pinfeed_source *images, int64_t index,
                           char buffer[static PATH_MAX])
{
    pf_source_name(images, index, buffer, PATH_MAX);
    return buffer + pairs->skipped;
}

/* How much of an image's name its mask repeats. */
static int kept_length(const pf_mask_pairs *pairs, const char *name)
{
    return (int)(stem_length(name) - pairs->cut);
}

size_t pf_mask_pairs_path(const pf_mask_pairs *pairs, const pinfeed_source *images, int64_t index,
                          const char *prefix, char *buffer, size_t size)
{
    char whole[PATH_MAX];
    const char *name = name_of(pairs, images, index, whole);
    return (size_t)snprintf(buffer, size, "%s%.*s%s%s", prefix, kept_length(pairs, name), name,
                            pairs->suffix,
                            pf_names_at(&pairs->extensions, pairs->extension_of[index]));
}

/* ---- Where the masks are ---- */

/* The length of the folders that every image's name starts with. */
static size_t shared_length(const pinfeed_source *images, const char *first)
{
    size_t length = folder_length(first);
    for (int64_t index = 1; length > 0 && index < images->count; index++) {
        char name[PATH_MAX];
        pf_source_name(images, index, name, sizeof name);
        length = pf_path_shared_folders(first, length, name);
    }
    return length;
}

static bool stat_folder_of(const pf_store *store, const char *path, pf_stat *found)
{
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", (int)folder_length(path), path);
    *found = pf_store_stat(store, folder);
    return !found->cause;
}

static bool stays_inside(const char *name)
{
    return name[0] != '/' && strncmp(name, "../", 3) != 0 && !strstr(name, "/../");
}

/* A manifest lists "images/a.jpg" or "/data/images/a.jpg", whose mask is "a.png". So folders that
 * all images share are dropped from the front, until the masks' folder has what is left. */
static void align_folders(matcher *m)
{
    pf_mask_pairs *pairs = m->pairs;
    char first[PATH_MAX];
    name_of(pairs, m->images, 0, first);
    size_t shared = shared_length(m->images, first);
    pf_stat ours;
    for (const char *name = first;; name = first + pairs->skipped) {
        if (stays_inside(name) && stat_folder_of(pairs->root, name, &ours))
            break;
        if (pairs->skipped == shared)
            return;
        pairs->skipped += strcspn(name, "/") + 1;
    }
    pf_location image;
    pf_stat theirs;
    m->among_images = pf_source_locate(m->images, 0, &image) &&
                      stat_folder_of(image.store, image.path, &theirs) &&
                      pf_same_file(&ours, &theirs);
}

static bool read_folder(matcher *m, const char *folder, pf_file *listed, pinfeed_error *err)
{
    pf_entry entry;
    pinfeed_status status;
    while ((status = pf_file_next_entry(listed, &entry, err)) == PINFEED_OK) {
        char path[PATH_MAX + NAME_MAX];
        snprintf(path, sizeof path, "%s%s", folder, entry.name);
        if (entry.type != PF_FILE_FOLDER && !pf_names_add(&m->files, path, err))
            return false;
    }
    return status == PINFEED_END;
}

/* A folder that is not there has no masks, which is for its images to complain of. */
static bool list_folder(matcher *m, const char *folder)
{
    if (!stays_inside(folder))
        return true;
    pf_file listed;
    pinfeed_error why;
    bool ok = pf_file_open_folder(&listed, m->pairs->root, folder, &why)
                  ? read_folder(m, folder, &listed, &why)
                  : pf_store_lacks(&why);
    pf_file_close(&listed);
    if (!ok && m->err)
        *m->err = why;
    return ok || pf_fail_in(m->err, "%s%s", m->pairs->prefix, folder);
}

static bool repeats(const pf_names *names, size_t before, const char *name)
{
    return before > 0 && strcmp(pf_names_at(names, before - 1), name) == 0;
}

/* Only the folders that have images are read, so links need no care. */
static bool list_files(matcher *m)
{
    pf_names folders = {0};
    bool ok = true;
    for (int64_t index = 0; ok && index < m->images->count; index++) {
        char whole[PATH_MAX];
        const char *folder = name_of(m->pairs, m->images, index, whole);
        whole[folder_length(whole)] = '\0';
        ok = repeats(&folders, folders.count, folder) || pf_names_add(&folders, folder, m->err);
    }
    pf_names_sort(&folders, 0);
    for (size_t i = 0; ok && i < folders.count; i++) {
        const char *folder = pf_names_at(&folders, i);
        ok = repeats(&folders, i, folder) || list_folder(m, folder);
    }
    pf_names_free(&folders);
    pf_names_sort(&m->files, 0);
    m->is_used = ok ? calloc(m->files.count + 1, sizeof *m->is_used) : NULL;
    return ok && (m->is_used || pf_fail_memory(m->err));
}

/* ---- Pairing ---- */

/* The first file that does not sort before `path`. */
static size_t seek(const pf_names *files, const char *path)
{
    size_t low = 0;
    for (size_t high = files->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (pf_name_compare(pf_names_at(files, middle), path) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void find_candidates(const matcher *m, const char *name, candidates *found)
{
    found->count = 0;
    found->unreadable = NULL;
    snprintf(found->stem, sizeof found->stem, "%.*s%s.", kept_length(m->pairs, name), name,
             m->pairs->suffix);
    size_t length = strlen(found->stem);
    for (size_t i = seek(&m->files, found->stem); i < m->files.count && found->count < 2; i++) {
        const char *file = pf_names_at(&m->files, i);
        if (strncmp(file, found->stem, length) != 0)
            break;
        if (strpbrk(file + length, "./") || (m->among_images && strcmp(file, name) == 0))
            continue;
        if (is_readable(file))
            found->files[found->count++] = i;
        else
            found->unreadable = file;
    }
}

/* A file that would be the mask but for a suffix, or NULL. It sorts just before or after. */
static const char *near_miss(const matcher *m, const candidates *found)
{
    size_t length = strlen(found->stem) - 1;
    size_t next = seek(&m->files, found->stem);
    for (size_t i = next - (next > 0); !m->among_images && i <= next && i < m->files.count; i++) {
        const char *file = pf_names_at(&m->files, i);
        if (strncmp(file, found->stem, length) == 0 && starts_a_word(m->pairs, file[length]) &&
            !strchr(file + length, '/') && is_readable(file))
            return file;
    }
    return NULL;
}

static bool explain(const matcher *m, const candidates *found)
{
    const char *prefix = m->pairs->prefix, *noun = noun_of(m->pairs);
    if (found->count > 1)
        return pf_fail(m->err, PINFEED_ERROR_DATA, "has two %ss, %s%s and %s%s; remove one", noun,
                       prefix, pf_names_at(&m->files, found->files[0]), prefix,
                       pf_names_at(&m->files, found->files[1]));
    if (found->unreadable)
        return pf_fail(m->err, PINFEED_ERROR_DATA,
                       "has no %s: %s%s is in no format that can be read; convert it to PNG", noun,
                       prefix, found->unreadable);
    const char *file = near_miss(m, found);
    size_t kept = strlen(found->stem) - 1 - strlen(m->pairs->suffix);
    if (file && stem_length(file) >= kept)
        return pf_fail(m->err, PINFEED_ERROR_DATA, "has no %s %s%s*; if it is %s%s, %s%s%s%.*s\"",
                       noun, prefix, found->stem, prefix, file,
                       m->pairs->are_masks ? "set mask_suffix to \"" : "give the folder as \"",
                       m->pairs->are_masks ? "" : prefix, m->pairs->are_masks ? "" : "*",
                       (int)(stem_length(file) - kept), file + kept);
    return pf_fail(m->err, PINFEED_ERROR_DATA, "has no %s %s%s*", noun, prefix, found->stem);
}

static bool fail_in_image(const matcher *m, int64_t index)
{
    char path[PATH_MAX];
    pinfeed_source_sample_path(m->images, index, path, sizeof path);
    if (m->err)
        m->err->index = index;
    return pf_fail_in(m->err, "%s", path);
}

/* In either case of each letter, the readable extensions have fewer spellings than a byte has. */
static bool pair(matcher *m, int64_t index, size_t file)
{
    pf_names *extensions = &m->pairs->extensions;
    const char *extension = strrchr(pf_names_at(&m->files, file), '.');
    uint8_t number = 0;
    while (number < extensions->count && strcmp(pf_names_at(extensions, number), extension) != 0)
        number++;
    m->pairs->extension_of[index] = number;
    m->is_used[file] = true;
    return number < extensions->count || pf_names_add(extensions, extension, m->err);
}

static bool has_suffix(const char *name, const char *suffix)
{
    size_t stem = stem_length(name), length = strlen(suffix);
    return stem >= length && memcmp(name + stem - length, suffix, length) == 0;
}

/* A mask or a pair of another field's. */
static bool is_neighbour(const matcher *m, const char *name)
{
    const pf_names *suffixes = &m->pairs->neighbours;
    for (size_t i = 0; i < suffixes->count; i++) {
        const char *suffix = pf_names_at(suffixes, i);
        if (has_suffix(name, suffix) && !(m->among_images && strcmp(suffix, m->pairs->suffix) == 0))
            return true;
    }
    return false;
}

/* A folder's listing takes in the masks that lie among its images. They are known by their suffix,
 * or if there is none, by not being JPEGs. */
static bool is_mask(const matcher *m, const char *name)
{
    if (!m->among_images || (!m->images->listing && m->pairs->neighbours.count == 0))
        return false;
    return *m->pairs->suffix ? has_suffix(name, m->pairs->suffix)
                             : pf_format_of_name(name) != PF_FORMAT_JPEG;
}

static bool is_no_image(const matcher *m, const char *name)
{
    return is_mask(m, name) || is_neighbour(m, name);
}

/* How much of its stem's end the image `first` shares with all those from `index` on. */
static size_t shared_ending(const matcher *m, const char *first, int64_t index)
{
    const char *end = first + stem_length(first);
    size_t length = (size_t)(end - first) - folder_length(first);
    for (; length > 0 && index < m->images->count; index++) {
        char whole[PATH_MAX];
        const char *name = name_of(m->pairs, m->images, index, whole);
        size_t stem = stem_length(name), same = 0;
        while (same < PF_MIN(length, stem) && name[stem - same - 1] == *(end - same - 1))
            same++;
        length = is_no_image(m, name) ? length : same;
    }
    return length;
}

static bool has_a_lead(const matcher *m, const char *name)
{
    candidates found;
    find_candidates(m, name, &found);
    return found.count > 0 || found.unreadable || near_miss(m, &found);
}

/* Cityscapes has "a_leftImg8bit.png", whose mask is "a_gtFine_labelIds.png". So words that end
 * every image's stem are dropped from the back, until the masks have what is left of the first. */
static void align_endings(matcher *m)
{
    char whole[PATH_MAX];
    const char *first;
    int64_t index = 0;
    do
        first = name_of(m->pairs, m->images, index++, whole);
    while (is_no_image(m, first) && index < m->images->count);
    if (has_a_lead(m, first))
        return;
    size_t shared = shared_ending(m, first, index);
    for (size_t *cut = &m->pairs->cut; ++*cut <= shared;) {
        if (starts_a_word(m->pairs, first[kept_length(m->pairs, first)]) && has_a_lead(m, first))
            return;
    }
    m->pairs->cut = 0;
}

static bool pair_all(matcher *m)
{
    align_endings(m);
    for (int64_t index = 0; index < m->images->count; index++) {
        char whole[PATH_MAX];
        const char *name = name_of(m->pairs, m->images, index, whole);
        m->pairs->extension_of[index] = PF_NOT_AN_IMAGE;
        if (is_no_image(m, name))
            continue;
        candidates found;
        find_candidates(m, name, &found);
        if (found.count != 1)
            return explain(m, &found) || fail_in_image(m, index);
        if (!pair(m, index, found.files[0]))
            return false;
    }
    return m->pairs->extensions.count > 0 ||
           pf_fail(m->err, PINFEED_ERROR_DATA,
                   "%s: every file here counts as a %s, and none as an image; beside their "
                   "images, %s unless the images are JPEGs",
                   m->pairs->prefix, noun_of(m->pairs),
                   m->pairs->are_masks ? "masks need a mask_suffix of their own"
                                       : "pairs need a suffix of their own, as in DIR/*_target,");
}

/* What is taken for a mask, but is no image's, would otherwise vanish without a word. */
static void warn_of_orphans(const matcher *m, pf_warnings *warnings)
{
    int64_t count = 0;
    const char *first = NULL;
    for (size_t i = 0; m->among_images && i < m->files.count; i++) {
        const char *file = pf_names_at(&m->files, i);
        if (!m->is_used[i] && pf_name_is_image(file) &&
            !pf_name_is_hidden(file + folder_length(file)) && is_mask(m, file) &&
            !is_neighbour(m, file) && count++ == 0)
            first = file;
    }
    if (first)
        pf_warn(warnings, "%s%s: left out as a %s that has no image (%" PRId64 " in all)",
                m->pairs->prefix, first, noun_of(m->pairs), count);
}

static bool open_root(pf_mask_pairs *pairs, const char *path, const char *suffix,
                      pinfeed_error *err)
{
    pairs->root = pf_store_open(path, err);
    if (!pairs->root)
        return pf_fail_in(err, "%s: cannot list this folder of %ss", path, noun_of(pairs));
    size_t length = strlen(path);
    pairs->prefix = malloc(length + sizeof "/");
    pairs->suffix = strdup(suffix ? suffix : "");
    if (!pairs->prefix || !pairs->suffix)
        return pf_fail_memory(err);
    snprintf(pairs->prefix, length + sizeof "/", "%s%s", path, path[length - 1] == '/' ? "" : "/");
    return true;
}

bool pf_mask_pairs_find(pf_mask_pairs *pairs, const pinfeed_source *images, const char *folder,
                        const char *suffix, pf_warnings *warnings, pinfeed_error *err)
{
    if (!(pairs->extension_of = malloc((size_t)images->count)))
        return pf_fail_memory(err);
    if (!open_root(pairs, folder, suffix, err))
        return false;
    matcher m = {pairs, images, .err = err};
    align_folders(&m);
    bool ok = list_files(&m) && pair_all(&m);
    if (ok)
        warn_of_orphans(&m, warnings);
    pf_names_free(&m.files);
    free(m.is_used);
    return ok;
}

void pf_mask_pairs_free(pf_mask_pairs *pairs)
{
    pf_store_close(pairs->root);
    free(pairs->prefix);
    free(pairs->suffix);
    pf_names_free(&pairs->neighbours);
    pf_names_free(&pairs->extensions);
    free(pairs->extension_of);
}
