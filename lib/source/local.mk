libinternal_la_SOURCES += \
	%D%/classes.c %D%/classes.h \
	%D%/composite.c %D%/composite.h \
	%D%/concat.c \
	%D%/images.c %D%/images.h \
	%D%/indexed.c %D%/indexed.h \
	%D%/open.c \
	%D%/source.c %D%/source.h \
	%D%/split.c \
	%D%/subset.c

tests_folder_suite_SOURCES += tests/%D%/trees.c tests/%D%/trees.h

tests_loader_suite_SOURCES += tests/%D%/composite_test.c
