libinternal_la_SOURCES += \
	%D%/blocks.c %D%/blocks.h \
	%D%/copier.c %D%/copier.h \
	%D%/counts.h \
	%D%/ring.c %D%/ring.h \
	%D%/slot.c %D%/slot.h \
	%D%/tasks.c %D%/tasks.h \
	%D%/turns.c %D%/turns.h
