/* pinfeed check: reads a whole dataset, and reports what is wrong with it. */
#include "../dataset.h"
#include "../progress.h"
#include "duplicates.h"
#include "report.h"

typedef struct check_settings {
    const char *path, *against;
    pinfeed_source_options source;
    pinfeed_config config; /* for its threads, limits, channels, range and how masks were drawn */
    text_list fields, pairs;
    bool json;
} check_settings;

#define AT(member) offsetof(check_settings, member)

static const option check_options[] = {
    {"against", "SOURCE", read_text, AT(against), "also find the files that this one has too"},
    {"boxes", "PATH", read_text, AT(source.boxes), "COCO, YOLO, Pascal VOC or a table"},
    {"field", "NAME=COLUMN[:TYPE]", read_another_text, AT(fields),
     "from a column, a shard's member or a sidecar file"},
    {"pair", "NAME=DIR", read_another_text, AT(pairs), "a second image that follows the first"},
    {"channels", "N", read_int, AT(config.channels),
     "to be delivered (default: the images' bands, or 3)"},
    {"range", "LOW:HIGH", read_text, AT(config.range), "the stored values that become 0 and 1"},
    {"threads", "N", read_small_count, AT(config.threads),
     "workers (default: the cores that it may use)"},
    {"json", NULL, NULL, AT(json), "print the result as one JSON object"},
    {0},
};

static const option mask_options[] = {
    {"masks", "DIR", read_text, AT(source.masks), MASKS_HELP},
    {"upright-masks", NULL, NULL, AT(config.upright_masks), UPRIGHT_MASKS_HELP},
    {"stored-masks", NULL, NULL, AT(config.stored_masks), STORED_MASKS_HELP},
    {0},
};

static bool take_own_file(void *user, const pinfeed_file_report *report)
{
    findings *found = user;
    progress_show(report->index, pinfeed_source_count(found->source), "files");
    add_own_file(found, report);
    return true;
}

static bool take_foreign_file(void *user, const pinfeed_file_report *report)
{
    findings *found = user;
    progress_show(report->index, pinfeed_source_count(found->against), "files to compare with");
    add_foreign_file(found, report);
    return true;
}

/* A loader has one number of channels. If the files differ, a second pass finds those that cannot
 * have the commonest. */
static bool check_own_files(findings *found, pinfeed_check_options options, pinfeed_error *err)
{
    found->range = options.range;
    if (pinfeed_check(found->source, &options, err) != PINFEED_OK)
        return false;
    options.channels = commonest_channels(found);
    if (found->values.files_by_channels[options.channels] == found->good)
        return true;
    findings_free(found);
    findings_init(found, found->source, found->against);
    return check_own_files(found, options, err);
}

static bool gather(findings *found, const pinfeed_config *config, pinfeed_error *err)
{
    pinfeed_check_options options = {
        .size = sizeof options,
        .on_file = take_own_file,
        .user = found,
        .upright_masks = config->upright_masks,
        .stored_masks = config->stored_masks,
        .threads = config->threads,
        .max_scans = config->max_scans,
        .max_pixels = config->max_pixels,
        .max_file_bytes = config->max_file_bytes,
        .channels = config->channels,
        .range = config->range,
    };
    if (!check_own_files(found, options, err))
        return false;
    summarise_classes(found);
    summarise_sizes(found);

    options.on_file = take_foreign_file;
    options.checksums_only = true;
    return !found->against || pinfeed_check(found->against, &options, err) == PINFEED_OK;
}

static int check_sources(const check_settings *settings, const pinfeed_source *source,
                         const pinfeed_source *against, double start)
{
    pinfeed_error err;
    findings found;
    findings_init(&found, source, against);
    found.has_boxes = settings->source.boxes != NULL;
    bool gathered = gather(&found, &settings->config, &err);
    bool done = gathered && find_duplicates(&found);
    found.seconds = seconds_now() - start;
    progress_clear();
    if (done)
        (settings->json ? print_check_json : print_check_text)(&found);
    int status = !gathered                      ? report_error(&err)
                 : !done || found.bad.count > 0 ? EXIT_FAILED
                                                : EXIT_DONE;
    findings_free(&found);
    return status;
}

/* Arrays refuse the option that the command adds, which would hide that they cannot be checked. */
static pinfeed_source *open_own(const check_settings *settings, pinfeed_error *err)
{
    pinfeed_source_options options = settings->source;
    options.fields = settings->fields.count ? settings->fields.items : NULL;
    options.field_count = settings->fields.count;
    options.pairs = settings->pairs.count ? settings->pairs.items : NULL;
    options.pair_count = settings->pairs.count;
    pinfeed_source *source = open_source(settings->path, &options, err);
    if (source || err->status != PINFEED_ERROR_USAGE)
        return source;
    options.allow_empty_classes = false;
    return open_source(settings->path, &options, err);
}

/* It takes the first source's options, unless it is of a kind that refuses them. */
static pinfeed_source *open_against(const check_settings *settings, pinfeed_error *err)
{
    pinfeed_source_options options = settings->source;
    options.classes = "own"; /* its labels, masks and boxes play no part */
    options.masks = options.mask_suffix = options.mask_map = options.boxes = NULL;
    pinfeed_source *source = open_source(settings->against, &options, err);
    if (source || err->status != PINFEED_ERROR_USAGE)
        return source;
    options =
        (pinfeed_source_options){sizeof options, .classes = "own", .allow_empty_classes = true};
    return open_source(settings->against, &options, err);
}

static int run_check(char **arguments)
{
    /* An empty class is a finding, and no reason to look no further. */
    check_settings settings = {.source = {sizeof settings.source, .allow_empty_classes = true}};
    const option_group groups[] = {
        {"Options", check_options, &settings},
        {"Folders", folder_options, &settings.source},
        {"Manifests", manifest_options, &settings.source},
        {"Tables", table_options, &settings.source},
        {"Masks", mask_options, &settings},
        {"Masks", mask_reading_options, &settings.source},
        {"Limits", limit_options, &settings.config},
        {0},
    };
    parse_options(&check_command, groups, arguments, &settings.path);

    double start = seconds_now();
    pinfeed_error err;
    pinfeed_source *source = open_own(&settings, &err);
    pinfeed_source *against = NULL;
    if (source && settings.against)
        against = open_against(&settings, &err);
    bool opened = source && (against || !settings.against);
    int status = opened ? check_sources(&settings, source, against, start) : report_error(&err);
    pinfeed_source_close(against);
    pinfeed_source_close(source);
    return status;
}

const command check_command = {
    .name = "check",
    .summary = "Read a whole dataset, and report what is wrong with it",
    .arguments = "SOURCE [options]",
    .details =
        "Decodes every image. Reports bad, damaged, misnamed and rotated files, exact duplicates,\n"
        "classes, sizes, formats, depths, bands, the range of values, and the mean and deviation\n"
        "of each channel. Exits with 1 if a file is bad. An image is also bad if its mask or its\n"
        "annotation is. Nothing is changed.",
    .run = run_check,
};
