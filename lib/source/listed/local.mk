libinternal_la_SOURCES += %D%/listed.c

tests_loader_suite_SOURCES += tests/%D%/listed_test.c
