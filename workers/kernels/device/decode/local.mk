libworkers_la_SOURCES += \
	%D%/batch.c %D%/batch.h \
	%D%/row.h \
	workers/transform/wire.c workers/transform/wire.h

EXTRA_DIST += %D%/decoder.cu $(srcdir)/%D%/*.cuh

tests_libsupport_la_SOURCES += tests/support/wire.c tests/support/wire.h
tests_baseline_suite_SOURCES += tests/workers/kernels/device/decoder_test.c

check_PROGRAMS += bench/wire
