/* libcurl, as a table of functions. It brings some thirty libraries with it, so it is loaded only
 * when a URL is opened. */
#pragma once

#include "workers/base/error.h"
#include "workers/base/size.h"

/* <sys/socket.h> has a PF_MAX of its own. */
#pragma push_macro("PF_MAX")
#undef PF_MAX
#include <curl/curl.h>
#pragma pop_macro("PF_MAX")

#define PF_CURL_FUNCTIONS(X)                                                                       \
    X(global_init)                                                                                 \
    X(easy_init)                                                                                   \
    X(easy_setopt)                                                                                 \
    X(easy_getinfo)                                                                                \
    X(easy_strerror)                                                                               \
    X(easy_cleanup)                                                                                \
    X(multi_init)                                                                                  \
    X(multi_setopt)                                                                                \
    X(multi_add_handle)                                                                            \
    X(multi_remove_handle)                                                                         \
    X(multi_socket_action)                                                                         \
    X(multi_info_read)                                                                             \
    X(multi_cleanup)                                                                               \
    X(getdate)

typedef struct pf_curl {
/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a member's name */
#define PF_CURL_MEMBER(name) __typeof__(curl_##name) *name;
    PF_CURL_FUNCTIONS(PF_CURL_MEMBER)
#undef PF_CURL_MEMBER
} pf_curl;

/* The library that is loaded may be newer than the headers, and refuses what it does not know. */
#if !CURL_AT_LEAST_VERSION(7, 84, 0)
#define CURLINFO_CAINFO ((CURLINFO)(CURLINFO_STRING + 61))
#endif
#if !CURL_AT_LEAST_VERSION(7, 87, 0)
#define CURLOPT_QUICK_EXIT ((CURLoption)322)
#endif

bool pf_curl_load(pf_curl *curl, pinfeed_error *err);
