/* The subcommands. Each lives in a file or a folder of its own, and is listed in pinfeed.c. */
#pragma once

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

enum { EXIT_DONE = 0, EXIT_FAILED = 1, EXIT_USAGE = 2 };

typedef struct command {
    const char *name;
    const char *summary;   /* one line, for `pinfeed --help` */
    const char *arguments; /* what follows the name in its usage line */
    const char *details;   /* for its own --help */
    /* Takes the arguments after the name, up to a NULL, and returns the exit status. */
    int (*run)(char **arguments);
} command;

extern const command bench_command, dump_command, plan_command, check_command, index_command,
    preview_command, h2d_command;
