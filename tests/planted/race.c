/* A race that ThreadSanitizer must catch. .ci/sanitize expects it to fail. */
#include <pthread.h>
#include <unistd.h>

static volatile int shared;

static void *write_shared(void *unused)
{
    shared = 1;
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, write_shared, NULL);
    usleep(100000);
    write_shared(NULL);
    return pthread_join(thread, NULL);
}
