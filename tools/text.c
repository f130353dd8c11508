#include "text.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "progress.h"

size_t utf8_decode(const char *text, uint32_t *code)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = (size_t)__builtin_clz(~((unsigned)bytes[0] << 24));
    *code = bytes[0] & (0x7fU >> length);
    if (length == 0)
        return 1;
    if (length == 1 || length > 4)
        return 0;
    for (size_t i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3fU);
    }
    bool is_surrogate = *code >> 11 == 0xd800 >> 11;
    return *code >= least[length] && *code <= 0x10ffff && !is_surrogate ? length : 0;
}

/* As in the library's messages. */
bool is_control(uint32_t code)
{
    static const uint32_t ranges[][2] = {
        {0x0000, 0x001f},   {0x007f, 0x009f},   {0x00ad, 0x00ad},   {0x061c, 0x061c},
        {0x180e, 0x180e},   {0x200b, 0x200b},   {0x200e, 0x200f},   {0x2028, 0x202e},
        {0x2060, 0x206f},   {0xfeff, 0xfeff},   {0xfff9, 0xfffb},   {0x13430, 0x1343f},
        {0x1bca0, 0x1bca3}, {0x1d173, 0x1d17a}, {0xe0000, 0xe007f},
    };
    for (size_t i = 0; i < sizeof ranges / sizeof ranges[0] && code >= ranges[i][0]; i++)
        if (code <= ranges[i][1])
            return true;
    return false;
}

void print_text(FILE *out, const char *text)
{
    while (*text) {
        uint32_t code;
        size_t length = utf8_decode(text, &code);
        if (length == 0 || is_control(code)) {
            fprintf(out, "\\x%02x", (unsigned char)*text++);
        } else {
            fwrite(text, 1, length, out);
            text += length;
        }
    }
}

void complain(const char *format, ...)
{
    char *message;
    va_list args;
    va_start(args, format);
    if (vasprintf(&message, format, args) < 0)
        message = NULL;
    va_end(args);

    progress_clear();
    fputs("pinfeed: ", stderr);
    print_text(stderr, message ? message : "out of memory");
    fputc('\n', stderr);
    free(message);
}

void quit(int status)
{
    progress_clear();
    errno = EIO; /* stands if the write that failed was an earlier one */
    if (fflush(stdout) != 0 || ferror(stdout)) {
        complain("cannot write to standard output: %s", strerror(errno));
        exit(status == EXIT_DONE ? EXIT_FAILED : status);
    }
    exit(status);
}

void *allocated(void *memory)
{
    if (!memory) {
        complain("out of memory");
        quit(EXIT_FAILED);
    }
    return memory;
}

void *room_for_one(void *array, int64_t count, size_t element_size)
{
    bool is_full = (count & (count + 1)) == 0; /* at 0, 1, 3, 7, ... */
    return is_full ? allocated(reallocarray(array, 2 * (size_t)count + 1, element_size)) : array;
}
