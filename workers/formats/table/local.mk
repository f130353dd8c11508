libworkers_la_SOURCES += \
	%D%/cell.c %D%/cell.h \
	%D%/columns.c \
	%D%/date.c \
	%D%/json.c \
	%D%/layout.c \
	%D%/scan.c %D%/scan.h \
	%D%/table.c %D%/table.h \
	%D%/text.c %D%/text.h

tests_arrays_suite_SOURCES += tests/%D%/cell_test.c
