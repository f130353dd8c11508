libworkers_la_SOURCES += \
	%D%/apply.c \
	%D%/canvas.c \
	%D%/chance.c %D%/chance.h \
	%D%/depth.c %D%/depth.h \
	%D%/draw.c \
	%D%/mask.c %D%/mask.h \
	%D%/matrix.c %D%/matrix.h \
	%D%/mix.c %D%/mix.h \
	%D%/moves.c %D%/moves.h \
	%D%/operation.h \
	%D%/pair.c %D%/pair.h \
	%D%/recipe.c %D%/recipe.h \
	%D%/scratch.h \
	%D%/stage.h \
	%D%/transform.h \
	%D%/ops/adjust.c %D%/ops/adjust.h \
	%D%/ops/box_blur.c %D%/ops/box_blur.h \
	%D%/ops/chains.c %D%/ops/chains.h \
	%D%/ops/filter.c %D%/ops/filter.h \
	%D%/ops/float_blur.c \
	%D%/ops/float_resample.c %D%/ops/float_resample.h \
	%D%/ops/gaussian.c %D%/ops/gaussian.h \
	%D%/ops/pad.c \
	%D%/ops/resample.c \
	%D%/ops/taps.c %D%/ops/taps.h \
	%D%/ops/warp.c %D%/ops/warp.h \
	%D%/ops/writer.c %D%/ops/writer.h \
	%D%/parse/call.c %D%/parse/call.h \
	%D%/parse/catalog.c %D%/parse/catalog.h \
	%D%/parse/parse.c %D%/parse/parse.h \
	%D%/parse/scanner.c %D%/parse/scanner.h \
	%D%/parse/value.c %D%/parse/value.h \
	%D%/policies/augment.c %D%/policies/augment.h \
	%D%/policies/learned_policies.c \
	%D%/policies/policy.c \
	%D%/policies/timm_policy.c \
	%D%/steps/affine.c \
	%D%/steps/boxes.c \
	%D%/steps/bucket.c \
	%D%/steps/colour.c %D%/steps/colour.h \
	%D%/steps/crop.c \
	%D%/steps/custom.c %D%/steps/custom.h \
	%D%/steps/erase.c \
	%D%/steps/fit.c \
	%D%/steps/flip.c \
	%D%/steps/mixup.c %D%/steps/mixup.h \
	%D%/steps/normalize.c \
	%D%/steps/perspective.c \
	%D%/steps/resize.c \
	%D%/steps/warp_draw.c %D%/steps/warp_draw.h

tests_transform_suite_SOURCES += \
	tests/%D%/apply_test.c \
	tests/%D%/canvas_test.c \
	tests/%D%/chance_test.c \
	tests/%D%/colour_test.c \
	tests/%D%/depth_test.c \
	tests/%D%/draw_test.c \
	tests/%D%/erase_test.c \
	tests/%D%/harness.c tests/%D%/harness.h \
	tests/%D%/mask_test.c \
	tests/%D%/mix_test.c \
	tests/%D%/moves_test.c \
	tests/%D%/recipe_test.c \
	tests/%D%/reference.c tests/%D%/reference.h \
	tests/%D%/samples.h \
	tests/%D%/shrink_test.c \
	tests/%D%/warp_test.c
