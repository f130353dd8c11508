/* The pinfeed command: finds the subcommand and runs it. */
#include <signal.h>
#include <string.h>

#include "nearest.h"
#include "options.h"

static const command *const commands[] = {
    &bench_command, &dump_command,    &plan_command, &check_command,
    &index_command, &preview_command, &h2d_command,  NULL,
};

static void print_usage(FILE *out)
{
    fputs("Usage: pinfeed COMMAND [SOURCE] [options]\n\n"
          "Streams training data to a GPU. SOURCE is a folder of images, with a subfolder for\n"
          "each class if they have classes; a manifest; tar shards; or an array file.\n\n"
          "Commands:\n",
          out);
    for (const command *const *each = commands; *each; each++)
        fprintf(out, "  %-9s%s\n", (*each)->name, (*each)->summary);
    fputs("\n'pinfeed COMMAND --help' lists a command's options; 'pinfeed --version' gives the "
          "version.\n"
          "Exit status: 0 done, 1 bad data or a failed run, 2 bad usage.\n",
          out);
}

static const command *find_command(const char *name)
{
    nearest best = {.typed = name};
    for (const command *const *each = commands; *each; each++) {
        if (strcmp((*each)->name, name) == 0)
            return *each;
        nearest_consider(&best, (*each)->name);
    }
    nearest_consider(&best, "--help");
    nearest_consider(&best, "--version");
    usage_error(NULL, "there is no command \"%s\"; the nearest is %s", name, best.name);
}

static int run(char **arguments)
{
    const char *first = arguments[0];
    if (strcmp(first, "--version") == 0) {
        printf("pinfeed %s\n", pinfeed_version());
        return EXIT_DONE;
    }
    if (strcmp(first, "--help") != 0 && strcmp(first, "-h") != 0 && strcmp(first, "help") != 0)
        return find_command(first)->run(arguments + 1);
    if (arguments[1])
        return find_command(arguments[1])->run((char *[]){(char[]){"--help"}, NULL});
    print_usage(stdout);
    return EXIT_DONE;
}

int main(int argc, char **argv)
{
    /* A limit on file size is then a failed write, reported and cleaned up like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    if (argc < 2) {
        print_usage(stderr);
        quit(EXIT_USAGE);
    }
    quit(run(argv + 1));
}
