libinternal_la_SOURCES += \
	%D%/array.c \
	%D%/classes.c \
	%D%/coordinates.c %D%/coordinates.h \
	%D%/files.c \
	%D%/join.c %D%/join.h \
	%D%/leaf.c %D%/leaf.h \
	%D%/numbers.c \
	%D%/requests.c %D%/requests.h \
	%D%/sidecars.c %D%/sidecars.h \
	%D%/text.c \
	%D%/training.c %D%/training.h \
	%D%/vocabulary.c %D%/vocabulary.h

tests_loader_suite_SOURCES += \
	tests/%D%/columns_test.c \
	tests/%D%/showing.c tests/%D%/showing.h \
	tests/%D%/sidecars_test.c
