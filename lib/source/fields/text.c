/* A field of text. Each row has room for the longest, and for a NUL after it. */
#include "lib/source/fields/leaf.h"
#include "workers/base/digest.h"

#define LONGEST_TEXT PF_MIB

typedef struct text_leaf {
    pf_field_leaf leaf;
    pf_names texts;
} text_leaf;

static bool fill(const pinfeed_source *source, const pf_run *run, pinfeed_error *err)
{
    (void)err;
    const text_leaf *self = (const text_leaf *)source;
    for (int64_t i = 0; run->columns->data && i < run->count; i++) {
        char *row = pf_run_target(run, 0, i);
        const char *text = pf_names_at(&self->texts, (size_t)run->indices[i]);
        *(int64_t *)pf_run_target(run, 1, i) = stpncpy(row, text, run->columns->sample_bytes) - row;
    }
    return true;
}

static void destroy(pinfeed_source *source)
{
    pf_names_free(&((text_leaf *)source)->texts);
    pf_field_leaf_free(source);
}

pinfeed_source *pf_text_leaf(pf_request *request, pinfeed_error *err)
{
    static const pf_source_ops ops = {.fill = fill, .destroy = destroy};
    pf_names *texts = &request->cells.texts;
    size_t longest = 0;
    for (size_t row = 0; row < texts->count; row++) {
        longest = PF_MAX(longest, strlen(pf_names_at(texts, row)));
        if (longest > LONGEST_TEXT) {
            pf_fail_cell(request, row, err, "is longer than the limit of 1 MiB; shorten it");
            return NULL;
        }
    }
    text_leaf *self = pf_field_leaf_new(sizeof *self, &ops, request, (int64_t)texts->count, err);
    if (!self)
        return NULL;
    self->texts = *texts;
    *texts = (pf_names){0};
    self->leaf.fields[0] = (pf_field){
        self->leaf.names,
        PF_FIELD_TEXT,
        {PINFEED_U8, 1, {(int64_t)longest + 1}},
        .digest = pf_digest_bytes(0, self->texts.text, self->texts.text_size),
    };
    self->leaf.base.field_count = 2;
    self->leaf.base.resident_bytes += pf_names_trim(&self->texts);
    return &self->leaf.base;
}
