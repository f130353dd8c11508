#include "figures.h"

#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>

#include "command.h"

static figure three_digits(double value, const char *unit)
{
    figure result;
    int decimals = value < 9.995 ? 2 : value < 99.95 ? 1 : 0;
    snprintf(result.text, sizeof result.text, "%.*f%s%s", decimals, value, *unit ? " " : "", unit);
    return result;
}

figure format_bytes(double bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (bytes < 1024) {
        figure result;
        snprintf(result.text, sizeof result.text, "%.0f B", bytes);
        return result;
    }
    size_t unit = 0;
    for (bytes /= 1024; bytes >= 1024 && unit + 1 < COUNT(units); unit++)
        bytes /= 1024;
    return three_digits(bytes, units[unit]);
}

figure format_count(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    figure result = {0};
    char *out = result.text;
    for (int i = 0; i < length; i++) {
        *out++ = digits[i];
        int left = length - 1 - i;
        if (left > 0 && left % 3 == 0 && digits[i] != '-')
            *out++ = ',';
    }
    return result;
}

figure format_number(double number)
{
    bool needs_commas = number >= 999.5 && number < (double)INT64_MAX;
    return needs_commas ? format_count((int64_t)(number + 0.5)) : three_digits(number, "");
}

figure format_seconds(double seconds)
{
    if (seconds < 0.9995e-3)
        return three_digits(seconds * 1e6, "us");
    return seconds < 0.9995 ? three_digits(seconds * 1e3, "ms") : three_digits(seconds, "s");
}

figure format_wait(double seconds)
{
    figure result;
    int whole = seconds < INT32_MAX - 1 ? (int)(seconds + 0.5) : INT32_MAX;
    if (whole < 3600)
        snprintf(result.text, sizeof result.text, "%d:%02d", whole / 60, whole % 60);
    else
        snprintf(result.text, sizeof result.text, "%d:%02d:%02d", whole / 3600, whole / 60 % 60,
                 whole % 60);
    return result;
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
