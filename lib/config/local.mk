libinternal_la_SOURCES += \
	%D%/launcher.c %D%/launcher.h \
	%D%/settings.c %D%/settings.h \
	%D%/sized.c %D%/sized.h \
	%D%/version.c

tests_loader_suite_SOURCES += tests/%D%/launcher_test.c
