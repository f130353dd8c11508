libinternal_la_SOURCES += \
	%D%/cost.c %D%/cost.h \
	%D%/detection.c %D%/detection.h \
	%D%/device_steps.h \
	%D%/layout.c %D%/layout.h \
	%D%/mixing.c %D%/mixing.h \
	%D%/needs.c %D%/needs.h \
	%D%/output.h \
	%D%/outputs.c %D%/outputs.h \
	%D%/pipeline.c %D%/pipeline.h \
	%D%/plan.c %D%/plan.h \
	%D%/variants.c %D%/variants.h

tests_loader_suite_SOURCES += tests/%D%/plan_test.c
