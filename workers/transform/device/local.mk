libworkers_la_SOURCES += %D%/plan.c %D%/tail.c %D%/tail.h

tests_transform_suite_SOURCES += tests/%D%/plan_test.c
