if HAVE_CUDA
libinternal_la_SOURCES += \
	%D%/buffer.c %D%/buffer.h \
	%D%/link.c %D%/link.h \
	%D%/pcie.c %D%/pcie.h \
	%D%/single_copies.c \
	%D%/through_ring.c
endif
