libworkers_la_SOURCES += \
	%D%/baseline.c %D%/baseline.h \
	%D%/codebook.c %D%/codebook.h \
	%D%/excerpt.c %D%/excerpt.h \
	%D%/full_walk.c %D%/full_walk.h \
	%D%/lanes.c %D%/lanes.h \
	%D%/lanes_loop.h \
	%D%/rows.c %D%/rows.h \
	%D%/scouts.c %D%/scouts.h \
	%D%/seek.c %D%/seek.h \
	%D%/skim.c %D%/skim.h \
	%D%/skim_loop.h \
	%D%/specimen.c %D%/specimen.h \
	%D%/steps.c %D%/steps.h

libavx2_la_SOURCES += %D%/lanes_avx2.c

tests_baseline_suite_SOURCES += tests/workers/codec/baseline_test.c
