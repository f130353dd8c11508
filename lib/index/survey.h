/* Reading a group of a folder source's files, for their sizes and seek tables. */
#pragma once

#include "lib/index/writer.h"
#include "workers/base/pages.h"

enum { PF_SURVEY_GROUP = 8 };

/* One thread's memory and its latest results. Starts zeroed. */
typedef struct pf_survey {
    pf_pages file, scratch;
    uint8_t *tables[PF_SURVEY_GROUP]; /* what the entries point to */
    pf_index_entry entries[PF_SURVEY_GROUP];
} pf_survey;

/* Fills the entries of `count` files. It fails only if the process lacks memory or descriptors: a
 * bad file merely gets no table. */
bool pf_survey_files(pf_survey *survey, const pinfeed_source *source, int64_t first, int count,
                     pinfeed_error *err);

void pf_survey_free(pf_survey *survey);
