libinternal_la_SOURCES += \
	%D%/by_chance.c \
	%D%/by_time.c \
	%D%/rescale.c \
	%D%/share.c %D%/share.h \
	%D%/split.c

tests_arrays_suite_SOURCES += tests/%D%/split_test.c
