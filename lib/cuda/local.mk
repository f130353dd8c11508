libinternal_la_SOURCES += %D%/decoder.h %D%/device.h %D%/host_memory.c %D%/host_memory.h %D%/program.h

if HAVE_CUDA
libinternal_la_SOURCES += \
	lib/cuda/context.c lib/cuda/context.h \
	lib/cuda/decoder.c \
	lib/cuda/decoder_check.c lib/cuda/decoder_check.h \
	lib/cuda/device.c \
	lib/cuda/driver.c lib/cuda/driver.h \
	lib/cuda/kernels.c \
	lib/cuda/memory.c \
	lib/cuda/program.c \
	lib/cuda/stream.c
else
libinternal_la_SOURCES += lib/cuda/absent.c
endif

EMBEDDED_PTX = lib/cuda/convert_kernel.ptx.inc lib/cuda/spin_kernel.ptx.inc \
	lib/cuda/decode/decoder.ptx.inc
CLEANFILES += $(EMBEDDED_PTX) $(EMBEDDED_PTX:.inc=) $(EMBEDDED_PTX:.inc=.d)

lib/cuda/decoder.lo: lib/cuda/decode/decoder.ptx.inc
lib/cuda/kernels.lo: lib/cuda/convert_kernel.ptx.inc lib/cuda/spin_kernel.ptx.inc

# As on the host, only a multiply-add that the source asks for is fused.
lib/cuda/%.ptx.inc: workers/kernels/device/%.cu lib/cuda/embed-ptx
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(NVCC) $(NVCCFLAGS) -Wno-deprecated-gpu-targets -fmad=false -I$(srcdir) -I$(srcdir)/include \
		-MMD -MP -MT $@ -MF $(@:.inc=.d) -ptx -o $(@:.inc=) $< && \
	$(SHELL) $(srcdir)/lib/cuda/embed-ptx $(NVCC) $(@:.inc=) >$@.tmp && mv $@.tmp $@
-include $(wildcard lib/cuda/*.ptx.d lib/cuda/*/*.ptx.d)

EXTRA_DIST += \
	lib/cuda/embed-ptx \
	workers/kernels/device/convert_kernel.cu workers/kernels/device/convert_kernel.h \
	workers/kernels/device/kernel.h \
	workers/kernels/device/spin_kernel.cu

# ---- Tests of the CUDA path ----

if HAVE_CUDA
check_LTLIBRARIES += tests/double/libcuda.la
tests_stress_stress_LDADD += tests/double/libcuda.la
TESTS += tests/gpu/spills.sh
AM_TESTS_ENVIRONMENT += export PTXAS='$(NVCC:%nvcc=%ptxas)' PTX_FILES='$(EMBEDDED_PTX:.inc=)';
if HAVE_CRITERION
check_PROGRAMS += tests/cuda-suite tests/gpu-suite
TESTS += tests/cuda-suite tests/gpu/on_double.sh
GPU_SUITE = tests/gpu-suite
endif
endif

# The driver double.
tests_double_libcuda_la_LDFLAGS = $(AM_LDFLAGS) -shared -rpath /nowhere -version-info 1:0:0
tests_double_libcuda_la_SOURCES = \
	tests/double/api.h \
	tests/double/calls.c \
	tests/double/contexts.c \
	tests/double/control.c \
	tests/double/copies.c \
	tests/double/devices.c \
	tests/double/double.h \
	tests/double/events.c \
	tests/double/kernels.c tests/double/kernels.h \
	tests/double/kernels/convert.c \
	tests/double/kernels/decoder.c \
	tests/double/lookup.c \
	tests/double/memory.c \
	tests/double/resources.c \
	tests/double/settings.c \
	tests/double/streams.c \
	tests/double/threads.h \
	tests/double/trainer.c \
	tests/double/work.c \
	tests/double/world.h

# The double's own tests, and those of the library that need its controls.
tests_cuda_suite_LDADD = tests/double/libcuda.la $(SUITE_LIBS)
tests_cuda_suite_LDFLAGS = $(AM_LDFLAGS) -no-install
tests_cuda_suite_SOURCES = \
	tests/double/tests/calls_test.c \
	tests/double/tests/memory_test.c \
	tests/double/tests/order_test.c \
	tests/double/tests/rig.c tests/double/tests/rig.h \
	tests/double/tests/threads_test.c \
	tests/gpu/feed.c \
	tests/gpu/twins.c \
	tests/lib/cuda/accounts_test.c \
	tests/lib/cuda/decoder_test.c \
	tests/lib/cuda/depth_test.c \
	tests/lib/cuda/double_trainer.c \
	tests/lib/cuda/faults_test.c \
	tests/lib/cuda/link_test.c \
	tests/lib/cuda/mix_test.c \
	tests/lib/cuda/protocol_test.c \
	tests/lib/cuda/suite.c tests/lib/cuda/suite.h \
	tests/lib/cuda/systems_test.c \
	tests/lib/cuda/wire_test.c

# Tests for whichever driver the system has.
tests_gpu_suite_LDADD = $(SUITE_LIBS)
tests_gpu_suite_SOURCES = \
	tests/gpu/buckets_test.c \
	tests/gpu/conversion_test.c \
	tests/gpu/decoder_test.c \
	tests/gpu/delivery_test.c \
	tests/gpu/feed.c tests/gpu/feed.h \
	tests/gpu/manners_test.c \
	tests/gpu/suite.c tests/gpu/suite.h \
	tests/gpu/trainer.c tests/gpu/trainer.h \
	tests/gpu/twins.c tests/gpu/twins.h \
	tests/gpu/wire_test.c

.PHONY: gpu-report
gpu-report: all
	@test -z '$(GPU_SUITE)' || $(MAKE) $(AM_MAKEFLAGS) $(GPU_SUITE)
	@$(srcdir)/tests/gpu-report .

EXTRA_DIST += $(srcdir)/tests/gpu/consumers/*.py tests/gpu/spills.sh

include workers/kernels/device/decode/local.mk
include lib/cuda/steps.mk
