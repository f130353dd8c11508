#include "workers/store/remote/s3/listing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "workers/store/remote/object.h"
#include "workers/store/remote/s3/page.h"
#include "workers/store/remote/s3/s3.h"

#define LARGEST_PAGE (16 * PF_MIB)

struct pf_prefix {
    pf_session *session;
    int page_size;
    bool has_begun;
    pf_page page;
    size_t next; /* of its keys */
    char path[PATH_MAX];
};

pf_prefix *pf_prefix_open(const pf_location *location, int page_size, pinfeed_error *err)
{
    pf_session *session = pf_session_at(location, err);
    pf_prefix *prefix = session ? calloc(1, sizeof *prefix) : NULL;
    if (!prefix) {
        if (session)
            pf_error_set_memory(err);
        pf_session_release(session);
        return NULL;
    }
    prefix->session = session;
    prefix->page_size = page_size;
    memcpy(prefix->path, location->path, strlen(location->path));
    return prefix;
}

void pf_prefix_close(pf_prefix *prefix)
{
    if (!prefix)
        return;
    pf_session_release(prefix->session);
    pf_names_free(&prefix->page.keys);
    free(prefix);
}

static bool fetch_page(pf_prefix *prefix, pf_page *page, pinfeed_error *err)
{
    pf_session *session = prefix->session;
    if (session->account_fault.status != PINFEED_OK) {
        *err = session->account_fault;
        return false;
    }
    char url[PF_URL_SIZE];
    pf_address address = {session, url, "", .is_in_s3 = true};
    pf_request request = {&address, .size = LARGEST_PAGE, .is_page = true};
    bool ok = pf_s3_listing_url(&session->account, prefix->path, prefix->page.token,
                                prefix->page_size, url, err) &&
              pf_session_fetch(session, &request, 1, err) &&
              pf_page_parse(page, (const char *)request.body, request.body_size, err);
    free(request.body);
    return ok && (!*page->token || strcmp(page->token, prefix->page.token) != 0 ||
                  pf_fail(err, PINFEED_ERROR_DATA,
                          "the server gives the same page of its listing over and over; list the "
                          "files in a manifest instead"));
}

static bool turn_page(pf_prefix *prefix, pinfeed_error *err)
{
    pf_page page = {0};
    pinfeed_error why;
    if (!fetch_page(prefix, &page, &why)) {
        pf_names_free(&page.keys);
        pf_session_note(prefix->path, &why, err);
        return false;
    }
    pf_names_free(&prefix->page.keys);
    prefix->page = page;
    prefix->next = 0;
    prefix->has_begun = true;
    return true;
}

bool pf_prefix_begin(pf_prefix *prefix, pinfeed_error *err)
{
    return turn_page(prefix, err) && (prefix->page.keys.count > 0 || *prefix->page.token ||
                                      pf_fail_errno(err, ENOENT, "cannot list this folder"));
}

/* Consoles make an empty object for a folder, with the folder's own key. */
static bool describe(pf_prefix *prefix, pf_entry *entry)
{
    pf_page *page = &prefix->page;
    char *key = page->keys.text + page->keys.starts[prefix->next++];
    size_t length = strlen(key), own = pf_s3_prefix_length(prefix->path);
    if (length <= own)
        return false;
    bool is_folder = key[length - 1] == '/';
    key[length - is_folder] = '\0';
    *entry = (pf_entry){key + own, is_folder ? PF_FILE_FOLDER : PF_FILE_REGULAR};
    return *entry->name && !strchr(entry->name, '/') && strcmp(entry->name, ".") != 0 &&
           strcmp(entry->name, "..") != 0;
}

pinfeed_status pf_prefix_next(pf_prefix *prefix, pf_entry *entry, pinfeed_error *err)
{
    for (;;) {
        while (prefix->next < prefix->page.keys.count) {
            if (describe(prefix, entry))
                return PINFEED_OK;
        }
        if (prefix->has_begun && !*prefix->page.token)
            return PINFEED_END;
        if (!turn_page(prefix, err))
            return PINFEED_ERROR_IO;
    }
}
