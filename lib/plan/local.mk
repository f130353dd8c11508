libinternal_la_SOURCES += \
	%D%/cost.c %D%/cost.h \
	%D%/first_image.c %D%/first_image.h \
	%D%/layout.c %D%/layout.h \
	%D%/needs.c %D%/needs.h \
	%D%/plan.c %D%/plan.h

tests_loader_suite_SOURCES += tests/%D%/plan_test.c
