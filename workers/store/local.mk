libworkers_la_SOURCES += \
	%D%/allowance.c %D%/allowance.h \
	%D%/kind.h \
	%D%/memory.c %D%/memory.h \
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

libworkers_la_SOURCES += %D%/remote/opening.c %D%/remote/remote.h
if HAVE_LIBCURL
libworkers_la_SOURCES += \
	%D%/remote/client.c %D%/remote/client.h \
	%D%/remote/curl.c %D%/remote/curl.h \
	%D%/remote/disk_cache.c %D%/remote/disk_cache.h \
	%D%/remote/escape.c %D%/remote/escape.h \
	%D%/remote/object.c %D%/remote/object.h \
	%D%/remote/queue.c \
	%D%/remote/reading.c \
	%D%/remote/refusal.c %D%/remote/refusal.h \
	%D%/remote/remote.c \
	%D%/remote/reply.c %D%/remote/request.h \
	%D%/remote/s3/account.c %D%/remote/s3/account.h \
	%D%/remote/s3/listing.c %D%/remote/s3/listing.h \
	%D%/remote/s3/page.c %D%/remote/s3/page.h \
	%D%/remote/s3/s3.c %D%/remote/s3/s3.h \
	%D%/remote/session.c %D%/remote/session.h \
	%D%/remote/sha256.c %D%/remote/sha256.h \
	%D%/remote/transfer.c %D%/remote/transfer.h
else
libworkers_la_SOURCES += %D%/remote/absent.c
endif

tests_loader_suite_SOURCES += tests/%D%/kind_test.c tests/%D%/reader_test.c tests/%D%/store_test.c
tests_folder_suite_SOURCES += tests/%D%/zip_test.c
if HAVE_LIBCURL
SUITES += tests/remote-suite
endif
tests_remote_suite_LDADD = $(SUITE_LIBS)
tests_remote_suite_SOURCES = \
	tests/%D%/remote/disk_cache_test.c \
	tests/%D%/remote/faults_test.c \
	tests/%D%/remote/reading_test.c \
	tests/%D%/remote/s3_test.c \
	tests/%D%/remote/secrets_test.c \
	tests/%D%/remote/site.c tests/%D%/remote/site.h
tests_libsupport_la_SOURCES += tests/support/web_server.c tests/support/web_server.h
noinst_PROGRAMS += bench/serve
bench_serve_SOURCES = bench/serve.c tests/support/web_server.c
bench_serve_CPPFLAGS = $(AM_CPPFLAGS)
bench_serve_LDADD =
tests_faults_suite_SOURCES += tests/faults/scarcity_test.c
EXTRA_DIST += tests/remote/real_servers.sh
