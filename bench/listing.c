/* The time and the resident memory that opening a folder source takes. */
#include "probe.h"

#include <inttypes.h>

int main(int argc, char **argv)
{
    if (argc != 2 && argc != 3)
        die("usage: listing FOLDER [BOXES]");
    int64_t before = status_bytes("VmRSS:");
    double start = seconds_on(CLOCK_MONOTONIC);
    pinfeed_error err;
    pinfeed_source_options options = {sizeof options, .boxes = argv[2]};
    pinfeed_source *source = pinfeed_source_folder(argv[1], &options, &err);
    if (!source)
        die(err.message);
    double seconds = seconds_on(CLOCK_MONOTONIC) - start;
    printf("{\"files\": %" PRId64 ", \"seconds\": %f, \"peak_bytes\": %" PRId64 "}\n",
           pinfeed_source_count(source), seconds, status_bytes("VmHWM:") - before);
    pinfeed_source_close(source);
    return 0;
}
