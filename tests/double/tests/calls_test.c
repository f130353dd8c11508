/* The double notices calls of the wrong version, in the wrong context and at the wrong time. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/double/tests/rig.h"

TestSuite(double_calls, .init = rig_up_plainly, .fini = rig_down);

Test(double_calls, a_breach_aborts_unless_it_is_collected, .signal = SIGABRT)
{
    double_configure(NULL);
    close(STDERR_FILENO);
    cu.MemFree(rig.memory + 1);
}

Test(double_calls, a_leak_at_exit_aborts, .signal = SIGABRT)
{
    double_configure(NULL);
    close(STDERR_FILENO);
    exit(0);
}

Test(double_calls, lookup_goes_by_version)
{
    cr_assert_eq(look_up("cuMemAlloc", 11030), (void *)cu.MemAlloc);
    cr_assert_null(look_up("cuNoSuchThing", 11030));
    cr_assert_null(look_up("cuMemAlloc", 13010));
    cr_assert_null(look_up("cuStreamIsCapturing", 9000));
    assert_breaches(0);
    ((PFN_cuCtxSynchronize_v2000)look_up("cuCtxSynchronize", 13000))();
    assert_breaches(BREACH_ABI);

    void *function;
    ((PFN_cuGetProcAddress_v11030)dlsym(RTLD_DEFAULT, "cuGetProcAddress"))(
        "cuEventRecord", &function, 11030, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    assert_breaches(BREACH_ABI);
}

Test(double_calls, old_exports_trap)
{
    ((PFN_cuMemAlloc_v3020)dlsym(RTLD_DEFAULT, "cuMemAlloc"))(&rig.memory, 1);
    assert_breaches(BREACH_ABI);
}

Test(double_calls, initialisation_comes_first)
{
    double_reset(&(double_settings){.collect = true});
    cu.DeviceGetCount(&(int){0});
    assert_breaches(BREACH_ABI);
}

Test(double_calls, the_context_must_be_the_right_one)
{
    CUcontext popped;
    push_device(1);
    cu.EventRecord(rig.event, NULL);
    assert_breaches(BREACH_CONTEXT);
    copy_in(NULL);
    assert_breaches(BREACH_CONTEXT);
    copy_in(rig.stream);
    assert_breaches(BREACH_CONTEXT);
    cu.CtxPopCurrent(&popped);
    cu.CtxPopCurrent(&popped);
    assert_breaches(0);
    cu.MemAlloc(&rig.memory, 1);
    assert_breaches(BREACH_CONTEXT);
    cu.CtxPopCurrent(&popped);
    assert_breaches(BREACH_CONTEXT);
}

static void *push_and_end(void *unused)
{
    cu.CtxPushCurrent(rig.context);
    return unused;
}

Test(double_calls, threads_must_be_restored)
{
    double_check_thread();
    assert_breaches(BREACH_CONTEXT);
    cu.CtxPopCurrent(&(CUcontext){NULL});
    cu.ThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED});
    double_check_thread();
    assert_breaches(BREACH_CAPTURE);

    pthread_t thread;
    pthread_create(&thread, NULL, push_and_end, NULL);
    pthread_join(thread, NULL);
    assert_breaches(BREACH_CONTEXT);
}

Test(double_calls, the_context_is_the_trainers_too)
{
    LOOK_UP(DevicePrimaryCtxReset, 11000)(rig.device);
    assert_breaches(BREACH_CONTEXT);
    LOOK_UP(DevicePrimaryCtxSetFlags, 11000)(rig.device, CU_CTX_SCHED_BLOCKING_SYNC);
    assert_breaches(BREACH_CONTEXT);
    double_set_device(0);
    cu.DevicePrimaryCtxRelease(rig.device);
    assert_breaches(0);
    cu.DevicePrimaryCtxRelease(rig.device);
    assert_breaches(BREACH_CONTEXT);
}

Test(double_calls, handles_must_be_live)
{
    cu.StreamDestroy(rig.other_stream);
    copy_in(rig.other_stream);
    assert_breaches(BREACH_HANDLE);
    cu.EventDestroy(rig.event);
    cu.EventRecord(rig.event, rig.stream);
    assert_breaches(BREACH_HANDLE);
    cu.DevicePrimaryCtxRetain(&rig.context, 0);
    assert_breaches(BREACH_HANDLE);
}

Test(double_calls, streams_must_not_block)
{
    cu.StreamCreate(&rig.stream, CU_STREAM_DEFAULT);
    assert_breaches(BREACH_ARGUMENT);
}

Test(double_calls, a_capture_forbids_unsafe_calls_unless_relaxed)
{
    CUdeviceptr memory;
    LOOK_UP(StreamBeginCapture, 10010)(rig.stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    cu.MemAlloc(&memory, 1);
    assert_breaches(BREACH_CAPTURE);
    cu.ThreadExchangeStreamCaptureMode(&(CUstreamCaptureMode){CU_STREAM_CAPTURE_MODE_RELAXED});
    cu.MemAlloc(&memory, 1);
    finish(NULL);
    assert_breaches(0);
    cu.StreamWaitEvent(rig.stream, rig.event, 0);
    assert_breaches(BREACH_CAPTURE);
    cu.CtxSynchronize();
    assert_breaches(BREACH_CAPTURE);
}

Test(double_calls, stream_0_joins_a_blocking_capture)
{
    CUstreamCaptureStatus status;
    LOOK_UP(StreamBeginCapture, 10010)(double_stream(true), CU_STREAM_CAPTURE_MODE_GLOBAL);
    cr_assert_eq(cu.StreamIsCapturing(NULL, &status), CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    assert_breaches(0);
    cu.EventRecord(rig.event, NULL);
    assert_breaches(BREACH_CAPTURE);
}

Test(double_calls, a_child_of_fork_has_no_driver)
{
    pid_t child = fork();
    if (child == 0) {
        bool refused = cu.Init(0) == CUDA_ERROR_NOT_INITIALIZED && double_breaches(NULL) == 0;
        cu.MemFree(rig.memory);
        _exit(!(refused && double_breaches(NULL) == BREACH_FORK));
    }
    int status;
    waitpid(child, &status, 0);
    cr_assert_eq(status, 0);
}

static void call_the_driver(void *count)
{
    cu.DeviceGetCount(count);
}

Test(double_calls, host_functions_must_not_call_the_driver)
{
    LOOK_UP(LaunchHostFunc, 10000)(rig.stream, call_the_driver, &(int){0});
    finish(rig.stream);
    assert_breaches(BREACH_CALLBACK);
}

Test(double_calls, ptx_must_be_old_enough)
{
    CUmodule module;
    cr_assert_eq(cu.ModuleLoadData(&module, ".version 9.0\n.target sm_75\n.entry f("),
                 CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    cr_assert_eq(cu.ModuleLoadData(&module, ".version 7.0\n.target sm_80\n.entry f("),
                 CUDA_ERROR_NO_BINARY_FOR_GPU);
    cr_assert_eq(cu.ModuleLoadData(&module, ".version 7.3\n.target sm_75\n.entry f("),
                 CUDA_SUCCESS);
}

Test(double_calls, a_launch_must_match_the_ptx_and_the_gpu)
{
    CUmodule module;
    CUfunction function;
    void *argument = rig.pinned;
    cu.ModuleLoadData(&module, ".version 6.0\n.target sm_50\n.entry f(.param .b8 f_param_0[12])");
    cr_assert_eq(cu.ModuleGetFunction(&function, module, "g"), CUDA_ERROR_NOT_FOUND);
    cu.ModuleGetFunction(&function, module, "f");
    cu.LaunchKernel(function, 1, 65536, 1, 1, 1, 1, 0, rig.stream, &argument, NULL);
    assert_breaches(BREACH_ARGUMENT);
    cu.LaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, rig.stream, &argument, NULL);
    assert_breaches(BREACH_ABI);
}

Test(double_calls, a_module_must_outlast_its_kernels)
{
    CUmodule module;
    CUfunction function;
    cu.ModuleLoadData(&module, ".version 6.0\n.target sm_50\n.entry pinfeed_spin(");
    cu.ModuleGetFunction(&function, module, "pinfeed_spin");
    cu.LaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, rig.stream, (void *[]){&(int64_t){1}}, NULL);
    assert_breaches(0);
    cu.ModuleUnload(module);
    assert_breaches(BREACH_FREE);
}

Test(double_calls, a_fault_strikes_once)
{
    double_configure(&(double_settings){.fault = {.number = 2, .name = "cuEventRecord"}});
    copy_in(rig.stream);
    cr_assert_eq(cu.EventRecord(rig.event, rig.stream), CUDA_SUCCESS);
    cr_assert_eq(cu.EventRecord(rig.event, rig.stream), CUDA_ERROR_UNKNOWN);
    cr_assert_eq(cu.EventRecord(rig.event, rig.stream), CUDA_SUCCESS);
    cr_assert(double_count().faulted);
    cr_assert_eq(double_count().calls, 4);
}

Test(double_calls, a_sticky_fault_kills_one_context_and_skips_its_host_functions)
{
    LOOK_UP(LaunchHostFunc, 10000)(rig.stream, call_the_driver, &(int){0});
    double_configure(&(double_settings){.devices = 2, .fault = {.number = 1, .sticky = true}});
    cr_assert_eq(cu.EventRecord(rig.event, rig.stream), CUDA_ERROR_ILLEGAL_ADDRESS);
    cr_assert_eq(cu.MemFree(rig.memory), CUDA_ERROR_ILLEGAL_ADDRESS);
    cr_assert_eq(double_count().device[0].bytes, 0);
    push_device(1);
    cr_assert_eq(cu.MemAlloc(&rig.memory, 1), CUDA_SUCCESS);
}
