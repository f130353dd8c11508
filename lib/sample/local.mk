libinternal_la_SOURCES += \
	%D%/bad_samples.c %D%/bad_samples.h \
	%D%/cache.c %D%/cache.h \
	%D%/counts.h \
	%D%/image_cache.c %D%/image_cache.h \
	%D%/intake.c %D%/intake.h \
	%D%/mask_stages.c %D%/mask_stages.h \
	%D%/mix.c %D%/mix.h \
	%D%/read_ahead.c %D%/read_ahead.h \
	%D%/stages.c %D%/stages.h \
	%D%/threads.c %D%/threads.h \
	%D%/worker.c %D%/worker.h

tests_loader_suite_SOURCES += \
	tests/%D%/bad_samples_test.c \
	tests/%D%/masks_test.c \
	tests/%D%/mix_test.c \
	tests/%D%/photos_test.c \
	tests/%D%/transforms_test.c
