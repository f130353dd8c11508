#include "nearest.h"

#include <string.h>

enum { LONGEST = 32, EDIT = 2, EXTENSION = 3 };

static int smaller(int a, int b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static int count_edits(const char *a, int a_length, const char *b, int b_length)
{
    int edits[LONGEST + 1][LONGEST + 1] = {0};
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = i + j;
                continue;
            }
            int least = smaller(edits[i - 1][j], edits[i][j - 1]) + 1;
            least = smaller(least, edits[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                least = smaller(least, edits[i - 2][j - 2] + 1);
            edits[i][j] = least;
        }
    }
    return edits[a_length][b_length];
}

void nearest_consider(nearest *best, const char *name)
{
    const char *typed = best->typed;
    int distance =
        EDIT * count_edits(typed, (int)strnlen(typed, LONGEST), name, (int)strnlen(name, LONGEST));
    /* "batch-size" means "batch", however many edits away that is. */
    if (strstr(name, typed) || strstr(typed, name))
        distance = smaller(distance, strlen(name) > 2 ? EXTENSION : distance);
    if (!best->name || distance < best->distance) {
        best->name = name;
        best->distance = distance;
    }
}

bool nearest_is_close(const nearest *best)
{
    int length = (int)strnlen(best->typed, LONGEST);
    return best->distance <= EXTENSION || best->distance <= EDIT * (length / 2);
}
