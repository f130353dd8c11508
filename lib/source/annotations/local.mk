libinternal_la_SOURCES += \
	%D%/annotated.c %D%/annotated.h \
	%D%/box_columns.c %D%/box_columns.h \
	%D%/box_table.c %D%/box_table.h \
	%D%/files.c %D%/files.h \
	%D%/leaf.h \
	%D%/matching.c %D%/matching.h \
	%D%/numbering.c %D%/numbering.h \
	%D%/objects.c %D%/objects.h \
	%D%/yolo_layout.c %D%/yolo_layout.h

tests_folder_suite_SOURCES += \
	tests/%D%/box_table_test.c \
	tests/%D%/coco_test.c \
	tests/%D%/datasets.c tests/%D%/datasets.h \
	tests/%D%/objects_test.c \
	tests/%D%/voc_test.c \
	tests/%D%/yolo_test.c
