libworkers_la_SOURCES += \
	%D%/jpeg.c \
	%D%/markers.c %D%/markers.h \
	%D%/memory.c %D%/memory.h \
	%D%/turbo.c %D%/turbo.h
