#include "workers/formats/annotations/voc.h"

#include <expat.h>
#include <limits.h>
#include <math.h>

#include "workers/base/size.h"

enum { LONGEST_TEXT = 1000, DEEPEST = 50 };

/* The elements that count. An object's `part` has a name and a box too, which do not. */
// clang-format off
typedef enum element {
    XMIN, YMIN, XMAX, YMAX, DIFFICULT, WIDTH, HEIGHT, NAME,
    BNDBOX, OBJECT, SIZE, ANNOTATION, DOCUMENT, OTHER
} element;

static const struct {
    const char *tag;
    element parent;
} elements[] = {
    [ANNOTATION] = {"annotation", DOCUMENT},
    [SIZE] = {"size", ANNOTATION}, [WIDTH] = {"width", SIZE}, [HEIGHT] = {"height", SIZE},
    [OBJECT] = {"object", ANNOTATION}, [NAME] = {"name", OBJECT},
    [DIFFICULT] = {"difficult", OBJECT}, [BNDBOX] = {"bndbox", OBJECT},
    [XMIN] = {"xmin", BNDBOX}, [YMIN] = {"ymin", BNDBOX},
    [XMAX] = {"xmax", BNDBOX}, [YMAX] = {"ymax", BNDBOX},
};
// clang-format on

typedef struct parser {
    XML_Parser xml;
    pf_annotations *out;
    uint32_t image;
    const char *refusal; /* why the parser was stopped, unless it `has_failed` */
    bool has_failed;

    int depth;
    element open[DEEPEST + 1];
    char text[LONGEST_TEXT];
    size_t length;

    double numbers[NAME]; /* by element */
    char name[LONGEST_TEXT + 1];
    int64_t objects;
} parser;

static void stop(parser *self, const char *refusal)
{
    self->refusal = refusal;
    XML_StopParser(self->xml, XML_FALSE);
}

static bool end_object(parser *self)
{
    pf_annotation object = {
        .entry = self->objects, .image = self->image, .is_crowd = self->numbers[DIFFICULT] > 0};
    if (!*self->name)
        return pf_annotations_fault(self->out, self->image, object.entry,
                                    "it has no <name>; correct or remove it");
    return pf_annotations_category(self->out, self->name, &object.category) &&
           pf_annotations_add(self->out, object, self->numbers);
}

static void on_start(void *context, const char *tag, const char **attributes)
{
    (void)attributes;
    parser *self = context;
    element parent = self->open[PF_MIN(self->depth, DEEPEST)], found = OTHER;
    for (element e = 0; e < PF_COUNT(elements); e++)
        found = elements[e].parent == parent && pf_cell_is(pf_cell_of(tag), elements[e].tag)
                    ? e
                    : found;
    if (++self->depth > DEEPEST)
        return stop(self, "it is nested deeper than the limit of 50 levels");
    if (parent == DOCUMENT && found == OTHER)
        return stop(self, "it does not start with <annotation>; export it as Pascal VOC");
    self->open[self->depth] = found;
    self->length = 0;
    if (found == OBJECT) {
        self->objects++;
        self->name[0] = '\0';
        for (element e = XMIN; e <= DIFFICULT; e++)
            self->numbers[e] = NAN;
    }
}

static void on_text(void *context, const char *text, int length)
{
    parser *self = context;
    for (int i = 0; i < length && self->length < sizeof self->text; i++)
        self->text[self->length++] = (char)(text[i] == '\n' ? ' ' : text[i]);
}

static void on_end(void *context, const char *tag)
{
    (void)tag;
    parser *self = context;
    if (self->refusal)
        return;
    element closed = self->open[self->depth--];
    pf_cell text = pf_cell_between(self->text, self->text + self->length);
    if (closed < NAME)
        self->numbers[closed] = pf_annotation_number(text);
    else if (closed == NAME)
        *(char *)mempcpy(self->name, text.text, text.length) = '\0';
    else if (closed == SIZE)
        pf_annotations_size(self->out, self->image, self->numbers[WIDTH], self->numbers[HEIGHT]);
    else if (closed == OBJECT && (self->has_failed = !end_object(self)))
        stop(self, "");
}

static void on_entity(void *self, const char *name, int is_parameter, const char *value, int length,
                      const char *base, const char *system, const char *public,
                      const char *notation)
{
    (void)name, (void)is_parameter, (void)value, (void)length;
    (void)base, (void)system, (void)public, (void)notation;
    stop(self, "it declares an entity, and none is expanded; write its text in its place");
}

static void on_unknown_entity(void *self, const char *name, int is_parameter)
{
    (void)name, (void)is_parameter;
    stop(self, "it uses an entity, and none is expanded; write its text in its place");
}

static bool explain(const parser *self, int64_t lines_above)
{
    enum XML_Error code = XML_GetErrorCode(self->xml);
    if (code == XML_ERROR_NO_MEMORY)
        return pf_fail_memory(self->out->err);
    const char *remedy = self->refusal ? ""
                         : code == XML_ERROR_INVALID_TOKEN || code == XML_ERROR_UNKNOWN_ENCODING
                             ? "; write & as &amp;, or set encoding to the file's own, such as gbk"
                             : "; correct it";
    return pf_annotations_fault(self->out, self->image, PF_WHOLE_FILE, "line %lld: XML: %s%s",
                                (long long)XML_GetCurrentLineNumber(self->xml) + lines_above,
                                self->refusal ? self->refusal : XML_ErrorString(code), remedy);
}

bool pf_voc_read(pf_annotations *annotations, uint32_t image, pf_cell text, bool is_utf8)
{
    annotations->entry_noun = "object";
    parser self = {XML_ParserCreate(is_utf8 ? "UTF-8" : NULL), annotations, image,
                   .open = {DOCUMENT}};
    if (!self.xml)
        return pf_fail_memory(annotations->err);
    XML_SetUserData(self.xml, &self);
    XML_SetElementHandler(self.xml, on_start, on_end);
    XML_SetCharacterDataHandler(self.xml, on_text);
    XML_SetEntityDeclHandler(self.xml, on_entity);
    XML_SetSkippedEntityHandler(self.xml, on_unknown_entity);

    /* Scripts that fill in a template leave a blank line before the declaration. */
    int64_t lines_above = 0;
    for (; text.length > 0 && *text.text && strchr(" \t\r\n", *text.text); text.length--)
        lines_above += *text.text++ == '\n';
    bool ok = XML_Parse(self.xml, text.text, (int)PF_MIN(text.length, INT_MAX), XML_TRUE) ||
              (!self.has_failed && explain(&self, lines_above));
    XML_ParserFree(self.xml);
    return ok;
}
