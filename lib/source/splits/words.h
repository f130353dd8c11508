/* What the name of a folder or a file says of the part of a dataset that it holds. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum pf_split { PF_NO_SPLIT, PF_TRAINING, PF_VALIDATION, PF_TEST } pf_split;

/* The word that names a split, as in "seg_train", "Val2017", "testA" or "trainlist.txt". */
typedef struct pf_split_word {
    pf_split split;
    size_t start, end;
} pf_split_word;

pf_split_word pf_split_word_in(const char *name);

/* The same, or failing that "tr", "va", "te" or the like, which may as well be languages. */
pf_split_word pf_split_hint_in(const char *name);

static inline bool pf_is_held_out(pf_split split)
{
    return split == PF_VALIDATION || split == PF_TEST;
}

/* How closely a training split's name follows a held-out one's. */
typedef enum pf_kinship {
    PF_UNRELATED,
    PF_COUSINS, /* "train" and "test_v2", "public_test" or "val.csv"; "1_train" and "2_val" */
    PF_TWINS,   /* they differ only in that word, which may be a hint */
} pf_kinship;

pf_kinship pf_kinship_of(const char *training, const char *held_out);

/* Whether they are named like the two halves of a segmentation or detection dataset. */
bool pf_are_images_and_annotations(const char *images, const char *annotations);

/* Whether it is made of such words as "Class name" or "labels". */
bool pf_is_heading_of_classes(const char *line);
