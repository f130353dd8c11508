/* pinfeed index: saves a dataset's listing and seek tables. */
#include <signal.h>

#include "dataset.h"
#include "figures.h"
#include "files/pending_file.h"
#include "files/replacing.h"
#include "json.h"
#include "progress.h"
#include "signals.h"

typedef struct index_settings {
    const char *out;
    pinfeed_source_options source;
    pinfeed_index_options index;
    bool json;
} index_settings;

#define AT(member) offsetof(index_settings, member)

static const option index_options[] = {
    {"out", "FILE", read_text, AT(out), "the index to write"},
    {"threads", "N", read_small_count, AT(index.threads),
     "workers (default: the cores that it may use)"},
    {"json", NULL, NULL, AT(json), "print the result as one JSON object"},
    {0},
};

static volatile sig_atomic_t caught;

static void remember_signal(int number)
{
    caught = number;
}

/* Stopping by way of the library lets it remove what it has written. */
static bool show_progress(void *user, int64_t done, int64_t total)
{
    (void)user;
    progress_show(done, total, "files");
    return !caught;
}

static void print_json(const index_settings *settings, const pinfeed_index_summary *summary,
                       double seconds)
{
    json out = {.file = stdout};
    json_object(&out, NULL);
    json_string(&out, "path", settings->out);
    json_integer(&out, "files", summary->files);
    json_integer(&out, "tables", summary->tables);
    json_unsigned(&out, "file_bytes", summary->file_bytes);
    json_unsigned(&out, "table_bytes", summary->table_bytes);
    json_unsigned(&out, "index_bytes", summary->index_bytes);
    json_number(&out, "seconds", seconds);
    json_end(&out);
}

static void print_summary(const index_settings *settings, const pinfeed_index_summary *summary,
                          double seconds)
{
    printf("Read %s file%s (%s) in %s, and made %s seek table%s (%s).\nWrote %s to ",
           format_count(summary->files).text, plural(summary->files),
           format_bytes((double)summary->file_bytes).text, format_seconds(seconds).text,
           format_count(summary->tables).text, plural(summary->tables),
           format_bytes((double)summary->table_bytes).text,
           format_bytes((double)summary->index_bytes).text);
    print_text(stdout, settings->out);
    putchar('\n');
}

static int run_index(char **arguments)
{
    index_settings settings = {
        .source = {.size = sizeof settings.source},
        .index = {.size = sizeof settings.index, .progress = show_progress},
    };
    const char *path;
    const option_group groups[] = {
        {"Options", index_options, &settings},
        {"Folders", folder_options, &settings.source},
        {"Manifests", manifest_options, &settings.source},
        {"Tables", table_options, &settings.source},
        {0},
    };
    parse_options(&index_command, groups, arguments, &path);
    if (!settings.out)
        usage_error(&index_command, "index needs --out FILE");

    double start = seconds_now();
    pinfeed_error err;
    pinfeed_source *source = open_source(path, &settings.source, &err);
    if (!source)
        return report_error(&err);

    /* The other half of the rule is the library's: it replaces nothing but an index. */
    loader_settings inputs = {.path = path, .source = settings.source};
    if (!spares_dataset(settings.out, &(result_kind){.option = "--out"}, &inputs, source)) {
        pinfeed_source_close(source);
        return EXIT_USAGE;
    }
    remove_abandoned_beside(settings.out);
    catch_stop_signals(remember_signal);
    pinfeed_index_summary summary = {.size = sizeof summary};
    pinfeed_status status =
        pinfeed_index_write(source, settings.out, &settings.index, &summary, &err);
    pinfeed_source_close(source);
    progress_clear();
    if (caught)
        die_by_signal(caught);
    if (status != PINFEED_OK)
        return report_error(&err);
    (settings.json ? print_json : print_summary)(&settings, &summary, seconds_now() - start);
    return EXIT_DONE;
}

const command index_command = {
    .name = "index",
    .summary = "Save a dataset's listing and seek tables, for a fast start",
    .arguments = "SOURCE --out FILE [options]",
    .details = "Reads every image once, and saves the listing and the JPEG seek tables. With\n"
               "--index FILE, a later run starts at once and decodes at full speed from its first\n"
               "epoch. The images are not changed.",
    .run = run_index,
};
