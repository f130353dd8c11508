/* What the benchmarks' C programs share. They print one JSON object, or a message and exit. */
#pragma once

#include <pinfeed.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static inline _Noreturn void die(const char *message)
{
    fprintf(stderr, "%s\n", message);
    exit(1);
}

static inline int64_t read_number(const char *text)
{
    char *end;
    int64_t number = strtoll(text, &end, 10);
    if (end == text || *end || number < 0)
        die("an argument is not a whole number");
    return number;
}

static inline double seconds_on(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* getrusage's peak would include the memory of the program that started this one. */
static inline int64_t status_bytes(const char *key)
{
    FILE *status = fopen("/proc/self/status", "r");
    if (!status)
        die("cannot read /proc/self/status");
    char line[256];
    int64_t kibibytes = -1;
    while (fgets(line, sizeof line, status))
        if (strncmp(line, key, strlen(key)) == 0)
            kibibytes = strtoll(line + strlen(key), NULL, 10);
    fclose(status);
    if (kibibytes < 0)
        die("/proc/self/status does not give the resident memory");
    return kibibytes * 1024;
}

/* Returns the samples delivered. */
static inline int64_t drain_epoch(pinfeed_loader *loader)
{
    pinfeed_error err;
    pinfeed_batch *batch;
    pinfeed_status status;
    int64_t samples = 0;
    while ((status = pinfeed_next(loader, NULL, &batch, &err)) == PINFEED_OK) {
        samples += pinfeed_describe_batch(batch)->count;
        pinfeed_release(batch, NULL);
    }
    if (status != PINFEED_END)
        die(err.message);
    return samples;
}

/* Returns once the workers have nothing left to do, with the time at which that came about. They
 * may leave up to a quarter of a deep ring free, so one that has stopped gaining counts as full. */
static inline double wait_until_full(pinfeed_loader *loader)
{
    const double patience = 0.5;
    pinfeed_error err;
    pinfeed_stats stats = {.size = sizeof stats};
    double gained_at = 0;
    for (int ready = -1;; ready = stats.slots_ready) {
        if (pinfeed_get_stats(loader, &stats, &err) != PINFEED_OK)
            die(err.message);
        double now = seconds_on(CLOCK_MONOTONIC);
        gained_at = stats.slots_ready > ready ? now : gained_at;
        int unready = stats.slots - stats.slots_ready;
        if (unready == 0 || (unready < stats.slots / 4 && now - gained_at > patience))
            return gained_at;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
}
