#include "progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "figures.h"
#include "text.h"

#define ERASE_LINE "\r\033[K"
#define REDRAW_SECONDS 0.1

static bool is_drawn;

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void progress_show(int64_t done, int64_t total, const char *unit)
{
    static const char full[] = "==============================";
    static double next_draw;

    double now = seconds_now();
    if (now < next_draw)
        return;
    next_draw = now + REDRAW_SECONDS;
    if (!isatty(STDERR_FILENO))
        return;

    int width = sizeof full - 1;
    double share = done < total ? (double)done / (double)total : 1;
    fprintf(stderr, ERASE_LINE "[%-*.*s] %s of %s %s", width, (int)(share * width), full,
            format_count(done).text, format_count(total).text, unit);
    is_drawn = true;
}

void progress_clear(void)
{
    if (is_drawn)
        fputs(ERASE_LINE, stderr);
    is_drawn = false;
}
