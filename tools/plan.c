/* pinfeed plan: the memory that a loader would take. */
#include <stdlib.h>
#include <string.h>

#include "dataset.h"
#include "figures.h"
#include "json.h"

#define NOT_COUNTED "the CUDA context, the model, and the program's own code and data"

typedef struct plan_settings {
    value_list batch_sizes, dtypes;
} plan_settings;

/* One pair of batch size and type, and what came of planning it. */
typedef struct trial {
    int64_t batch_size;
    pinfeed_dtype dtype;
    pinfeed_memory_plan plan;
    pinfeed_error err; /* PINFEED_OK, or why there is no plan */
} trial;

static const char *const kind_names[] = {
    [PINFEED_MEMORY_HOST] = "host",
    [PINFEED_MEMORY_PINNED] = "pinned",
    [PINFEED_MEMORY_DEVICE] = "device",
};

static const char *read_dtype_list(const char *text, void *value)
{
    return read_list(text, value, read_dtype_number);
}

static const option plan_options[] = {
    {"batch", "N,...", read_count_list, offsetof(plan_settings, batch_sizes),
     "samples in a batch (default 64)"},
    {"dtype", "TYPE,...", read_dtype_list, offsetof(plan_settings, dtypes),
     "u8, u16, f16, bf16 or f32; for arrays any type"},
    {0},
};

static bool works(const trial *each)
{
    return each->err.status == PINFEED_OK;
}

/* The rest of `host_bytes` is only a cap. */
static uint64_t host_bytes_at_open(const pinfeed_memory_plan *plan)
{
    uint64_t bytes = 0;
    for (int i = 0; i < plan->item_count; i++) {
        if (plan->items[i].kind != PINFEED_MEMORY_DEVICE && !plan->items[i].on_demand)
            bytes += plan->items[i].bytes;
    }
    return bytes;
}

/* ---- Text ---- */

static void print_line(const char *name, double bytes, const char *note)
{
    printf("%-26s %10s%s%s\n", name, format_bytes(bytes).text, *note ? "  " : "", note);
}

static void print_group(const pinfeed_memory_plan *plan, bool on_demand, const char *heading)
{
    for (const pinfeed_plan_item *item = plan->items; item < plan->items + plan->item_count;
         item++) {
        if (item->on_demand != on_demand)
            continue;
        char name[64];
        snprintf(name, sizeof name, "  %s", item->name);
        fputs(heading, stdout);
        heading = "";
        print_line(name, (double)item->bytes, kind_names[item->kind]);
    }
}

static void print_items(const trial *only)
{
    const pinfeed_memory_plan *plan = &only->plan;
    printf("Batches of %s, on %d thread%s, in a ring of %d", format_count(only->batch_size).text,
           plan->threads, plural(plan->threads), plan->slots);
    if (plan->device_bytes > 0)
        printf(", with %d on %s GPU", plan->device_slots, plan->device_count > 1 ? "each" : "the");
    puts("\n");
    print_group(plan, false, "Taken at open\n");
    print_group(plan, true, "Only caps: taken if the images need it\n");
    putchar('\n');
    print_line("Host at open", (double)host_bytes_at_open(plan), "pinned included");
    print_line("Host at most", (double)plan->host_bytes, "if every cap were reached");
    print_line("Pinned", (double)plan->pinned_bytes, "");
    print_line("Device", (double)plan->device_bytes, plan->device_count > 1 ? "over all GPUs" : "");
    print_line("Whole dataset", plan->dataset_bytes, "if it were kept on the device instead");
}

static void print_table(const trial *trials, int count)
{
    printf("%8s  %-7s %12s %12s %11s %11s %14s\n", "Batch", "Type", "Host at open", "Host at most",
           "Pinned", "Device", "Whole dataset");
    for (const trial *each = trials; each < trials + count; each++) {
        const pinfeed_memory_plan *plan = &each->plan;
        printf("%8s  %-7s ", format_count(each->batch_size).text,
               each->dtype ? pinfeed_dtype_name(each->dtype) : "default");
        if (works(each))
            printf("%12s %12s %11s %11s %14s\n",
                   format_bytes((double)host_bytes_at_open(plan)).text,
                   format_bytes((double)plan->host_bytes).text,
                   format_bytes((double)plan->pinned_bytes).text,
                   format_bytes((double)plan->device_bytes).text,
                   format_bytes(plan->dataset_bytes).text);
        else
            printf("%s\n", each->err.message);
    }
    puts(
        "\nHost includes pinned. Whole dataset: what it would take if kept on the device instead.");
}

static void print_text_report(const trial *trials, int count)
{
    if (count == 1)
        print_items(trials);
    else
        print_table(trials, count);
    puts("\nNot counted: " NOT_COUNTED ".");
}

/* ---- JSON ---- */

static void write_trial(json *out, const trial *each)
{
    const pinfeed_memory_plan *plan = &each->plan;
    json_integer(out, "batch_size", each->batch_size);
    json_string(out, "dtype", pinfeed_dtype_name(each->dtype));
    if (!works(each)) {
        json_string(out, "error", each->err.message);
        return;
    }
    json_unsigned(out, "pinned_bytes", plan->pinned_bytes);
    json_unsigned(out, "device_bytes", plan->device_bytes);
    json_unsigned(out, "host_bytes", plan->host_bytes);
    json_unsigned(out, "host_bytes_at_open", host_bytes_at_open(plan));
    json_number(out, "dataset_bytes", plan->dataset_bytes);
    json_integer(out, "device_count", plan->device_count);
    json_integer(out, "threads", plan->threads);
    json_integer(out, "slots", plan->slots);
    json_integer(out, "device_slots", plan->device_slots);
    json_array(out, "items");
    for (int i = 0; i < plan->item_count; i++) {
        json_object(out, NULL);
        json_string(out, "name", plan->items[i].name);
        json_string(out, "kind", kind_names[plan->items[i].kind]);
        json_unsigned(out, "bytes", plan->items[i].bytes);
        json_bool(out, "on_demand", plan->items[i].on_demand);
        json_end(out);
    }
    json_end(out);
}

static const trial *first_that_works(const trial *trials, int count)
{
    for (int i = 0; i < count; i++)
        if (works(&trials[i]))
            return &trials[i];
    return NULL;
}

/* The top level has the same keys with a table as without, so a script need not tell them apart. */
static void print_json_report(const trial *trials, int count)
{
    json out = {.file = stdout};
    json_object(&out, NULL);
    write_trial(&out, first_that_works(trials, count));
    json_string(&out, "not_counted", NOT_COUNTED);
    if (count > 1) {
        json_array(&out, "table");
        for (int i = 0; i < count; i++) {
            json_object(&out, NULL);
            write_trial(&out, &trials[i]);
            json_end(&out);
        }
        json_end(&out);
    }
    json_end(&out);
}

/* ---- Planning ---- */

static void plan_all(const pinfeed_source *source, pinfeed_config config, const plan_settings *own,
                     trial *trials)
{
    trial *each = trials;
    for (int size = 0; size < own->batch_sizes.count; size++) {
        for (int type = 0; type < own->dtypes.count; type++, each++) {
            config.batch_size = each->batch_size = own->batch_sizes.items[size];
            config.dtype = each->dtype = (pinfeed_dtype)own->dtypes.items[type];
            each->plan.size = sizeof each->plan;
            each->err.status = pinfeed_plan(source, &config, &each->plan, &each->err);
        }
    }
}

/* A pair that fails is only a row of the table, unless they all do. */
static int report(const trial *trials, int count, const loader_settings *settings)
{
    const trial *first = first_that_works(trials, count);
    if (!first)
        return report_error(&trials[0].err);
    if (first->plan.device_count == 0 && strcmp(settings->config.device, "auto") == 0)
        complain("warning: no GPU can be had here, so this plan is for the cpu; "
                 "--device cuda plans for one");
    (settings->json ? print_json_report : print_text_report)(trials, count);
    return EXIT_DONE;
}

static int run_plan(char **arguments)
{
    plan_settings own = {.batch_sizes = {1, {64}}, .dtypes = {1, {PINFEED_DTYPE_DEFAULT}}};
    loader_settings settings = parse_loader_options(
        &plan_command, (option_group){"A list gives a table", plan_options, &own}, arguments);

    pinfeed_error err;
    pinfeed_config config;
    if (!settle_config(&settings, &config, &err))
        return report_error(&err);
    pinfeed_source *source = open_dataset(&settings, &err);
    if (!source)
        return report_error(&err);
    int count = own.batch_sizes.count * own.dtypes.count;
    trial *trials = allocated(calloc((size_t)count, sizeof *trials));
    plan_all(source, config, &own, trials);
    pinfeed_source_close(source);
    int status = report(trials, count, &settings);
    free(trials);
    return status;
}

const command plan_command = {
    .name = "plan",
    .summary = "Show the memory that a loader would take",
    .arguments = "SOURCE [options]",
    .details =
        "Shows the most host, pinned and device memory that a loader with these options would\n"
        "take, without taking it. --device cuda plans for a GPU even where there is none.",
    .run = run_plan,
};
