# The device's steps that follow the resize.
include workers/kernels/device/steps/local.mk
include workers/transform/device/local.mk

libinternal_la_SOURCES += \
	lib/cuda/steps.c lib/cuda/steps.h \
	lib/cuda/steps/trial.c lib/cuda/steps/trial.h

STEPS_PTX = lib/cuda/steps/finish_kernel.ptx.inc lib/cuda/steps/levels_kernel.ptx.inc
EMBEDDED_PTX += $(STEPS_PTX)
if HAVE_CUDA
lib/cuda/steps.lo: $(STEPS_PTX)
endif

tests_double_libcuda_la_SOURCES += tests/double/kernels/steps.c
tests_cuda_suite_SOURCES += tests/lib/cuda/steps_test.c
tests_gpu_suite_SOURCES += \
	tests/gpu/steps/batch.c tests/gpu/steps/batch.h \
	tests/gpu/steps/steps_test.c \
	tests/workers/transform/harness.c
