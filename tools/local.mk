bin_PROGRAMS = pinfeed
pinfeed_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(PNG_CFLAGS)
pinfeed_LDADD = libpinfeed.la $(PNG_LIBS)
pinfeed_SOURCES = \
	%D%/command.h \
	%D%/dataset.c %D%/dataset.h \
	%D%/feed.c %D%/feed.h \
	%D%/figures.c %D%/figures.h \
	%D%/index.c \
	%D%/json.c %D%/json.h \
	%D%/mixed_sizes.c %D%/mixed_sizes.h \
	%D%/nearest.c %D%/nearest.h \
	%D%/options.c %D%/options.h \
	%D%/pinfeed.c \
	%D%/plan.c \
	%D%/progress.c %D%/progress.h \
	%D%/settings.c %D%/settings.h \
	%D%/signals.c %D%/signals.h \
	%D%/text.c %D%/text.h \
	%D%/values.c %D%/values.h \
	%D%/bench/bench.c \
	%D%/bench/bottleneck.c %D%/bench/bottleneck.h \
	%D%/bench/report.c %D%/bench/report.h \
	%D%/check/check.c \
	%D%/check/duplicates.c %D%/check/duplicates.h \
	%D%/check/findings.c %D%/check/findings.h \
	%D%/check/report.h \
	%D%/check/report_json.c \
	%D%/check/report_text.c \
	%D%/dump/dump.c \
	%D%/dump/dump_folder.c %D%/dump/dump_folder.h \
	%D%/dump/earlier_dump.c %D%/dump/earlier_dump.h \
	%D%/dump/npy.c %D%/dump/npy.h \
	%D%/dump/padding.c %D%/dump/padding.h \
	%D%/files/pending_file.c %D%/files/pending_file.h \
	%D%/files/replacing.c %D%/files/replacing.h \
	%D%/files/state_file.c %D%/files/state_file.h \
	%D%/h2d/h2d.c %D%/h2d/h2d.h \
	%D%/h2d/report.c \
	%D%/preview/font.c %D%/preview/font.h \
	%D%/preview/marks.c %D%/preview/marks.h \
	%D%/preview/pictures.c %D%/preview/pictures.h \
	%D%/preview/preview.c \
	%D%/preview/sheet.c %D%/preview/sheet.h

check_LTLIBRARIES += tests/tools/bad_disk.la tests/tools/preempt.la tests/tools/slow_disk.la \
	tests/tools/stop_at.la
if HAVE_NVTX
check_LTLIBRARIES += tests/tools/profiler.la
endif
check_PROGRAMS += tests/tools/slow_photo
tests_tools_slow_photo_LDADD = $(JPEG_LIBS)

# Without -rpath, libtool would not make these shared libraries. Nothing installs them.
tests_tools_bad_disk_la_LDFLAGS = -module -avoid-version -rpath /nowhere
tests_tools_preempt_la_LDFLAGS = -module -avoid-version -rpath /nowhere
tests_tools_profiler_la_LDFLAGS = -module -avoid-version -rpath /nowhere
tests_tools_slow_disk_la_LDFLAGS = -module -avoid-version -rpath /nowhere
tests_tools_stop_at_la_LDFLAGS = -module -avoid-version -rpath /nowhere

tests_tools_suite_LDADD = $(SUITE_LIBS)
tests_tools_suite_CPPFLAGS = $(AM_CPPFLAGS)
tests_tools_suite_SOURCES = \
	tests/tools/bench/bottleneck_test.c \
	tests/tools/dump/npy_test.c \
	tests/tools/values_test.c \
	tests/tools/writers_test.c \
	tools/bench/bottleneck.c \
	tools/dump/npy.c \
	tools/figures.c \
	tools/json.c \
	tools/progress.c \
	tools/text.c \
	tools/values.c

EXTRA_DIST += tests/tools/common.bash tests/tools/installed.c tests/tools/pread.h

SHELL_TESTS += \
	tests/%D%/annotations.sh \
	tests/%D%/bad_input.sh \
	tests/%D%/bad_samples.sh \
	tests/%D%/bench.sh \
	tests/%D%/bottleneck.sh \
	tests/%D%/buckets.sh \
	tests/%D%/check.sh \
	tests/%D%/choosing.sh \
	tests/%D%/demo.sh \
	tests/%D%/dump.sh \
	tests/%D%/faults.sh \
	tests/%D%/fields.sh \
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
	tests/%D%/ranges.sh \
	tests/%D%/ranks.sh \
	tests/%D%/replacing.sh \
	tests/%D%/stopping.sh \
	tests/%D%/tables.sh \
	tests/%D%/tars.sh \
	tests/%D%/usage.sh
