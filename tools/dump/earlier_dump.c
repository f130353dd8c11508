#include "earlier_dump.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "npy.h"

enum { NS_PER_MS = 1000000, MOST_SECONDS_APART = 2 };

struct timespec time_for_dump(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    now.tv_nsec -= now.tv_nsec % NS_PER_MS;
    return now;
}

/* Whether it comes from time_for_dump, and is not merely when some writing ended. */
static bool was_set(struct timespec time)
{
    return time.tv_nsec % NS_PER_MS == 0;
}

/* The files of a copy, or of a dump by 0.1, are only close in time. */
static bool were_written_together(struct timespec list, struct timespec array)
{
    double apart =
        difftime(array.tv_sec, list.tv_sec) + (double)(array.tv_nsec - list.tv_nsec) / 1e9;
    return fabs(apart) <= (was_set(list) ? 0 : MOST_SECONDS_APART);
}

typedef struct listed_sample {
    int64_t epoch, position;
    int64_t rank; /* -1 if the line does not say */
    bool has_path;
} listed_sample;

static bool read_line(FILE *list, listed_sample *sample)
{
    char line[256]; /* enough to reach the path's first character */
    if (!fgets(line, sizeof line, list))
        return false;
    char padded[sizeof "false"];
    *sample = (listed_sample){.rank = -1, .has_path = strstr(line, "\"path\": \"") != NULL};
    int found = sscanf(line,
                       "{\"epoch\": %19" SCNd64 ", \"batch\": %*[0-9], \"position\": %19" SCNd64
                       ", \"index\": %*[0-9], \"padded\": %5[a-z], \"replaced\": %*[a-z]"
                       ", \"rank\": %10" SCNd64,
                       &sample->epoch, &sample->position, padded, &sample->rank);
    if (found < 3 || sample->position < 0)
        return false;
    for (int last = strchr(line, '\n') ? '\n' : 0; last != '\n' && last != EOF;)
        last = getc(list);
    return true;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return b == 0 ? a : common_divisor(b, a % b);
}

earlier_dump read_earlier_dump(FILE *list)
{
    struct stat status;
    if (fstat(fileno(list), &status) != 0)
        return (earlier_dump){0};
    int64_t rows = 0;
    int64_t step = 0; /* between positions */
    listed_sample last = {0};
    for (; ungetc(getc(list), list) != EOF; rows++) {
        listed_sample sample;
        if (!read_line(list, &sample))
            return (earlier_dump){0};
        if (rows > 0 && sample.epoch == last.epoch)
            step = common_divisor(step, imaxabs(sample.position - last.position));
        last = sample;
    }
    /* 0.1 did not write the rank, but took the positions rank, rank + world, and so on. */
    if (last.rank < 0)
        last.rank = step > 1 && !was_set(status.st_mtim) ? last.position % step : 0;
    return (earlier_dump){!ferror(list), last.has_path, rows, last.rank, status.st_mtim};
}

bool is_array_of(const earlier_dump *dump, FILE *array)
{
    struct stat status;
    return dump->exists && fstat(fileno(array), &status) == 0 &&
           were_written_together(dump->written, status.st_mtim) &&
           npy_read_rows(array) == dump->rows;
}
