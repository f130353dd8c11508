/* The table, JSON and CSV of `pinfeed h2d`. Each says so if its figures are simulated. */
#include <inttypes.h>
#include <math.h>

#include "../figures.h"
#include "../json.h"
#include "../text.h"
#include "h2d.h"

enum { BAR_WIDTH = 24 };

static bool uses(const h2d_row *row, int gpu)
{
    return row->trial.together || row->trial.gpu == gpu;
}

/* Of the limit of the links that it used; NaN if one of them is unknown. */
static double link_share(const h2d_report *report, const h2d_row *row)
{
    double limit = 0;
    for (int gpu = 0; gpu < report->gpu_count; gpu++) {
        double own = pinfeed_link_gpu(report->link, gpu)->pcie_bytes_per_second;
        if (uses(row, gpu))
            limit += own > 0 ? own : NAN;
    }
    return row->result.bytes_per_second / limit;
}

static void print_card(const pinfeed_gpu_info *gpu)
{
    printf("GPU %d: ", gpu->device);
    print_text(stdout, gpu->name);
    printf(", %s, driver for CUDA %d.%d\n", format_bytes((double)gpu->memory_bytes).text,
           gpu->driver_version / 1000, gpu->driver_version % 1000 / 10);
    if (gpu->pcie_bytes_per_second == 0) {
        puts("Its PCIe link is unknown.");
        return;
    }
    printf("PCIe %d.0 x%d, which carries at most %.1f GB/s", gpu->pcie_generation, gpu->pcie_width,
           gpu->pcie_bytes_per_second / 1e9);
    if (gpu->max_pcie_generation > gpu->pcie_generation || gpu->max_pcie_width > gpu->pcie_width)
        printf("; the card supports %d.0 x%d", gpu->max_pcie_generation, gpu->max_pcie_width);
    puts(".");
}

static void print_row(const h2d_report *report, const h2d_row *row, double fastest)
{
    const pinfeed_link_result *result = &row->result;
    double spread = result->most_bytes_per_second - result->least_bytes_per_second;
    double share = link_share(report, row);
    printf("%-10s%c %9s %9s %8.2f %6.1f%% ", h2d_method_names[row->trial.method],
           result->lacked_huge_pages ? '*' : ' ', format_bytes((double)row->trial.bytes).text,
           format_seconds(result->seconds).text, result->bytes_per_second / 1e9,
           100 * spread / result->bytes_per_second);
    if (isnan(share))
        printf("%5s", "-");
    else
        printf("%4.0f%%", 100 * share);
    int length = (int)(BAR_WIDTH * result->bytes_per_second / fastest + 0.5);
    for (int i = 0; i < length; i++)
        fputs(i ? "#" : "  #", stdout);
    putchar('\n');
}

/* Prints the rows from `first` that are about the same GPUs, and returns the one after them. */
static const h2d_row *print_group(const h2d_report *report, const h2d_row *first)
{
    const h2d_row *end = first;
    double fastest = 0;
    for (; end < report->rows + report->row_count && end->trial.gpu == first->trial.gpu &&
           end->trial.together == first->trial.together;
         end++)
        fastest = end->result.bytes_per_second > fastest ? end->result.bytes_per_second : fastest;

    if (first->trial.together)
        printf("All %d GPUs together%s\n", report->gpu_count,
               report->simulated ? " (simulated)" : "");
    else
        print_card(pinfeed_link_gpu(report->link, first->trial.gpu));
    printf("\n%-11s %9s %9s %8s %7s %5s\n", "method", "size", "latency", "GB/s", "spread", "link");
    for (const h2d_row *row = first; row < end; row++)
        print_row(report, row, fastest);
    putchar('\n');
    return end;
}

void h2d_print_table(const h2d_report *report)
{
    const h2d_row *end = report->rows + report->row_count;
    if (report->simulated)
        puts("These figures are simulated: the driver is a double, and no GPU was used.\n");
    for (const h2d_row *row = report->rows; row < end;)
        row = print_group(report, row);
    puts("Figures are medians, and latency is that of one whole copy. Spread is from the worst\n"
         "repeat to the best. Link is the share of the PCIe limit that was reached.");

    bool lacked_huge_pages = false;
    for (const h2d_row *row = report->rows; row < end; row++)
        lacked_huge_pages |= row->result.lacked_huge_pages;
    if (lacked_huge_pages)
        puts("* The system gave ordinary pages; see /sys/kernel/mm/transparent_hugepage/enabled.");
}

static void json_known(json *out, const char *key, double value)
{
    json_number(out, key, value > 0 ? value : NAN);
}

static void json_card(json *out, const pinfeed_gpu_info *gpu)
{
    json_object(out, NULL);
    json_integer(out, "device", gpu->device);
    json_string(out, "name", gpu->name);
    json_string(out, "bus_id", gpu->bus_id);
    json_unsigned(out, "memory_bytes", gpu->memory_bytes);
    json_integer(out, "driver_version", gpu->driver_version);
    json_known(out, "pcie_generation", gpu->pcie_generation);
    json_known(out, "pcie_width", gpu->pcie_width);
    json_known(out, "max_pcie_generation", gpu->max_pcie_generation);
    json_known(out, "max_pcie_width", gpu->max_pcie_width);
    json_known(out, "pcie_bytes_per_second", gpu->pcie_bytes_per_second);
    json_end(out);
}

static void json_row(json *out, const h2d_report *report, const h2d_row *row)
{
    json_object(out, NULL);
    json_array(out, "devices");
    for (int gpu = 0; gpu < report->gpu_count; gpu++) {
        if (uses(row, gpu))
            json_integer(out, NULL, pinfeed_link_gpu(report->link, gpu)->device);
    }
    json_end(out);
    json_string(out, "method", h2d_method_names[row->trial.method]);
    json_integer(out, "bytes", row->trial.bytes);
    json_number(out, "seconds", row->result.seconds);
    json_number(out, "bytes_per_second", row->result.bytes_per_second);
    json_number(out, "least_bytes_per_second", row->result.least_bytes_per_second);
    json_number(out, "most_bytes_per_second", row->result.most_bytes_per_second);
    json_number(out, "link_share", link_share(report, row));
    json_bool(out, "lacked_huge_pages", row->result.lacked_huge_pages);
    json_end(out);
}

void h2d_print_json(const h2d_report *report)
{
    json out = {.file = stdout};
    json_object(&out, NULL);
    json_bool(&out, "simulated", report->simulated);
    json_array(&out, "gpus");
    for (int gpu = 0; gpu < report->gpu_count; gpu++)
        json_card(&out, pinfeed_link_gpu(report->link, gpu));
    json_end(&out);
    json_array(&out, "results");
    for (int i = 0; i < report->row_count; i++)
        json_row(&out, report, &report->rows[i]);
    json_end(&out);
    json_end(&out);
}

/* No cell holds free text, so none needs quotes. */
void h2d_print_csv(const h2d_report *report)
{
    puts("device,method,bytes,seconds,bytes_per_second,least_bytes_per_second,"
         "most_bytes_per_second,link_share,lacked_huge_pages,simulated");
    for (const h2d_row *row = report->rows; row < report->rows + report->row_count; row++) {
        const pinfeed_link_result *result = &row->result;
        if (row->trial.together)
            fputs("all", stdout);
        else
            printf("%d", pinfeed_link_gpu(report->link, row->trial.gpu)->device);
        printf(",%s,%" PRId64 ",%.9f,%.0f,%.0f,%.0f,", h2d_method_names[row->trial.method],
               row->trial.bytes, result->seconds, result->bytes_per_second,
               result->least_bytes_per_second, result->most_bytes_per_second);
        if (!isnan(link_share(report, row)))
            printf("%.4f", link_share(report, row));
        printf(",%s,%s\n", result->lacked_huge_pages ? "true" : "false",
               report->simulated ? "true" : "false");
    }
}
