libworkers_la_SOURCES += \
	%D%/recast.c %D%/recast.h \
	%D%/storage.c %D%/storage.h \
	%D%/summary.c %D%/summary.h \
	%D%/view.c %D%/view.h \
	%D%/walk.c %D%/walk.h
