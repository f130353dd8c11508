libinternal_la_SOURCES += \
	%D%/bad_share.c %D%/bad_share.h \
	%D%/batch.c %D%/batch.h \
	%D%/delivery.c \
	%D%/hand_over.c \
	%D%/loader.c %D%/loader.h \
	%D%/planning.c \
	%D%/pool.c %D%/pool.h \
	%D%/pool_growth.c \
	%D%/state.c %D%/state.h \
	%D%/stats.c

tests_loader_suite_SOURCES += \
	tests/%D%/buckets_test.c \
	tests/%D%/delivery_test.c \
	tests/%D%/order_test.c \
	tests/%D%/pool_test.c \
	tests/%D%/ranks_test.c \
	tests/%D%/state_test.c
