#include "workers/base/url.h"

#include <stdio.h>
#include <string.h>

static const char *const schemes[] = {
    [PF_NO_SCHEME] = "", [PF_HTTP] = "http://", [PF_HTTPS] = "https://", [PF_S3] = "s3://"};

pf_scheme pf_scheme_of(const char *text, size_t length)
{
    for (pf_scheme scheme = PF_HTTP; scheme <= PF_S3; scheme++) {
        size_t needed = strlen(schemes[scheme]);
        if (length >= needed && strncasecmp(text, schemes[scheme], needed) == 0)
            return scheme;
    }
    return PF_NO_SCHEME;
}

/* People leave slashes in passwords unescaped, which shows as a port that is no number. */
static const char *skip_login(const char *login)
{
    size_t length = strcspn(login, "/?#");
    const char *at = memrchr(login, '@', length), *colon = memchr(login, ':', length);
    if (!at && colon && *login != '[' &&
        colon + 1 + strspn(colon + 1, "0123456789") < login + length)
        at = strchr(colon, '@');
    return at ? at + 1 : login;
}

pf_url pf_url_split(const char *text)
{
    pf_url url = {pf_scheme_of(text, sizeof "https://")};
    bool is_web = url.scheme != PF_S3;
    url.login = text + strlen(schemes[url.scheme]);
    url.host = skip_login(url.login);
    url.path = url.host + strcspn(url.host, is_web ? "/?#" : "/");
    url.query = url.path + strcspn(url.path, is_web ? "?#" : "");
    url.fragment = strchrnul(url.query, '#');
    return url;
}

bool pf_same_origin(const char *a, const char *b)
{
    pf_url one = pf_url_split(a), other = pf_url_split(b);
    return one.scheme == other.scheme && one.path - one.host == other.path - other.host &&
           strncasecmp(one.host, other.host, (size_t)(one.path - one.host)) == 0;
}

void pf_url_strip(char *text)
{
    if (!pf_is_url(text))
        return;
    pf_url url = pf_url_split(text);
    char *login = text + (url.login - text);
    size_t kept = (size_t)(url.query - url.host);
    memmove(login, url.host, kept);
    login[kept] = '\0';
}

size_t pf_print_stripped(const char *text, char *buffer, size_t size)
{
    if (!pf_is_url(text))
        return (size_t)snprintf(buffer, size, "%s", text);
    pf_url url = pf_url_split(text);
    return (size_t)snprintf(buffer, size, "%.*s%.*s", (int)(url.login - text), text,
                            (int)(url.query - url.host), url.host);
}

void pf_urls_strip(char *sentence)
{
    for (char *start = sentence; *start; start++) {
        if (!pf_is_url(start))
            continue;
        /* A path may have spaces, but then its query is not found by ending at the first. */
        char *end = start + strcspn(start, " \"");
        char *mark = end + strcspn(end, "?:;,\"");
        if (*mark == '?' && pf_url_split(start).path < end &&
            !memchr(start, '?', (size_t)(end - start)))
            end = mark + strcspn(mark, " \"");
        end -= strchr(":;,)", end[-1]) != NULL;
        char after = *end;
        *end = '\0';
        pf_url_strip(start);
        char *rest = strchr(start, '\0');
        *end = after;
        memmove(rest, end, strlen(end) + 1);
    }
}
