#include "workers/store/remote/refusal.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

pf_verdict pf_explain_silence(pf_request *request, CURLcode code)
{
    const char *words = request->address->session->curl->easy_strerror(code);
    const char *bundle = request->address->is_in_s3 ? "AWS_CA_BUNDLE" : "CURL_CA_BUNDLE";
    switch (code) {
    case CURLE_OUT_OF_MEMORY:
        return pf_request_fail(request, PF_FAILED, ENOMEM, "out of memory");
    case CURLE_PEER_FAILED_VERIFICATION:
        return pf_request_fail(request, PF_FAILED, EKEYREJECTED,
                               "the server's certificate cannot be verified for this host name; if "
                               "its authority is your own, name that one's PEM file in %s",
                               bundle);
    case CURLE_SSL_CACERT_BADFILE:
        return pf_request_fail(request, PF_FAILED, EKEYREJECTED,
                               "the trusted certificates cannot be read; name a PEM file in %s",
                               bundle);
    case CURLE_URL_MALFORMAT:
        return pf_request_fail(request, PF_FAILED, ENXIO, "this is no valid URL; correct it");
    case CURLE_UNSUPPORTED_PROTOCOL:
        return pf_request_fail(request, PF_FAILED, EPROTO,
                               "the server does not answer in HTTP; check the scheme and the port");
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
        return pf_request_fail(request, PF_MAY_PASS, EHOSTUNREACH, "%s", words);
    default:
        return pf_request_fail(request, PF_MAY_PASS, EPIPE, "%s", words);
    }
}

/* The <Code> of an error in S3's form, or "". */
static void find_code(const char *text, char *code, size_t size)
{
    const char *start = strstr(text, "<Code>");
    start = start ? start + strlen("<Code>") : "";
    snprintf(code, size, "%.*s", (int)strspn(start, LETTERS), start);
}

static const char *remedy_in_s3(const char *code, bool has_keys)
{
    static const char *const remedies[][2] = {
        {"SignatureDoesNotMatch", "the secret key is wrong, so check AWS_SECRET_ACCESS_KEY"},
        {"InvalidAccessKeyId", "the key is unknown there, so check AWS_ACCESS_KEY_ID"},
        {"ExpiredToken", "the credentials have expired, so renew them and open the source again"},
        {"InvalidToken", "check AWS_SESSION_TOKEN"},
        {"RequestTimeTooSkewed", "set this machine's clock right"},
        {"AuthorizationHeaderMalformed", "set AWS_REGION to the bucket's region"},
        {"NoSuchBucket", "check the bucket's name"},
    };
    for (size_t i = 0; i < PF_COUNT(remedies); i++) {
        if (strcmp(code, remedies[i][0]) == 0)
            return remedies[i][1];
    }
    return has_keys ? "check the path, and that these keys may get and list it"
                    : "no credentials were found, so set AWS_ACCESS_KEY_ID and "
                      "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE";
}

static const char *remedy_on_web(const pf_address *address, int status)
{
    if (status == 401)
        return *address->login ? "the user or the password is wrong, so correct the URL"
                               : "it wants a login, so put USER:PASSWORD@ before the host";
    if (status == 403 && strchr(address->url, '?'))
        return "if the URL is a signed one, it may have expired, so sign it again";
    return status == 403 ? "check the URL, and that you may read it" : "check the URL";
}

pf_verdict pf_explain_status(pf_request *request)
{
    const pf_address *address = request->address;
    const pf_account *account = &address->session->account;
    const pf_reply *reply = &request->reply;
    int status = reply->status;
    char code[48], told[64];
    find_code(reply->text, code, sizeof code);
    snprintf(told, sizeof told, "HTTP %d%s%s", status, *code ? ", " : "", code);

    if ((status >= 500 && status != 501) || status == 408 || status == 429 ||
        strcmp(code, "RequestTimeout") == 0)
        return pf_request_fail(request, PF_MAY_PASS, EAGAIN, "%s", told);
    if (address->is_in_s3 && (status == 301 || status == 400) && *reply->region &&
        strcmp(reply->region, account->region) != 0)
        return pf_request_fail(request, PF_FAILED, EREMOTE,
                               "the bucket is in %s, not in %s; set AWS_REGION to %s",
                               reply->region, account->region, reply->region);
    if (status == 301 || status == 302 || status == 303 || status == 307 || status == 308)
        return PF_REDIRECTED;
    if ((status == 404 || status == 410) && strcmp(code, "NoSuchBucket") != 0)
        return pf_request_fail(request, PF_FAILED, ENOENT, "the server has no such file (%s)",
                               told);
    /* Keys expire for all objects at once, so this is never taken for one bad sample. */
    return pf_request_fail(request, PF_FAILED, EKEYREJECTED, "the server refuses it (%s): %s", told,
                           address->is_in_s3 ? remedy_in_s3(code, *account->key_id)
                                             : remedy_on_web(address, status));
}
