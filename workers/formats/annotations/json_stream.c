#include "workers/formats/annotations/json_stream.h"

#include <inttypes.h>

#include "workers/formats/json.h"
#include "workers/formats/table/text.h"

#define USUAL_WINDOW (256 * PF_KIB)
#define LARGEST_WINDOW (16 * PF_MIB)

typedef struct reader {
    pf_json_stream *stream;
    const pf_storage *file;
    yajl_handle yajl;
    pf_storage window;
    uint64_t offset; /* of the window in the file */
    int64_t line;    /* likewise */
} reader;

int pf_json_key_among(pf_cell key, const char *keys)
{
    for (int place = 1;; place++) {
        const char *end = strchrnul(keys, ',');
        if (pf_cells_equal(key, (pf_cell){keys, (size_t)(end - keys)}))
            return place;
        if (!*end)
            return 0;
        keys = end + 1;
    }
}

/* ---- YAJL's events ---- */

static int on_number(void *context, const char *text, size_t length)
{
    pf_json_stream *stream = context;
    return stream->on_value(stream, (pf_cell){text, length});
}

static int on_string(void *stream, const uint8_t *text, size_t length)
{
    return on_number(stream, (const char *)text, length);
}

static int on_null(void *stream)
{
    return on_number(stream, "", 0);
}

static int on_boolean(void *stream, int truth)
{
    return truth ? on_number(stream, "true", 4) : on_number(stream, "false", 5);
}

static int on_key(void *context, const uint8_t *text, size_t length)
{
    pf_json_stream *stream = context;
    return stream->on_key(stream, (pf_cell){(const char *)text, length});
}

static int on_open(void *context)
{
    pf_json_stream *stream = context;
    return ++stream->depth <= PF_JSON_DEEPEST && stream->on_open(stream);
}

static int on_close(void *context)
{
    pf_json_stream *stream = context;
    bool ok = stream->on_close(stream);
    stream->depth--;
    return ok && !stream->is_done;
}

/* ---- Reading ---- */

/* Spells NaN and Infinity as JSON can, in text that ends in a NUL. Gives the start of the last
 * string, before which every token is whole. */
static char *make_standard(char *at, const char *end)
{
    char *last = at;
    for (; (at += strcspn(at, "\"NI")) < end; at++) {
        if (strncmp(at, "NaN", 3) == 0) {
            at = (char *)mempcpy(at, "\"\" ", 3) - 1;
        } else if (strncmp(at, "Infinity", 8) == 0) {
            at = (char *)mempcpy(at, "1e999   ", 8) - 1;
        } else if (*at == '"') {
            last = at++;
            while ((at += strcspn(at, "\"\\")) < end && *at != '"')
                at += 1 + (at + 1 < end);
            if (at == end)
                break;
        }
    }
    return last;
}

static bool fail(const reader *self, size_t at, const char *cause)
{
    const char *text = (const char *)self->window.data;
    return pf_fail(self->stream->err, PINFEED_ERROR_DATA,
                   "line %" PRId64 ", byte %" PRIu64 " of the file: JSON: %.*s%s",
                   self->line + pf_line_ends(text, text + at), self->offset + at,
                   (int)strcspn(cause, "\n"), cause,
                   strstr(cause, "'\\'")   ? " Double a path's backslashes."
                   : strstr(cause, "UTF8") ? " Set encoding to the file's own, such as cp1252."
                                           : "");
}

static bool parse(reader *self, size_t size, bool is_last)
{
    const uint8_t *text = self->window.data;
    yajl_status status = yajl_parse(self->yajl, text, size);
    size_t at = PF_MIN(yajl_get_bytes_consumed(self->yajl), size);
    if (self->stream->depth > PF_JSON_DEEPEST)
        return fail(self, at, "it is nested deeper than the limit of 200 levels");
    if (status == yajl_status_error)
        return fail(self, at, (const char *)yajl_get_error(self->yajl, false, NULL, 0));
    if (status != yajl_status_ok)
        return self->stream->is_done;
    if (is_last && self->stream->depth > 0)
        return fail(self, size, "it breaks off; download or export it again");
    for (const uint8_t *end = text + size; (text = memchr(text, '\n', (size_t)(end - text)));
         text++)
        self->line++;
    self->offset += size;
    return true;
}

/* YAJL gets only whole tokens, so the window's size bounds the memory that it asks for. */
static bool read_all(reader *self)
{
    char *text = (char *)self->window.owned;
    for (size_t wanted = USUAL_WINDOW; self->offset < self->file->size && !self->stream->is_done;) {
        size_t size = PF_MIN(wanted, self->file->size - self->offset);
        bool is_last = self->offset + size == self->file->size;
        if (!pf_storage_read(self->file, self->offset, text, size, self->stream->err))
            return false;
        text[size] = '\0';
        if (self->offset == 0 && strncmp(text, "\xef\xbb\xbf", 3) == 0)
            memset(text, ' ', 3);
        size_t whole = (size_t)(make_standard(text, text + size) - text);
        if (is_last || whole > 0) {
            if (!parse(self, is_last ? size : whole, is_last))
                return false;
            wanted = USUAL_WINDOW;
        } else if ((wanted *= 2) > LARGEST_WINDOW) {
            return fail(self, 0, "a value is longer than the limit of 16 MiB");
        }
    }
    return pf_storage_check(self->file, self->stream->err);
}

bool pf_json_stream_read(pf_json_stream *stream, const pf_storage *file)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,    NULL,
                                             on_number, on_string,  on_open, on_key,
                                             on_close,  on_open,    on_close};
    reader self = {stream, file, .line = 1};
    size_t longest = PF_MIN(file->size, LARGEST_WINDOW);
    pf_json_parser parser = {0};
    bool ok = pf_storage_allocate(&self.window, longest + 1, stream->err) &&
              pf_json_parser_open(&parser, longest, &callbacks, stream, stream->err);
    self.yajl = parser.yajl;
    ok = ok && read_all(&self);
    pf_json_parser_close(&parser);
    pf_storage_close(&self.window);
    return ok;
}
