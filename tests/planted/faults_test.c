/* Faults that the sanitizers must catch in a Criterion test. .ci/sanitize expects each to fail. */
#include <criterion/criterion.h>
#include <limits.h>
#include <stdlib.h>

static char *volatile block;
static volatile int one = 1;

Test(planted, overflow)
{
    block = malloc(1);
    block[one] = 0;
}

Test(planted, leak)
{
    for (int i = 0; i < 100; i++)
        block = malloc(1);
}

Test(planted, undefined)
{
    one = INT_MAX + one;
}
