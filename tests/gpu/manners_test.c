/* The library leaves the trainer's context, graph captures and children alone. */
#include <dlfcn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/gpu/suite.h"

#define LOOK_UP(name, version) ((PFN_cu##name##_v##version)look_up("cu" #name))

enum { SAMPLES = 24, BATCH = 4 };

GPU_SUITE(manners);

static feed run;
static const pinfeed_config config = {.size = sizeof config,
                                      .batch_size = BATCH,
                                      .device = "cuda",
                                      .transform = "CenterCrop(20), ToTensor()"};

static void *look_up(const char *name)
{
    void *function = NULL;
    ((PFN_cuGetProcAddress_v11030)dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress"))(
        name, &function, PF_DRIVER_VERSION, CU_GET_PROC_ADDRESS_LEGACY_STREAM);
    cr_assert_not_null(function, "%s", name);
    return function;
}

static void open_run(void)
{
    cr_assert(feed_open(&run, photo_source(SAMPLES), config, SAMPLES / BATCH), "%s",
              run.err.message);
}

static void finish_run(void)
{
    cr_assert_eq(feed_epoch(&run), PINFEED_END, "%s", run.err.message);
    cr_assert_eq(feed_close(&run), SAMPLES);
}

static CUcontext enter(int ordinal)
{
    CUdevice device;
    CUcontext context;
    cr_assert_eq(cu.DeviceGet(&device, ordinal), CUDA_SUCCESS);
    cr_assert_eq(cu.DevicePrimaryCtxRetain(&context, device), CUDA_SUCCESS);
    cr_assert_eq(cu.CtxPushCurrent(context), CUDA_SUCCESS);
    return context;
}

static void leave(CUcontext expected)
{
    CUdevice device;
    CUcontext context;
    cr_assert_eq(cu.CtxGetDevice(&device), CUDA_SUCCESS);
    cr_assert_eq(cu.CtxPopCurrent(&context), CUDA_SUCCESS);
    cr_assert_eq(context, expected);
    cr_assert_eq(cu.DevicePrimaryCtxRelease(device), CUDA_SUCCESS);
}

static void begin_capture(CUstream stream)
{
    cr_assert_eq(LOOK_UP(StreamBeginCapture, 10010)(stream, CU_STREAM_CAPTURE_MODE_GLOBAL),
                 CUDA_SUCCESS);
}

/* A real driver fails here if anything has broken the capture. */
static void end_capture(CUstream stream)
{
    CUgraph graph;
    cr_assert_eq(LOOK_UP(StreamEndCapture, 10000)(stream, &graph), CUDA_SUCCESS);
    cr_assert_eq(LOOK_UP(GraphDestroy, 10000)(graph), CUDA_SUCCESS);
}

Test(manners, a_thread_without_a_context_is_left_without)
{
    open_run();
    finish_run();
    CUcontext context;
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    cr_assert_eq(cu.CtxGetCurrent(&context), CUDA_SUCCESS);
    cr_assert_null(context);
    cr_assert_eq(cu.ThreadExchangeStreamCaptureMode(&mode), CUDA_SUCCESS);
    cr_assert_eq(mode, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

Test(manners, cuda_means_the_threads_device)
{
    CUcontext context = enter(cu.device_count - 1);
    open_run();
    cr_assert_eq(run.devices[0], cu.device_count - 1);
    finish_run();
    leave(context);
}

Test(manners, a_capturing_stream_is_refused_and_nothing_is_lost)
{
    CUcontext context = enter(0);
    open_run();
    pinfeed_batch *held;
    cr_assert_eq(pinfeed_next(run.loader, run.streams[0], &held, NULL), PINFEED_OK);
    feed_read(&run, 0, held);

    begin_capture(run.streams[0]);
    cr_assert_eq(feed_step(&run), PINFEED_ERROR_USAGE);
    cr_assert(strstr(run.err.message, "captured"), "%s", run.err.message);
    cr_assert_eq(pinfeed_release(held, run.streams[0]), PINFEED_ERROR_USAGE);
    end_capture(run.streams[0]);

    cr_assert_eq(pinfeed_release(held, run.streams[0]), PINFEED_OK);
    finish_run();
    leave(context);
}

Test(manners, stream_0_is_refused_while_a_blocking_stream_captures)
{
    CUcontext context = enter(0);
    CUstream blocking = CU_STREAM_PER_THREAD; // NOLINT(performance-no-int-to-ptr)
    open_run();
    run.streams[0] = NULL;
    begin_capture(blocking);
    cr_assert_eq(feed_step(&run), PINFEED_ERROR_USAGE);
    cr_assert(strstr(run.err.message, "captured"), "%s", run.err.message);
    end_capture(blocking);
    finish_run();
    leave(context);
}

Test(manners, a_loader_runs_beside_a_capture)
{
    CUcontext context = enter(0);
    CUstream captured = trainer_stream(0);
    open_run();
    cr_assert_eq(feed_step(&run), PINFEED_OK);
    begin_capture(captured);
    cr_assert_eq(feed_epoch(&run), PINFEED_END, "%s", run.err.message);
    cr_assert_eq(pinfeed_get_stats(run.loader, &(pinfeed_stats){sizeof(pinfeed_stats)}, NULL),
                 PINFEED_OK);
    end_capture(captured);
    cr_assert_eq(feed_close(&run), SAMPLES);
    leave(context);
}

static bool child_is_refused(pinfeed_batch *held)
{
    pinfeed_error err;
    bool refused = feed_step(&run) < 0 && strstr(run.err.message, "fork") &&
                   pinfeed_release(held, NULL) != PINFEED_OK &&
                   !pinfeed_open(run.source, &config, &err) && err.status == PINFEED_ERROR_DEVICE;
    pinfeed_close(run.loader);
    return refused;
}

Test(manners, a_child_of_fork_is_refused_and_does_no_harm)
{
    open_run();
    pinfeed_batch *held;
    cr_assert_eq(pinfeed_next(run.loader, run.streams[0], &held, NULL), PINFEED_OK);
    pid_t child = fork();
    if (child == 0)
        _exit(!child_is_refused(held));
    int status;
    cr_assert_eq(waitpid(child, &status, 0), child);
    cr_assert_eq(status, 0);

    feed_read(&run, 0, held);
    cr_assert_eq(pinfeed_release(held, run.streams[0]), PINFEED_OK);
    finish_run();
}
