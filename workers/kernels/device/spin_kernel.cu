/* Keeps its stream, and the multiprocessors that it runs on, busy for a while. */
#include <stdint.h>

static __device__ uint64_t now()
{
    uint64_t nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
}

extern "C" __global__ void pinfeed_spin(uint64_t nanoseconds)
{
    uint64_t start = now();
    while (now() - start < nanoseconds) {
    }
}
