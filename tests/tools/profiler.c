/* Loaded by NVTX as Nsight Systems is. It prints each range as it ends, within any outer one. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEEPEST = 2 };

static _Thread_local const char *names[1 + DEEPEST] = {"top"};
static _Thread_local int depth;

static int push(const char *name)
{
    if (depth == DEEPEST)
        abort();
    names[++depth] = name;
    return depth - 1;
}

static int pop(void)
{
    if (depth-- == 0)
        abort();
    fprintf(stderr, "%s in %s\n", names[depth + 1], names[depth]);
    return depth;
}

__attribute__((visibility("default"))) int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t find);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t find)
{
    const NvtxExportTableCallbacks *callbacks = find(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    unsigned size;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size))
        return 0;
    *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    return 1;
}
