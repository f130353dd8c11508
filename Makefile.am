ACLOCAL_AMFLAGS = -I build-aux

WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla \
	-Wundef -Wpointer-arith -Wwrite-strings -Wno-missing-field-initializers $(WERROR)

# Programs on the public interface see include/ alone; the rest name headers from the root.
PUBLIC_CPPFLAGS = -include config.h -I$(srcdir)/include
AM_CPPFLAGS = $(PUBLIC_CPPFLAGS) -I$(srcdir) $(DEPENDENCY_CFLAGS) $(CUDA_CFLAGS) $(CRITERION_CFLAGS)

# A multiply-add that only some compilers fuse would change a sample's bytes.
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden -ffp-contract=off $(WARNINGS)
AM_LDFLAGS = -pthread

include_HEADERS = include/pinfeed.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = pinfeed.pc

# ---- The library ----

lib_LTLIBRARIES = libpinfeed.la
libpinfeed_la_SOURCES =
libpinfeed_la_LIBADD = libinternal.la
libpinfeed_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 \
	-Wl,--version-script=$(srcdir)/lib/libpinfeed.map
EXTRA_libpinfeed_la_DEPENDENCIES = lib/libpinfeed.map

# The same code with nothing hidden, for the tests.
noinst_LTLIBRARIES = libinternal.la libworkers.la
libinternal_la_LIBADD = libworkers.la
libinternal_la_SOURCES = \
	lib/backlog.c lib/backlog.h \
	lib/bad_samples.c lib/bad_samples.h \
	lib/batch.c lib/batch.h \
	lib/batching.c lib/batching.h \
	lib/bill.c lib/bill.h \
	lib/blocks.c lib/blocks.h \
	lib/cache.c lib/cache.h \
	lib/copier.c lib/copier.h \
	lib/crew.c lib/crew.h \
	lib/delivery.c \
	lib/first_image.c lib/first_image.h \
	lib/footprint.c lib/footprint.h \
	lib/hand_over.c \
	lib/image_cache.c lib/image_cache.h \
	lib/intake.c lib/intake.h \
	lib/launcher.c lib/launcher.h \
	lib/layout.c lib/layout.h \
	lib/loader.c lib/loader.h \
	lib/mask_stages.c lib/mask_stages.h \
	lib/mix.c lib/mix.h \
	lib/order.c lib/order.h \
	lib/plan.c lib/plan.h \
	lib/pool.c lib/pool.h \
	lib/pool_growth.c \
	lib/ring.c lib/ring.h \
	lib/sampler.c lib/sampler.h \
	lib/settings.c lib/settings.h \
	lib/sharing.c lib/sharing.h \
	lib/sized.c lib/sized.h \
	lib/slot.c lib/slot.h \
	lib/stages.c lib/stages.h \
	lib/state.c lib/state.h \
	lib/stats.c \
	lib/tally.h \
	lib/tasks.c lib/tasks.h \
	lib/version.c \
	lib/worker.c lib/worker.h \
	lib/check/channel_sums.c lib/check/channel_sums.h \
	lib/check/check.c \
	lib/cuda/device.h \
	lib/index/build.c \
	lib/index/catalogue.c lib/index/catalogue.h \
	lib/index/format.h \
	lib/index/reader.c lib/index/reader.h \
	lib/index/saved_shards.c lib/index/saved_shards.h \
	lib/index/staged.c lib/index/staged.h \
	lib/index/survey.c lib/index/survey.h \
	lib/index/surveyor.c lib/index/surveyor.h \
	lib/index/writer.c lib/index/writer.h \
	lib/source/array.c lib/source/array.h \
	lib/source/array_file.c \
	lib/source/array_fill.c \
	lib/source/array_folder.c \
	lib/source/array_options.c \
	lib/source/array_source.c lib/source/array_source.h \
	lib/source/array_statistics.c \
	lib/source/braces.c lib/source/braces.h \
	lib/source/callback.c \
	lib/source/callback_fields.c lib/source/callback_fields.h \
	lib/source/classes.c lib/source/classes.h \
	lib/source/composite.c lib/source/composite.h \
	lib/source/concat.c \
	lib/source/dictionary.c lib/source/dictionary.h \
	lib/source/folder.c lib/source/folder.h \
	lib/source/folder_classes.c lib/source/folder_classes.h \
	lib/source/folder_listing.c lib/source/folder_listing.h \
	lib/source/folder_names.c lib/source/folder_names.h \
	lib/source/folder_stamp.c lib/source/folder_stamp.h \
	lib/source/folder_walk.c lib/source/folder_walk.h \
	lib/source/growth.h \
	lib/source/images.c lib/source/images.h \
	lib/source/indexed.c lib/source/indexed.h \
	lib/source/manifest.c lib/source/manifest.h \
	lib/source/manifest_labels.c lib/source/manifest_labels.h \
	lib/source/manifest_paths.c lib/source/manifest_paths.h \
	lib/source/manifest_rows.c lib/source/manifest_rows.h \
	lib/source/mask_pairs.c lib/source/mask_pairs.h \
	lib/source/masks.c lib/source/masks.h \
	lib/source/open.c \
	lib/source/source.c lib/source/source.h \
	lib/source/subset.c \
	lib/source/tar.c lib/source/tar.h \
	lib/source/tar_listing.c lib/source/tar_listing.h \
	lib/source/tar_paths.c lib/source/tar_paths.h \
	lib/source/tar_shard.c lib/source/tar_shard.h \
	lib/source/tar_tree.c lib/source/tar_tree.h

if HAVE_CUDA
libinternal_la_SOURCES += \
	lib/cuda/context.c lib/cuda/context.h \
	lib/cuda/convert_kernel.h \
	lib/cuda/device.c \
	lib/cuda/driver.c lib/cuda/driver.h \
	lib/cuda/kernels.c \
	lib/cuda/memory.c \
	lib/cuda/stream.c \
	lib/link/buffer.c lib/link/buffer.h \
	lib/link/link.c lib/link/link.h \
	lib/link/pcie.c lib/link/pcie.h \
	lib/link/single_copies.c \
	lib/link/through_ring.c
else
libinternal_la_SOURCES += lib/cuda/absent.c
endif

EMBEDDED_PTX = lib/cuda/convert_kernel.ptx.inc lib/cuda/spin_kernel.ptx.inc
CLEANFILES = $(EMBEDDED_PTX) $(EMBEDDED_PTX:.inc=)

lib/cuda/kernels.lo: $(EMBEDDED_PTX)
lib/cuda/convert_kernel.ptx.inc: \
	lib/cuda/convert_kernel.h workers/kernels/pixel_math.h include/pinfeed.h

lib/cuda/%.ptx.inc: lib/cuda/%.cu lib/cuda/embed-ptx
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	$(NVCC) $(NVCCFLAGS) -Wno-deprecated-gpu-targets -I$(srcdir) -I$(srcdir)/include \
		-ptx -o $(@:.inc=) $< && \
	$(SHELL) $(srcdir)/lib/cuda/embed-ptx $(NVCC) $(@:.inc=) >$@.tmp && mv $@.tmp $@

libworkers_la_LIBADD = $(DEPENDENCY_LIBS)
libworkers_la_SOURCES = \
	workers/scratch.c workers/scratch.h \
	workers/threads.c workers/threads.h \
	workers/arrays/recast.c workers/arrays/recast.h \
	workers/arrays/storage.c workers/arrays/storage.h \
	workers/arrays/summary.c workers/arrays/summary.h \
	workers/arrays/view.c workers/arrays/view.h \
	workers/arrays/walk.c workers/arrays/walk.h \
	workers/base/arena.h \
	workers/base/clock.h \
	workers/base/digest.h \
	workers/base/error.c workers/base/error.h \
	workers/base/image.h \
	workers/base/pages.c workers/base/pages.h \
	workers/base/random.h \
	workers/base/simd.c workers/base/simd.h \
	workers/base/size.h \
	workers/base/tensor.c workers/base/tensor.h \
	workers/base/utf8.h \
	workers/codec/bmp.c \
	workers/codec/bmp_header.c workers/codec/bmp_header.h \
	workers/codec/codec.c workers/codec/codec.h \
	workers/codec/exif.c workers/codec/exif.h \
	workers/codec/foreign.c workers/codec/foreign.h \
	workers/codec/format.c workers/codec/format.h \
	workers/codec/jpeg.c \
	workers/codec/jpeg_markers.c workers/codec/jpeg_markers.h \
	workers/codec/jpeg_memory.c workers/codec/jpeg_memory.h \
	workers/codec/jpeg_turbo.c workers/codec/jpeg_turbo.h \
	workers/codec/mask_file.c workers/codec/mask_file.h \
	workers/codec/mask_fit.c workers/codec/mask_fit.h \
	workers/codec/mask_map.c workers/codec/mask_map.h \
	workers/codec/png.c \
	workers/codec/png_chunks.c workers/codec/png_chunks.h \
	workers/codec/png_fast.c workers/codec/png_fast.h \
	workers/codec/png_libpng.c workers/codec/png_libpng.h \
	workers/codec/pnm.c \
	workers/codec/tiff.c \
	workers/codec/tiff_file.c workers/codec/tiff_file.h \
	workers/codec/tiff_pixels.c workers/codec/tiff_pixels.h \
	workers/codec/tiff_tags.c workers/codec/tiff_tags.h \
	workers/codec/upright.c workers/codec/upright.h \
	workers/codec/webp.c \
	workers/codec/baseline/baseline.c workers/codec/baseline/baseline.h \
	workers/codec/baseline/bits.h \
	workers/codec/baseline/canvas.c workers/codec/baseline/canvas.h \
	workers/codec/baseline/frame.c workers/codec/baseline/frame.h \
	workers/codec/baseline/huffman.c workers/codec/baseline/huffman.h \
	workers/codec/baseline/lanes.c workers/codec/baseline/lanes.h \
	workers/codec/baseline/lanes_loop.h \
	workers/codec/baseline/rows.c workers/codec/baseline/rows.h \
	workers/codec/baseline/scan.c workers/codec/baseline/scan.h \
	workers/codec/baseline/scouts.c workers/codec/baseline/scouts.h \
	workers/codec/baseline/seek.c workers/codec/baseline/seek.h \
	workers/codec/baseline/survey.c workers/codec/baseline/survey.h \
	workers/formats/cifar.c workers/formats/cifar.h \
	workers/formats/csv.c workers/formats/csv.h \
	workers/formats/csv_cell.c workers/formats/csv_cell.h \
	workers/formats/csv_layout.c workers/formats/csv_layout.h \
	workers/formats/csv_scan.c workers/formats/csv_scan.h \
	workers/formats/gzip.c workers/formats/gzip.h \
	workers/formats/idx.c workers/formats/idx.h \
	workers/formats/jsonl.c workers/formats/jsonl.h \
	workers/formats/manifest_columns.c workers/formats/manifest_columns.h \
	workers/formats/manifest_layout.c workers/formats/manifest_layout.h \
	workers/formats/manifest_numbers.c workers/formats/manifest_numbers.h \
	workers/formats/manifest_table.c workers/formats/manifest_table.h \
	workers/formats/manifest_words.c workers/formats/manifest_words.h \
	workers/formats/npy.c workers/formats/npy.h \
	workers/formats/npz.c workers/formats/npz.h \
	workers/formats/tar.c workers/formats/tar.h \
	workers/formats/text.c workers/formats/text.h \
	workers/io/location.c workers/io/location.h \
	workers/io/reader.c workers/io/reader.h \
	workers/io/uring.h \
	workers/kernels/blend.c workers/kernels/blend.h \
	workers/kernels/cast.c workers/kernels/cast.h \
	workers/kernels/colour.c workers/kernels/colour.h \
	workers/kernels/colour_loops.h \
	workers/kernels/colour_vectors.h \
	workers/kernels/convert.c workers/kernels/convert.h \
	workers/kernels/inline.h \
	workers/kernels/jpeg_color.c workers/kernels/jpeg_color.h \
	workers/kernels/jpeg_idct.c workers/kernels/jpeg_idct.h \
	workers/kernels/jpeg_unstuff.c workers/kernels/jpeg_unstuff.h \
	workers/kernels/pixel_math.h \
	workers/kernels/resize.c workers/kernels/resize.h \
	workers/kernels/unfilter.c workers/kernels/unfilter.h \
	workers/kernels/warp.c workers/kernels/warp.h \
	workers/transform/adjust.c workers/transform/adjust.h \
	workers/transform/affine.c \
	workers/transform/apply.c \
	workers/transform/call.c workers/transform/call.h \
	workers/transform/catalog.c workers/transform/catalog.h \
	workers/transform/chance.c workers/transform/chance.h \
	workers/transform/colour.c workers/transform/colour.h \
	workers/transform/crop.c \
	workers/transform/custom.c workers/transform/custom.h \
	workers/transform/draw.c \
	workers/transform/erase.c \
	workers/transform/filter.c workers/transform/filter.h \
	workers/transform/flip.c \
	workers/transform/gaussian.c workers/transform/gaussian.h \
	workers/transform/mask.c workers/transform/mask.h \
	workers/transform/matrix.c workers/transform/matrix.h \
	workers/transform/mix.c workers/transform/mix.h \
	workers/transform/normalize.c \
	workers/transform/operation.h \
	workers/transform/pad.c \
	workers/transform/parse.c workers/transform/parse.h \
	workers/transform/policy.c \
	workers/transform/recipe.c workers/transform/recipe.h \
	workers/transform/resample.c \
	workers/transform/resize.c \
	workers/transform/scanner.c workers/transform/scanner.h \
	workers/transform/scratch.h \
	workers/transform/stage.h \
	workers/transform/taps.c workers/transform/taps.h \
	workers/transform/transform.h \
	workers/transform/value.c workers/transform/value.h \
	workers/transform/warp.c workers/transform/warp.h \
	workers/transform/warp_draw.c workers/transform/warp_draw.h \
	workers/transform/writer.c workers/transform/writer.h

if HAVE_LIBURING
libworkers_la_SOURCES += workers/io/uring.c
else
libworkers_la_SOURCES += workers/io/uring_absent.c
endif

if AARCH64
libworkers_la_SOURCES += \
	workers/kernels/blend_neon.c \
	workers/kernels/cast_neon.c \
	workers/kernels/colour_neon.c \
	workers/kernels/convert_neon.c \
	workers/kernels/jpeg_color_neon.c \
	workers/kernels/jpeg_idct_neon.c \
	workers/kernels/jpeg_unstuff_neon.c \
	workers/kernels/resize_neon.c \
	workers/kernels/unfilter_neon.c
endif

if X86_64
noinst_LTLIBRARIES += libavx2.la libavx512.la
libworkers_la_LIBADD += libavx2.la libavx512.la
endif
libavx2_la_CFLAGS = $(AM_CFLAGS) -mavx2 -mfma -mf16c -mbmi -mbmi2
libavx2_la_SOURCES = \
	workers/codec/baseline/lanes_avx2.c \
	workers/kernels/blend_avx2.c \
	workers/kernels/cast_avx2.c \
	workers/kernels/colour_avx2.c \
	workers/kernels/convert_avx2.c \
	workers/kernels/jpeg_color_avx2.c \
	workers/kernels/jpeg_idct_avx2.c \
	workers/kernels/jpeg_unstuff_avx2.c \
	workers/kernels/resize_avx2.c \
	workers/kernels/unfilter_avx2.c \
	workers/kernels/warp_avx2.c
libavx512_la_CFLAGS = $(libavx2_la_CFLAGS) -mavx512f -mavx512bw -mavx512dq -mavx512vl \
	-mavx512vbmi -mavx512vbmi2
libavx512_la_SOURCES = \
	workers/kernels/colour_avx512.c \
	workers/kernels/convert_avx512.c \
	workers/kernels/jpeg_color_avx512.c \
	workers/kernels/jpeg_idct_avx512.c \
	workers/kernels/jpeg_unstuff_avx512.c \
	workers/kernels/resize_avx512.c

# ---- The pinfeed command ----

bin_PROGRAMS = pinfeed
pinfeed_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(PNG_CFLAGS)
pinfeed_LDADD = libpinfeed.la $(PNG_LIBS)
pinfeed_SOURCES = \
	tools/bench.c \
	tools/bench_report.c tools/bench_report.h \
	tools/bottleneck.c tools/bottleneck.h \
	tools/check.c \
	tools/check_json.c \
	tools/check_report.h \
	tools/check_text.c \
	tools/command.h \
	tools/dataset.c tools/dataset.h \
	tools/draft.c tools/draft.h \
	tools/dump.c \
	tools/duplicates.c tools/duplicates.h \
	tools/feed.c tools/feed.h \
	tools/figures.c tools/figures.h \
	tools/findings.c tools/findings.h \
	tools/font.c tools/font.h \
	tools/h2d.c tools/h2d.h \
	tools/h2d_output.c \
	tools/index.c \
	tools/json.c tools/json.h \
	tools/nearest.c tools/nearest.h \
	tools/npy.c tools/npy.h \
	tools/options.c tools/options.h \
	tools/pinfeed.c \
	tools/plan.c \
	tools/preview.c \
	tools/progress.c tools/progress.h \
	tools/settings.c tools/settings.h \
	tools/sheet.c tools/sheet.h \
	tools/signals.c tools/signals.h \
	tools/state_file.c tools/state_file.h \
	tools/text.c tools/text.h \
	tools/values.c tools/values.h

# ---- The Python package ----

# pip asks for its two programs through python/hatch_build.py, and gives PYTHON_CPPFLAGS. Each has
# the whole library inside, so they work wherever they are put.
EXTRA_LTLIBRARIES = python/_native.la
python__native_la_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(PYTHON_CPPFLAGS) -DPy_LIMITED_API=0x030b0000
python__native_la_LDFLAGS = $(AM_LDFLAGS) -module -shared -avoid-version -shrext .abi3.so \
	-rpath /nowhere -Wl,-Bsymbolic
python__native_la_LIBADD = libinternal.la
python__native_la_SOURCES = \
	python/native/dlpack.c python/native/dlpack.h \
	python/native/lease.c python/native/lease.h \
	python/native/module.c

python/command: $(pinfeed_OBJECTS) libinternal.la
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(LINK) $(pinfeed_OBJECTS) libinternal.la $(LIBS)

CLEANFILES += python/_native.la python/command

# ---- Manual pages ----

nodist_man_MANS = man/pinfeed.1 man/pinfeed.3
CLEANFILES += $(nodist_man_MANS)
man/pinfeed.1: man/command.awk docs/command-line.md
man/pinfeed.3: man/library.awk include/pinfeed.h
man/pinfeed.1 man/pinfeed.3:
	$(AM_V_GEN)$(MKDIR_P) man && $(AWK) -v version=$(VERSION) -f $^ >$@.tmp && mv $@.tmp $@

# ---- Examples and benchmarks ----

noinst_PROGRAMS = \
	bench/listing bench/resident bench/resume bench/windows \
	examples/draw_shapes examples/fashion_mnist examples/forecast examples/segment examples/train
bench_listing_CPPFLAGS = $(PUBLIC_CPPFLAGS)
bench_listing_LDADD = libpinfeed.la
bench_resident_CPPFLAGS = $(PUBLIC_CPPFLAGS)
bench_resident_LDADD = libpinfeed.la
bench_resume_CPPFLAGS = $(PUBLIC_CPPFLAGS)
bench_resume_LDADD = libpinfeed.la
bench_windows_CPPFLAGS = $(PUBLIC_CPPFLAGS)
bench_windows_LDADD = libpinfeed.la
examples_fashion_mnist_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_fashion_mnist_LDADD = libpinfeed.la
examples_forecast_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_forecast_LDADD = libpinfeed.la
examples_segment_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_segment_LDADD = libpinfeed.la
examples_train_CPPFLAGS = $(PUBLIC_CPPFLAGS)
examples_train_LDADD = libpinfeed.la
examples_draw_shapes_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(JPEG_CFLAGS) $(PNG_CFLAGS)
examples_draw_shapes_LDADD = $(JPEG_LIBS) $(PNG_LIBS)

if HAVE_MPI
noinst_PROGRAMS += examples/train_mpi
endif
examples_train_mpi_SOURCES = examples/train_mpi.c examples/perceptron.h
examples_train_mpi_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(MPI_CFLAGS)
examples_train_mpi_LDADD = libpinfeed.la $(MPI_LIBS)

# nvcc compiles these, and libtool links them.
if HAVE_CUDA
noinst_PROGRAMS += examples/manual_copy examples/streamed_vs_resident examples/train_cuda
endif
CUDA_EXAMPLE_LIBS = libpinfeed.la -L$(NVCC:%/bin/nvcc=%)/lib64 -L$(NVCC:%/bin/nvcc=%)/lib \
	-lcudart_static -lstdc++ -ldl -lrt
examples_manual_copy_SOURCES = examples/manual_copy.cu
examples_manual_copy_LDADD = $(CUDA_EXAMPLE_LIBS)
examples_streamed_vs_resident_SOURCES = examples/streamed_vs_resident.cu
examples_streamed_vs_resident_LDADD = $(CUDA_EXAMPLE_LIBS)
examples_train_cuda_SOURCES = examples/train_cuda.cu examples/classifier.cuh
examples_train_cuda_LDADD = $(CUDA_EXAMPLE_LIBS)

$(examples_manual_copy_OBJECTS) $(examples_streamed_vs_resident_OBJECTS) \
$(examples_train_cuda_OBJECTS): examples/classifier.cuh include/pinfeed.h

.cu.o:
	$(AM_V_GEN)$(NVCC) $(NVCCFLAGS) -Wno-deprecated-gpu-targets -Xcompiler -fPIC \
		-I$(srcdir)/include -c -o $@ $<

# ---- Tests ----

AM_TESTS_ENVIRONMENT = export srcdir='$(abs_srcdir)' builddir='$(abs_builddir)';
TEST_EXTENSIONS = .sh
SH_LOG_COMPILER = bash

# For every program that names no libraries of its own.
LDADD = tests/libsupport.la libinternal.la
SUITE_LIBS = $(LDADD) $(CRITERION_LIBS)

KERNEL_CHECKS = \
	tests/kernels/cast_check \
	tests/kernels/colour_check \
	tests/kernels/convert_check \
	tests/kernels/jpeg_color_check \
	tests/kernels/jpeg_idct_check \
	tests/kernels/jpeg_unstuff_check \
	tests/kernels/resize_check \
	tests/kernels/unfilter_check \
	tests/kernels/warp_check

SUITES = \
	tests/arrays-suite \
	tests/baseline-suite \
	tests/codec-suite \
	tests/faults-suite \
	tests/folder-suite \
	tests/loader-suite \
	tests/tools-suite \
	tests/transform-suite

SHELL_TESTS = \
	tests/docs/commands.sh \
	tests/docs/fragments.sh \
	tests/gpu/without_gpu.sh \
	tests/lib/source/array_examples.sh \
	tests/tools/bad_input.sh \
	tests/tools/bad_samples.sh \
	tests/tools/bench.sh \
	tests/tools/bottleneck.sh \
	tests/tools/check.sh \
	tests/tools/choosing.sh \
	tests/tools/demo.sh \
	tests/tools/dump.sh \
	tests/tools/faults.sh \
	tests/tools/gpu.sh \
	tests/tools/h2d.sh \
	tests/tools/index.sh \
	tests/tools/install.sh \
	tests/tools/manifest.sh \
	tests/tools/masks.sh \
	tests/tools/messy.sh \
	tests/tools/mpi.sh \
	tests/tools/plan.sh \
	tests/tools/preview.sh \
	tests/tools/ranks.sh \
	tests/tools/tars.sh \
	tests/tools/usage.sh

check_LTLIBRARIES = \
	tests/libsupport.la tests/tools/bad_disk.la tests/tools/preempt.la tests/tools/slow_disk.la
check_PROGRAMS = $(KERNEL_CHECKS) tests/stress/stress tests/tools/slow_photo bench/decode
TESTS = $(SHELL_TESTS) $(KERNEL_CHECKS) tests/stress/stress
if HAVE_CRITERION
check_PROGRAMS += $(SUITES)
TESTS += $(SUITES)
endif

tests_libsupport_la_SOURCES = \
	tests/lib/loading.c tests/lib/loading.h \
	tests/support/array_files.c tests/support/array_files.h \
	tests/support/baseline.c tests/support/baseline.h \
	tests/support/decoding.c tests/support/decoding.h \
	tests/support/files.c tests/support/files.h \
	tests/support/guarded.c tests/support/guarded.h \
	tests/support/image_files.c tests/support/image_files.h \
	tests/support/masks.c tests/support/masks.h \
	tests/support/photos.c tests/support/photos.h \
	tests/support/raster_files.c tests/support/raster_files.h \
	tests/support/tar_files.c tests/support/tar_files.h \
	tests/support/tiff_files.c tests/support/tiff_files.h

tests_stress_stress_LDADD = $(LDADD)
tests_stress_stress_LDFLAGS = $(AM_LDFLAGS) -no-install
tests_tools_slow_photo_LDADD = $(JPEG_LIBS)

# Without -rpath, libtool would not make these shared libraries. Nothing installs them.
tests_tools_bad_disk_la_LDFLAGS = -module -avoid-version -rpath /nowhere
tests_tools_preempt_la_LDFLAGS = -module -avoid-version -rpath /nowhere
tests_tools_slow_disk_la_LDFLAGS = -module -avoid-version -rpath /nowhere

tests_arrays_suite_LDADD = $(SUITE_LIBS)
tests_arrays_suite_SOURCES = \
	tests/lib/source/array_file_test.c \
	tests/lib/source/array_property_test.c \
	tests/lib/source/array_source_test.c \
	tests/lib/source/arrays.c tests/lib/source/arrays.h \
	tests/workers/formats/csv_test.c

tests_baseline_suite_LDADD = $(SUITE_LIBS)
tests_baseline_suite_SOURCES = tests/workers/codec/baseline_test.c

tests_codec_suite_LDADD = $(SUITE_LIBS)
tests_codec_suite_SOURCES = \
	tests/workers/codec/bmp_test.c \
	tests/workers/codec/codec_test.c \
	tests/workers/codec/expect.c tests/workers/codec/expect.h \
	tests/workers/codec/jpeg_test.c \
	tests/workers/codec/mask_test.c \
	tests/workers/codec/png_test.c \
	tests/workers/codec/pnm_test.c \
	tests/workers/codec/tiff_test.c \
	tests/workers/codec/webp_test.c

tests_faults_suite_LDADD = $(SUITE_LIBS)
tests_faults_suite_LDFLAGS = $(AM_LDFLAGS) \
	-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=reallocarray,--wrap=mmap \
	-Wl,--wrap=strdup,--wrap=strndup,--wrap=posix_memalign,--wrap=opendir,--wrap=fdopendir \
	-Wl,--wrap=pthread_create,--wrap=pread,--wrap=pf_uring_reap
tests_faults_suite_SOURCES = tests/faults/faults_test.c tests/faults/inject.c tests/faults/inject.h

tests_folder_suite_LDADD = $(SUITE_LIBS)
tests_folder_suite_SOURCES = \
	tests/lib/check/check_test.c \
	tests/lib/index/build_test.c \
	tests/lib/index/format_test.c \
	tests/lib/index/golden_test.c \
	tests/lib/index/loading_test.c \
	tests/lib/source/callback_loading_test.c \
	tests/lib/source/callback_test.c \
	tests/lib/source/folder_classes_test.c \
	tests/lib/source/folder_test.c \
	tests/lib/source/manifest_test.c \
	tests/lib/source/masks_test.c \
	tests/lib/source/tar_test.c \
	tests/lib/source/trees.c tests/lib/source/trees.h

tests_loader_suite_LDADD = $(SUITE_LIBS)
tests_loader_suite_SOURCES = \
	tests/lib/bad_samples_test.c \
	tests/lib/delivery_test.c \
	tests/lib/expect.h \
	tests/lib/launcher_test.c \
	tests/lib/masks_test.c \
	tests/lib/mix_test.c \
	tests/lib/order_test.c \
	tests/lib/photos_test.c \
	tests/lib/plan_test.c \
	tests/lib/pool_test.c \
	tests/lib/ranks_test.c \
	tests/lib/sampler_test.c \
	tests/lib/state_test.c \
	tests/lib/transforms_test.c \
	tests/lib/source/composite_test.c \
	tests/workers/base_test.c \
	tests/workers/reader_test.c \
	tests/workers/scratch_test.c

tests_tools_suite_LDADD = $(SUITE_LIBS)
tests_tools_suite_CPPFLAGS = $(AM_CPPFLAGS)
tests_tools_suite_SOURCES = \
	tests/tools/bottleneck_test.c \
	tests/tools/values_test.c \
	tests/tools/writers_test.c \
	tools/bottleneck.c \
	tools/figures.c \
	tools/json.c \
	tools/npy.c \
	tools/progress.c \
	tools/text.c \
	tools/values.c

tests_transform_suite_LDADD = $(SUITE_LIBS)
tests_transform_suite_SOURCES = \
	tests/workers/transform/apply_test.c \
	tests/workers/transform/chance_test.c \
	tests/workers/transform/colour_test.c \
	tests/workers/transform/draw_test.c \
	tests/workers/transform/erase_test.c \
	tests/workers/transform/harness.c tests/workers/transform/harness.h \
	tests/workers/transform/mask_test.c \
	tests/workers/transform/mix_test.c \
	tests/workers/transform/recipe_test.c \
	tests/workers/transform/reference.c tests/workers/transform/reference.h \
	tests/workers/transform/samples.h \
	tests/workers/transform/shrink_test.c \
	tests/workers/transform/warp_test.c

# ---- Tests of the CUDA path ----

if HAVE_CUDA
check_LTLIBRARIES += tests/double/libcuda.la
tests_stress_stress_LDADD += tests/double/libcuda.la
if HAVE_CRITERION
check_PROGRAMS += tests/cuda-suite tests/gpu-suite
TESTS += tests/cuda-suite tests/gpu/on_double.sh
GPU_SUITE = tests/gpu-suite
endif
endif

# The driver double.
tests_double_libcuda_la_LDFLAGS = $(AM_LDFLAGS) -shared -rpath /nowhere -version-info 1:0:0
tests_double_libcuda_la_SOURCES = \
	tests/double/api.h \
	tests/double/calls.c \
	tests/double/contexts.c \
	tests/double/control.c \
	tests/double/copies.c \
	tests/double/devices.c \
	tests/double/double.h \
	tests/double/events.c \
	tests/double/kernels.c \
	tests/double/lookup.c \
	tests/double/memory.c \
	tests/double/resources.c \
	tests/double/settings.c \
	tests/double/streams.c \
	tests/double/trainer.c \
	tests/double/work.c \
	tests/double/world.h

# The double's own tests, and those of the library that need its controls.
tests_cuda_suite_LDADD = tests/double/libcuda.la $(SUITE_LIBS)
tests_cuda_suite_LDFLAGS = $(AM_LDFLAGS) -no-install
tests_cuda_suite_SOURCES = \
	tests/double/tests/calls_test.c \
	tests/double/tests/memory_test.c \
	tests/double/tests/order_test.c \
	tests/double/tests/rig.c tests/double/tests/rig.h \
	tests/gpu/feed.c \
	tests/lib/cuda/accounts_test.c \
	tests/lib/cuda/double_trainer.c \
	tests/lib/cuda/faults_test.c \
	tests/lib/cuda/link_test.c \
	tests/lib/cuda/mix_test.c \
	tests/lib/cuda/protocol_test.c \
	tests/lib/cuda/suite.c tests/lib/cuda/suite.h

# Tests for whichever driver the system has.
tests_gpu_suite_LDADD = $(SUITE_LIBS)
tests_gpu_suite_SOURCES = \
	tests/gpu/conversion_test.c \
	tests/gpu/delivery_test.c \
	tests/gpu/feed.c tests/gpu/feed.h \
	tests/gpu/manners_test.c \
	tests/gpu/suite.c tests/gpu/suite.h \
	tests/gpu/trainer.c tests/gpu/trainer.h

.PHONY: gpu-report
gpu-report: all
	@test -z '$(GPU_SUITE)' || $(MAKE) $(AM_MAKEFLAGS) $(GPU_SUITE)
	@$(srcdir)/tests/gpu-report .

# ---- The rest of the tarball ----

EXTRA_DIST = \
	CONTRIBUTING.md LICENSE README.md quickstart man/command.awk man/library.awk \
	$(srcdir)/docs/*.md docs/preview.png \
	bench/README.md bench/probe.h bench/run bench/setup.sh $(srcdir)/bench/*.txt \
	$(srcdir)/bench/*.py $(srcdir)/bench/peers/*.py $(srcdir)/bench/scenarios/*.py \
	lib/cuda/convert_kernel.cu lib/cuda/embed-ptx lib/cuda/spin_kernel.cu \
	lib/libpinfeed.abi lib/libpinfeed.map \
	$(SHELL_TESTS) tests/gpu/on_double.sh tests/gpu-report tests/kernels/levels.h \
	tests/docs/context.h tests/fuzz tests/planted \
	tests/lib/index/folder-v1.index tests/lib/index/tar-v1.index \
	tests/oracle/README.md tests/oracle/requirements.txt tests/oracle/run \
	$(srcdir)/tests/oracle/*.py \
	tests/tools/common.bash tests/tools/installed.c tests/tools/pread.h \
	pyproject.toml python/build-wheel $(srcdir)/examples/*.py $(srcdir)/python/*.py \
	$(srcdir)/python/pinfeed/*.py python/pinfeed/_native.pyi python/pinfeed/py.typed \
	$(srcdir)/tests/python/*.py tests/python/requirements.txt tests/python/run
