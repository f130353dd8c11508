libinternal_la_SOURCES += \
	%D%/array.c %D%/array.h \
	%D%/file.c \
	%D%/fill.c \
	%D%/folder.c \
	%D%/open.c %D%/open.h \
	%D%/options.c \
	%D%/source.c %D%/source.h \
	%D%/statistics.c \
	%D%/table.c %D%/table.h \
	%D%/table_fields.c

tests_arrays_suite_SOURCES += \
	tests/%D%/arrays.c tests/%D%/arrays.h \
	tests/%D%/budget_test.c \
	tests/%D%/file_test.c \
	tests/%D%/property_test.c \
	tests/%D%/source_test.c \
	tests/%D%/table_test.c

SHELL_TESTS += tests/%D%/examples.sh
