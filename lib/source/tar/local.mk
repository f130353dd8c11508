libinternal_la_SOURCES += \
	%D%/braces.c %D%/braces.h \
	%D%/listing.c %D%/listing.h \
	%D%/paths.c %D%/paths.h \
	%D%/shard.c %D%/shard.h \
	%D%/tar.c %D%/tar.h \
	%D%/tree.c %D%/tree.h

tests_folder_suite_SOURCES += tests/%D%/tar_test.c
