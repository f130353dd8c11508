#pragma once

/* For arithmetic that the host and the GPU share. Its header must compile as C and as CUDA. */
#ifdef __CUDACC__
#define PF_SHARED_INLINE static inline __host__ __device__
#else
#define PF_SHARED_INLINE static inline
#endif
