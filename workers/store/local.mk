libworkers_la_SOURCES += \
	%D%/allowance.c %D%/allowance.h \
	%D%/kind.h \
	%D%/posix.c %D%/posix.h \
	%D%/posix_queue.c \
	%D%/posix_stamp.c \
	%D%/reader.c %D%/reader.h \
	%D%/store.c %D%/store.h \
	%D%/uring.h \
	%D%/zip/archive.c %D%/zip/archive.h \
	%D%/zip/format.c %D%/zip/format.h \
	%D%/zip/zip.c %D%/zip/zip.h

if HAVE_LIBURING
libworkers_la_SOURCES += %D%/uring.c
else
libworkers_la_SOURCES += %D%/uring_absent.c
endif

tests_loader_suite_SOURCES += tests/%D%/kind_test.c tests/%D%/reader_test.c tests/%D%/store_test.c
tests_folder_suite_SOURCES += tests/%D%/zip_test.c
tests_faults_suite_SOURCES += tests/faults/scarcity_test.c
