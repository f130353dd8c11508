#include <errno.h>
#include <string.h>

#include "workers/base/url.h"
#include "workers/store/remote/session.h"

/* Each is set only for the length of a call, and points into that call's own data. */
static _Thread_local pf_opening *current;
static _Thread_local const atomic_bool *heeded;

static bool check_scheme(const char *path, pinfeed_error *err)
{
    size_t length = strspn(path, "abcdefghijklmnopqrstuvwxyz0123456789+");
    if (length == 0 || strncmp(path + length, "://", 3) != 0 || pf_is_url(path))
        return true;
    return pf_fail(err, PINFEED_ERROR_USAGE,
                   "%.*s:// cannot be read; give a path, or a URL of http, https or s3",
                   (int)length, path);
}

/* An option that may hold a URL, `start` bytes into its text. */
typedef struct place {
    const char **text;
    size_t start;
} place;

static bool has_url(place option)
{
    return *option.text && pf_is_url(*option.text + option.start);
}

/* Notes each URL as it was typed, and points its option at a copy without the secrets. */
static bool strip_all(pf_opening *opening, const place *places, size_t count, pinfeed_error *err)
{
    for (const place *at = places; at < places + count; at++) {
        if (*at->text && !check_scheme(*at->text + at->start, err))
            return false;
        if (has_url(*at) && !(pf_names_add(&opening->typed, *at->text + at->start, err) &&
                              pf_names_add(&opening->stripped, *at->text, err)))
            return false;
    }
    size_t number = 0;
    for (const place *at = places; at < places + count; at++) {
        if (!has_url(*at))
            continue;
        char *copy = opening->stripped.text + opening->stripped.starts[number++];
        pf_url_strip(copy + at->start);
        *at->text = copy;
    }
    return true;
}

/* Each is "NAME=DIR". A list that is too long is refused later. Gives how many places it has set.
 */
static size_t place_pairs(pf_opening *opening, pinfeed_source_options *options, place *places)
{
    if (!options->pairs || options->pair_count < 1 || options->pair_count > PF_MOST_PAIRS)
        return 0;
    for (int i = 0; i < options->pair_count; i++) {
        const char *pair = opening->pairs[i] = options->pairs[i];
        const char *equals = pair && !pf_is_url(pair) ? strchr(pair, '=') : NULL;
        places[i] = (place){&opening->pairs[i], equals ? (size_t)(equals + 1 - pair) : 0};
    }
    options->pairs = opening->pairs;
    return (size_t)options->pair_count;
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
    place places[PF_MOST_PAIRS + PF_COUNT(paths)];
    for (size_t i = 0; i < PF_COUNT(paths); i++)
        places[i] = (place){paths[i]};
    size_t count = PF_COUNT(paths) + place_pairs(opening, options, places + PF_COUNT(paths));
    if (!strip_all(opening, places, count, err))
        return false;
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
