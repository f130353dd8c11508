/* The options `fields` and `pairs`, and what a source gathers for them while it opens. */
#pragma once

#include "lib/source/source.h"
#include "workers/base/names.h"
#include "workers/formats/table/cell.h"

typedef enum pf_field_type {
    PF_TYPE_AS_FOUND,
    PF_TYPE_TEXT,
    PF_TYPE_NAMES,
    PF_TYPE_TAGS,
    PF_TYPE_I64,
    PF_TYPE_F32,
    PF_TYPE_F64,
    PF_TYPE_NUMBERS,
    PF_TYPE_POINTS,
    PF_TYPE_BOXES,
    PF_TYPE_PAIR, /* `fields` has no name for these two */
    PF_TYPE_MASK,
} pf_field_type;

#define PF_FIELD_TYPES "text,names,tags,i64,f32,f64,numbers,points,boxes"

/* A text for each sample, from which a field's values are read. It is empty if there is none. */
typedef struct pf_cells {
    pf_names texts;
    pf_names left_out; /* of the rows that `where` leaves out, whose classes count too */
    bool are_strings;  /* JSON says so, however much they look like numbers */
    int64_t absent_count, first_absent; /* samples that lack the file, the member or the key */
} pf_cells;

/* A file for each sample: a field of `source`, or a number past its fields that only its `path`
 * and `locate` know. */
typedef struct pf_companions {
    pinfeed_source *source;
    int field;
} pf_companions;

enum { PF_MOST_REQUESTS = 256, PF_FIRST_COMPANION = 1 << 16 };

typedef struct pf_request {
    const char *name;
    const char *from; /* a column, a member, a sidecar's extension or a folder */
    pf_field_type type;
    const char *list; /* the file that numbers its names or tags, or NULL */
    char *text;       /* in which those lie */

    /* A manifest or a tar gives one of these for the requests that name its own columns. */
    pf_cells cells;
    pf_companions files; /* it holds a reference */

    pf_names classes;             /* if they are settled before the cells are read */
    const char *like_coordinates; /* as in pf_field; a constant */
} pf_request;

/* Starts zeroed. */
typedef struct pf_requests {
    pf_request *all, *end;
} pf_requests;

/* The pairs, and then the fields. Before them comes a field `label`, if `label_from` says from
 * where. Free the requests whether or not this succeeds. */
bool pf_requests_read(pf_requests *requests, const pinfeed_source_options *options,
                      const char *label_from, pinfeed_error *err);
void pf_requests_free(pf_requests *requests);
void pf_request_free(pf_request *request);

bool pf_field_type_read(pf_cell name, pf_field_type *type, pinfeed_error *err);

static inline bool pf_type_is_of_words(pf_field_type type)
{
    return type >= PF_TYPE_TEXT && type <= PF_TYPE_TAGS;
}

/* As pf_field's `coordinates`. */
static inline pinfeed_kind pf_type_coordinates(pf_field_type type)
{
    return type == PF_TYPE_POINTS    ? PINFEED_KIND_POINTS
           : type == PF_TYPE_BOXES   ? PINFEED_KIND_BOXES
           : type == PF_TYPE_NUMBERS ? PINFEED_KIND_ARRAY
                                     : PINFEED_KIND_AUTO;
}

static inline bool pf_request_is_label(const pf_request *request)
{
    return strcmp(request->name, "label") == 0;
}

bool pf_requests_have_label(const pf_requests *requests);

/* Whether it names a folder or a pattern of files, and so no column or member. */
static inline bool pf_request_names_files(const pf_request *request)
{
    return strchr(request->from, '*') ||
           (request->type == PF_TYPE_PAIR && strchr(request->from, '/'));
}

/* What "meta.json.size.width" names: the file, without a leading dot, and the key within it. */
pf_cell pf_file_in(const char *from);
const char *pf_key_in(const char *from); /* NULL if there is none */

bool pf_is_npy(pf_cell name);

/* Adds a text, with line ends as "\n", and U+FFFD for NUL and for what is not UTF-8. With
 * `is_quoted`, two quotes stand for one. */
bool pf_texts_add(pf_names *texts, pf_cell text, bool is_quoted, pinfeed_error *err);

void pf_cells_free(pf_cells *cells);
