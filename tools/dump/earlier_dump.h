/* Telling the files of an earlier dump from the user's own. An array that NumPy saves looks just
 * like one of ours, so it counts only if it agrees with the list of samples in its rows and in the
 * time when it was written. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>

typedef struct earlier_dump {
    bool exists;
    bool has_paths; /* its samples were image files */
    int64_t rows;
    int64_t rank;
    struct timespec written;
} earlier_dump;

/* What a dump's list of samples says; zeroes if `list` is anything else. */
earlier_dump read_earlier_dump(FILE *list);

bool is_array_of(const earlier_dump *dump, FILE *array);

/* The modification time that a new dump gives to all its files. */
struct timespec time_for_dump(void);
