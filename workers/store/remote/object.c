#include "workers/store/remote/object.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "workers/base/digest.h"
#include "workers/base/url.h"
#include "workers/store/remote/disk_cache.h"
#include "workers/store/remote/s3/s3.h"

/* Bytes between two ranges that cost less than a request does, and the most of a joined one. */
#define WIDEST_GAP (32 * PF_KIB)
#define LONGEST_JOINED (2 * PF_MIB)

#define HEAD_OF_AN_ARCHIVE 512 /* every rank opens every shard, mostly just to see its edition */

/* ---- From a location to an address ---- */

typedef struct spelling {
    char url[PF_URL_SIZE];
    char login[PATH_MAX];
} spelling;

/* How well a URL that the user typed vouches for `path`: 2 if it is that one; 1 if it is a pattern
 * or a folder that leads to it, or goes on into it as into an archive; or else 0. */
static int kinship(const char *typed, const char *path)
{
    if (!pf_same_origin(typed, path))
        return 0;
    pf_url ours = pf_url_split(path), theirs = pf_url_split(typed);
    size_t own = (size_t)(ours.query - ours.path), whole = (size_t)(theirs.query - theirs.path);
    size_t fixed = PF_MIN(whole, strcspn(theirs.path, "{"));
    if (strncmp(ours.path, theirs.path, PF_MIN(own, fixed)) != 0)
        return 0;
    return own == whole && fixed == whole ? 2 : 1;
}

/* The one whose login and query it takes, or NULL. The login is good for the whole server. */
static const char *find_typed(const pf_session *session, const char *path, const char **with_login)
{
    const char *best = NULL;
    for (size_t i = 0; i < session->typed.count; i++) {
        const char *typed = pf_names_at(&session->typed, i);
        pf_url url = pf_url_split(typed);
        if (kinship(typed, path) > (best ? kinship(best, path) : 0))
            best = typed;
        if (!*with_login && url.login != url.host && pf_same_origin(typed, path))
            *with_login = typed;
    }
    return best;
}

/* A URL is taken as encoded already. But a name below a store's folder is a file's, in which a
 * percent sign or a question mark is just that, unless it comes of a pattern in a URL. */
static void spell_for_web(const pf_session *session, const pf_location *location, spelling *out)
{
    const pf_store *store = location->store;
    const char *path = location->path,
               *prefix = store && !store->admits_urls ? store->prefix : NULL;
    pf_url url = pf_url_split(path);
    const char *with_login = url.login != url.host ? path : NULL;
    const char *typed = find_typed(session, path, &with_login);
    bool is_name = prefix && !(typed && (strstr(typed, url.host) || strchr(typed, '{')));

    const char *encoded_end = is_name ? path + strlen(prefix) : url.fragment;
    char *end = mempcpy(out->url, path, (size_t)(url.login - path));
    end = mempcpy(end, url.host, (size_t)(url.path - url.host));
    end = pf_escape(end, url.path, (size_t)(encoded_end - url.path), PF_KEEP_IN_URL);
    if (is_name)
        end = pf_escape(end, encoded_end, strlen(encoded_end), PF_KEEP_IN_PATH);
    if (typed && !strchr(out->url, '?')) {
        pf_url signed_url = pf_url_split(typed);
        size_t length = (size_t)(signed_url.fragment - signed_url.query);
        pf_escape(end, signed_url.query, PF_MIN(length, PATH_MAX), PF_KEEP_IN_URL);
    }
    if (with_login) {
        pf_url holder = pf_url_split(with_login);
        size_t length = PF_MIN((size_t)(holder.host - 1 - holder.login), sizeof out->login - 1);
        *(char *)mempcpy(out->login, holder.login, length) = '\0';
        pf_unescape(out->login, '+');
    }
}

static bool spell(const pf_session *session, const pf_location *location, spelling *out,
                  pinfeed_error *err)
{
    *out->login = '\0';
    switch (pf_scheme_of(location->path, sizeof location->path)) {
    case PF_NO_SCHEME:
        return pf_fail_errno(err, ENOENT, "a remote dataset cannot name a file on this machine");
    case PF_S3:
        if (session->account_fault.status == PINFEED_OK)
            return pf_s3_object_url(&session->account, location->path, out->url, err);
        *err = session->account_fault;
        return false;
    default:
        spell_for_web(session, location, out);
        return true;
    }
}

pf_session *pf_session_at(const pf_location *location, pinfeed_error *err)
{
    return location->store ? pf_session_retain(location->store->session) : pf_session_get(err);
}

static pf_object *create(pf_session *session, const pf_location *location, pinfeed_error *err)
{
    spelling spelled;
    if (!spell(session, location, &spelled, err))
        return NULL;
    size_t text = strlen(spelled.url) + strlen(spelled.login) + strlen(location->path) + 3;
    pf_object *object = calloc(1, sizeof *object + text);
    if (!object) {
        pf_error_set_memory(err);
        return NULL;
    }
    char *login = stpcpy(object->text, spelled.url) + 1, *path = stpcpy(login, spelled.login) + 1;
    stpcpy(path, location->path);
    object->references = 1;
    object->path = path;
    object->address =
        (pf_address){session, object->text, login, pf_url_split(path).scheme == PF_S3};
    return object;
}

pf_object *pf_object_new(const pf_location *location, pf_file_extent part, pinfeed_error *err)
{
    pf_session *session = pf_session_at(location, err);
    pf_object *object = session ? create(session, location, err) : NULL;
    if (object)
        object->version = (pf_version){part.offset + part.length, part.edition, true};
    else
        pf_session_release(session);
    return object;
}

pf_object *pf_object_retain(pf_object *object)
{
    object->references++;
    return object;
}

void pf_object_release(pf_object *object)
{
    if (!object || --object->references > 0)
        return;
    pf_stashes_free(object);
    pf_session_release(object->address.session);
    free(object->head);
    free(object);
}

pf_file pf_object_as_file(pf_object *object)
{
    pf_file file = {.stat = pf_remote_stat(PF_FILE_REGULAR, pf_digest_text(0, object->address.url)),
                    .handle = object};
    file.stat.size = object->version.size;
    file.stat.edition = object->version.edition;
    return file;
}

/* ---- Its bytes ---- */

void pf_object_ask_for_head(pf_object *object, pf_request *request)
{
    const char *dot = strrchr(object->path, '.');
    bool is_archive = dot && (strcasecmp(dot, ".tar") == 0 || strcasecmp(dot, ".zip") == 0);
    object->head = pf_cache_get_head(&object->address, &object->version, &object->head_size);
    *request = (pf_request){&object->address, 0, is_archive ? HEAD_OF_AN_ARCHIVE : PF_HEAD_BYTES,
                            .condition = object->head ? object->version.condition : NULL};
}

void pf_object_take_head(pf_object *object, pf_request *request)
{
    if (request->is_unchanged)
        return;
    bool is_cached = object->head && object->version.edition == request->version.edition;
    free(object->head);
    object->head = request->body;
    object->head_size = request->body_size;
    object->version = request->version;
    request->body = NULL;
    if (!is_cached)
        pf_cache_put_head(&object->address, &object->version, object->head, object->head_size);
}

pf_piece pf_object_fill(const pf_object *object, pf_piece piece)
{
    if (piece.offset < object->head_size) {
        size_t size = PF_MIN(piece.size, object->head_size - piece.offset);
        memcpy(piece.out, object->head + piece.offset, size);
        piece = (pf_piece){piece.offset + size, piece.size - size, piece.out + size};
    }
    if (piece.size && pf_cache_get(&object->address, object->version.edition, piece))
        piece.size = 0;
    return piece;
}

pf_request pf_object_request(const pf_object *object, pf_piece *pieces, size_t count)
{
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++)
        end = PF_MAX(end, pieces[i].offset + pieces[i].size);
    return (pf_request){
        .address = &object->address,
        .offset = pieces->offset,
        .size = end - pieces->offset,
        .pieces = pieces,
        .piece_count = count,
        .edition = object->version.edition,
        .needs_range = object->version.takes_ranges,
    };
}

bool pf_may_join(uint64_t start, uint64_t end, pf_piece next)
{
    return next.offset >= start && next.offset <= end + WIDEST_GAP &&
           next.offset + next.size - start <= LONGEST_JOINED;
}
