#include <errno.h>
#include <string.h>

#include "workers/base/url.h"
#include "workers/store/remote/session.h"

/* Each is set only for the length of a call, and points into that call's own data. */
static _Thread_local pf_opening *current;
static _Thread_local const atomic_bool *heeded;

static bool is_url(const char *path)
{
    return path && pf_is_url(path);
}

static bool check_scheme(const char *path, pinfeed_error *err)
{
    size_t length = path ? strspn(path, "abcdefghijklmnopqrstuvwxyz0123456789+") : 0;
    if (length == 0 || strncmp(path + length, "://", 3) != 0 || pf_is_url(path))
        return true;
    return pf_fail(err, PINFEED_ERROR_USAGE,
                   "%.*s:// cannot be read; give a path, or a URL of http, https or s3",
                   (int)length, path);
}

bool pf_opening_begin(pf_opening *opening, const char **path, pinfeed_source_options *options,
                      pinfeed_error *err)
{
    *opening =
        (pf_opening){current, options, *path ? pf_scheme_of(*path, strlen(*path)) : PF_NO_SCHEME};
    current = opening;
    const char **paths[] = {
        path,
        &options->index_file,
        &options->classes,
        &options->root,
        &options->masks,
        &options->labels,
        &options->targets,
        &options->boxes,
    };
    for (size_t i = 0; i < PF_COUNT(paths); i++) {
        const char *given = *paths[i];
        if (!check_scheme(given, err))
            return false;
        if (is_url(given) && !(pf_names_add(&opening->typed, given, err) &&
                               pf_names_add(&opening->stripped, given, err)))
            return false;
    }
    for (size_t i = 0, number = 0; i < PF_COUNT(paths); i++) {
        if (!is_url(*paths[i]))
            continue;
        char *copy = opening->stripped.text + opening->stripped.starts[number++];
        pf_url_strip(copy);
        *paths[i] = copy;
    }
    return options->disk_cache || options->disk_cache_size == 0 ||
           pf_fail(err, PINFEED_ERROR_USAGE, "disk_cache_size needs disk_cache; name a folder");
}

bool pf_opening_end(pf_opening *opening, bool ok, pinfeed_error *err)
{
    bool is_out = opening->outage.status != PINFEED_OK;
    bool is_refused = !ok && err && opening->refusal.status != PINFEED_OK &&
                      (err->system_error == opening->refusal.system_error ||
                       !pf_session_has_succeeded(opening->session));
    if (err && (is_out || is_refused))
        *err = is_out ? opening->outage : opening->refusal;
    if (opening->session)
        pf_session_hang_up(opening->session);
    pf_session_release(opening->session);
    pf_names_free(&opening->typed);
    pf_names_free(&opening->stripped);
    current = opening->outer;
    return ok && !is_out;
}

pf_opening *pf_current_opening(void)
{
    return current;
}

void pf_remote_heed(const atomic_bool *stop)
{
    heeded = stop;
}

bool pf_remote_may_wait(pinfeed_error *err)
{
    return !heeded || !atomic_load(heeded) || pf_fail_errno(err, ECANCELED, "cannot read");
}

bool pf_remote_is_down(const pinfeed_error *err)
{
    return err->status == PINFEED_ERROR_IO && err->system_error == ECOMM;
}
