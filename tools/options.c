#include "options.h"

#include <stdarg.h>
#include <string.h>

#include "nearest.h"

enum { HELP_COLUMN = 26 };

/* The options of the command that runs, for name_flags. */
static const char **known_names;
static int64_t known_count;

typedef struct parser {
    const command *self;
    const option_group *groups;
    char **rest;
} parser;

void usage_error(const command *self, const char *format, ...)
{
    char message[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof message, format, args);
    va_end(args);
    complain("%s", message);
    fprintf(stderr, "See 'pinfeed %s%s--help'.\n", self ? self->name : "", self ? " " : "");
    quit(EXIT_USAGE);
}

/* The option called `name`, with its place in `value`; NULL if there is none. */
static const option *find_option(const option_group *groups, const char *name, void **value)
{
    for (const option_group *group = groups; group->title; group++) {
        for (const option *each = group->options; each->name; each++) {
            if (strcmp(each->name, name) == 0) {
                *value = (char *)group->settings + each->offset;
                return each;
            }
        }
    }
    return NULL;
}

static void print_option(const option *each)
{
    int width = printf("  --%s", each->name);
    if (each->argument)
        width += printf(" %s", each->argument);
    if (width + 2 > HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", each->help);
}

static _Noreturn void show_help(const parser *p)
{
    printf("Usage: pinfeed %s %s\n\n%s\n", p->self->name, p->self->arguments, p->self->details);
    for (const option_group *group = p->groups; group->title; group++) {
        if (group == p->groups || strcmp(group->title, group[-1].title) != 0)
            printf("\n%s:\n", group->title);
        void *unused;
        for (const option *each = group->options; each->name; each++)
            if (find_option(p->groups, each->name, &unused) == each)
                print_option(each);
    }
    quit(EXIT_DONE);
}

static _Noreturn void refuse_unknown(const parser *p, const char *typed, const char *name)
{
    /* PyTorch's word for threads. */
    nearest best = {.typed = strstr(name, "workers") ? "threads" : name};
    for (const option_group *group = p->groups; group->title; group++)
        for (const option *each = group->options; each->name; each++)
            nearest_consider(&best, each->name);
    nearest_consider(&best, "help");
    int length = (int)strcspn(typed, "=");
    if (!nearest_is_close(&best))
        usage_error(p->self, "%s has no option %.*s", p->self->name, length, typed);
    usage_error(p->self, "%s has no option %.*s; the nearest is --%s", p->self->name, length, typed,
                best.name);
}

static bool is_among(const char *word, const char *choices)
{
    for (;; choices++) {
        size_t length = strcspn(choices, "|");
        if (strlen(word) == length && strncmp(word, choices, length) == 0)
            return true;
        choices += length;
        if (!*choices)
            return false;
    }
}

/* `text` is what followed an equals sign, or NULL if the value is the next argument. */
static void take_value(parser *p, const option *which, const char *text, void *value)
{
    if (!text) {
        if (!*p->rest || strncmp(*p->rest, "--", 2) == 0)
            usage_error(p->self, "--%s needs a value: %s", which->name, which->argument);
        text = *p->rest++;
    }
    if (strchr(which->argument, '|') && !is_among(text, which->argument))
        usage_error(p->self, "--%s needs one of %s, not \"%s\"", which->name, which->argument,
                    text);
    const char *need = which->read(text, value);
    if (need)
        usage_error(p->self, "--%s needs %s, not \"%s\"", which->name, need, text);
}

static void take_option(parser *p, const char *typed)
{
    char name[64];
    size_t dashes = strspn(typed, "-");
    const char *equals = strchr(typed, '=');
    snprintf(name, sizeof name, "%.*s", (int)strcspn(typed + dashes, "="), typed + dashes);

    void *value;
    const option *which = dashes == 2 ? find_option(p->groups, name, &value) : NULL;
    if (!which)
        refuse_unknown(p, typed, name);
    if (which->argument)
        take_value(p, which, equals ? equals + 1 : NULL, value);
    else if (equals)
        usage_error(p->self, "--%s takes no value", which->name);
    else
        *(bool *)value = true;
}

static _Noreturn void refuse_second_source(const command *self, const char *first,
                                           const char *second)
{
    bool are_tars = strstr(first, ".tar") && strstr(second, ".tar");
    if (strstr(first, "://") || strstr(second, "://")) /* a URL may hold a secret */
        usage_error(self, "%s takes one SOURCE, but got several; put the URL in single quotes",
                    self->name);
    usage_error(self, "%s takes one SOURCE, but got \"%s\" and \"%s\"; %s", self->name, first,
                second,
                are_tars ? "give the shards' folder, or a quoted pattern: 'train-{000..146}.tar'"
                         : "quote a value that has spaces");
}

static bool wants_help(char **arguments)
{
    for (; *arguments && strcmp(*arguments, "--") != 0; arguments++)
        if (strcmp(*arguments, "--help") == 0 || strcmp(*arguments, "-h") == 0)
            return true;
    return false;
}

static void remember_names(const option_group *groups)
{
    void *unused;
    for (const option_group *group = groups; group->title; group++) {
        for (const option *each = group->options; each->name; each++) {
            if (find_option(groups, each->name, &unused) != each)
                continue;
            known_names = room_for_one(known_names, known_count, sizeof *known_names);
            known_names[known_count++] = each->name;
        }
    }
}

void parse_options(const command *self, const option_group *groups, char **arguments,
                   const char **source)
{
    parser p = {.self = self, .groups = groups, .rest = arguments};
    if (wants_help(arguments))
        show_help(&p);
    remember_names(groups);

    const char *found = NULL;
    bool options_ended = false;
    while (*p.rest) {
        const char *word = *p.rest++;
        if (!options_ended && strcmp(word, "--") == 0)
            options_ended = true;
        else if (!options_ended && word[0] == '-' && word[1])
            take_option(&p, word);
        else if (!source)
            usage_error(self, "%s takes only options, not \"%s\"", self->name, word);
        else if (found)
            refuse_second_source(self, found, word);
        else
            found = word;
    }
    if (!source)
        return;
    if (!found || !*found)
        usage_error(self, "%s needs a SOURCE", self->name);
    *source = found;
}

/* ---- The library's names for options ---- */

static void name_flag(const char *message, const char *member, const char *name)
{
    char flag[64];
    snprintf(flag, sizeof flag, "--%s", name);
    if (strstr(message, member) && !strstr(message, flag))
        fprintf(stderr, "  (%s is %s)\n", member, flag);
}

void name_flags(const char *message)
{
    /* These are also just words, so they count only where a message says to set them. */
    static const char *const remedies[] = {
        "set memory",  "set root",    "set where",  "set encoding", "set delimiter",
        "set decimal", "set missing", "set header", "set buckets",
    };
    for (size_t i = 0; i < COUNT(remedies); i++) {
        const char *word = remedies[i] + strlen("set ");
        bool is_subject = strstr(message, word) == message && message[strlen(word)] == ':';
        if (is_subject || strstr(message, remedies[i]))
            name_flag(message, word, word);
    }
    name_flag(message, "batch_size", "batch");
    name_flag(message, "index_file", "index");
    for (int64_t i = 0; i < known_count; i++) {
        char member[64];
        snprintf(member, sizeof member, "%s", known_names[i]);
        for (char *dash = member; (dash = strchr(dash, '-'));)
            *dash = '_';
        if (strchr(member, '_'))
            name_flag(message, member, known_names[i]);
    }
}

int report_error(const pinfeed_error *err)
{
    complain("%s", err->message);
    name_flags(err->message);
    return err->status == PINFEED_ERROR_USAGE ? EXIT_USAGE : EXIT_FAILED;
}
