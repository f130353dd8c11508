#include "tests/lib/cuda/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

feed run;

void start_double(double_settings settings)
{
    const char *first;
    cr_assert_eq(double_breaches(&first), 0, "%s", first);
    settings.collect = true;
    double_reset(&settings);
    trainer_close();
    alarm(120);
}

void start_double_plainly(void)
{
    start_double((double_settings){0});
}

static bool is_clean(const char **first)
{
    double_check_thread();
    double_check_leaks();
    trainer_close();
    return double_breaches(first) == 0;
}

void assert_clean(void)
{
    const char *first;
    cr_assert(is_clean(&first), "%s", first);
}

void abort_unless_clean(void)
{
    const char *first;
    if (is_clean(&first))
        return;
    fprintf(stderr, "driver double: %s\n", first);
    abort();
}

void open_run(pinfeed_source *source, pinfeed_config config, int batches)
{
    cr_assert(feed_open(&run, source, config, batches), "%s", run.err.message);
}

pinfeed_stats stats_of(pinfeed_loader *loader)
{
    pinfeed_stats stats = {.size = sizeof stats};
    pinfeed_error err;
    cr_assert_eq(pinfeed_get_stats(loader, &stats, &err), PINFEED_OK, "%s", err.message);
    return stats;
}
