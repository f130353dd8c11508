libworkers_la_SOURCES += \
	%D%/bits.h \
	%D%/canvas.c %D%/canvas.h \
	%D%/frame.c %D%/frame.h \
	%D%/huffman.c %D%/huffman.h \
	%D%/jpeg.c \
	%D%/markers.c %D%/markers.h \
	%D%/memory.c %D%/memory.h \
	%D%/scan.c %D%/scan.h \
	%D%/seal.c %D%/seal.h \
	%D%/segments.c %D%/segments.h \
	%D%/turbo.c %D%/turbo.h \
	%D%/visit.h
