libworkers_la_SOURCES += \
	%D%/ac.c \
	%D%/ac_loop.h \
	%D%/band.c %D%/band.h \
	%D%/dc.c \
	%D%/masks.h \
	%D%/points.c %D%/points.h \
	%D%/progressive.c %D%/progressive.h \
	%D%/script.c %D%/script.h \
	%D%/strips.h \
	%D%/sweep.c %D%/sweep.h

libavx2_la_SOURCES += %D%/ac_avx2.c

tests_libsupport_la_SOURCES += tests/support/progressive.c tests/support/progressive.h
tests_baseline_suite_SOURCES += tests/workers/codec/progressive_test.c
