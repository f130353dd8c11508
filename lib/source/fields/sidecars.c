#include "lib/source/fields/sidecars.h"

#include <stdio.h>
#include <stdlib.h>

#include "lib/source/together.h"
#include "workers/formats/table/table.h"

enum { SAMPLES_IN_PART = 64, MOST_TRIES = 16 };

/* ---- Where they are ---- */

typedef struct sidecar_source {
    pinfeed_source base;
    const pinfeed_source *images;
    pf_store *folder;     /* NULL if they lie beside the images */
    bool keeps_extension; /* as in "a.jpg.json" */
    const char *suffix;
    char prefix[]; /* the folder as it was given */
} sidecar_source;

/* Turns an image's path into its sidecar's, and returns the length as snprintf would. */
static size_t rename_path(const sidecar_source *self, char path[static PATH_MAX])
{
    const char *dot = self->keeps_extension ? NULL : strrchr(pf_path_last_name(path), '.');
    size_t kept = dot ? (size_t)(dot - path) : strlen(path);
    return kept + (size_t)snprintf(path + kept, PATH_MAX - kept, "%s", self->suffix);
}

static size_t path_of(pf_origin file, char *buffer, size_t size)
{
    const sidecar_source *self = (const sidecar_source *)file.source;
    char path[PATH_MAX];
    (self->folder ? pf_source_name : pinfeed_source_sample_path)(self->images, file.index, path,
                                                                 sizeof path);
    rename_path(self, path);
    return (size_t)snprintf(buffer, size, "%s%s", self->prefix, path);
}

static bool locate(pf_origin file, pf_location *location)
{
    const sidecar_source *self = (const sidecar_source *)file.source;
    if (!self->folder)
        return pf_source_locate(self->images, file.index, location) &&
               rename_path(self, location->path) < PATH_MAX;
    char name[PATH_MAX];
    pf_source_name(self->images, file.index, name, sizeof name);
    return rename_path(self, name) < PATH_MAX &&
           pf_store_locate(self->folder, NULL, name, location);
}

static void destroy(pinfeed_source *source)
{
    pf_store_close(((sidecar_source *)source)->folder);
    free(source);
}

static uint8_t *refuse_room(void *user, size_t size, pinfeed_error *err)
{
    (void)user, (void)size;
    pf_error_set_memory(err);
    return NULL;
}

static bool any_is_there(const sidecar_source *self)
{
    int64_t count = self->base.count, tries = PF_MIN(count, MOST_TRIES);
    for (int64_t i = 0; i < tries; i++) {
        pf_location location;
        pinfeed_error why;
        pf_read_location(pf_source_locate_field(&self->base, 0, i * count / tries, &location),
                         INT64_MAX, refuse_room, NULL, &(size_t){0}, &why);
        if (!pf_store_lacks(&why))
            return true;
    }
    return false;
}

bool pf_sidecars_find(pf_request *request, const pinfeed_source *images, pinfeed_error *err)
{
    static const pf_source_ops ops = {.path = path_of, .locate = locate, .destroy = destroy};
    pf_cell pattern = pf_file_in(request->from);
    sidecar_source *self = calloc(1, sizeof *self + pattern.length + sizeof "*.");
    if (!self)
        return pf_fail_memory(err);
    pf_source_init(&self->base, &ops);
    request->files = (pf_companions){&self->base};
    self->base.count = images->count;
    self->base.resident_bytes = sizeof *self + pattern.length;
    self->images = images;

    bool has_star = memchr(pattern.text, '*', pattern.length);
    memcpy(stpcpy(self->prefix, has_star ? "" : "*."), pattern.text, pattern.length);
    char *star = strchr(self->prefix, '*');
    *star = '\0';
    self->suffix = star + 1;
    if ((*self->prefix && star[-1] != '/') || strpbrk(self->suffix, "*/"))
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "give an extension, as in txt, or a folder's files, as in captions/*.txt");
    pf_location first;
    if (!*self->prefix && pf_source_locate(images, 0, &first) && first.extent.edition)
        return pf_fail(err, PINFEED_ERROR_USAGE,
                       "the images are in an archive; name a member of it, as in txt, or a "
                       "folder's files, as in captions/*.txt");
    if (*self->prefix && !(self->folder = pf_store_open(self->prefix, err)))
        return pf_fail_in(err, "%s", self->prefix);
    if (!any_is_there(self)) {
        self->keeps_extension = true;
        self->keeps_extension = any_is_there(self);
    }
    return true;
}

/* ---- What they hold ---- */

typedef struct reading {
    const pf_request *request;
    const char *encoding;
    pf_allowance *allowance;
    pf_cells *parts; /* each for SAMPLES_IN_PART */
} reading;

static bool add_absent(pf_cells *cells, pinfeed_error *err)
{
    if (cells->absent_count++ == 0)
        cells->first_absent = (int64_t)cells->texts.count;
    return pf_names_add(&cells->texts, "", err);
}

static bool add_member(pf_cells *cells, pf_storage *file, pf_cell text, const char *key,
                       pinfeed_error *err);

/* A key may have dots of its own, so the longest that is there counts. */
static bool add_from_object(pf_cells *cells, const pf_table *object, const char *key,
                            pinfeed_error *err)
{
    size_t found = PF_NO_COLUMN, longest = 0;
    for (size_t at = 0; at < object->width; at++) {
        pf_cell name = object->columns[at].name;
        if (name.length > longest && strncmp(key, name.text, name.length) == 0 &&
            strchr(".", key[name.length])) {
            found = at;
            longest = name.length;
        }
    }
    if (found == PF_NO_COLUMN)
        return add_absent(cells, err);
    pf_cell value = pf_table_cell(object, found);
    bool is_string = value.length && object->columns[found].is_string;
    if (!key[longest]) {
        cells->are_strings |= is_string;
        return pf_texts_add(&cells->texts, value, false, err);
    }
    if (is_string || !value.length || *value.text != '{')
        return add_absent(cells, err);
    return add_member(cells, &(pf_storage){0}, value, key + longest + 1, err);
}

/* An object is a table of one row. Its text is changed, and `file`, which may hold it, is closed.
 */
static bool add_member(pf_cells *cells, pf_storage *file, pf_cell text, const char *key,
                       pinfeed_error *err)
{
    if (!text.length)
        return add_absent(cells, err);
    if (*text.text != '{')
        return pf_fail(err, PINFEED_ERROR_DATA, "it is no JSON object, {...}, so it has no keys");
    pf_table object = {&(pinfeed_source_options){0}, .err = err, .is_json = true,
                       .top = {text.text, text.text + text.length, 1}};
    bool ok = pf_json_lay_out(&object, file);
    pf_table_rewind(&object);
    ok = ok && pf_json_next(&object) &&
         (object.next.at == object.next.end ||
          pf_fail(err, PINFEED_ERROR_DATA, "it has several JSON objects; keep one")) &&
         add_from_object(cells, &object, key, err);
    pf_table_close(&object);
    pf_storage_close(file);
    return ok;
}

static uint8_t *allocate(void *bytes, size_t size, pinfeed_error *err)
{
    if (size <= PF_LONGEST_LINE)
        return pf_storage_allocate(bytes, size, err) ? ((pf_storage *)bytes)->owned : NULL;
    pf_error_set(err, PINFEED_ERROR_DATA, "it is longer than the limit of 16 MiB");
    return NULL;
}

static bool is_space(char letter)
{
    return letter == ' ' || letter == '\t' || pf_ends_line(letter);
}

static bool add_text(const reading *self, pf_cells *cells, pf_storage *file, pinfeed_error *err)
{
    const char *start, *end, *key = pf_key_in(self->request->from);
    /* Notepad's "Unicode" starts with a mark, which leaves no doubt. */
    bool is_wide = file->size >= 2 && file->data[0] + file->data[1] == 0xff + 0xfe;
    if (!pf_text_load(file, is_wide ? "UTF-16" : self->encoding, &start, &end, err))
        return false;
    while (start < end && is_space(*start))
        start++;
    while (start < end && is_space(end[-1]))
        end--;
    pf_cell text = {start, (size_t)(end - start)};
    return key ? add_member(cells, file, text, key, err)
               : pf_texts_add(&cells->texts, text, false, err);
}

static bool add_file(const reading *self, pf_cells *cells, int64_t index, pinfeed_error *err)
{
    const pf_companions *files = &self->request->files;
    pf_location location;
    pf_storage file = {0};
    bool ok =
        pf_read_location(pf_source_locate_field(files->source, files->field, index, &location),
                         INT64_MAX, allocate, &file, &(size_t){0}, err)
            ? add_text(self, cells, &file, err)
            : pf_store_lacks(err) && add_absent(cells, err);
    pf_storage_close(&file);
    if (ok)
        return true;
    pf_source_path(files->source, files->field, index, location.path, sizeof location.path);
    return pf_fail_in(err, "%s", location.path);
}

static bool read_part(void *user, size_t number, pinfeed_error *err)
{
    const reading *self = user;
    pf_cells *cells = &self->parts[number];
    int64_t first = (int64_t)number * SAMPLES_IN_PART;
    int64_t end = PF_MIN(first + SAMPLES_IN_PART, self->request->files.source->count);
    for (int64_t index = first; index < end; index++) {
        if (!add_file(self, cells, index, err))
            return false;
    }
    return pf_allowance_take(self->allowance, 2 * pf_names_trim(&cells->texts), err);
}

static bool append(pf_cells *all, const pf_cells *more, pinfeed_error *err)
{
    if (more->absent_count && !all->absent_count)
        all->first_absent = (int64_t)all->texts.count + more->first_absent;
    all->absent_count += more->absent_count;
    all->are_strings |= more->are_strings;
    bool ok = true;
    for (size_t i = 0; ok && i < more->texts.count; i++)
        ok = pf_names_add(&all->texts, pf_names_at(&more->texts, i), err);
    return ok;
}

bool pf_sidecars_read(pf_request *request, const char *encoding, pf_allowance *allowance,
                      pinfeed_error *err)
{
    size_t count = (size_t)pf_div_up(request->files.source->count, SAMPLES_IN_PART);
    reading self = {request, encoding ? encoding : "UTF-8", allowance,
                    calloc(count, sizeof *self.parts)};
    if (!self.parts)
        return pf_fail_memory(err);
    bool ok = pf_do_together(count, read_part, &self, err);
    for (size_t i = 0; i < count; i++) {
        ok = ok && append(&request->cells, &self.parts[i], err);
        pf_cells_free(&self.parts[i]);
    }
    free(self.parts);
    return ok;
}
