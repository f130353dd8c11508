/* What a server may send, as a listing and as a reply; and any text as a message with URLs. */
#include <string.h>

#include "tests/fuzz/fuzz.h"
#include "workers/base/url.h"

#ifdef HAVE_LIBCURL
#include "workers/store/remote/request.h"
#include "workers/store/remote/s3/page.h"

static time_t no_date(const char *text, const time_t *unused)
{
    (void)text, (void)unused;
    return -1;
}

/* Lines up to an empty one are the header, and the rest comes in pieces of seven bytes. */
static pf_verdict answer(pf_request *request, const uint8_t *data, size_t size)
{
    static pf_curl curl = {.getdate = no_date};
    static pf_session session = {.curl = &curl};
    static const pf_address address = {&session, "http://host/a", "", true};
    request->address = &address;
    pf_reply_expect(request);
    const uint8_t *end = data + size;
    for (const uint8_t *stop; (stop = memchr(data, '\n', (size_t)(end - data))) && stop > data;
         data = stop + 1)
        pf_reply_take_line(request, (const char *)data, (size_t)(stop + 1 - data));
    for (data += data < end; data < end; data += PF_MIN(end - data, 7)) {
        if (!pf_reply_take_bytes(request, data, (size_t)PF_MIN(end - data, 7)))
            break;
    }
    return pf_reply_finish(request, CURLE_OK);
}

static void read_as_reply(const uint8_t *data, size_t size)
{
    pf_request head = {.size = 16};
    bool is_open = answer(&head, data, size) == PF_ANSWERED;
    fuzz_report(is_open && head.body_size > PF_MIN(head.version.size, 16) ? "too long a head"
                                                                          : NULL);

    uint8_t bytes[8];
    pf_request part = {.size = sizeof bytes,
                       .pieces = &(pf_piece){0, sizeof bytes, bytes},
                       .piece_count = 1,
                       .edition = head.version.edition};
    if (answer(&part, data, size) == PF_ANSWERED && is_open && head.body_size >= sizeof bytes)
        fuzz_report(memcmp(bytes, head.body, sizeof bytes) != 0 ? "the bytes differ" : NULL);
    free(head.body);
}
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    size_t length = strlen(text);
    pf_urls_strip(text);
    fuzz_report(strlen(text) > length ? "the message grew" : NULL);
    free(text);
#ifdef HAVE_LIBCURL
    pf_page page = {0};
    pf_page_parse(&page, (const char *)data, size, NULL);
    pf_names_free(&page.keys);
    read_as_reply(data, size);
#endif
    return 0;
}
