libworkers_la_SOURCES += \
	%D%/annotations.c %D%/annotations.h \
	%D%/coco.c %D%/coco.h \
	%D%/json_stream.c %D%/json_stream.h \
	%D%/voc.c %D%/voc.h \
	%D%/yolo.c %D%/yolo.h \
	%D%/yolo_description.c
