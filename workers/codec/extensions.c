#include "workers/codec/extensions.h"

#include <string.h>

#define LISTED_ROW(lower, upper, format) {lower, upper, PF_FORMAT_##format},

static const struct {
    char lower[PF_EXTENSION_SIZE], upper[PF_EXTENSION_SIZE];
    pf_format format;
} extensions[] = {PF_LISTED_EXTENSIONS(LISTED_ROW){".pbm", ".PBM", PF_FORMAT_PNM}};

enum { KNOWN = PF_COUNT(extensions), LISTED = KNOWN - 1 };

/* KNOWN if it has none of them. */
static size_t number_of(const char *name)
{
    const char *dot = strrchr(name, '.');
    char lower[PF_EXTENSION_SIZE] = "";
    if (!dot || strlen(dot) >= sizeof lower)
        return KNOWN;
    /* Not tolower(): in a Turkish locale, "TIF" is not "tif". */
    for (size_t i = 0; dot[i]; i++)
        lower[i] = dot[i] >= 'A' && dot[i] <= 'Z' ? (char)(dot[i] - 'A' + 'a') : dot[i];
    size_t number = 0;
    while (number < KNOWN && memcmp(lower, extensions[number].lower, sizeof lower) != 0)
        number++;
    return number;
}

bool pf_name_is_image(const char *name)
{
    return number_of(name) < LISTED;
}

pf_format pf_format_of_name(const char *name)
{
    size_t number = number_of(name);
    return number < KNOWN ? extensions[number].format : PF_FORMAT_COUNT;
}

const char *pf_extension_at(size_t number)
{
    if (number < LISTED)
        return extensions[number].lower;
    return number - LISTED < LISTED ? extensions[number - LISTED].upper : NULL;
}
