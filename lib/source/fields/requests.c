#include "lib/source/fields/requests.h"

#include <stdio.h>

#include "workers/base/growth.h"
#include "workers/base/utf8.h"

/* ---- NAME=COLUMN:TYPE=LIST ---- */

bool pf_field_type_read(pf_cell name, pf_field_type *type, pinfeed_error *err)
{
    pf_cell rest = name;
    *type = (pf_field_type)pf_cell_take(&rest, PF_FIELD_TYPES);
    return (*type && rest.length == 0) ||
           pf_fail(err, PINFEED_ERROR_USAGE, "\"%.*s\" is no type; there are " PF_FIELD_TYPES,
                   PF_SHOWN(name));
}

/* A column's name may have a colon too, so the first that a type follows counts. */
static bool cut_type(pf_request *request, pinfeed_error *err)
{
    for (char *colon = strchr(request->text, ':'); colon; colon = strchr(colon + 1, ':')) {
        char *end = strchrnul(colon, '=');
        bool is_last = !strchr(colon + 1, ':') && !strpbrk(colon, " /");
        if (pf_field_type_read(pf_cell_between(colon + 1, end), &request->type, err)) {
            request->list = *end ? end + 1 : NULL;
            *colon = '\0';
            return !request->list || request->type == PF_TYPE_NAMES ||
                   request->type == PF_TYPE_TAGS ||
                   pf_fail(err, PINFEED_ERROR_USAGE, "only names and tags take a list");
        }
        if (is_last)
            return false;
    }
    request->type = PF_TYPE_AS_FOUND;
    return true;
}

static bool parse(pf_request *request, bool is_pair, pinfeed_error *err)
{
    request->type = PF_TYPE_PAIR;
    if (!is_pair && !cut_type(request, err))
        return false;
    char *equals = strchr(request->text, '=');
    request->name = request->text;
    request->from = equals ? equals + 1 : request->text;
    if (equals)
        *equals = '\0';
    return (*request->name && *request->from && !strchr(request->name, '/')) ||
           pf_fail(err, PINFEED_ERROR_USAGE, "give a name, and where it comes from, as in %s",
                   is_pair ? "target=photos/sharp" : "caption=txt");
}

static bool add(pf_requests *requests, const char *start, const char *text, bool is_pair,
                pinfeed_error *err)
{
    pf_request *request = requests->end;
    text = text ? text : "";
    if (asprintf(&request->text, "%s%s", start, text) < 0)
        return pf_fail_memory(err);
    requests->end++;
    return parse(request, is_pair, err) ||
           pf_fail_in(err, "%s: \"%s\"", is_pair ? "pairs" : "fields", text);
}

static bool check_count(const char *option, const void *list, int count, pinfeed_error *err)
{
    return (count >= 0 && count <= PF_MOST_REQUESTS && !list == !count) || (list && !count) ||
           pf_fail(err, PINFEED_ERROR_USAGE, "%s: give a list of up to %d, and their count", option,
                   PF_MOST_REQUESTS);
}

bool pf_requests_read(pf_requests *requests, const pinfeed_source_options *options,
                      const char *label_from, pinfeed_error *err)
{
    if (!check_count("fields", options->fields, options->field_count, err) ||
        !check_count("pairs", options->pairs, options->pair_count, err))
        return false;
    size_t count = (size_t)options->field_count + (size_t)options->pair_count + 1;
    if (!(requests->all = requests->end = calloc(count, sizeof *requests->all)))
        return pf_fail_memory(err);
    bool ok = !label_from || add(requests, "label=", label_from, false, err);
    for (int i = 0; ok && i < options->pair_count; i++)
        ok = add(requests, "", options->pairs[i], true, err);
    for (int i = 0; ok && i < options->field_count; i++)
        ok = add(requests, "", options->fields[i], false, err);
    return ok;
}

bool pf_requests_have_label(const pf_requests *requests)
{
    const pf_request *request = requests->all;
    while (request < requests->end && !pf_request_is_label(request))
        request++;
    return request < requests->end;
}

void pf_request_free(pf_request *request)
{
    free(request->text);
    pf_cells_free(&request->cells);
    pinfeed_source_close(request->files.source);
    pf_names_free(&request->classes);
}

void pf_requests_free(pf_requests *requests)
{
    for (pf_request *request = requests->all; request < requests->end; request++)
        pf_request_free(request);
    free(requests->all);
}

/* ---- What a name says ---- */

const char *pf_key_in(const char *from)
{
    const char *inner = strcasestr(from, ".json.");
    return strncasecmp(from, "json.", 5) == 0 ? from + 5 : inner ? inner + 6 : NULL;
}

pf_cell pf_file_in(const char *from)
{
    const char *key = pf_key_in(from);
    return pf_cell_between(from + (*from == '.' && !strchr(from, '*')),
                           key ? key - 1 : from + strlen(from));
}

bool pf_is_npy(pf_cell name)
{
    size_t tail = PF_MIN(name.length, strlen(".npy"));
    return pf_cell_is((pf_cell){name.text + name.length - tail, tail}, "npy,.npy");
}

/* ---- Cells ---- */

bool pf_texts_add(pf_names *texts, pf_cell text, bool is_quoted, pinfeed_error *err)
{
    enum { REPLACEMENT = 0xfffd, MOST_GROWTH = 3 };
    if (!pf_names_add(texts, "", err))
        return false;
    size_t room = pf_add(texts->text_size, pf_mul(text.length, MOST_GROWTH));
    char *grown = pf_grow(texts->text, &texts->text_capacity, room, 1);
    if (!grown)
        return pf_fail_memory(err);
    texts->text = grown;
    uint8_t *out = (uint8_t *)grown + texts->text_size - 1;
    for (const char *at = text.text, *end = at + text.length; at < end;) {
        uint8_t padded[5] = {0};
        uint32_t code = (uint8_t)*at;
        size_t length = 1;
        if (code >= 0x80)
            length = pf_utf8_decode(memcpy(padded, at, PF_MIN((size_t)(end - at), 4)), &code);
        at += PF_MAX(length, 1);
        at += at < end && (code == '\r' ? *at == '\n' : is_quoted && code == '"' && *at == '"');
        out = pf_utf8_put(out, !length || !code ? REPLACEMENT : code == '\r' ? '\n' : code);
    }
    *out++ = '\0';
    texts->text_size = (size_t)(out - (uint8_t *)grown);
    return true;
}

void pf_cells_free(pf_cells *cells)
{
    pf_names_free(&cells->texts);
    pf_names_free(&cells->left_out);
    *cells = (pf_cells){0};
}
