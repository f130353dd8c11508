/* A command's options are tables, which drive both the parser and --help. */
#pragma once

#include <stddef.h>

#include "command.h"
#include "text.h"
#include "values.h"

typedef struct option {
    const char *name;     /* without its dashes; NULL ends a table */
    const char *argument; /* "N"; or "a|b", which admits only those words; NULL for a flag */
    value_reader *read;   /* NULL for a flag, which sets a bool */
    size_t offset;        /* of the value in the group's settings */
    const char *help;
} option;

typedef struct option_group {
    const char *title; /* neighbours may share one; NULL ends a list of groups */
    const option *options;
    void *settings;
} option_group;

/* Fills the groups' settings, and `*source` unless that is NULL because the command takes none.
 * Where two groups have the same option, the earlier one gets it. Exits on --help or bad usage. */
void parse_options(const command *self, const option_group *groups, char **arguments,
                   const char **source);

/* Says what is wrong and where to find help, and exits. `self` may be NULL. */
PRINTF(2) _Noreturn void usage_error(const command *self, const char *format, ...);

/* The library knows an option as a struct's member. This adds the spelling to use here, for each of
 * the parsed command's options that `message` names. */
void name_flags(const char *message);

/* Shows the library's error, and returns the exit status that it calls for. */
int report_error(const pinfeed_error *err);
