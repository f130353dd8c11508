libworkers_la_SOURCES += \
	%D%/cifar.c %D%/cifar.h \
	%D%/gzip.c %D%/gzip.h \
	%D%/idx.c %D%/idx.h \
	%D%/json.c %D%/json.h \
	%D%/npy.c %D%/npy.h \
	%D%/npz.c %D%/npz.h \
	%D%/tar.c %D%/tar.h
