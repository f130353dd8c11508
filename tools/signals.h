/* Tidying up when the user stops the program. */
#pragma once

/* Sends Ctrl-C, and the signals with which schedulers stop a job, to `handler`, apart from those
 * that are ignored, as under nohup. */
void catch_stop_signals(void (*handler)(int));

/* Ends the program as the signal would have, so that the shell sees why. Safe in a handler. */
void die_by_signal(int number);
