ACLOCAL_AMFLAGS = -I build-aux

WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wundef -Wpointer-arith -Wwrite-strings -Wno-missing-field-initializers $(WERROR)

# Programs on the public interface see include/ alone; the rest name headers from the root.
PUBLIC_CPPFLAGS = -include config.h -I$(srcdir)/include
AM_CPPFLAGS = $(PUBLIC_CPPFLAGS) -I$(srcdir) $(DEPENDENCY_CFLAGS) $(CUDA_CFLAGS) $(CRITERION_CFLAGS)

# A multiply-add that only some compilers fuse would change a sample's bytes.
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -ffp-contract=off $(WARNINGS)
AM_LDFLAGS = -pthread

include_HEADERS = include/pinfeed.h include/pinfeed_torch.hpp
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = pinfeed.pc
cmakedir = $(libdir)/cmake/pinfeed
cmake_DATA = cmake/pinfeed-config.cmake cmake/pinfeed-config-version.cmake

# ---- The library ----

lib_LTLIBRARIES = libpinfeed.la
libpinfeed_la_SOURCES =
libpinfeed_la_LIBADD = libinternal.la
libpinfeed_la_LDFLAGS = $(AM_LDFLAGS) -version-info 1:0:1 \
	-Wl,--version-script=$(srcdir)/lib/libpinfeed.map
EXTRA_libpinfeed_la_DEPENDENCIES = lib/libpinfeed.map

# The same code with nothing hidden, for the tests.
noinst_LTLIBRARIES = libinternal.la libworkers.la
libinternal_la_LIBADD = libworkers.la
libinternal_la_SOURCES =

libworkers_la_LIBADD = $(DEPENDENCY_LIBS)
libworkers_la_SOURCES =

# ---- Manual pages ----

nodist_man_MANS = man/pinfeed.1 man/pinfeed.3
CLEANFILES = $(nodist_man_MANS)
man/pinfeed.1: man/command.awk docs/command-line.md
man/pinfeed.3: man/library.awk include/pinfeed.h
man/pinfeed.1 man/pinfeed.3:
	$(AM_V_GEN)$(MKDIR_P) man && $(AWK) -v version=$(VERSION) -f $^ >$@.tmp && mv $@.tmp $@

# ---- Examples and benchmarks ----

noinst_PROGRAMS = \
	bench/listing bench/resident bench/resume bench/windows \
	examples/draw_shapes examples/fashion_mnist examples/forecast examples/segment examples/train
bench_listing_CPPFLAGS = $(PUBLIC_CPPFLAGS)
bench_listing_LDADD = libpinfeed.la
bench_resident_CPPFLAGS = $(PUBLIC_CPPFLAGS)
bench_resident_LDADD = libpinfeed.la
bench_resume_CPPFLAGS = $(PUBLIC_CPPFLAGS)
bench_resume_LDADD = libpinfeed.la
bench_windows_CPPFLAGS = $(PUBLIC_CPPFLAGS)
bench_windows_LDADD = libpinfeed.la
examples_fashion_mnist_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_fashion_mnist_LDADD = libpinfeed.la
examples_forecast_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_forecast_LDADD = libpinfeed.la
examples_segment_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_segment_LDADD = libpinfeed.la
examples_train_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_train_LDADD = libpinfeed.la
examples_draw_shapes_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(JPEG_CFLAGS) $(PNG_CFLAGS)
examples_draw_shapes_LDADD = $(JPEG_LIBS) $(PNG_LIBS)

if HAVE_MPI
noinst_PROGRAMS += examples/train_mpi
endif
examples_train_mpi_SOURCES = examples/train_mpi.c examples/perceptron.h
examples_train_mpi_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(MPI_CFLAGS)
examples_train_mpi_LDADD = libpinfeed.la $(MPI_LIBS)

# nvcc compiles these, and libtool links them.
if HAVE_CUDA
noinst_PROGRAMS += examples/manual_copy examples/streamed_vs_resident examples/train_cuda
endif
CUDA_EXAMPLE_LIBS = libpinfeed.la -L$(NVCC:%/bin/nvcc=%)/lib64 -L$(NVCC:%/bin/nvcc=%)/lib \
	-lcudart_static -lstdc++ -ldl -lrt
examples_manual_copy_SOURCES = examples/manual_copy.cu
examples_manual_copy_LDADD = $(CUDA_EXAMPLE_LIBS)
examples_streamed_vs_resident_SOURCES = examples/streamed_vs_resident.cu
examples_streamed_vs_resident_LDADD = $(CUDA_EXAMPLE_LIBS)
examples_train_cuda_SOURCES = examples/train_cuda.cu examples/classifier.cuh
examples_train_cuda_LDADD = $(CUDA_EXAMPLE_LIBS)

$(examples_manual_copy_OBJECTS) $(examples_streamed_vs_resident_OBJECTS) \
$(examples_train_cuda_OBJECTS): examples/classifier.cuh include/pinfeed.h

.cu.o:
	$(AM_V_GEN)$(NVCC) $(NVCCFLAGS) -Wno-deprecated-gpu-targets -Xcompiler -fPIC \
		-I$(srcdir)/include -c -o $@ $<

# ---- Tests ----

AM_TESTS_ENVIRONMENT = export srcdir='$(abs_srcdir)' builddir='$(abs_builddir)';
TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash

# For every program that names no libraries of its own.
LDADD = tests/libsupport.la libinternal.la
SUITE_LIBS = $(LDADD) $(CRITERION_LIBS)

SUITES = \
	tests/arrays-suite \
	tests/baseline-suite \
	tests/codec-suite \
	tests/faults-suite \
	tests/folder-suite \
	tests/loader-suite \
	tests/tools-suite \
	tests/transform-suite

SHELL_TESTS = \
	tests/docs/commands.sh \
	tests/docs/fragments.sh \
	tests/gpu/without_gpu.sh

check_LTLIBRARIES = tests/libsupport.la
check_PROGRAMS = $(KERNEL_CHECKS) tests/stress/stress bench/decode
TESTS = $(SHELL_TESTS) $(KERNEL_CHECKS) tests/stress/stress
if HAVE_CRITERION
check_PROGRAMS += $(SUITES)
TESTS += $(SUITES)
endif

tests_libsupport_la_SOURCES = \
	tests/lib/loading.c tests/lib/loading.h \
	tests/support/array_files.c tests/support/array_files.h \
	tests/support/baseline.c tests/support/baseline.h \
	tests/support/decoding.c tests/support/decoding.h \
	tests/support/files.c tests/support/files.h \
	tests/support/guarded.c tests/support/guarded.h \
	tests/support/image_files.c tests/support/image_files.h \
	tests/support/masks.c tests/support/masks.h \
	tests/support/photos.c tests/support/photos.h \
	tests/support/raster_files.c tests/support/raster_files.h \
	tests/support/tar_files.c tests/support/tar_files.h \
	tests/support/tiff_files.c tests/support/tiff_files.h

tests_stress_stress_LDADD = $(LDADD)
tests_stress_stress_LDFLAGS = $(AM_LDFLAGS) -no-install
tests_arrays_suite_LDADD = $(SUITE_LIBS)
tests_arrays_suite_SOURCES =

tests_baseline_suite_LDADD = $(SUITE_LIBS)
tests_baseline_suite_SOURCES =

tests_codec_suite_LDADD = $(SUITE_LIBS)
tests_codec_suite_SOURCES =

tests_faults_suite_LDADD = $(SUITE_LIBS)
tests_faults_suite_LDFLAGS = $(AM_LDFLAGS) \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=mmap \
	-Wl,--wrap=strdup,--wrap=strndup,--wrap=posix_memalign,--wrap=opendir,--wrap=fdopendir \
	-Wl,--wrap=pthread_create,--wrap=pread,--wrap=pf_uring_reap
tests_faults_suite_SOURCES = tests/faults/faults_test.c tests/faults/inject.c tests/faults/inject.h

tests_folder_suite_LDADD = $(SUITE_LIBS)
tests_folder_suite_SOURCES =

tests_loader_suite_LDADD = $(SUITE_LIBS)
tests_loader_suite_SOURCES = tests/lib/expect.h

tests_transform_suite_LDADD = $(SUITE_LIBS)
tests_transform_suite_SOURCES =

# ---- The rest of the tarball ----

EXTRA_DIST = \
	CHANGELOG.md CONTRIBUTING.md LICENSE README.md quickstart man/command.awk man/library.awk \
	$(srcdir)/docs/*.md docs/preview.png \
	bench/README.md bench/probe.h bench/run bench/setup.sh $(srcdir)/bench/*.txt \
	$(srcdir)/bench/*.py $(srcdir)/bench/peers/*.py $(srcdir)/bench/scenarios/*.py \
	lib/libpinfeed.abi lib/libpinfeed.map \
	$(SHELL_TESTS) tests/gpu/on_double.sh tests/gpu-report tests/workers/kernels/levels.h \
	examples/libtorch tests/cpp tests/docs/context.h tests/fuzz tests/planted tests/released \
	tests/lib/index/folder-v1.index tests/lib/index/tar-v1.index \
	tests/lib/index/folder-v2.index tests/lib/index/tar-v2.index \
	tests/oracle/README.md tests/oracle/requirements.txt tests/oracle/run \
	$(srcdir)/tests/oracle/*.py \
	$(srcdir)/examples/*.py

# ---- Each folder lists its own sources and tests ----

include lib/config/local.mk
include lib/cuda/local.mk
include lib/index/local.mk
include lib/link/local.mk
include lib/loader/local.mk
include lib/order/local.mk
include lib/plan/local.mk
include lib/ring/local.mk
include lib/sample/local.mk
include lib/scan/local.mk
include lib/source/local.mk
include lib/source/annotations/local.mk
include lib/source/array/local.mk
include lib/source/callback/local.mk
include lib/source/fields/local.mk
include lib/source/folder/local.mk
include lib/source/listed/local.mk
include lib/source/manifest/local.mk
include lib/source/mask/local.mk
include lib/source/splits/local.mk
include lib/source/tar/local.mk
include python/local.mk
include tools/local.mk
include workers/arrays/local.mk
include workers/base/local.mk
include workers/codec/local.mk
include workers/formats/local.mk
include workers/formats/annotations/local.mk
include workers/formats/table/local.mk
include workers/kernels/local.mk
include workers/codec/baseline/local.mk
include workers/codec/jpeg/local.mk
include workers/codec/progressive/local.mk
include workers/store/local.mk
include workers/transform/local.mk
