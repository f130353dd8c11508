#include "signals.h"

#include <signal.h>
#include <stddef.h>

#include "command.h"

void catch_stop_signals(void (*handler)(int))
{
    static const int numbers[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGPIPE, SIGTERM,
                                  SIGALRM, SIGUSR1, SIGUSR2, SIGXCPU};
    for (size_t i = 0; i < COUNT(numbers); i++)
        if (signal(numbers[i], handler) == SIG_IGN)
            signal(numbers[i], SIG_IGN);
}

void die_by_signal(int number)
{
    signal(number, SIG_DFL);
    raise(number);
}
