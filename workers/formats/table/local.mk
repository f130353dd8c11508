libworkers_la_SOURCES += \
	%D%/csv.c %D%/csv.h \
	%D%/csv_cell.c %D%/csv_cell.h \
	%D%/csv_layout.c %D%/csv_layout.h \
	%D%/csv_scan.c %D%/csv_scan.h \
	%D%/jsonl.c %D%/jsonl.h \
	%D%/manifest_columns.c %D%/manifest_columns.h \
	%D%/manifest_layout.c %D%/manifest_layout.h \
	%D%/manifest_numbers.c %D%/manifest_numbers.h \
	%D%/manifest_table.c %D%/manifest_table.h \
	%D%/manifest_words.c %D%/manifest_words.h \
	%D%/text.c %D%/text.h

tests_arrays_suite_SOURCES += tests/%D%/csv_test.c
