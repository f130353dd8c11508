libinternal_la_SOURCES += \
	%D%/channel_sums.c %D%/channel_sums.h \
	%D%/check.c \
	%D%/index.c \
	%D%/pass.c %D%/pass.h

tests_folder_suite_SOURCES += \
	tests/%D%/check_test.c \
	tests/%D%/index_test.c
