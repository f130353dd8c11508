libworkers_la_SOURCES += \
	%D%/blend.c %D%/blend.h \
	%D%/cast.c %D%/cast.h \
	%D%/colour.c %D%/colour.h \
	%D%/colour_math.h \
	%D%/colour_loops.h \
	%D%/colour_vectors.h \
	%D%/convert.c %D%/convert.h \
	%D%/floats/floats.c %D%/floats/floats.h \
	%D%/floats/loops.h \
	%D%/floats/vectors.h \
	%D%/inline.h \
	%D%/jpeg_color.c %D%/jpeg_color.h \
	%D%/jpeg_idct.c %D%/jpeg_idct.h \
	%D%/jpeg_unstuff.c %D%/jpeg_unstuff.h \
	%D%/normal.h \
	%D%/pixel_math.h \
	%D%/resize.c %D%/resize.h \
	%D%/unfilter.c %D%/unfilter.h \
	%D%/warp.c %D%/warp.h

if AARCH64
libworkers_la_SOURCES += \
	%D%/arm/blend_neon.c \
	%D%/arm/cast_neon.c \
	%D%/arm/colour_neon.c \
	%D%/arm/convert_neon.c \
	%D%/floats/floats_neon.c \
	%D%/arm/jpeg_color_neon.c \
	%D%/arm/jpeg_idct_neon.c \
	%D%/arm/jpeg_unstuff_neon.c \
	%D%/arm/resize_neon.c \
	%D%/arm/unfilter_neon.c
endif

if X86_64
noinst_LTLIBRARIES += libavx2.la libavx512.la
libworkers_la_LIBADD += libavx2.la libavx512.la
endif
libavx2_la_CFLAGS = $(AM_CFLAGS) -mavx2 -mfma -mf16c -mbmi -mbmi2
libavx2_la_SOURCES = \
	%D%/x86/blend_avx2.c \
	%D%/x86/cast_avx2.c \
	%D%/x86/colour_avx2.c \
	%D%/x86/convert_avx2.c %D%/x86/convert_avx2.h \
	%D%/floats/floats_avx2.c \
	%D%/x86/jpeg_color_avx2.c \
	%D%/x86/jpeg_idct_avx2.c \
	%D%/x86/jpeg_unstuff_avx2.c \
	%D%/x86/resize_avx2.c \
	%D%/x86/unfilter_avx2.c \
	%D%/x86/warp_avx2.c
libavx512_la_CFLAGS = $(libavx2_la_CFLAGS) -mavx512f -mavx512bw -mavx512dq -mavx512vl \
	-mavx512vbmi -mavx512vbmi2
libavx512_la_SOURCES = \
	%D%/x86/colour_avx512.c \
	%D%/x86/convert_avx512.c \
	%D%/x86/jpeg_color_avx512.c \
	%D%/x86/jpeg_idct_avx512.c \
	%D%/x86/jpeg_unstuff_avx512.c \
	%D%/x86/resize_avx512.c

KERNEL_CHECKS = \
	tests/%D%/cast_check \
	tests/%D%/colour_check \
	tests/%D%/convert_check \
	tests/%D%/floats_check \
	tests/%D%/jpeg_color_check \
	tests/%D%/jpeg_idct_check \
	tests/%D%/jpeg_unstuff_check \
	tests/%D%/resize_check \
	tests/%D%/unfilter_check \
	tests/%D%/warp_check
