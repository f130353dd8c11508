/* torchvision prints no commas between transforms, so they are optional everywhere. */
#include "workers/transform/parse/parse.h"

#include <stdlib.h>
#include <string.h>

#include "workers/transform/mix.h"
#include "workers/transform/parse/catalog.h"

enum { MAX_NESTING = 16 };

typedef struct parser {
    pf_scanner scanner;
    pf_recipe *recipe;
    int capacity; /* of the recipe's steps */
    int depth;
} parser;

/* A RandomApply or a RandomChoice, while it is read. */
typedef struct group {
    pf_call call;
    bool chooses; /* each member has a branch of its own; otherwise they share one */
    bool listed;  /* the members stand in brackets */
    int first;    /* step */
    int members;
    pf_flow entry, exit;
} group;

enum { TRANSFORMS, P };

const pf_transform pf_branching = {"branch", {"transforms", "p"}, sizeof(pf_branch)};

static bool parse_item(parser *reader);

static bool names_sequence(pf_text name)
{
    return pf_text_is(name, "Compose") || pf_text_is(name, "Sequential") ||
           pf_text_is(name, "ModuleList");
}

static bool names_group(pf_text name)
{
    return pf_text_is(name, "RandomApply") || pf_text_is(name, "RandomChoice");
}

bool pf_names_container(pf_text name)
{
    return names_sequence(name) || names_group(name);
}

/* Returns the new step's arguments, or NULL. */
static void *add_step(parser *reader, const pf_transform *transform)
{
    pf_recipe *recipe = reader->recipe;
    if (recipe->step_count == reader->capacity) {
        reader->capacity = 2 * reader->capacity + 8;
        pf_recipe_step *steps = realloc(recipe->steps, reader->capacity * sizeof *steps);
        if (!steps)
            return NULL;
        recipe->steps = steps;
    }
    void *arguments = calloc(1, transform->arguments_size);
    recipe->steps[recipe->step_count++] = (pf_recipe_step){transform, arguments, recipe->flow};
    if (transform->draw)
        recipe->image_steps = recipe->step_count;
    return arguments;
}

static bool parse_step(parser *reader, pf_text name)
{
    pf_scanner *scanner = &reader->scanner;
    pf_flow *flow = &reader->recipe->flow;
    const pf_transform *transform = pf_find_transform(reader->recipe, scanner, name);
    if (!transform)
        return false;
    bool has_module = name.start > scanner->text && name.start[-1] == '.';
    pf_call call = {scanner, name, transform->parameters, .typed = has_module};
    if (!pf_scan_call(&call))
        return false;
    if (!transform->arguments_size)
        return transform->read(&call, NULL, flow);
    if (flow->mixing)
        return pf_fail_at(scanner, name.start, "%.*s cannot follow MixUp or CutMix, which %s",
                          PF_TEXT(name),
                          transform->draw ? "must come last" : "go in a RandomChoice to alternate");
    void *arguments = add_step(reader, transform);
    if (!arguments)
        return pf_fail_memory(scanner->err);
    call.step = &reader->recipe->steps[reader->recipe->step_count - 1];
    flow->stages += transform->draw != NULL;
    return transform->read(&call, arguments, flow) &&
           (flow->stages <= PF_MAX_STAGES ||
            pf_fail_at(scanner, name.start, "a recipe may do at most %d operations on an image",
                       PF_MAX_STAGES));
}

/* ---- RandomApply and RandomChoice ---- */

static pf_branch *branch_at(const parser *reader, int step)
{
    return reader->recipe->steps[step].arguments;
}

static bool open_branch(parser *reader, const group *open)
{
    reader->recipe->flow = open->entry;
    pf_branch *branch = add_step(reader, &pf_branching);
    if (!branch)
        return pf_fail_memory(reader->scanner.err);
    branch->roller = open->first;
    return true;
}

static bool same_values(const pf_flow *a, const pf_flow *b)
{
    bool same = a->tensor == b->tensor && a->dtype == b->dtype;
    for (int c = 0; c < PF_MAX_CHANNELS; c++)
        same &= a->map.scale[c] == b->map.scale[c] && a->map.bias[c] == b->map.bias[c];
    return same;
}

/* Keeps of the group's exit only what is also true after the branch that has just been read. */
static bool close_branch(parser *reader, group *open, int step)
{
    const pf_flow *flow = &reader->recipe->flow;
    pf_flow *exit = &open->exit;
    pf_text name = open->call.name;
    branch_at(reader, step)->end = reader->recipe->step_count;
    if (open->chooses && step == open->first)
        *exit = *flow;
    if (!same_values(flow, &open->entry))
        return pf_fail_at(&reader->scanner, name.start,
                          "%.*s cannot hold ToTensor, ToDtype or Normalize; put them after it",
                          PF_TEXT(name));
    if (flow->channels != exit->channels)
        return pf_fail_at(&reader->scanner, name.start,
                          "%.*s would give some images 1 channel and others 3", PF_TEXT(name));
    if (flow->width != exit->width || flow->height != exit->height)
        exit->width = exit->height = 0;
    exit->stages = PF_MAX(exit->stages, flow->stages);
    exit->mixing = PF_MAX(exit->mixing, flow->mixing);
    exit->traits |= flow->traits;
    exit->floats |= flow->floats;
    exit->narrowed |= flow->narrowed;
    exit->u8_tensor |= flow->u8_tensor;
    return true;
}

static bool parse_member(parser *reader, group *open)
{
    int step = reader->recipe->step_count;
    open->members++;
    if (!open->chooses)
        return parse_item(reader);
    return open_branch(reader, open) && parse_item(reader) && close_branch(reader, open, step);
}

/* A Sequential prints "(0):" before its first member, and so on. */
static void skip_numbering(pf_scanner *scanner)
{
    if (pf_scan_peek(scanner) != '(')
        return;
    const char *end = scanner->at + 1 + strspn(scanner->at + 1, "0123456789");
    if (strncmp(end, "):", 2) == 0)
        scanner->at = end + 2;
}

/* Items up to `closer`: the members of `open`, or if that is NULL a plain sequence. */
static bool parse_items(parser *reader, char closer, group *open)
{
    pf_scanner *scanner = &reader->scanner;
    pf_text name;
    pf_scan_keyword(scanner, &name); /* train = Compose(transforms=[...]) */
    while (pf_scan_peek(scanner) != closer) {
        if (!*scanner->at)
            return pf_scan_expected(scanner, closer == ')' ? "\")\"" : "\"]\"");
        skip_numbering(scanner);
        if (!(open ? parse_member(reader, open) : parse_item(reader)))
            return false;
        pf_scan_take(scanner, ',');
    }
    scanner->at += closer != '\0';
    return true;
}

static bool take_word(pf_scanner *scanner, const char *word)
{
    pf_scanner ahead = *scanner;
    pf_text name;
    if (!pf_scan_name(&ahead, &name) || !pf_text_is(name, word))
        return false;
    *scanner = ahead;
    return true;
}

/* After the members of a ModuleList, v2 prints them again as "(transforms): ModuleList(...)". */
static bool skip_repeated_members(pf_scanner *scanner)
{
    pf_scanner ahead = *scanner;
    if (!pf_scan_take(&ahead, '(') || !take_word(&ahead, "transforms") ||
        !pf_scan_take(&ahead, ')') || !pf_scan_take(&ahead, ':') ||
        !take_word(&ahead, "ModuleList") || !pf_scan_take(&ahead, '('))
        return false;
    for (int open = 1; open > 0 && *ahead.at; ahead.at++)
        open += (*ahead.at == '(') - (*ahead.at == ')');
    *scanner = ahead;
    return true;
}

static bool parse_listed_members(parser *reader, group *open)
{
    pf_scanner *scanner = &reader->scanner;
    if (open->members)
        return pf_fail_at(scanner, scanner->at, "transforms is given twice");
    open->listed = true;
    bool wrapped = take_word(scanner, "ModuleList") && pf_scan_take(scanner, '(');
    bool square = pf_scan_take(scanner, '[');
    if (!square && !pf_scan_take(scanner, '('))
        return pf_scan_expected(scanner, "a list of transforms");
    return parse_items(reader, square ? ']' : ')', open) &&
           (!wrapped || pf_scan_take(scanner, ')') || pf_scan_expected(scanner, "\")\""));
}

static bool parse_chances(pf_call *call)
{
    if (call->values[P].kind != PF_VALUE_ABSENT)
        return pf_fail_at(call->scanner, call->scanner->at, "p is given twice");
    return pf_scan_value(call->scanner, &call->values[P]);
}

/* Typed, the members stand in a list. Printed, they stand bare, and after p if there is one. */
static bool parse_group_argument(parser *reader, group *open)
{
    pf_scanner *scanner = &reader->scanner;
    pf_text keyword;
    if (skip_repeated_members(scanner))
        return true;
    if (pf_scan_keyword(scanner, &keyword)) {
        int parameter;
        if (!pf_find_parameter(&open->call, keyword, &parameter))
            return false;
        return parameter == P ? parse_chances(&open->call) : parse_listed_members(reader, open);
    }
    if (open->listed)
        return parse_chances(&open->call);
    pf_scanner ahead = *scanner;
    if (pf_scan_take(&ahead, '[') || pf_scan_take(&ahead, '(') || take_word(&ahead, "ModuleList"))
        return parse_listed_members(reader, open);
    return parse_member(reader, open);
}

static bool parse_group_arguments(parser *reader, group *open)
{
    pf_scanner *scanner = &reader->scanner;
    if (!pf_scan_take(scanner, '('))
        return pf_scan_expected(scanner, "\"(\"");
    while (!pf_scan_take(scanner, ')')) {
        if (!pf_scan_peek(scanner))
            return pf_scan_expected(scanner, "\")\"");
        if (!parse_group_argument(reader, open))
            return false;
        pf_scan_take(scanner, ',');
    }
    /* v1 prints RandomChoice(...)(p=...). */
    pf_scanner ahead = *scanner;
    if (pf_scan_take(&ahead, '(') && take_word(&ahead, "p") && pf_scan_take(&ahead, '=')) {
        *scanner = ahead;
        if (!parse_chances(&open->call))
            return false;
        if (!pf_scan_take(scanner, ')'))
            return pf_scan_expected(scanner, "\")\"");
    }
    return open->members > 0 || pf_fail_argument(&open->call, TRANSFORMS, "a list of one or more");
}

static bool set_chance(parser *reader, const group *open)
{
    pf_range *taken = &branch_at(reader, open->first)->taken;
    taken->high = 0.5;
    if (!open->listed && open->call.values[P].kind == PF_VALUE_ABSENT)
        return pf_fail_argument(&open->call, P, "v2 does not print it, so add it, as in p=0.5");
    return pf_read_number(&open->call, P, 0, 1, &taken->high);
}

static bool set_weights(parser *reader, const group *open)
{
    const pf_value *weights = &open->call.values[P];
    bool given = pf_is_given(&open->call, P);
    bool valid = !given || weights->count == open->members;
    double total = 0;
    for (int i = 0; valid && i < open->members; i++) {
        valid = !given || weights->numbers[i] >= 0;
        total += given ? weights->numbers[i] : 1;
    }
    if (!valid || total == 0 || !isfinite(total))
        return pf_fail_argument(&open->call, P,
                                "a weight for each of its %d transforms, none negative and not "
                                "all 0",
                                open->members);
    double sum = 0;
    for (int i = 0, step = open->first; i < open->members; i++) {
        pf_branch *branch = branch_at(reader, step);
        branch->taken.low = sum / total;
        sum += given ? weights->numbers[i] : 1;
        branch->taken.high = sum / total;
        step = branch->end;
    }
    return true;
}

static bool parse_group(parser *reader, pf_text name)
{
    pf_recipe *recipe = reader->recipe;
    group open = {
        .call = {&reader->scanner, name, pf_branching.parameters},
        .chooses = pf_text_is(name, "RandomChoice"),
        .first = recipe->step_count,
        .entry = recipe->flow,
        .exit = recipe->flow,
    };
    bool read = open.chooses
                    ? parse_group_arguments(reader, &open) && set_weights(reader, &open)
                    : open_branch(reader, &open) && parse_group_arguments(reader, &open) &&
                          close_branch(reader, &open, open.first) && set_chance(reader, &open);
    recipe->flow = open.exit;
    return read && (open.exit.mixing == open.entry.mixing ||
                    pf_check_mixes(&open.call, recipe->steps + open.first,
                                   recipe->step_count - open.first));
}

/* ---- Items ---- */

static bool parse_named(parser *reader, pf_text name)
{
    pf_scanner *scanner = &reader->scanner;
    if (names_group(name))
        return parse_group(reader, name);
    if (!names_sequence(name))
        return parse_step(reader, name);
    return pf_scan_take(scanner, '(') ? parse_items(reader, ')', NULL)
                                      : pf_scan_expected(scanner, "\"(\"");
}

/* These libraries have some of torchvision's names, with other arguments and defaults. */
static bool check_library(const pf_scanner *scanner, const char *path)
{
    static const char *const others[] = {"A.", "albumentations.", "K.", "kornia."};
    for (size_t i = 0; i < PF_COUNT(others); i++) {
        if (strncmp(path, others[i], strlen(others[i])) == 0)
            return pf_fail_at(scanner, path,
                              "\"%s\" stands for another library, whose arguments differ; write "
                              "the step as torchvision has it, without that prefix",
                              others[i]);
    }
    return true;
}

static bool parse_item(parser *reader)
{
    pf_scanner *scanner = &reader->scanner;
    pf_scan_peek(scanner);
    if (++reader->depth > MAX_NESTING)
        return pf_fail_at(scanner, scanner->at, "the recipe is nested too deeply");
    pf_text name;
    bool ok;
    if (pf_scan_take(scanner, '['))
        ok = parse_items(reader, ']', NULL);
    else if (pf_scan_take(scanner, '('))
        ok = parse_items(reader, ')', NULL);
    else if (!check_library(scanner, scanner->at))
        ok = false;
    else if (pf_scan_name(scanner, &name))
        ok = parse_named(reader, name);
    else
        ok = pf_scan_expected(scanner, "a transform");
    reader->depth--;
    return ok;
}

bool pf_parse_steps(pf_recipe *recipe, const char *text, pinfeed_error *err)
{
    parser reader = {{text, text, err}, recipe};
    return parse_items(&reader, '\0', NULL);
}
