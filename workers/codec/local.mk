libworkers_la_SOURCES += \
	%D%/avif.c \
	%D%/bmp.c \
	%D%/bmp_header.c %D%/bmp_header.h \
	%D%/codec.c %D%/codec.h \
	%D%/exif.c %D%/exif.h \
	%D%/extensions.c %D%/extensions.h \
	%D%/foreign.c %D%/foreign.h \
	%D%/format.c %D%/format.h \
	%D%/gif.c \
	%D%/loss.c %D%/loss.h \
	%D%/npy.c \
	%D%/pnm.c \
	%D%/upright.c %D%/upright.h \
	%D%/values.c %D%/values.h \
	%D%/webp.c \
	%D%/mask/file.c %D%/mask/file.h \
	%D%/mask/fit.c %D%/mask/fit.h \
	%D%/mask/map.c %D%/mask/map.h \
	%D%/png/chunks.c %D%/png/chunks.h \
	%D%/png/fast.c %D%/png/fast.h \
	%D%/png/libpng.c %D%/png/libpng.h \
	%D%/png/png.c \
	%D%/tiff/blocks.c %D%/tiff/blocks.h \
	%D%/tiff/file.c %D%/tiff/file.h \
	%D%/tiff/pixels.c %D%/tiff/pixels.h \
	%D%/tiff/tags.c %D%/tiff/tags.h \
	%D%/tiff/tiff.c

tests_codec_suite_SOURCES += \
	tests/%D%/avif_test.c \
	tests/%D%/bmp_test.c \
	tests/%D%/codec_test.c \
	tests/%D%/expect.c tests/%D%/expect.h \
	tests/%D%/gif_test.c \
	tests/%D%/jpeg_test.c \
	tests/%D%/loss_test.c \
	tests/%D%/mask_test.c \
	tests/%D%/png_test.c \
	tests/%D%/pnm_test.c \
	tests/%D%/tiff_test.c \
	tests/%D%/webp_test.c
