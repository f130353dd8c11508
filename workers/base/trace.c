#include "workers/base/trace.h"

#include <pthread.h>

#if defined(HAVE_CUDA) && __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#else
#define nvtxInitialize(reserved) ((void)0)
#define nvtxRangePushA(name) ((void)(name), 0)
#define nvtxRangePop() ((void)0)
#endif

/* NVTX then rewrites its table of functions, which no other thread may be reading. */
static void look_for_profiler(void)
{
    nvtxInitialize(NULL);
}

int pf_trace_begin(const char *name)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_for_profiler);
    return nvtxRangePushA(name);
}

void pf_trace_end(const int *level)
{
    (void)level;
    nvtxRangePop();
}
