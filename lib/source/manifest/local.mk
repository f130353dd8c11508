libinternal_la_SOURCES += \
	%D%/columns.c %D%/columns.h \
	%D%/labels.c %D%/labels.h \
	%D%/manifest.c %D%/manifest.h \
	%D%/paths.c %D%/paths.h \
	%D%/rows.c %D%/rows.h

tests_folder_suite_SOURCES += tests/%D%/manifest_test.c
