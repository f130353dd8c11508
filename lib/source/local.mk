libinternal_la_SOURCES += \
	%D%/class_union.c %D%/class_union.h \
	%D%/classes.c %D%/classes.h \
	%D%/composed.c %D%/composed.h \
	%D%/concat.c \
	%D%/corrections.h \
	%D%/images.c %D%/images.h \
	%D%/indexed.c %D%/indexed.h \
	%D%/open.c \
	%D%/runs.c %D%/runs.h \
	%D%/source.c %D%/source.h \
	%D%/subset.c %D%/subset.h \
	%D%/together.c %D%/together.h

tests_folder_suite_SOURCES += tests/%D%/trees.c tests/%D%/trees.h

tests_loader_suite_SOURCES += tests/%D%/composed_test.c
