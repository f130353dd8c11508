libworkers_la_SOURCES += \
	%D%/location.c %D%/location.h \
	%D%/reader.c %D%/reader.h \
	%D%/uring.h

if HAVE_LIBURING
libworkers_la_SOURCES += %D%/uring.c
else
libworkers_la_SOURCES += %D%/uring_absent.c
endif

tests_loader_suite_SOURCES += tests/%D%/reader_test.c
