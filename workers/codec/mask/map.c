#include "workers/codec/mask/map.h"

#include <stdlib.h>
#include <string.h>

#include "workers/base/digest.h"

#include "workers/base/size.h"

#define BLANKS " \t\r\n"

enum { COLOUR_DIGITS = 6, LONGEST_QUOTE = 40 };

typedef struct parser {
    pf_mask_map *map;
    const char *entry, *at;
    int32_t of_others;
    pinfeed_error *err;
} parser;

static bool refuse(const parser *p, const char *cause)
{
    size_t length = strcspn(p->entry, ",\r\n");
    return pf_fail(p->err, PINFEED_ERROR_USAGE, "mask_map: \"%.*s\": %s",
                   (int)PF_MIN(length, LONGEST_QUOTE), p->entry, cause);
}

static bool refuse_syntax(const parser *p)
{
    return refuse(p, "an entry is like 255=1, 128-255=1, #800000=1 or *=0, with commas between");
}

static bool take(parser *p, char wanted)
{
    p->at += strspn(p->at, " \t");
    bool found = *p->at == wanted;
    p->at += found;
    return found;
}

/* Saturates just beyond an int32_t. */
static bool read_number(parser *p, int64_t *number)
{
    p->at += strspn(p->at, " \t");
    const char *start = p->at;
    for (*number = 0; *p->at >= '0' && *p->at <= '9'; p->at++)
        *number = PF_MIN(*number * 10 + (*p->at - '0'), INT32_MAX + INT64_C(1));
    return p->at > start || refuse_syntax(p);
}

static bool read_class(parser *p, int32_t *class)
{
    if (!take(p, '='))
        return refuse_syntax(p);
    bool negative = take(p, '-');
    int64_t number;
    if (!read_number(p, &number))
        return false;
    if (number > INT32_MAX)
        return refuse(p, "a class must be from -2147483647 to 2147483647");
    *class = (int32_t)(negative ? -number : number);
    return true;
}

static bool assign(const parser *p, int32_t *place, int32_t class)
{
    if (*place != PF_NO_CLASS)
        return refuse(p, "an earlier entry has given this a class");
    *place = class;
    return true;
}

static bool read_values(parser *p)
{
    int64_t first;
    if (!read_number(p, &first))
        return false;
    int64_t last = first;
    int32_t class;
    if ((take(p, '-') && !read_number(p, &last)) || !read_class(p, &class))
        return false;
    if (last < first)
        return refuse(p, "a range goes from its lowest value to its highest");
    if (last >= PF_MASK_VALUES)
        return refuse(p, "a value must be from 0 to 65535");
    p->map->names_one |= first == 1;
    p->map->names_white |= first <= UINT8_MAX && last >= UINT8_MAX;
    for (int64_t value = first; value <= last; value++) {
        if (!assign(p, &p->map->of_value[value], class))
            return false;
    }
    return true;
}

/* Where the colour is in the list, or belongs. */
static int place_of(const pf_mask_map *map, uint32_t colour)
{
    int low = 0;
    for (int high = map->colour_count; low < high;) {
        int middle = (low + high) / 2;
        if (map->colours[middle] < colour)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool add_colour(const parser *p, uint32_t colour, int32_t class)
{
    pf_mask_map *map = p->map;
    int place = place_of(map, colour);
    size_t later = (size_t)(map->colour_count - place);
    int32_t *classes = map->of_code + PF_MASK_LEVELS + place;
    if (!later || map->colours[place] != colour) {
        if (map->colour_count == PF_MOST_MASK_COLOURS)
            return refuse(p, "a table may have at most 4096 colours");
        memmove(map->colours + place + 1, map->colours + place, later * sizeof colour);
        memmove(classes + 1, classes, later * sizeof class);
        map->colours[place] = colour;
        map->colour_count++;
        *classes = PF_NO_CLASS;
    }
    return assign(p, classes, class);
}

static bool read_colour(parser *p)
{
    if (strspn(p->at, "0123456789abcdefABCDEF") != COLOUR_DIGITS)
        return refuse(p, "a colour has six hexadecimal digits, as in #800000");
    uint32_t colour = (uint32_t)strtoul(p->at, NULL, 16);
    p->at += COLOUR_DIGITS;
    p->map->names_colours = true;
    int32_t class;
    if (!read_class(p, &class))
        return false;
    return pf_colour_is_grey(colour) ? assign(p, &p->map->of_value[colour & 0xff], class)
                                     : add_colour(p, colour, class);
}

static bool read_entry(parser *p)
{
    p->entry = p->at;
    int32_t class;
    bool ok = take(p, '#')   ? read_colour(p)
              : take(p, '*') ? read_class(p, &class) && assign(p, &p->of_others, class)
                             : read_values(p);
    return ok && (take(p, ',') || strchr("\r\n", *p->at) || refuse_syntax(p));
}

static bool read_table(parser *p)
{
    pf_mask_map *map = p->map;
    for (int value = 0; value < PF_MASK_VALUES; value++)
        map->of_value[value] = PF_NO_CLASS;
    p->at += strspn(p->at, BLANKS);
    do {
        if (!read_entry(p))
            return false;
        p->at += strspn(p->at, BLANKS);
    } while (*p->at);

    for (int value = 0; value < PF_MASK_VALUES; value++) {
        if (map->of_value[value] == PF_NO_CLASS)
            map->of_value[value] = p->of_others;
    }
    memcpy(map->of_code, map->of_value, PF_MASK_LEVELS * sizeof *map->of_code);
    map->of_code[PF_MASK_LEVELS + map->colour_count] = p->of_others;
    return true;
}

pf_mask_map *pf_mask_map_parse(const char *text, pinfeed_error *err)
{
    parser p = {calloc(1, sizeof *p.map), .at = text, .of_others = PF_NO_CLASS, .err = err};
    if (p.map ? read_table(&p) : pf_fail_memory(err))
        return p.map;
    free(p.map);
    return NULL;
}

void pf_mask_map_free(pf_mask_map *map)
{
    free(map);
}

size_t pf_mask_map_bytes(const pf_mask_map *map)
{
    return map ? sizeof *map : 0;
}

uint64_t pf_mask_map_digest(const pf_mask_map *map)
{
    size_t colours = (size_t)map->colour_count;
    uint64_t digest = pf_digest_bytes(map->names_colours, map->of_value, sizeof map->of_value);
    digest = pf_digest_bytes(digest, map->colours, colours * sizeof *map->colours);
    return pf_digest_bytes(digest, map->of_code,
                           (PF_MASK_LEVELS + colours + 1) * sizeof *map->of_code);
}

unsigned pf_mask_map_code(const pf_mask_map *map, uint32_t colour)
{
    if (pf_colour_is_grey(colour))
        return colour & 0xff;
    int place = place_of(map, colour);
    bool listed = place < map->colour_count && map->colours[place] == colour;
    return (unsigned)(PF_MASK_LEVELS + (listed ? place : map->colour_count));
}
