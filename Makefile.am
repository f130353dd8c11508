ACLOCAL_AMFLAGS = -I build-aux

WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wundef -Wpointer-arith -Wwrite-strings -Wno-missing-field-initializers $(WERROR)

# Programs on the public interface see include/ alone; the rest name headers from the root.
PUBLIC_CPPFLAGS = -include config.h -I$(srcdir)/include
AM_CPPFLAGS = $(PUBLIC_CPPFLAGS) -I$(srcdir) $(DEPENDENCY_CFLAGS) $(CUDA_CFLAGS) $(CRITERION_CFLAGS)

# A multiply-add that only some compilers fuse would change a sample's bytes.
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -ffp-contract=off $(WARNINGS)
AM_LDFLAGS = -pthread

include_HEADERS = include/pinfeed.h include/pinfeed_check.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = pinfeed.pc

bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES = tests/libsupport.la
BUILT_SOURCES =
CLEANFILES =
TESTS =
EXTRA_DIST = LICENSE lib/libpinfeed.map

# ---- The library ----

lib_LTLIBRARIES = libpinfeed.la
libpinfeed_la_SOURCES =
libpinfeed_la_LIBADD = libinternal.la
libpinfeed_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 \
	-Wl,--version-script=$(srcdir)/lib/libpinfeed.map
EXTRA_libpinfeed_la_DEPENDENCIES = lib/libpinfeed.map

# The same code with nothing hidden, for the tests.
noinst_LTLIBRARIES = libinternal.la libworkers.la
libinternal_la_LIBADD = libworkers.la
libinternal_la_SOURCES =

libworkers_la_LIBADD = $(DEPENDENCY_LIBS)
libworkers_la_SOURCES =

if X86_64
noinst_LTLIBRARIES += libavx2.la libavx512.la
libworkers_la_LIBADD += libavx2.la libavx512.la
endif
libavx2_la_CFLAGS = $(AM_CFLAGS) -mavx2 -mfma -mf16c -mbmi -mbmi2
libavx2_la_SOURCES =
libavx512_la_CFLAGS = $(libavx2_la_CFLAGS) -mavx512f -mavx512bw -mavx512dq -mavx512vl \
	-mavx512vbmi -mavx512vbmi2
libavx512_la_SOURCES =

# ---- Tests ----

AM_TESTS_ENVIRONMENT = export srcdir='$(abs_srcdir)' builddir='$(abs_builddir)';
TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash
TEST_LIBS = tests/libsupport.la libinternal.la
SUITE_LIBS = $(TEST_LIBS) $(CRITERION_LIBS)

tests_libsupport_la_SOURCES = \
	tests/support/files.c tests/support/files.h \
	tests/support/guarded.c tests/support/guarded.h \
	tests/support/photos.c tests/support/photos.h

include mk/core.am
include mk/codec.am
include mk/baseline.am
include mk/transform.am
include mk/folder.am
include mk/arrays.am
include mk/tools.am
include mk/cuda.am
include mk/bench.am
