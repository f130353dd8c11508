/* serve FOLDER DELAY_MS: the tests' web server. It prints its URL and then, for each line of input,
 * how many requests it has had and how many of them were for data. */
#include <stdio.h>
#include <stdlib.h>

#include "tests/support/web_server.h"

int main(int count, char **arguments)
{
    if (count != 3) {
        fputs("usage: serve FOLDER DELAY_MS\n", stderr);
        return 2;
    }
    test_server *server = test_server_start(arguments[1]);
    server->delay_ms = (int)strtol(arguments[2], NULL, 10);
    setlinebuf(stdout);
    puts(server->url);
    for (char line[16]; fgets(line, sizeof line, stdin);)
        printf("%d %d\n", server->requests, server->data_replies);
    test_server_stop(server);
    return 0;
}
