AC_PREREQ([2.69])
AC_INIT([pinfeed], [0.2.0])
AC_CONFIG_SRCDIR([include/pinfeed.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O2 -g}"
AC_PROG_CC
AC_PROG_CXX
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AM_PROG_AR
LT_INIT([pic-only])
PKG_PROG_PKG_CONFIG
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([fmaf], [m])

AC_CANONICAL_HOST
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])
AM_CONDITIONAL([AARCH64], [test "$host_cpu" = aarch64])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])

dnl PF_PACKAGES(debian, fedora, conda)
m4_define([PF_PACKAGES], [Debian: $1; Fedora: $2; conda: $3])

dnl PF_REQUIRE(variable, module, name, packages): all that is missing is reported at once.
missing=
AC_DEFUN([PF_REQUIRE], [PKG_CHECK_MODULES([$1], [$2], [], [missing="$missing
  $3 ($4)"])])

PF_REQUIRE([JPEG], [libjpeg >= 2.0.6], [libjpeg-turbo 2.0.6 or later],
  [PF_PACKAGES([libjpeg-dev], [libjpeg-turbo-devel], [libjpeg-turbo])])
PF_REQUIRE([PNG], [libpng >= 1.6], [libpng 1.6],
  [PF_PACKAGES([libpng-dev], [libpng-devel], [libpng and zlib])])
PF_REQUIRE([DEFLATE], [libdeflate], [libdeflate],
  [PF_PACKAGES([libdeflate-dev], [libdeflate-devel], [libdeflate])])
PF_REQUIRE([YAJL], [yajl >= 2.1], [YAJL 2.1], [PF_PACKAGES([libyajl-dev], [yajl-devel], [yajl])])
PF_REQUIRE([EXPAT], [expat >= 2.2], [Expat], [PF_PACKAGES([libexpat1-dev], [expat-devel], [expat])])
PF_REQUIRE([YAML], [yaml-0.1], [LibYAML], [PF_PACKAGES([libyaml-dev], [libyaml-devel], [yaml])])

dnl PF_OPTIONAL(variable, name, module, help for --without-name, packages): defines HAVE_NAME, and
dnl sets $have_name and $name_summary. An explicit --with-name makes it required.
AC_DEFUN([PF_OPTIONAL], [
  AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [$4])])
  have_$2=no
  $2_summary="no, turned off"
  AS_IF([test "$with_$2" != no], [
    PKG_CHECK_MODULES([$1], [$3],
      [have_$2=yes $2_summary=yes
       AC_DEFINE(AS_TR_CPP([HAVE_$2]), [1], [$2 is there.])],
      [$2_summary="no, needs $3 ($5)"
       AS_IF([test "$with_$2" = yes], [missing="$missing
  $3 ($5)"])])])])

PF_OPTIONAL([WEBP], [libwebp], [libwebp >= 1.0], [do not read WebP images],
  [PF_PACKAGES([libwebp-dev], [libwebp-devel], [libwebp-base])])
dnl Before 4.5, libtiff could be kept from printing only by a handler for the whole process.
PF_OPTIONAL([TIFF], [libtiff], [libtiff-4 >= 4.5], [do not read TIFF images],
  [PF_PACKAGES([libtiff-dev], [libtiff-devel], [libtiff])])
PF_OPTIONAL([GIF], [giflib], [libgif >= 5.1], [do not read GIF images],
  [PF_PACKAGES([libgif-dev], [giflib-devel], [giflib])])
PF_OPTIONAL([AVIF], [libavif], [libavif >= 0.11], [do not read AVIF images],
  [PF_PACKAGES([libavif-dev], [libavif-devel], [libavif])])
dnl Only its headers are used here: the library is loaded when a remote path is opened.
PF_OPTIONAL([CURL], [libcurl], [libcurl >= 7.68], [do not read from HTTP servers or S3],
  [PF_PACKAGES([libcurl4-openssl-dev], [libcurl-devel], [libcurl])])
AM_CONDITIONAL([HAVE_LIBCURL], [test "$have_libcurl" = yes])
PF_OPTIONAL([URING], [liburing], [liburing >= 2.0], [read files with pread only],
  [PF_PACKAGES([liburing-dev], [liburing-devel], [liburing])])
AM_CONDITIONAL([HAVE_LIBURING], [test "$have_liburing" = yes])

dnl Only an example uses MPI. Debian's mpi-c is whichever of the other two is the default.
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [do not build examples/train_mpi])])
have_mpi=no
mpi_summary="no, turned off"
AS_IF([test "$with_mpi" != no], [
  mpi_packages="PF_PACKAGES([libopenmpi-dev or libmpich-dev], [openmpi-devel], [openmpi])"
  for mpi_module in mpi-c ompi-c mpich; do
    PKG_CHECK_EXISTS([$mpi_module], [break])
  done
  PKG_CHECK_MODULES([MPI], [$mpi_module],
    [have_mpi=yes mpi_summary=yes
     MPI_CFLAGS=$(echo " $MPI_CFLAGS" | sed 's/ -I/ -isystem/g')],
    [mpi_summary="no, so no train_mpi example ($mpi_packages)"
     AS_IF([test "$with_mpi" = yes], [missing="$missing
  MPI ($mpi_packages)"])])])
AM_CONDITIONAL([HAVE_MPI], [test "$have_mpi" = yes])

PKG_CHECK_MODULES([CRITERION], [criterion], [have_criterion=yes tests_summary=yes],
  [have_criterion=no
   tests_summary="no, needs Criterion (PF_PACKAGES([libcriterion-dev], [none, build it from source], [none]))"])
AM_CONDITIONAL([HAVE_CRITERION], [test "$have_criterion" = yes])

AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda=DIR],
  [the CUDA Toolkit (default: that of nvcc); --without-cuda builds for the host only])])
AC_ARG_VAR([NVCC], [the CUDA compiler])
AC_ARG_VAR([NVCCFLAGS], [flags for the CUDA compiler])
have_cuda=no
cuda_summary="no, turned off"
AS_IF([test "$with_cuda" != no], [
  cuda_packages="PF_PACKAGES([nvidia-cuda-toolkit], [cuda-toolkit from NVIDIA], [cuda-toolkit])"
  AS_CASE([$with_cuda], [yes|""], [cuda_path="$PATH:/usr/local/cuda/bin"], [cuda_path="$with_cuda/bin"])
  AC_PATH_PROG([NVCC], [nvcc], [], [$cuda_path])
  AS_IF([test -n "$NVCC"], [
    cuda_root=$(dirname "$(dirname "$NVCC")")
    for folder in "$cuda_root/include" "$cuda_root"/targets/*/include; do
      AS_IF([test -f "$folder/cudaTypedefs.h"], [have_cuda=yes; break])
    done])
  AS_IF([test "$have_cuda" = yes],
    [cuda_summary="yes, $cuda_root"
     AS_IF([test "$folder" != /usr/include], [AC_SUBST([CUDA_CFLAGS], ["-isystem $folder"])])
     AC_DEFINE([HAVE_CUDA], [1], [The CUDA Toolkit's headers and compiler are there.])],
    [cuda_summary="no, host batches only ($cuda_packages)"
     AS_IF([test -n "$with_cuda"], [missing="$missing
  the CUDA Toolkit 11.3 or later ($cuda_packages)"])])])
AM_CONDITIONAL([HAVE_CUDA], [test "$have_cuda" = yes])
AM_CONDITIONAL([HAVE_NVTX], [test "$have_cuda" = yes && test -f "$folder/nvtx3/nvToolsExt.h"])

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these are missing:$missing])])

codec_cflags="$JPEG_CFLAGS $PNG_CFLAGS $WEBP_CFLAGS $TIFF_CFLAGS $GIF_CFLAGS $AVIF_CFLAGS"
codec_libs="$JPEG_LIBS $PNG_LIBS $WEBP_LIBS $TIFF_LIBS $GIF_LIBS $AVIF_LIBS"
text_cflags="$YAJL_CFLAGS $EXPAT_CFLAGS $YAML_CFLAGS"
text_libs="$YAJL_LIBS $EXPAT_LIBS $YAML_LIBS"
AC_SUBST([DEPENDENCY_CFLAGS],
  ["$codec_cflags $text_cflags $DEFLATE_CFLAGS $CURL_CFLAGS $URING_CFLAGS"])
AC_SUBST([DEPENDENCY_LIBS], ["$codec_libs $text_libs $DEFLATE_LIBS $URING_LIBS"])
static_modules=libpng
AS_IF([test "$have_libtiff" = yes], [static_modules="$static_modules libtiff-4"])
AS_IF([test "$have_libwebp" = yes], [static_modules="$static_modules libwebp"])
dnl YAJL's static library has a name of its own.
static_libs="$JPEG_LIBS $DEFLATE_LIBS $(echo "$YAJL_LIBS" | sed 's/-lyajl/&_s/') $EXPAT_LIBS"
static_libs="$static_libs $YAML_LIBS $GIF_LIBS $AVIF_LIBS $URING_LIBS"
AC_SUBST([STATIC_DEPENDENCY_LIBS],
  ["$($PKG_CONFIG --static --libs $static_modules 2>/dev/null) $static_libs"])

AC_CONFIG_FILES([Makefile pinfeed.pc cmake/pinfeed-config.cmake cmake/pinfeed-config-version.cmake])
AC_OUTPUT

AC_MSG_RESULT([
pinfeed $PACKAGE_VERSION
  prefix     $prefix
  compiler   $CC $CFLAGS
  WebP       $libwebp_summary
  TIFF       $libtiff_summary
  GIF        $giflib_summary
  AVIF       $libavif_summary
  HTTP, S3   $libcurl_summary
  io_uring   $liburing_summary
  CUDA       $cuda_summary
  MPI        $mpi_summary
  tests      $tests_summary
])
