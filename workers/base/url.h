/* Telling a URL from a path, and keeping its secrets, a password and a query, out of sight. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum pf_scheme { PF_NO_SCHEME, PF_HTTP, PF_HTTPS, PF_S3 } pf_scheme;

/* Each part runs to the start of the next, and may be empty: "https://", "user:password@",
 * "host:port", "/path", "?query" and "#fragment". In S3 the host is a bucket, and all that follows
 * it is the path. */
typedef struct pf_url {
    pf_scheme scheme;
    const char *login, *host, *path, *query, *fragment;
} pf_url;

/* Of the `length` bytes at `text`, or fewer if it ends sooner. */
pf_scheme pf_scheme_of(const char *text, size_t length);

static inline bool pf_is_url(const char *path)
{
    return pf_scheme_of(path, sizeof "https://") != PF_NO_SCHEME;
}

/* `text` must be a URL. */
pf_url pf_url_split(const char *text);

/* Whether both have the same scheme, host and port, as they are spelled. */
bool pf_same_origin(const char *a, const char *b);

/* Cuts the login, the query and the fragment out of a URL. A path stays as it is. */
void pf_url_strip(char *text);

/* As snprintf, of what that leaves. */
size_t pf_print_stripped(const char *text, char *buffer, size_t size);

/* Cuts them out of each URL within a sentence. */
void pf_urls_strip(char *sentence);
