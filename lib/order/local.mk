libinternal_la_SOURCES += \
	%D%/batching.c %D%/batching.h \
	%D%/sampler.c %D%/sampler.h

tests_loader_suite_SOURCES += tests/%D%/sampler_test.c
