#include "workers/store/remote/s3/page.h"

#include <errno.h>
#include <expat.h>
#include <string.h>

#include "workers/store/remote/escape.h"

enum { DEEPEST = 16 };

typedef struct parse {
    XML_Parser parser;
    pf_page *page;
    pinfeed_error *err;
    int depth;
    bool is_truncated, is_encoded, lacks_memory;
    size_t length;
    char text[PATH_MAX]; /* of the innermost element; a key has at most 1,024 bytes, encoded */
} parse;

static void stop(parse *self)
{
    XML_StopParser(self->parser, XML_FALSE);
}

static void on_start(void *user, const char *name, const char **attributes)
{
    (void)attributes;
    parse *self = user;
    self->length = 0;
    if (++self->depth > DEEPEST || (self->depth == 1 && strncmp(name, "ListBucket", 10) != 0))
        stop(self);
}

static void on_text(void *user, const char *text, int length)
{
    parse *self = user;
    if ((size_t)length >= sizeof self->text - self->length) {
        stop(self);
        return;
    }
    memcpy(self->text + self->length, text, (size_t)length);
    self->length += (size_t)length;
}

static void on_end(void *user, const char *name)
{
    parse *self = user;
    int depth = self->depth--;
    self->text[self->length] = '\0';
    self->length = 0;
    if (depth == 3 && (strcmp(name, "Key") == 0 || strcmp(name, "Prefix") == 0))
        self->lacks_memory |= !pf_names_add(&self->page->keys, self->text, self->err);
    else if (depth == 2 && strcmp(name, "IsTruncated") == 0)
        self->is_truncated = strcmp(self->text, "true") == 0;
    else if (depth == 2 && strcmp(name, "EncodingType") == 0)
        self->is_encoded = strcmp(self->text, "url") == 0;
    else if (depth == 2 && strcmp(name, "NextContinuationToken") == 0)
        memcpy(self->page->token, self->text, sizeof self->text);
}

/* A listing has none, and its entities could expand without end. */
static void on_doctype(void *user, const char *name, const char *system, const char *public,
                       int has_subset)
{
    (void)name, (void)system, (void)public, (void)has_subset;
    stop(user);
}

bool pf_page_parse(pf_page *page, const char *xml, size_t size, pinfeed_error *err)
{
    parse self = {XML_ParserCreate(NULL), page, err};
    if (!self.parser)
        return pf_fail_memory(err);
    XML_SetUserData(self.parser, &self);
    XML_SetElementHandler(self.parser, on_start, on_end);
    XML_SetCharacterDataHandler(self.parser, on_text);
    XML_SetStartDoctypeDeclHandler(self.parser, on_doctype);
    bool ok = XML_Parse(self.parser, xml, (int)size, XML_TRUE) == XML_STATUS_OK;
    self.lacks_memory |= XML_GetErrorCode(self.parser) == XML_ERROR_NO_MEMORY;
    XML_ParserFree(self.parser);
    if (self.lacks_memory)
        return pf_fail_memory(err);
    if (!ok || (self.is_truncated && !*page->token))
        return pf_fail(err, PINFEED_ERROR_DATA,
                       "the server's answer is no listing of S3's second version; check that "
                       "AWS_ENDPOINT_URL is the address of its S3 interface");
    if (!self.is_truncated)
        *page->token = '\0';
    /* Not every server encodes the keys when it is asked to, and it may say so after them. */
    for (size_t i = 0; self.is_encoded && i < page->keys.count; i++)
        pf_unescape(page->keys.text + page->keys.starts[i], ' ');
    return true;
}
