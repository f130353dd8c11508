libinternal_la_SOURCES += \
	%D%/batching.c %D%/batching.h \
	%D%/bucket_batching.c %D%/bucket_batching.h \
	%D%/buckets.c %D%/buckets.h \
	%D%/sampler.c %D%/sampler.h

tests_loader_suite_SOURCES += \
	tests/%D%/buckets_test.c \
	tests/%D%/sampler_test.c
