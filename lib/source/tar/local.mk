libinternal_la_SOURCES += \
	%D%/braces.c %D%/braces.h \
	%D%/keys.c %D%/keys.h \
	%D%/listing.c %D%/listing.h \
	%D%/paths.c %D%/paths.h \
	%D%/series.c %D%/series.h \
	%D%/shard.c %D%/shard.h \
	%D%/tar.c %D%/tar.h \
	%D%/tree.c %D%/tree.h

tests_folder_suite_SOURCES += \
	tests/%D%/keys_test.c \
	tests/%D%/series_test.c \
	tests/%D%/tar_test.c \
	tests/%D%/tars.c tests/%D%/tars.h
