#include "workers/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "workers/base/size.h"
#include "workers/base/url.h"
#include "workers/base/utf8.h"

enum {
    MESSAGE_SIZE = sizeof(((pinfeed_error *)0)->message),
    RAW_SIZE = 8192, /* two paths of PATH_MAX */
    ESCAPE_LENGTH = 4,
    LEAST_SUBJECT = 200,
};

/* The length of the printable UTF-8 character at `text`, or 0 if there is none. */
static size_t printable_length(const unsigned char *text)
{
    uint32_t code;
    size_t length = pf_utf8_decode(text, &code);
    return pf_is_control(code) ? 0 : length;
}

static bool is_continuation(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

/* Formats into `out` as one printable line, without the secrets of URLs. What is too long loses its
 * middle, because both the start of a message and its end carry meaning. */
__attribute__((format(printf, 3, 0))) static void format_line(char *out, size_t size,
                                                              const char *format, va_list args)
{
    char raw[RAW_SIZE];
    char line[RAW_SIZE * ESCAPE_LENGTH];
    vsnprintf(raw, sizeof raw, format, args);
    pf_urls_strip(raw);

    size_t used = 0;
    for (const unsigned char *at = (const unsigned char *)raw; *at;) {
        size_t length = printable_length(at);
        if (length) {
            memcpy(line + used, at, length);
            used += length;
            at += length;
        } else {
            used += (size_t)snprintf(line + used, ESCAPE_LENGTH + 1, "\\x%02x", *at++);
        }
    }
    line[used] = '\0';
    if (used < size) {
        memcpy(out, line, used + 1);
        return;
    }
    size_t head = (size - sizeof "...") / 3;
    size_t tail = used - 2 * head;
    while (is_continuation(line[head]))
        head--;
    while (is_continuation(line[tail]))
        tail++;
    memcpy(out, line, head);
    memcpy(out + head, "...", sizeof "...");
    memcpy(out + head + strlen("..."), line + tail, used - tail + 1);
}

void pf_error_set(pinfeed_error *err, pinfeed_status status, const char *format, ...)
{
    if (!err)
        return;
    va_list args;
    va_start(args, format);
    format_line(err->message, sizeof err->message, format, args);
    va_end(args);
    err->status = status;
    err->system_error = 0;
    err->index = -1;
}

void pf_error_set_errno(pinfeed_error *err, int errnum, const char *format, ...)
{
    char subject[MESSAGE_SIZE];
    char cause[128];
    va_list args;
    va_start(args, format);
    format_line(subject, sizeof subject, format, args);
    va_end(args);
    pf_error_set(err, errnum == ENOMEM ? PINFEED_ERROR_MEMORY : PINFEED_ERROR_IO, "%s: %s", subject,
                 strerror_r(errnum, cause, sizeof cause));
    if (err)
        err->system_error = errnum;
}

void pf_error_prefix(pinfeed_error *err, const char *format, ...)
{
    if (!err)
        return;
    char subject[MESSAGE_SIZE];
    size_t room = MESSAGE_SIZE - strlen(err->message);
    va_list args;
    va_start(args, format);
    format_line(subject, PF_MAX(room, LEAST_SUBJECT) - strlen(": "), format, args);
    va_end(args);

    pinfeed_error prefixed;
    pf_error_set(&prefixed, err->status, "%s: %s", subject, err->message);
    memcpy(err->message, prefixed.message, strlen(prefixed.message) + 1);
}

void pf_warn(pf_warnings *warnings, const char *format, ...)
{
    if (warnings->count == (int)PF_COUNT(warnings->text))
        return;
    va_list args;
    va_start(args, format);
    format_line(warnings->text[warnings->count], MESSAGE_SIZE, format, args);
    va_end(args);
    int first = 0;
    while (strcmp(warnings->text[first], warnings->text[warnings->count]) != 0)
        first++;
    warnings->count += first == warnings->count; /* each is told once */
}

const char *pf_warning_at(const pf_warnings *warnings, int number)
{
    return number >= 0 && number < warnings->count ? warnings->text[number] : NULL;
}
