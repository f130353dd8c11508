/* Grouping a tar's members into samples, as WebDataset does: by their path up to the first dot of
 * the file's name, which is their key. */
#pragma once

#include "lib/index/shards.h"
#include "lib/source/fields/requests.h"
#include "workers/codec/extensions.h"

/* Values of the options image_member and label_member that name no member. */
#define PF_EACH_IMAGE "each"
#define PF_NO_MEMBER "none"
#define PF_FOLDER_LABELS "@folder"

/* A sample's members sort in this order. */
typedef enum pf_member_role {
    PF_ROLE_IMAGE,
    PF_ROLE_LABEL,
    PF_ROLE_OTHER_IMAGE, /* not the one that is loaded */
    PF_ROLE_SIDECAR,
    PF_ROLE_IGNORED,
} pf_member_role;

/* A file or a hard link. Ignored ones are kept too, as a link may lead to them. */
typedef struct pf_tar_entry {
    uint64_t offset, size;
    int32_t label;
    pf_member_role role;
    size_t target; /* of a link: its number among the targets, plus 1 */
} pf_tar_entry;

/* `listed` are the extensions of images. */
pf_member_role pf_member_role_of(const char *name, pf_extensions listed,
                                 const pinfeed_source_options *options,
                                 const pf_requests *requests);

/* Where a tar has labels of several kinds, those of the lowest rank count. 0 is for ".cls". */
int pf_label_rank(const char *name);

/* Gives each image its label, and leaves the role PF_ROLE_IMAGE to those that are samples. Sets
 * `is_keyed` if most have further members, as those of a tar of class folders do not. */
bool pf_group_by_key(const pf_names *names, pf_tar_entry *entries,
                     const pinfeed_source_options *options, bool *is_keyed, pinfeed_error *err);
