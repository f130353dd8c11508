/* A loader's memory as the kernel sees it, epoch by epoch, and its CPU time once it is left idle.
 */
#include "probe.h"

#include <inttypes.h>
#include <unistd.h>

enum { IDLE_SECONDS = 2 };

static double idle_cpu_seconds(pinfeed_loader *loader)
{
    wait_until_full(loader);
    double before = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    sleep(IDLE_SECONDS);
    return seconds_on(CLOCK_PROCESS_CPUTIME_ID) - before;
}

int main(int argc, char **argv)
{
    if (argc != 6)
        die("usage: resident FOLDER RECIPE THREADS EPOCHS BUDGET_BYTES");
    int64_t epochs = read_number(argv[4]);
    pinfeed_config config = {.size = sizeof config,
                             .shuffle = true,
                             .transform = argv[2],
                             .threads = (int)read_number(argv[3]),
                             .memory = read_number(argv[5])};

    pinfeed_error err;
    pinfeed_source *photos = pinfeed_source_folder(argv[1], NULL, &err);
    if (!photos)
        die(err.message);
    pinfeed_memory_plan plan = {.size = sizeof plan};
    if (pinfeed_plan(photos, &config, &plan, &err) != PINFEED_OK)
        die(err.message);
    pinfeed_loader *loader = pinfeed_open(photos, &config, &err);
    if (!loader)
        die(err.message);

    printf("{\"planned_bytes\": %" PRIu64 ", \"resident_bytes\": [", plan.host_bytes);
    for (int64_t epoch = 0; epoch < epochs; epoch++) {
        drain_epoch(loader);
        printf("%s%" PRId64, epoch ? ", " : "", status_bytes("VmRSS:"));
    }
    printf("], \"peak_bytes\": %" PRId64, status_bytes("VmHWM:"));
    if (epochs > 1) /* one epoch is for huge photos, whose ring takes long to fill */
        printf(", \"idle_seconds\": %d, \"idle_cpu_seconds\": %f", IDLE_SECONDS,
               idle_cpu_seconds(loader));
    puts("}");

    pinfeed_close(loader);
    pinfeed_source_close(photos);
    return 0;
}
