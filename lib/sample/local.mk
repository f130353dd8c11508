libinternal_la_SOURCES += \
	%D%/bad_samples.c %D%/bad_samples.h \
	%D%/cache.c %D%/cache.h \
	%D%/caches.c %D%/caches.h \
	%D%/decoding.c %D%/decoding.h \
	%D%/examiner.c %D%/examiner.h \
	%D%/keys.h \
	%D%/load.c %D%/load.h \
	%D%/mix.c %D%/mix.h \
	%D%/placement.c %D%/placement.h \
	%D%/read_ahead.c %D%/read_ahead.h \
	%D%/sample.c %D%/sample.h \
	%D%/threads.c %D%/threads.h \
	%D%/worker.c %D%/worker.h \
	%D%/sizes/glance.c %D%/sizes/glance.h \
	%D%/sizes/sizes.c %D%/sizes/sizes.h \
	%D%/outputs/array.c \
	%D%/outputs/boxes.c %D%/outputs/boxes.h \
	%D%/outputs/image.c \
	%D%/outputs/image_depth.c %D%/outputs/image_depth.h \
	%D%/outputs/image_size.c %D%/outputs/image_size.h \
	%D%/outputs/image_steps.c %D%/outputs/image_steps.h \
	%D%/outputs/kinds.c %D%/outputs/kinds.h \
	%D%/outputs/mask.c \
	%D%/outputs/mask_values.c %D%/outputs/mask_values.h \
	%D%/outputs/pair.c %D%/outputs/pair.h \
	%D%/outputs/scans.c %D%/outputs/scans.h \
	%D%/outputs/text.c

tests_loader_suite_SOURCES += \
	tests/%D%/bad_samples_test.c \
	tests/%D%/load_test.c \
	tests/%D%/mix_test.c \
	tests/%D%/photos_test.c \
	tests/%D%/transforms_test.c \
	tests/%D%/sizes/glance_test.c \
	tests/%D%/outputs/array_test.c \
	tests/%D%/outputs/image_depth_test.c \
	tests/%D%/outputs/boxes_test.c \
	tests/%D%/outputs/image_test.c \
	tests/%D%/outputs/mask_test.c \
	tests/%D%/outputs/mask_values_test.c \
	tests/%D%/outputs/pair_test.c
tests_loader_suite_SOURCES += tests/%D%/placement_test.c
