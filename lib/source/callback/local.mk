libinternal_la_SOURCES += \
	%D%/callback.c \
	%D%/fields.c %D%/fields.h

tests_folder_suite_SOURCES += \
	tests/%D%/callback_test.c \
	tests/%D%/loading_test.c
