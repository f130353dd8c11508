libinternal_la_SOURCES += \
	%D%/dictionary.c %D%/dictionary.h \
	%D%/growth.h \
	%D%/permutation.c %D%/permutation.h

libworkers_la_SOURCES += \
	%D%/arena.h \
	%D%/bytes.h \
	%D%/clock.h \
	%D%/digest.h \
	%D%/error.c %D%/error.h \
	%D%/image.h \
	%D%/numa.c %D%/numa.h \
	%D%/names.c %D%/names.h \
	%D%/pages.c %D%/pages.h \
	%D%/random.h \
	%D%/shared_inline.h \
	%D%/rope.c %D%/rope.h \
	%D%/scratch.c %D%/scratch.h \
	%D%/simd.c %D%/simd.h \
	%D%/size.h \
	%D%/tensor.c %D%/tensor.h \
	%D%/threads.c %D%/threads.h \
	%D%/url.c %D%/url.h \
	%D%/trace.c %D%/trace.h \
	%D%/utf8.h

tests_loader_suite_SOURCES += \
	tests/%D%/base_test.c \
	tests/%D%/permutation_test.c \
	tests/%D%/scratch_test.c
