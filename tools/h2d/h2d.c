/* pinfeed h2d: how fast bytes get from the host to the GPUs. */
#include "h2d.h"

#include <stdlib.h>
#include <string.h>

#include "../figures.h"
#include "../options.h"
#include "../progress.h"

const char *const h2d_method_names[H2D_METHODS] = {
    [PINFEED_LINK_PAGEABLE] = "pageable",
    [PINFEED_LINK_PINNED] = "pinned",
    [PINFEED_LINK_REGISTERED] = "registered",
    [PINFEED_LINK_HUGE_PAGES] = "huge-pages",
    [PINFEED_LINK_RING] = "ring",
    [PINFEED_LINK_RING_BUSY] = "ring-busy",
};

typedef struct settings {
    const char *device;
    value_list sizes, methods;
    int repeats;
    bool json, csv;
} settings;

static const char *read_method(const char *text, void *value)
{
    for (int method = 0; method < H2D_METHODS; method++) {
        if (strcmp(text, h2d_method_names[method]) == 0) {
            *(int64_t *)value = method;
            return NULL;
        }
    }
    return "some of pageable, pinned, registered, huge-pages, ring and ring-busy";
}

static const char *read_methods(const char *text, void *value)
{
    return read_list(text, value, read_method);
}

static const option options[] = {
    {"device", "cuda[:N,...]", read_text, offsetof(settings, device), "the GPUs (default: all)"},
    {"sizes", "SIZE,...", read_size_list, offsetof(settings, sizes),
     "of one copy (default: 4K,64K,1M,16M,128M)"},
    {"methods", "NAME,...", read_methods, offsetof(settings, methods), "(default: all)"},
    {"repeats", "N", read_small_count, offsetof(settings, repeats),
     "timings for each median (default: 9)"},
    {"json", NULL, NULL, offsetof(settings, json), "print one JSON object"},
    {"csv", NULL, NULL, offsetof(settings, csv), "print comma-separated values"},
    {0},
};

static bool list_trials(h2d_report *report, const settings *asked)
{
    int groups = report->gpu_count + (report->gpu_count > 1);
    int group_rows = asked->methods.count * asked->sizes.count;
    report->row_count = groups * group_rows;
    report->rows = calloc(report->row_count, sizeof *report->rows);
    for (int i = 0; report->rows && i < report->row_count; i++) {
        bool together = i / group_rows == report->gpu_count;
        report->rows[i].trial = (pinfeed_link_trial){
            .size = sizeof(pinfeed_link_trial),
            .method =
                (pinfeed_link_method)asked->methods.items[i % group_rows / asked->sizes.count],
            .gpu = together ? 0 : i / group_rows,
            .together = together,
            .repeats = asked->repeats,
            .bytes = asked->sizes.items[i % asked->sizes.count],
        };
        report->rows[i].result.size = sizeof(pinfeed_link_result);
    }
    return report->rows != NULL;
}

static int measure(pinfeed_link *link, const h2d_report *report)
{
    pinfeed_error err;
    for (int i = 0; i < report->row_count; i++) {
        h2d_row *row = &report->rows[i];
        progress_show(i, report->row_count, "trials");
        if (pinfeed_link_measure(link, &row->trial, &row->result, &err) == PINFEED_OK)
            continue;
        progress_clear();
        complain("%s, %s: %s", h2d_method_names[row->trial.method],
                 format_bytes((double)row->trial.bytes).text, err.message);
        return err.status == PINFEED_ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
    }
    progress_clear();
    return EXIT_DONE;
}

static int run(char **arguments)
{
    settings asked = {.sizes = {5, {4 << 10, 64 << 10, 1 << 20, 16 << 20, 128 << 20}}};
    for (; asked.methods.count < H2D_METHODS; asked.methods.count++)
        asked.methods.items[asked.methods.count] = asked.methods.count;
    parse_options(&h2d_command, (option_group[]){{"Options", options, &asked}, {0}}, arguments,
                  NULL);
    if (asked.json && asked.csv)
        usage_error(&h2d_command, "--json and --csv do not go together");

    pinfeed_error err;
    pinfeed_link *link = pinfeed_link_open(asked.device, &err);
    if (!link)
        return report_error(&err);
    h2d_report report = {.link = link, .simulated = pinfeed_link_gpu(link, 0)->simulated};
    while (pinfeed_link_gpu(link, report.gpu_count))
        report.gpu_count++;

    int status = EXIT_FAILED;
    if (list_trials(&report, &asked))
        status = measure(link, &report);
    else
        complain("out of memory");
    if (status == EXIT_DONE)
        (asked.json ? h2d_print_json : asked.csv ? h2d_print_csv : h2d_print_table)(&report);
    free(report.rows);
    pinfeed_link_close(link);
    return status;
}

const command h2d_command = {
    .name = "h2d",
    .summary = "Measure bandwidth and latency from the host to the GPUs",
    .arguments = "[options]",
    .details = "Times copies to each GPU alone and to all together, and checks the bytes that\n"
               "arrive. The methods are:\n"
               "  pageable    from ordinary memory\n"
               "  pinned      from memory that the driver allocates\n"
               "  registered  from ordinary memory that is pinned afterwards\n"
               "  huge-pages  the same on huge pages, as a loader's slots are\n"
               "  ring        batch after batch through a loader\n"
               "  ring-busy   the same while the compute stream is busy 3/4 of the time",
    .run = run,
};
