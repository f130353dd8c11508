#include "workers/store/remote/s3/s3.h"

#include <stdio.h>
#include <string.h>

#include "workers/base/url.h"
#include "workers/store/remote/sha256.h"

#define ALGORITHM "AWS4-HMAC-SHA256"
#define DIGEST_OF_NOTHING "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"
#define IN_HOST_NAMES "abcdefghijklmnopqrstuvwxyz0123456789-"
#define IN_BUCKET_NAMES IN_HOST_NAMES "._ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { LONGEST_BUCKET = 127 };

/* ---- URLs ---- */

/* Amazon wants the bucket in the host's name, unless a dot in it would fail the certificate. Other
 * servers mostly want it in the path. Returns the URL's end, or NULL. */
static char *write_bucket(const pf_account *account, pf_url place, char *url, pinfeed_error *err)
{
    size_t length = (size_t)(place.path - place.host);
    if (place.login != place.host || length > LONGEST_BUCKET || strspn(place.host, ".") == length ||
        strspn(place.host, IN_BUCKET_NAMES) != length) {
        pf_error_set(err, PINFEED_ERROR_USAGE,
                     "that is no bucket's name; write s3://BUCKET/KEY, and give any server's "
                     "address in AWS_ENDPOINT_URL and the keys in AWS_ACCESS_KEY_ID and "
                     "AWS_SECRET_ACCESS_KEY");
        return NULL;
    }
    char amazon[sizeof account->region + 32];
    snprintf(amazon, sizeof amazon, "https://s3.%s.amazonaws.com%s", account->region,
             strncmp(account->region, "cn-", 3) == 0 ? ".cn" : "");
    const char *endpoint = *account->endpoint ? account->endpoint : amazon;
    bool is_in_host = *account->endpoint ? strcmp(account->addressing, "virtual") == 0
                                         : strcmp(account->addressing, "path") != 0;
    if (!is_in_host || strspn(place.host, IN_HOST_NAMES) != length)
        return url + snprintf(url, PF_URL_SIZE, "%s/%.*s", endpoint, (int)length, place.host);
    const char *host = pf_url_split(endpoint).host;
    return url + snprintf(url, PF_URL_SIZE, "%.*s%.*s.%s", (int)(host - endpoint), endpoint,
                          (int)length, place.host, host);
}

/* Gives "a/b/" for "/a/./c/../b", and "" for the bucket itself. */
static size_t make_plain(const char *path, char key[PATH_MAX + 1])
{
    size_t used = 0;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        if (length == 2 && strncmp(path, "..", 2) == 0) {
            const char *slash = used ? memrchr(key, '/', used - 1) : NULL;
            used = slash ? (size_t)(slash + 1 - key) : 0;
        } else if (length > 1 || *path != '.') {
            *(char *)mempcpy(key + used, path, length) = '/';
            used += length + 1;
        }
    }
    return used;
}

size_t pf_s3_prefix_length(const char *path)
{
    char key[PATH_MAX + 1];
    return make_plain(pf_url_split(path).path, key);
}

bool pf_s3_object_url(const pf_account *account, const char *path, char url[PF_URL_SIZE],
                      pinfeed_error *err)
{
    char key[PATH_MAX + 1];
    pf_url place = pf_url_split(path);
    size_t length = make_plain(place.path, key);
    char *end = write_bucket(account, place, url, err);
    if (end)
        pf_escape(stpcpy(end, "/"), key, length ? length - 1 : 0, PF_KEEP_IN_PATH);
    return end;
}

bool pf_s3_listing_url(const pf_account *account, const char *path, const char *token, int most,
                       char url[PF_URL_SIZE], pinfeed_error *err)
{
    char prefix[PATH_MAX + 1];
    pf_url place = pf_url_split(path);
    size_t length = make_plain(place.path, prefix);
    char *end = write_bucket(account, place, url, err);
    if (!end)
        return false;
    /* The signature needs the parameters in this order. */
    end = stpcpy(end, *pf_url_split(url).path ? "?" : "/?");
    if (*token) {
        end = stpcpy(end, "continuation-token=");
        end = stpcpy(pf_escape(end, token, strlen(token), PF_KEEP_IN_VALUE), "&");
    }
    end += snprintf(end, (size_t)(url + PF_URL_SIZE - end),
                    "delimiter=%%2F&encoding-type=url&list-type=2&max-keys=%d&prefix=", most);
    pf_escape(end, prefix, length, PF_KEEP_IN_VALUE);
    return true;
}

/* ---- Signatures ---- */

static pf_sha256 sign_with(pf_sha256 key, const char *text)
{
    return pf_hmac_sha256(&key, sizeof key, text);
}

static pf_sha256 signing_key(const pf_account *account, const char *day)
{
    char secret[sizeof "AWS4" + sizeof account->secret];
    int length = snprintf(secret, sizeof secret, "AWS4%s", account->secret);
    pf_sha256 key = pf_hmac_sha256(secret, (size_t)length, day);
    return sign_with(sign_with(sign_with(key, account->region), "s3"), "aws4_request");
}

/* The lines are written without a space after the colon, which makes them canonical too. */
static pf_sha256_text digest_request(pf_url url, const pf_s3_headers *headers, const char *names)
{
    char text[PF_URL_SIZE + sizeof *headers];
    const char *query = url.query + (*url.query == '?');
    snprintf(text, sizeof text, "GET\n%.*s\n%.*s\n%s\n%s\n%s\n%s%s\n%s\n" DIGEST_OF_NOTHING,
             (int)(url.query - url.path), url.path, (int)(url.fragment - query), query,
             headers->host, headers->content, headers->date, headers->token,
             *headers->token ? "\n" : "", names);
    return pf_sha256_in_hex(pf_sha256_of(text, strlen(text)));
}

void pf_s3_sign(const pf_account *account, const char *url, time_t now, pf_s3_headers *headers)
{
    pf_url parts = pf_url_split(url);
    struct tm utc;
    char day[sizeof "YYYYMMDD"], moment[sizeof "YYYYMMDDTHHMMSSZ"];
    gmtime_r(&now, &utc);
    strftime(day, sizeof day, "%Y%m%d", &utc);
    strftime(moment, sizeof moment, "%Y%m%dT%H%M%SZ", &utc);

    snprintf(headers->host, sizeof headers->host, "host:%.*s", (int)(parts.path - parts.host),
             parts.host);
    strcpy(headers->content, "x-amz-content-sha256:" DIGEST_OF_NOTHING);
    snprintf(headers->date, sizeof headers->date, "x-amz-date:%s", moment);
    snprintf(headers->token, sizeof headers->token, "%s%s",
             *account->token ? "x-amz-security-token:" : "", account->token);
    const char *names = *account->token
                            ? "host;x-amz-content-sha256;x-amz-date;x-amz-security-token"
                            : "host;x-amz-content-sha256;x-amz-date";

    char scope[128], claim[256];
    snprintf(scope, sizeof scope, "%s/%s/s3/aws4_request", day, account->region);
    snprintf(claim, sizeof claim, ALGORITHM "\n%s\n%s\n%s", moment, scope,
             digest_request(parts, headers, names).text);
    snprintf(headers->authorization, sizeof headers->authorization,
             "Authorization: " ALGORITHM " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
             account->key_id, scope, names,
             pf_sha256_in_hex(sign_with(signing_key(account, day), claim)).text);
}
