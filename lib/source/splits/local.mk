libinternal_la_SOURCES += \
	%D%/by_chance.c \
	%D%/by_time.c \
	%D%/column.c %D%/column.h \
	%D%/held_out.c %D%/held_out.h \
	%D%/repeats.c \
	%D%/rescale.c \
	%D%/share.c %D%/share.h \
	%D%/siblings.c %D%/siblings.h \
	%D%/split.c \
	%D%/training.c %D%/training.h \
	%D%/words.c %D%/words.h

tests_arrays_suite_SOURCES += tests/%D%/held_out_test.c tests/%D%/split_test.c
tests_folder_suite_SOURCES += tests/%D%/training_test.c

SHELL_TESTS += tests/tools/released_states.sh
EXTRA_DIST += tests/tools/released_states.txt
