#include "workers/store/remote/escape.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_escape(const char *at)
{
    return at[0] == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
}

/* isalnum would depend on the locale. */
static bool is_plain(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
           strchr("-._~", c);
}

char *pf_escape(char *out, const char *text, size_t length, const char *kept)
{
    for (const char *at = text; at < text + length; at++) {
        if (is_plain(*at) || (strchr(kept, *at) && (*at != '%' || is_escape(at))))
            *out++ = *at;
        else
            out += snprintf(out, sizeof "%XX", "%%%02X", (unsigned char)*at);
    }
    *out = '\0';
    return out;
}

void pf_unescape(char *text, char plus)
{
    char *out = text;
    for (const char *at = text; *at; at++) {
        if (is_escape(at)) {
            *out++ = (char)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
            at += 2;
        } else {
            *out++ = (char)(*at == '+' ? plus : *at);
        }
    }
    *out = '\0';
}
