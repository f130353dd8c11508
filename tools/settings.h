/* The options of every command that opens or plans a loader. */
#pragma once

#include "options.h"

#define DEFAULT_FILL INT64_MIN /* as `mask_fill`, leaves it to the library */

typedef struct output_list {
    int count;
    pinfeed_output items[PINFEED_MAX_OUTPUTS];
} output_list;

typedef struct loader_settings {
    const char *path;
    text_list more_paths;
    text_list index_files, mask_folders, boxes, labels, targets; /* empty, or one for each source */
    text_list roots;                                             /* likewise, or one for all */
    text_list fields, pairs;
    pinfeed_source_options source;
    pinfeed_split_options split; /* its `end` is 0 unless there is one */
    pinfeed_config config;
    output_list outputs;
    int64_t mask_fill;
    const char *mixed_recipe; /* if there is none, for images that turn out to differ in size */
    const char *resume, *save_state;
    bool launcher;
    int64_t epochs;
    int64_t batches; /* INT64_MAX for no limit */
    bool json;
} loader_settings;

/* parse_options for the command's `own` options and the shared ones. */
loader_settings parse_loader_options(const command *self, option_group own, char **arguments);

/* Whether --view was given. */
bool has_views(const loader_settings *settings);

/* Tables that other commands share: three for a pinfeed_source_options, and one for a config. */
extern const option folder_options[], manifest_options[], table_options[], mask_reading_options[];
extern const option limit_options[];

#define MASKS_HELP "a mask for each image, of the same path and stem"
#define UPRIGHT_MASKS_HELP "they were drawn on photos as EXIF turns them"
#define STORED_MASKS_HELP "they were drawn on photos as stored"

/* Stores a pinfeed_dtype's number in an int64_t, for read_list. */
value_reader read_dtype_number;

/* The config, with pointers into `settings`, and with the launcher's ranks if they were asked for.
 */
bool settle_config(const loader_settings *settings, pinfeed_config *config, pinfeed_error *err);
