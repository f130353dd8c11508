libinternal_la_SOURCES += \
	%D%/masks.c %D%/masks.h \
	%D%/pairs.c %D%/pairs.h

tests_folder_suite_SOURCES += tests/%D%/masks_test.c
