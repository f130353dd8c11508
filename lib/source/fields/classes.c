/* A field of classes by name: one for each sample, or any number of tags as a multi-hot row. */
#include <stdio.h>

#include "lib/source/fields/leaf.h"
#include "lib/source/fields/vocabulary.h"
#include "workers/base/digest.h"
#include "workers/base/growth.h"
#include "workers/base/utf8.h"

enum { MOST_TAGS = 1 << 20 };

/* Starts zeroed, but for `separator`. */
typedef struct class_lists {
    char separator;  /* between tags, where a space is any blank; 0 if a cell is one name */
    uint32_t *codes; /* each sample's classes, and then PF_NO_ENTRY */
    size_t count, capacity;
    pf_dictionary seen; /* what the codes stand for, until they are renumbered */
} class_lists;

typedef struct classes_leaf {
    pf_field_leaf leaf;
    pf_source_ops ops; /* `label` only if it is that */
    pf_vocabulary *vocabulary;
    const char **class_names; /* of a label */
    uint32_t *codes;
    size_t *starts; /* of each sample's codes */
} classes_leaf;

/* ---- The operations ---- */

static int64_t label_of(const pinfeed_source *source, int64_t index)
{
    const classes_leaf *self = (const classes_leaf *)source;
    uint32_t code = self->codes[self->starts[index]];
    return code == PF_NO_ENTRY ? -1 : (int64_t)code;
}

static bool fill(const pinfeed_source *source, const pf_run *run, pinfeed_error *err)
{
    (void)err;
    const classes_leaf *self = (const classes_leaf *)source;
    const pf_vocabulary *own = self->vocabulary, *merged = run->fields->vocabulary;
    bool are_tags = source->fields->shape.ndim > 0;
    for (int64_t i = 0; run->columns->data && i < run->count; i++) {
        /* No class is -1, and no tags are zeros. */
        void *row = memset(pf_run_target(run, 0, i), are_tags ? 0 : -1, run->columns->sample_bytes);
        for (const uint32_t *at = self->codes + self->starts[run->indices[i]]; *at != PF_NO_ENTRY;
             at++) {
            uint32_t number = merged && merged != own
                                  ? pf_dictionary_find(&merged->numbers, pf_vocabulary_at(own, *at))
                                  : *at;
            if (are_tags)
                ((float *)row)[number] = 1;
            else
                *(int64_t *)row = number;
        }
    }
    return true;
}

static void destroy(pinfeed_source *source)
{
    classes_leaf *self = (classes_leaf *)source;
    pf_vocabulary_release(self->vocabulary);
    free(self->class_names);
    free(self->codes);
    free(self->starts);
    pf_field_leaf_free(source);
}

/* ---- From a cell to its names ---- */

/* As JSON and Python print a list or a set. */
static bool is_list(const char *text)
{
    return (*text == '[' || *text == '{') && strchr(text, '\0')[-1] == *text + (']' - '[');
}

static size_t count_with(const pf_names *texts, char mark)
{
    size_t count = 0;
    for (size_t i = 0; i < texts->count; i++)
        count += strchr(pf_names_at(texts, i), mark) != NULL;
    return count;
}

/* The mark that most cells have, as a tag may be ";d" or ":|". Blanks come last, so that
 * "red car, road" has two tags. What a known class has in its name separates nothing. */
static char find_separator(const pf_request *request)
{
    const pf_cells *cells = &request->cells;
    char best = count_with(&request->classes, ' ') ? '\n' : ' ';
    size_t most = 0;
    for (const char *mark = "|;,\n"; *mark; mark++) {
        size_t count = count_with(&cells->texts, *mark) + count_with(&cells->left_out, *mark);
        if (count > most && !count_with(&request->classes, *mark)) {
            best = *mark;
            most = count;
        }
    }
    return best;
}

/* What follows a backslash in a quoted tag. Gives the end of that. */
static const char *unescape(const char *at, char **out)
{
    unsigned code, low;
    if (sscanf(at, "u%4x", &code) != 1 || strspn(at + 1, "0123456789abcdefABCDEF") < 4) {
        *(*out)++ = *at;
        return at + 1;
    }
    at += strlen("uXXXX");
    if (code >> 10 == 0xd800 >> 10 && strnlen(at, 6) == 6 && sscanf(at, "\\u%4x", &low) == 1) {
        code = 0x10000 + ((code & 0x3ff) << 10 | (low & 0x3ff));
        at += strlen("\\uXXXX");
    }
    *out = (char *)pf_utf8_put((uint8_t *)*out, code);
    return at;
}

/* Moves past the next tag, which it copies to `tag`. That has room for the whole cell. */
static const char *next_tag(const char *at, const char *end, char separator, bool may_be_quoted,
                            char *tag)
{
    char *out = tag;
    at += strspn(at, " \t\n");
    if (may_be_quoted && (*at == '"' || *at == '\'')) {
        char quote = *at++;
        while (at < end && *at != quote) {
            if (*at == '\\' && at + 1 < end)
                at = unescape(at + 1, &out);
            else
                *out++ = *at++;
        }
        *out = '\0';
        return at + 1 + (at < end && at[1] == ',');
    }
    for (; at < end && *at != separator && !(separator == ' ' && strchr("\t\n", *at)); at++)
        *out++ = *at;
    while (out > tag && strchr(" \t\n", out[-1]))
        out--;
    *out = '\0';
    return at + 1;
}

static bool add_code(class_lists *lists, uint32_t code, pinfeed_error *err)
{
    uint32_t *codes = pf_grow(lists->codes, &lists->capacity, lists->count + 1, sizeof *codes);
    if (!codes)
        return pf_fail_memory(err);
    (lists->codes = codes)[lists->count++] = code;
    return true;
}

static bool add_name(class_lists *lists, const char *name, pinfeed_error *err)
{
    uint32_t code;
    return !*name ||
           (pf_dictionary_add(&lists->seen, name, &code, err) && add_code(lists, code, err));
}

static bool add_tags(class_lists *lists, const char *text, pinfeed_error *err)
{
    bool listed = is_list(text);
    const char *end = text + strlen(text) - listed;
    /* NumPy prints a list with no commas. */
    char separator = (char)(!listed ? lists->separator : strchr(text, ',') ? ',' : ' ');
    char *tag = malloc(strlen(text) + 1);
    bool ok = tag || pf_fail_memory(err);
    for (const char *at = text + listed; ok && at < end; ok = add_name(lists, tag, err))
        at = next_tag(at, end, separator, listed, tag);
    free(tag);
    return ok;
}

static bool add_cells(class_lists *lists, const pf_names *texts, pinfeed_error *err)
{
    for (size_t row = 0; row < texts->count; row++) {
        if (!(lists->separator ? add_tags : add_name)(lists, pf_names_at(texts, row), err) ||
            !add_code(lists, PF_NO_ENTRY, err))
            return false;
    }
    return true;
}

static bool read_lists(class_lists *lists, const pf_request *request, pinfeed_error *err)
{
    const pf_cells *cells = &request->cells;
    *lists = (class_lists){(char)(request->type == PF_TYPE_TAGS ? find_separator(request) : 0)};
    return add_cells(lists, &cells->texts, err) && add_cells(lists, &cells->left_out, err);
}

/* ---- Numbering ---- */

/* Tags that are all numbers keep them, since as a name "10" would sort before "2". */
static bool list_classes(const class_lists *lists, pf_names *classes, pinfeed_error *err)
{
    const pf_names *seen = &lists->seen.names;
    size_t count = 0, number = 0;
    bool are_numbers = lists->separator;
    for (size_t i = 0; are_numbers && i < seen->count; i++) {
        const char *name = pf_names_at(seen, i);
        are_numbers = pf_cell_digits(pf_cell_of(name), &number) && number < MOST_TAGS &&
                      (name[0] != '0' || !name[1]);
        count = PF_MAX(count, number + 1);
    }
    bool ok = true;
    for (size_t i = 0; ok && i < (are_numbers ? count : seen->count); i++) {
        char digits[24];
        snprintf(digits, sizeof digits, "%zu", i);
        ok = pf_names_add(classes, are_numbers ? digits : pf_names_at(seen, i), err);
    }
    if (ok && !are_numbers)
        pf_names_sort(classes, 0);
    return ok;
}

bool pf_cells_list_classes(const pf_request *request, pf_names *classes, pinfeed_error *err)
{
    class_lists lists;
    bool ok = read_lists(&lists, request, err) && list_classes(&lists, classes, err);
    free(lists.codes);
    pf_dictionary_free(&lists.seen);
    return ok;
}

static bool renumber(classes_leaf *self, const pf_request *request, const pf_names *seen,
                     pinfeed_error *err)
{
    uint64_t *digest = &self->leaf.fields->digest;
    uint32_t *at = self->codes;
    for (size_t row = 0; row < request->cells.texts.count; row++, at++) {
        self->starts[row] = (size_t)(at - self->codes);
        for (; *at != PF_NO_ENTRY; at++) {
            const char *name = pf_names_at(seen, *at);
            if ((*at = pf_dictionary_find(&self->vocabulary->numbers, name)) == PF_NO_ENTRY)
                return pf_fail_cell(
                    request, row, err, "has the class \"%s\", which %s", name,
                    request->list ? "its list lacks; add it there"
                                  : "the training split lacks; give both splits one list, as in "
                                    ":names=FILE or :tags=FILE, or set classes to own");
            *digest = pf_digest_number(*digest, *at);
        }
        *digest = pf_digest_number(*digest, PF_NO_ENTRY);
    }
    return true;
}

static bool become_label(classes_leaf *self, pinfeed_error *err)
{
    size_t count = pf_vocabulary_count(self->vocabulary);
    if (!(self->class_names = calloc(count, sizeof *self->class_names)))
        return pf_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        self->class_names[i] = pf_vocabulary_at(self->vocabulary, i);
    self->leaf.base.class_count = (int64_t)count;
    self->leaf.base.class_names = self->class_names;
    self->leaf.base.resident_bytes += count * sizeof *self->class_names;
    self->ops.label = label_of;
    return true;
}

static bool describe(classes_leaf *self, const pf_request *request, pinfeed_error *err)
{
    pf_field *field = self->leaf.fields;
    int64_t count = (int64_t)pf_vocabulary_count(self->vocabulary);
    bool are_tags = request->type == PF_TYPE_TAGS;
    if (count == 0 || (are_tags && count > MOST_TAGS))
        return pf_fail(err, PINFEED_ERROR_DATA, "%s",
                       count ? "it has more tags than the limit of 2^20; take it as :text"
                             : "no sample has a value for it");
    field->shape = are_tags ? (pf_shape){PINFEED_F32, 1, {count}} : (pf_shape){PINFEED_I64};
    field->like_coordinates = NULL;
    if (!are_tags && pf_request_is_label(request))
        return become_label(self, err);
    field->vocabulary = pf_vocabulary_share(self->vocabulary);
    return true;
}

static bool load(classes_leaf *self, const pf_request *request, pf_warnings *warnings,
                 pinfeed_error *err)
{
    class_lists lists;
    pf_names own = {0};
    size_t rows = request->cells.texts.count;
    bool is_settled = request->classes.count > 0;
    bool ok = read_lists(&lists, request, err) && (is_settled || list_classes(&lists, &own, err)) &&
              (self->vocabulary = pf_vocabulary_of(is_settled ? &request->classes : &own, err)) &&
              ((self->starts = calloc(rows, sizeof *self->starts)) || pf_fail_memory(err));
    self->codes = pf_trim(lists.codes, &lists.capacity, lists.count, sizeof *lists.codes);
    self->leaf.base.resident_bytes += lists.capacity * sizeof *self->codes +
                                      rows * sizeof *self->starts +
                                      pf_vocabulary_bytes(self->vocabulary);
    ok = ok && renumber(self, request, &lists.seen.names, err) && describe(self, request, err) &&
         (lists.separator || pf_warn_of_twins(&own, warnings, err));
    pf_dictionary_free(&lists.seen);
    pf_names_free(&own);
    return ok;
}

pinfeed_source *pf_classes_leaf(const pf_request *request, pf_warnings *warnings,
                                pinfeed_error *err)
{
    classes_leaf *self =
        pf_field_leaf_new(sizeof *self, NULL, request, (int64_t)request->cells.texts.count, err);
    if (!self)
        return NULL;
    self->ops = (pf_source_ops){.fill = fill, .destroy = destroy};
    self->leaf.base.ops = &self->ops;
    return pf_field_leaf_finish(self, load(self, request, warnings, err));
}
