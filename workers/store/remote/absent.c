/* The remote store of a build without libcurl: it only says so. */
#include <errno.h>

#include "workers/store/kind.h"
#include "workers/store/remote/session.h"

static bool refuse(pinfeed_error *err)
{
    pinfeed_error why;
    pf_error_set(
        &why, PINFEED_ERROR_USAGE,
        "this build of pinfeed reads no URLs; install libcurl's headers (Debian: "
        "libcurl4-openssl-dev; Fedora: libcurl-devel; conda: libcurl), and build it again");
    if (pf_current_opening())
        pf_current_opening()->outage = why;
    if (err)
        *err = why;
    return false;
}

static bool attach(pf_store *store, const char *folder, pinfeed_error *err)
{
    (void)store, (void)folder;
    return refuse(err);
}

static pf_stat stat_object(const pf_location *location)
{
    (void)location;
    refuse(NULL);
    return (pf_stat){PF_FILE_UNREACHABLE, EPROTONOSUPPORT};
}

static bool open_object(pf_file *file, const pf_location *location, pinfeed_error *err)
{
    (void)file, (void)location;
    return refuse(err);
}

const pf_store_kind pf_remote_store = {
    .attach = attach,
    .stat = stat_object,
    .open_folder = open_object,
    .open = open_object,
};

pf_session *pf_session_get(pinfeed_error *err)
{
    refuse(err);
    return NULL;
}

void pf_session_release(pf_session *session)
{
    (void)session;
}

void pf_session_hang_up(pf_session *session)
{
    (void)session;
}

bool pf_session_has_succeeded(const pf_session *session)
{
    (void)session;
    return false;
}
