bin_PROGRAMS = pinfeed
pinfeed_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(PNG_CFLAGS)
pinfeed_LDADD = libpinfeed.la $(PNG_LIBS)
pinfeed_SOURCES = \
	%D%/bench.c \
	%D%/bench_report.c %D%/bench_report.h \
	%D%/bottleneck.c %D%/bottleneck.h \
	%D%/check.c \
	%D%/check_json.c \
	%D%/check_report.h \
	%D%/check_text.c \
	%D%/command.h \
	%D%/dataset.c %D%/dataset.h \
	%D%/draft.c %D%/draft.h \
	%D%/dump.c \
	%D%/duplicates.c %D%/duplicates.h \
	%D%/feed.c %D%/feed.h \
	%D%/figures.c %D%/figures.h \
	%D%/findings.c %D%/findings.h \
	%D%/font.c %D%/font.h \
	%D%/h2d.c %D%/h2d.h \
	%D%/h2d_output.c \
	%D%/index.c \
	%D%/json.c %D%/json.h \
	%D%/nearest.c %D%/nearest.h \
	%D%/npy.c %D%/npy.h \
	%D%/options.c %D%/options.h \
	%D%/pinfeed.c \
	%D%/plan.c \
	%D%/preview.c \
	%D%/progress.c %D%/progress.h \
	%D%/settings.c %D%/settings.h \
	%D%/sheet.c %D%/sheet.h \
	%D%/signals.c %D%/signals.h \
	%D%/state_file.c %D%/state_file.h \
	%D%/text.c %D%/text.h \
	%D%/values.c %D%/values.h

check_LTLIBRARIES += tests/tools/bad_disk.la tests/tools/preempt.la tests/tools/slow_disk.la
check_PROGRAMS += tests/tools/slow_photo
tests_tools_slow_photo_LDADD = $(JPEG_LIBS)

# Without -rpath, libtool would not make these shared libraries. Nothing installs them.
tests_tools_bad_disk_la_LDFLAGS = -module -avoid-version -rpath /nowhere
tests_tools_preempt_la_LDFLAGS = -module -avoid-version -rpath /nowhere
tests_tools_slow_disk_la_LDFLAGS = -module -avoid-version -rpath /nowhere

tests_tools_suite_LDADD = $(SUITE_LIBS)
tests_tools_suite_CPPFLAGS = $(AM_CPPFLAGS)
tests_tools_suite_SOURCES = \
	tests/tools/bottleneck_test.c \
	tests/tools/values_test.c \
	tests/tools/writers_test.c \
	tools/bottleneck.c \
	tools/figures.c \
	tools/json.c \
	tools/npy.c \
	tools/progress.c \
	tools/text.c \
	tools/values.c

EXTRA_DIST += tests/tools/common.bash tests/tools/installed.c tests/tools/pread.h

SHELL_TESTS += \
	tests/%D%/bad_input.sh \
	tests/%D%/bad_samples.sh \
	tests/%D%/bench.sh \
	tests/%D%/bottleneck.sh \
	tests/%D%/check.sh \
	tests/%D%/choosing.sh \
	tests/%D%/demo.sh \
	tests/%D%/dump.sh \
	tests/%D%/faults.sh \
	tests/%D%/gpu.sh \
	tests/%D%/h2d.sh \
	tests/%D%/index.sh \
	tests/%D%/install.sh \
	tests/%D%/manifest.sh \
	tests/%D%/masks.sh \
	tests/%D%/messy.sh \
	tests/%D%/mpi.sh \
	tests/%D%/plan.sh \
	tests/%D%/preview.sh \
	tests/%D%/ranks.sh \
	tests/%D%/tars.sh \
	tests/%D%/usage.sh
