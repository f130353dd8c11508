#include "workers/store/remote/curl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

#include "workers/base/size.h"

#define ENTRY(name) {"curl_" #name, offsetof(pf_curl, name)},

static const struct {
    const char *name;
    size_t offset;
} entries[] = {PF_CURL_FUNCTIONS(ENTRY)};

/* Before 7.84, two threads must not start it at once. */
static bool start(const pf_curl *curl, pinfeed_error *err)
{
    static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&turn);
    CURLcode code = curl->global_init(CURL_GLOBAL_DEFAULT);
    pthread_mutex_unlock(&turn);
    return code == CURLE_OK ||
           pf_fail(err, PINFEED_ERROR_USAGE, "libcurl cannot start: %s", curl->easy_strerror(code));
}

/* It is never unloaded, since a thread of its own may still be looking up a name. */
bool pf_curl_load(pf_curl *curl, pinfeed_error *err)
{
    void *library = dlopen("libcurl.so.4", RTLD_NOW | RTLD_LOCAL);
    for (size_t i = 0; i < PF_COUNT(entries); i++) {
        void *function = library ? dlsym(library, entries[i].name) : NULL;
        if (!function)
            return pf_fail(err, PINFEED_ERROR_USAGE,
                           "reading a URL needs libcurl (%s); install it (Debian: libcurl4; Fedora "
                           "and conda: libcurl)",
                           dlerror());
        memcpy((char *)curl + entries[i].offset, &function, sizeof function);
    }
    return start(curl, err);
}
