libinternal_la_SOURCES += \
	%D%/catalogue.c %D%/catalogue.h \
	%D%/format.h \
	%D%/listing.c %D%/listing.h \
	%D%/pending_file.c %D%/pending_file.h \
	%D%/reader.c %D%/reader.h \
	%D%/samples.h \
	%D%/saved_shards.c %D%/saved_shards.h \
	%D%/shards.c %D%/shards.h \
	%D%/writer.c %D%/writer.h

tests_folder_suite_SOURCES += \
	tests/%D%/format_test.c \
	tests/%D%/golden_test.c \
	tests/%D%/loading_test.c
