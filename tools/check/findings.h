/* What `pinfeed check` has learnt of a dataset, added up file by file. */
#pragma once

#include <limits.h>

#include "../figures.h"
#include "../text.h"

/* Files are numbered through the source, and then on through the one that it is checked against. */
typedef struct checked_file {
    int64_t number;
    int64_t original; /* the first file that has the same bytes; find_duplicates sets it */
    int64_t label;
    uint64_t bytes;
    uint32_t checksum;
    int width, height; /* 0 in the second source */
} checked_file;

typedef struct remark {
    int64_t number;
    char *text;
} remark;

typedef struct remark_list {
    remark *items;
    int64_t count;
} remark_list;

typedef struct name_count {
    char name[48];
    int64_t count;
} name_count;

/* How often each name came up, the commonest first. */
typedef struct name_counts {
    name_count *items;
    int64_t count;
} name_counts;

typedef struct size_summary {
    checked_file smallest, median, largest; /* by their pixels */
    checked_file commonest;
    int64_t commonest_count, distinct;
} size_summary;

/* Files with the same bytes, by number: `own` from the source, then `foreign` from the second. */
typedef struct duplicate_group {
    const checked_file *files;
    int64_t own, foreign;
    bool between_classes;
} duplicate_group;

typedef struct class_size {
    int64_t label;
    int64_t count; /* of good files */
} class_size;

typedef struct class_summary {
    /* By label; none if the files have no labels. A label of 16,000,000 makes as many classes, so
     * empty ones that have no names are left out if there are many. */
    class_size *listed;
    int64_t listed_count;
    class_size smallest, largest; /* of those listed */
    int64_t empty_count;
} class_summary;

/* Of the floats that a loader delivers. */
typedef struct value_summary {
    int channels; /* of the first good file, which the sums are of */
    double pixels, sums[PINFEED_MAX_CHANNELS], sums_of_squares[PINFEED_MAX_CHANNELS];
    int64_t files_by_channels[PINFEED_MAX_CHANNELS + 1];
    double least, most; /* as stored */
} value_summary;

typedef struct findings {
    const pinfeed_source *source, *against; /* the second may be NULL */
    int64_t good;                           /* files of the source that decode */
    uint64_t bytes;
    double seconds;
    const char *range; /* the option, or NULL */

    checked_file *files; /* the good ones of both sources, in no lasting order */
    int64_t file_count;
    bool has_labels;
    remark_list bad, damaged, misnamed, rotated;
    bool has_boxes;
    int64_t boxes, most_boxes, files_without_boxes, boxes_without_area;
    remark_list without_area;
    remark_list flattened; /* a loader would refuse them as u8 */
    remark_list unread;    /* in the second source */
    name_counts formats, color_types;
    value_summary values;

    class_summary classes;
    size_summary sizes; /* if any file is good */
    duplicate_group *groups;
    int64_t group_count;
} findings;

void findings_init(findings *found, const pinfeed_source *source, const pinfeed_source *against);
void findings_free(findings *found);

/* For each file of the source, then the summaries, then for each file of the second source. */
void add_own_file(findings *found, const pinfeed_file_report *report);
void summarise_classes(findings *found);
void summarise_sizes(findings *found);
void add_foreign_file(findings *found, const pinfeed_file_report *report);

/* The number of channels that most good files have. */
int commonest_channels(const findings *found);

/* Over every pixel of the good files, in the units of the floats that a loader delivers. */
double channel_mean(const findings *found, int channel);
double channel_deviation(const findings *found, int channel);

typedef struct recipe_text {
    char text[32 + 2 * PINFEED_MAX_CHANNELS * sizeof "-1.23456e+100, "];
} recipe_text;

/* Those as a Normalize(...) that can be pasted into a recipe. */
recipe_text format_normalize(const findings *found);

typedef struct file_path {
    char text[2 * PATH_MAX]; /* the root, and what is opened relative to it */
} file_path;

/* Which of the two sources has the file of this number, and where. */
const pinfeed_source *source_of(const findings *found, int64_t number, int64_t *index);
file_path path_of(const findings *found, int64_t number);

/* A class with no name goes by its number, which is written to `number`. */
const char *class_name(const findings *found, int64_t label, figure *number);
