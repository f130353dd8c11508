/* Large sliding windows from memory, against memcpy of as many bytes on as many threads. */
#include "probe.h"

#include <pthread.h>
#include <string.h>

enum { FEATURES = 500, STEPS = 100, SERIES = 2130, WINDOW = 60 };
enum { WINDOWS = STEPS - WINDOW, MAX_THREADS = 1024 };

static const size_t step_bytes = sizeof(float) * FEATURES * SERIES;
static const size_t window_bytes = step_bytes * WINDOW;

typedef struct share {
    const char *from;
    char *to;
    size_t bytes;
} share;

/* One call for each window, which is memcpy's best case: a real window is 500 separate runs. */
static void *copy_share(void *argument)
{
    const share *mine = argument;
    for (size_t window = 0; window < WINDOWS; window++) {
        memcpy(mine->to, mine->from + window * step_bytes, mine->bytes);
        __asm__ volatile("" ::: "memory"); /* or the compiler may keep only the last copy */
    }
    return NULL;
}

static double memcpy_rate(const char *series, char *target, int threads)
{
    pthread_t ids[MAX_THREADS];
    share shares[MAX_THREADS];
    size_t bytes = window_bytes / (size_t)threads;
    double start = seconds_on(CLOCK_MONOTONIC);
    for (int i = 0; i < threads; i++) {
        shares[i] = (share){series + (size_t)i * bytes, target + (size_t)i * bytes, bytes};
        if (pthread_create(&ids[i], NULL, copy_share, &shares[i]) != 0)
            die("cannot start a thread");
    }
    for (int i = 0; i < threads; i++)
        pthread_join(ids[i], NULL);
    return (double)window_bytes * WINDOWS / (seconds_on(CLOCK_MONOTONIC) - start);
}

/* The ring is full at both ends of the timing, so the work in between is exactly one epoch's. */
static double loader_rate(pinfeed_loader *loader)
{
    double start = seconds_on(CLOCK_MONOTONIC);
    if (drain_epoch(loader) != WINDOWS)
        die("the loader gave the wrong number of windows");
    return (double)window_bytes * WINDOWS / (wait_until_full(loader) - start);
}

static pinfeed_loader *open_windows(const void *series, int threads)
{
    pinfeed_error err;
    int64_t shape[] = {FEATURES, STEPS, SERIES};
    pinfeed_array *array = pinfeed_array_wrap(series, PINFEED_F32, 3, shape, NULL, &err);
    if (!array)
        die(err.message);
    pinfeed_array_field field = {.size = sizeof field, .name = "x", .array = array, .axis = 1};
    pinfeed_array_options options = {.size = sizeof options, .window = WINDOW};
    pinfeed_source *source = pinfeed_source_arrays(&field, 1, &options, &err);
    if (!source)
        die(err.message);
    pinfeed_config config = {
        .size = sizeof config, .batch_size = 1, .shuffle = true, .threads = threads};
    pinfeed_loader *loader = pinfeed_open(source, &config, &err);
    if (!loader)
        die(err.message);
    pinfeed_source_close(source);
    pinfeed_array_close(array);
    return loader;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        die("usage: windows THREADS ROUNDS");
    int64_t threads = read_number(argv[1]);
    int64_t rounds = read_number(argv[2]);
    if (threads < 1 || threads > MAX_THREADS)
        die("THREADS must be from 1 to 1024");

    char *series = malloc(step_bytes * STEPS);
    char *target = malloc(window_bytes);
    if (!series || !target)
        die("out of memory");
    memset(series, 1, step_bytes * STEPS);
    memset(target, 1, window_bytes);
    pinfeed_loader *loader = open_windows(series, (int)threads);
    wait_until_full(loader);

    printf("{\"window_bytes\": %zu, \"bytes_per_second\": [", window_bytes);
    for (int64_t round = 0; round < rounds; round++) {
        double theirs = memcpy_rate(series, target, (int)threads);
        double ours = loader_rate(loader);
        printf("%s{\"memcpy\": %.0f, \"pinfeed\": %.0f}", round ? ", " : "", theirs, ours);
    }
    puts("]}");

    pinfeed_close(loader);
    free(target);
    free(series);
    return 0;
}
