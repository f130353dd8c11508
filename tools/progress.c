#include "progress.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "figures.h"
#include "text.h"

#define ERASE_LINE "\r\033[K"
#define REDRAW_SECONDS 0.1
#define SECONDS_TO_JUDGE 0.3

static bool is_drawn;

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void progress_show(int64_t done, int64_t total, const char *unit)
{
    static const char full[] = "================";
    static double next_draw, start;
    static int64_t done_at_start;
    static const char *last_unit;

    double now = seconds_now();
    if (unit != last_unit || done < done_at_start) {
        last_unit = unit;
        start = now;
        done_at_start = done;
    }
    if (now < next_draw)
        return;
    next_draw = now + REDRAW_SECONDS;
    if (!isatty(STDERR_FILENO))
        return;

    int width = sizeof full - 1;
    double share = done < total ? (double)done / (double)total : 1;
    fprintf(stderr, ERASE_LINE "[%-*.*s] %s of %s %s", width, (int)(share * width), full,
            format_count(done).text, format_count(total).text, unit);
    if (done > done_at_start && now - start >= SECONDS_TO_JUDGE) {
        double rate = (double)(done - done_at_start) / (now - start);
        fprintf(stderr, ", %s a second, %s left", format_number(rate).text,
                format_wait(done < total ? (double)(total - done) / rate : 0).text);
    }
    is_drawn = true;
}

void progress_clear(void)
{
    if (is_drawn)
        fputs(ERASE_LINE, stderr);
    is_drawn = false;
}
