#include "settings.h"

#include <string.h>

#include "figures.h"

#define AT(member) offsetof(loader_settings, member)
#define ROOT_HELP "what its paths are relative to (default: its folder)"

const char *read_dtype_number(const char *text, void *value)
{
    for (pinfeed_dtype dtype = PINFEED_U8; pinfeed_dtype_name(dtype); dtype++) {
        if (strcmp(text, pinfeed_dtype_name(dtype)) == 0) {
            *(int64_t *)value = dtype;
            return NULL;
        }
    }
    return "one of u8, f16, bf16, f32, f64, i8, i16, u16, i32, u32, i64, u64 and bool";
}

static const char *read_dtype(const char *text, void *value)
{
    int64_t number = PINFEED_DTYPE_DEFAULT;
    const char *need = read_dtype_number(text, &number);
    *(pinfeed_dtype *)value = (pinfeed_dtype)number;
    return need;
}

static const char *read_where(const char *text, void *value)
{
    return *(const char **)value ? "all its conditions at once, as in site=A,split=train"
                                 : read_text(text, value);
}

static const char *read_layout(const char *text, void *value)
{
    *(pinfeed_layout *)value = strcmp(text, "nhwc") == 0 ? PINFEED_NHWC : PINFEED_NCHW;
    return NULL;
}

static const char *read_exif(const char *text, void *ignore)
{
    *(bool *)ignore = strcmp(text, "ignore") == 0;
    return NULL;
}

static const char *read_policy(const char *text, void *value)
{
    *(pinfeed_on_error *)value = strcmp(text, "skip") == 0      ? PINFEED_SKIP
                                 : strcmp(text, "replace") == 0 ? PINFEED_REPLACE
                                                                : PINFEED_FAIL;
    return NULL;
}

/* An empty recipe is no recipe, so that a script can pass a variable that holds none. */
static const char *read_recipe(const char *text, void *value)
{
    *(const char **)value = *text ? text : NULL;
    return NULL;
}

/* To the library, a zero would mean the default. */
static const char *zero_as_off(value_reader *read, const char *text, int64_t *value)
{
    const char *need = read(text, value);
    if (*value == 0)
        *value = PINFEED_OFF;
    return need;
}

static const char *read_size_or_off(const char *text, void *value)
{
    return zero_as_off(read_size_or_zero, text, value);
}

static const char *read_whole_or_off(const char *text, void *value)
{
    return zero_as_off(read_whole, text, value);
}

static const char *read_depth(const char *text, void *value)
{
    int *depth = value;
    if (read_int(text, depth) || *depth < 0)
        return "a whole number from 0 to 2^31 - 1";
    if (*depth == 0)
        *depth = PINFEED_OFF;
    return NULL;
}

static const char *read_share_or_off(const char *text, void *value)
{
    const char *need = read_share(text, value);
    if (*(double *)value == 0)
        *(double *)value = PINFEED_OFF;
    return need;
}

static const char *read_tail(const char *text, void *value)
{
    *(pinfeed_tail *)value = strcmp(text, "drop") == 0    ? PINFEED_TAIL_DROP
                             : strcmp(text, "exact") == 0 ? PINFEED_TAIL_EXACT
                                                          : PINFEED_TAIL_PAD;
    return NULL;
}

static const char *read_header(const char *text, void *value)
{
    *(pinfeed_header *)value = strcmp(text, "yes") == 0 ? PINFEED_HEADER_YES : PINFEED_HEADER_NO;
    return NULL;
}

static const char *read_row_order(const char *text, void *value)
{
    *(pinfeed_row_order *)value =
        strcmp(text, "date") == 0 ? PINFEED_ROW_ORDER_DATE : PINFEED_ROW_ORDER_FILE;
    return NULL;
}

static const char *read_split(const char *text, void *value)
{
    pinfeed_split_options *split = value;
    char begin[64];
    const char *colon = strchr(text, ':');
    snprintf(begin, sizeof begin, "%.*s", (int)strcspn(text, ":"), text);
    if (!colon || read_share(begin, &split->begin) || read_share(colon + 1, &split->end) ||
        split->begin >= split->end)
        return "two rising shares, such as 0:0.8 or 80%:100%";
    return NULL;
}

static const char *read_split_by(const char *text, void *value)
{
    bool by_sample = strcmp(text, "sample") == 0;
    *(pinfeed_split_by *)value = by_sample ? PINFEED_SPLIT_BY_SAMPLE : PINFEED_SPLIT_BY_AUTO;
    return NULL;
}

/* Like getsubopt, it ends the field's name within the argument. */
static const char *read_output(const char *text, void *value)
{
    output_list *list = value;
    static const char *const kinds[] = {[PINFEED_KIND_ARRAY] = "=array",
                                        [PINFEED_KIND_MASK] = "=mask",
                                        [PINFEED_KIND_BOXES] = "=boxes",
                                        [PINFEED_KIND_POINTS] = "=points"};
    char *kind = strrchr(text, '=');
    pinfeed_kind number = PINFEED_KIND_AUTO;
    for (size_t i = 0; kind && i < COUNT(kinds); i++)
        number = kinds[i] && strcmp(kind, kinds[i]) == 0 ? (pinfeed_kind)i : number;
    if (!number)
        return "a field and its kind, such as y=mask or y=array, y=boxes or y=points";
    if (list->count == (int)COUNT(list->items))
        return "to be given at most 64 times";
    list->items[list->count++] = (pinfeed_output){sizeof(pinfeed_output), text, .kind = number};
    *kind = '\0';
    return NULL;
}

/* Likewise. A recipe has its own equals signs, but only inside brackets. */
static const char *read_view(const char *text, void *value)
{
    output_list *list = value;
    char *recipe = strpbrk(text, "=(");
    if (!recipe || recipe == text || *recipe != '=')
        return "a name and a recipe, such as 'left=RandomResizedCrop(224)'";
    if (list->count == (int)COUNT(list->items))
        return "to be given at most 64 times";
    *recipe++ = '\0';
    list->items[list->count++] = (pinfeed_output){sizeof(pinfeed_output), text,
                                                  .kind = PINFEED_KIND_IMAGE, .transform = recipe};
    return NULL;
}

bool has_views(const loader_settings *settings)
{
    for (int i = 0; i < settings->outputs.count; i++) {
        if (settings->outputs.items[i].transform)
            return true;
    }
    return false;
}

const option folder_options[] = {
    {"classes", "FILE", read_text, offsetof(pinfeed_source_options, classes),
     "take the classes from a list or a folder, or `own`"},
    {"allow-empty-classes", NULL, NULL, offsetof(pinfeed_source_options, allow_empty_classes),
     "let a class folder have no images"},
    {"max-depth", "N", read_depth, offsetof(pinfeed_source_options, max_depth),
     "of folders within a class (default 64)"},
    {"extensions", "LIST", read_text, offsetof(pinfeed_source_options, extensions),
     "which files are samples: jpg,png or `imagefolder`"},
    {"disk-cache", "DIR", read_text, offsetof(pinfeed_source_options, disk_cache),
     "keep what is fetched from a server there"},
    {"disk-cache-size", "SIZE", read_size, offsetof(pinfeed_source_options, disk_cache_size),
     "the most that it may hold"},
    {"image-member", "NAME", read_text, offsetof(pinfeed_source_options, image_member),
     "in tars: which of a key's images, or `each`"},
    {"label-member", "NAME", read_text, offsetof(pinfeed_source_options, label_member),
     "in tars: what holds the class; `none` or `@folder`"},
    {0},
};

const option manifest_options[] = {
    {"root", "DIR", read_text, offsetof(pinfeed_source_options, root), ROOT_HELP},
    {"path-column", "NAME", read_text, offsetof(pinfeed_source_options, path_column),
     "by name, or by number from 1"},
    {"label-columns", "NAMES", read_text, offsetof(pinfeed_source_options, label_columns),
     "likewise; numeric ones as a,b or 2-5; @folder; none"},
    {"mask-column", "NAME", read_text, offsetof(pinfeed_source_options, mask_column),
     "the one with the masks' paths, or none"},
    {0},
};

const option table_options[] = {
    {"where", "COLUMN=VALUE", read_where, offsetof(pinfeed_source_options, where),
     "only those rows, as in split=train"},
    {"encoding", "NAME", read_text, offsetof(pinfeed_source_options, encoding),
     "such as cp1252 or utf-16 (default utf-8)"},
    {"header", "yes|no", read_header, offsetof(pinfeed_source_options, header),
     "whether the first row names the columns"},
    {"delimiter", "CHARACTER", read_text, offsetof(pinfeed_source_options, delimiter),
     "between cells; or tab, or space"},
    {"decimal", ".|,", read_text, offsetof(pinfeed_source_options, decimal), "the decimal mark"},
    {"skip-rows", "N", read_whole, offsetof(pinfeed_source_options, skip_rows),
     "lines to pass over at the top"},
    {"missing", "TEXT", read_text, offsetof(pinfeed_source_options, missing),
     "what else stands for no value, as . or ND,-999"},
    {0},
};

const option mask_reading_options[] = {
    {"mask-suffix", "TEXT", read_text, offsetof(pinfeed_source_options, mask_suffix),
     "what a mask's stem has more, such as _mask"},
    {"mask-map", "TABLE", read_text, offsetof(pinfeed_source_options, mask_map),
     "values or colours to classes: \"0=0, 255=1\""},
    {0},
};

const option limit_options[] = {
    {"max-pixels", "N", read_size, offsetof(pinfeed_config, max_pixels),
     "refuse a larger image (default 256M)"},
    {"max-file-bytes", "SIZE", read_size, offsetof(pinfeed_config, max_file_bytes),
     "refuse a larger file (default 1G)"},
    {"max-scans", "N", read_small_count, offsetof(pinfeed_config, max_scans),
     "refuse a JPEG with more scans (default 500)"},
    {0},
};

static const option batch_options[] = {
    {"batch", "N", read_count, AT(config.batch_size), "samples in a batch (default 64)"},
    {"micro-batch", "N", read_count, AT(config.micro_batch),
     "deliver each batch in pieces of at most N samples"},
    {"drop-last", NULL, NULL, AT(config.drop_last),
     "leave out an epoch's last batch if it is short"},
    {"shuffle", NULL, NULL, AT(config.shuffle), "a new order in each epoch"},
    {"seed", "N", read_unsigned, AT(config.seed),
     "of the order and the random transforms (default 0)"},
    {"epoch", "N", read_whole, AT(config.epoch), "the first epoch (default 0)"},
    {"epochs", "N", read_count, AT(epochs), "how many epochs (default 1)"},
    {"batches", "N", read_count, AT(batches), "stop after N batches in all"},
    {0},
};

static const option sampling_options[] = {
    {"concat", "SOURCE", read_another_text, AT(more_paths),
     "append another source, merging classes by name"},
    {"split", "BEGIN:END", read_split, AT(split), "take a share: 0:0.8 trains, 0.8:1 validates"},
    {"stratify", NULL, NULL, AT(split.stratify), "take that share of each class"},
    {"split-seed", "N", read_unsigned, AT(split.seed), "of the split alone (default 0)"},
    {"split-by", "auto|sample", read_split_by, AT(split.by),
     "auto: windows by time, a file's rows together"},
    {"balance", NULL, NULL, AT(config.balance), "draw with replacement, each class as often"},
    {"epoch-samples", "N", read_count, AT(config.epoch_samples),
     "such draws in an epoch (default: one per sample)"},
    {"shuffle-block", "N", read_count, AT(config.shuffle_block),
     "shuffle runs of N samples, for disks that seek"},
    {"repeats", "N", read_count, AT(config.repeats),
     "each sample N times in a row, augmented anew"},
    {0},
};

static const option rank_options[] = {
    {"rank", "R", read_int, AT(config.rank), "this process's number, from 0"},
    {"world", "W", read_small_count, AT(config.world), "how many ranks there are (default 1)"},
    {"launcher", NULL, NULL, AT(launcher), "take those two from torchrun, MPI or Slurm"},
    {"tail", "pad|drop|exact", read_tail, AT(config.tail),
     "samples that do not divide among them (default pad)"},
    {"save-state", "FILE", read_text, AT(save_state), "write where the run stopped"},
    {"resume", "FILE", read_text, AT(resume), "go on from there"},
    {0},
};

static const option output_options[] = {
    {"transform", "RECIPE", read_recipe, AT(config.transform),
     "such as \"Resize(256), CenterCrop(224), ToTensor()\""},
    {"view", "NAME=RECIPE", read_view, AT(outputs), "a field for each view, in place of `image`"},
    {"max-recipe-bytes", "N", read_small_count, AT(config.max_recipe_bytes),
     "refuse a longer recipe (default 65536)"},
    {"dtype", "TYPE", read_dtype, AT(config.dtype),
     "u8, u16, f16, bf16 or f32; for arrays any type"},
    {"layout", "nchw|nhwc", read_layout, AT(config.layout), "of images (default nchw)"},
    {"channels", "N", read_int, AT(config.channels), "of images, up to 64 (default 3)"},
    {"range", "LOW:HIGH", read_text, AT(config.range), "the stored values that become 0 and 1"},
    {"device", "DEVICE", read_text, AT(config.device),
     "auto (default), cpu, cuda, cuda:1 or cuda:0,2"},
    {"decode", "host|device|auto", read_text, AT(config.decode),
     "where JPEGs are decoded (default host)"},
    {"host-convert", NULL, NULL, AT(config.host_convert),
     "normalise and cast on the host, even for a GPU"},
    {"manual-copy", NULL, NULL, AT(config.manual_copy),
     "stop at pinned memory; copy nothing to the GPU"},
    {"json", NULL, NULL, AT(json), "print the result as one JSON object"},
    {0},
};

static const option resource_options[] = {
    {"threads", "N", read_small_count, AT(config.threads),
     "workers (default: the cores that it may use)"},
    {"memory", "SIZE", read_size, AT(config.memory), "cap on all host memory, pinned included"},
    {"device-memory", "SIZE", read_size, AT(config.device_memory), "cap on the memory of each GPU"},
    {"slots", "N", read_small_count, AT(config.slots), "batches in the ring (default about 4)"},
    {"device-slots", "N", read_small_count, AT(config.device_slots),
     "batches on each GPU (default 2)"},
    {"seek-cache", "SIZE", read_size_or_off, AT(config.seek_cache),
     "for JPEG seek tables (default up to 1G; 0 is off)"},
    {"cache", "SIZE", read_size_or_zero, AT(config.cache), "for decoded images (default off)"},
    {"index", "FILE", read_another_text, AT(index_files), "start from what 'pinfeed index' saved"},
    {"simd", "scalar|avx2|avx512|neon", read_text, AT(config.simd),
     "instructions (default: the best here)"},
    {"io", "uring|pread", read_text, AT(config.io),
     "how to read files (default: uring if allowed)"},
    {0},
};

/* Stands in for the shared table's, as with --concat there may be several. */
static const option root_options[] = {
    {"root", "DIR", read_another_text, AT(roots), ROOT_HELP},
    {0},
};

static const option image_options[] = {
    {"exact", NULL, NULL, AT(config.exact), "never shrink a JPEG while decoding it"},
    {"exif", "apply|ignore", read_exif, AT(config.ignore_exif),
     "a photo's orientation (default apply)"},
    {"buckets", "SIZES", read_text, AT(config.buckets),
     "batches by aspect ratio: HxW,HxW or a square's side"},
    {"geometry", NULL, NULL, AT(config.geometry), "a field with each sample's matrix and size"},
    {0},
};

static const option mask_options[] = {
    {"masks", "DIR", read_another_text, AT(mask_folders), MASKS_HELP},
    {"mask-dtype", "u8|i32|i64", read_dtype, AT(config.mask_dtype), "of masks (default i64)"},
    {"mask-fill", "N", read_signed, AT(mask_fill),
     "where a mask is padded or turned (default 255)"},
    {"upright-masks", NULL, NULL, AT(config.upright_masks), UPRIGHT_MASKS_HELP},
    {"stored-masks", NULL, NULL, AT(config.stored_masks), STORED_MASKS_HELP},
    {0},
};

static const option field_options[] = {
    {"field", "NAME=COLUMN[:TYPE]", read_another_text, AT(fields),
     "from a column, a shard's member or a sidecar file"},
    {"pair", "NAME=DIR", read_another_text, AT(pairs), "a second image that follows the first"},
    {"boxes", "PATH", read_another_text, AT(boxes), "COCO, YOLO, Pascal VOC or a table"},
    {"max-boxes", "N", read_count, AT(config.max_boxes),
     "in a sample (default: the most there are)"},
    {0},
};

static const option policy_options[] = {
    {"on-error", "fail|skip|replace", read_policy, AT(config.on_error),
     "what becomes of a bad sample (default fail)"},
    {"max-bad-share", "SHARE", read_share_or_off, AT(config.max_bad_share),
     "stop if more of an epoch is bad (default about 10%)"},
    {0},
};

static const option array_options[] = {
    {"labels", "FILE", read_another_text, AT(labels), "one label or target for each sample"},
    {"outputs", "FIELD=KIND", read_output, AT(outputs),
     "`mask`, `boxes` and `points` move; an `array` stays"},
    {"window", "N", read_count, AT(source.window), "cut windows of N steps"},
    {"horizon", "N", read_whole_or_off, AT(source.horizon),
     "steps from a window's last to its target (default 1)"},
    {"time-axis", "N", read_int, AT(source.time_axis), "the axis that counts time (default 0)"},
    {"targets", "FILE", read_another_text, AT(targets),
     "targets of windows, with time on the first axis"},
    {"row-order", "file|date", read_row_order, AT(source.row_order),
     "a table's rows as they stand, or by rising dates"},
    {0},
};

static void check_one_each(const command *self, const char *name, const text_list *list,
                           int sources)
{
    if (list->count && list->count != sources)
        usage_error(self,
                    "give --%s once for each source, in order: there %s %d, and it came %d time%s",
                    name, sources == 1 ? "is" : "are", sources, list->count, plural(list->count));
}

static void check_together(const command *self, const loader_settings *settings)
{
    int sources = 1 + settings->more_paths.count;
    check_one_each(self, "index", &settings->index_files, sources);
    check_one_each(self, "masks", &settings->mask_folders, sources);
    check_one_each(self, "boxes", &settings->boxes, sources);
    check_one_each(self, "labels", &settings->labels, sources);
    check_one_each(self, "targets", &settings->targets, sources);
    if (settings->roots.count > 1)
        check_one_each(self, "root", &settings->roots, sources);
    if (settings->split.end == 0 && (settings->split.stratify || settings->split.seed))
        usage_error(self, "--%s needs --split", settings->split.seed ? "split-seed" : "stratify");
    if (settings->split.end == 0 && settings->split.by)
        usage_error(self, "--split-by needs --split");
    if (settings->config.max_bad_share > 0 && settings->config.on_error == PINFEED_FAIL)
        usage_error(self, "--max-bad-share needs --on-error skip or replace");
    if (settings->config.transform && has_views(settings))
        usage_error(self, "each --view has a whole recipe of its own; leave out --transform");
    if (settings->launcher && (settings->config.rank || settings->config.world))
        usage_error(self, "--launcher sets --rank and --world; give it or them");
}

loader_settings parse_loader_options(const command *self, option_group own, char **arguments)
{
    loader_settings settings = {
        .source = {.size = sizeof settings.source},
        .split = {.size = sizeof settings.split},
        .config = {.size = sizeof settings.config, .device = "auto"},
        .mask_fill = DEFAULT_FILL,
        .epochs = 1,
        .batches = INT64_MAX,
    };
    const option_group groups[] = {
        own,
        {"Batches", batch_options, &settings},
        {"Choosing samples", sampling_options, &settings},
        {"Ranks and resuming", rank_options, &settings},
        {"Output", output_options, &settings},
        {"Resources (a SIZE may end in K, M or G)", resource_options, &settings},
        {"Folders", folder_options, &settings.source},
        {"Manifests", root_options, &settings},
        {"Manifests", manifest_options, &settings.source},
        {"Tables", table_options, &settings.source},
        {"Images", image_options, &settings},
        {"Masks", mask_options, &settings},
        {"Masks", mask_reading_options, &settings.source},
        {"More fields", field_options, &settings},
        {"Limits", limit_options, &settings.config},
        {"Bad samples", policy_options, &settings},
        {"Arrays", array_options, &settings},
        {0},
    };
    parse_options(self, groups, arguments, &settings.path);
    check_together(self, &settings);
    return settings;
}

bool settle_config(const loader_settings *settings, pinfeed_config *config, pinfeed_error *err)
{
    *config = settings->config;
    config->outputs = settings->outputs.items;
    config->output_count = settings->outputs.count;
    if (settings->mask_fill != DEFAULT_FILL)
        config->mask_fill = &settings->mask_fill;
    return !settings->launcher || pinfeed_read_launcher(config, NULL, err) == PINFEED_OK;
}
