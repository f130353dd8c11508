/* NVTX ranges, for Nsight Systems. They do nothing unless a profiler started the process. */
#pragma once

/* Marks the rest of the enclosing block. `name` is a string literal. */
#define PF_TRACE(name)                                                                             \
    __attribute__((cleanup(pf_trace_end), unused)) const int pf_trace_level =                      \
        pf_trace_begin("pinfeed " name)

int pf_trace_begin(const char *name);
void pf_trace_end(const int *level);
