libinternal_la_SOURCES += \
	%D%/classes.c %D%/classes.h \
	%D%/folder.c %D%/folder.h \
	%D%/walk.c %D%/walk.h

tests_folder_suite_SOURCES += \
	tests/%D%/classes_test.c \
	tests/%D%/extensions_test.c \
	tests/%D%/folder_test.c
